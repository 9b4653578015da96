"""Edits that only put the same text in another order or another markup."""

from collections import Counter, defaultdict

from pagetide.change.difference import Difference
from pagetide.change.match.edits import Edit
from pagetide.change.match.moves import has_shifted, have_stayed
from pagetide.page.items.context import section_of

# Shorter texts, such as the cells of a table, recur by chance.
_LEAST_MOVED_LENGTH = 9


def rearranged(difference: Difference) -> set[Edit]:
    """The edits to text that say nothing new, although they are not plain moves.

    >>> show("<p>Open daily. Closed in May.", "<p>Open daily.<p>Closed in May.")
    added 'Open daily.': muted, the same text, laid out anew
    changed 'Open daily. Closed in May.' → 'Closed in May.': muted, the same text, laid out anew
    """
    texts = {e: pair for e in difference.edits if (pair := difference.texts(e))[0] != pair[1]}
    found = _with_the_same_text(difference, texts)
    gone: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in reversed(texts):
        if edit.op == "removed" and edit in found:
            gone[texts[edit][0]].append(edit)
    for edit, (_, text) in texts.items():
        if edit.op == "added" and edit in found and gone[text]:
            removal = gone[text].pop()
            if has_another_home(difference, Edit("moved", removal.old, edit.new), 1):
                found -= {removal, edit}
    return found


def has_another_home(difference: Difference, move: Edit, size: int) -> bool:
    """Whether blocks that moved now stand under another heading, or in another column or record.

    >>> roads = "<h2>Open</h2><p>Coast Road{}<h2>Closed</h2><p>Hill Pass{}".format
    >>> show(roads("<p>Mill Lane", ""), roads("", "<p>Mill Lane"))
    moved 'Mill Lane' → 'Mill Lane': matters
    """
    old, new, (were, are) = difference.old, difference.new, difference.item_match.owners
    if has_shifted(old, move.old, new, move.new) or (
        were[move.old] != are[move.new] and were[move.old] and are[move.new]
    ):
        return True
    was, now = difference.homes(move, size)
    if was == now or not have_stayed((old, new), move, was, now):
        return False
    return section_of(difference.items[1], move.new) == now or not are[move.new]


def _with_the_same_text(difference: Difference, texts: dict[Edit, tuple[str, str]]) -> set[Edit]:
    if all(edit.op == "changed" for edit in texts):
        return set()
    before = "".join(texts[edit][0] for edit in sorted(texts, key=lambda edit: edit.old))
    after = "".join(new for _, new in texts.values())
    if before.replace(" ", "") == after.replace(" ", ""):
        return set(texts)
    gone = Counter(old for edit, (old, _) in texts.items() if edit.op == "removed")
    come = Counter(new for edit, (_, new) in texts.items() if edit.op == "added")
    moved = {t for t, count in gone.items() if len(t) >= _LEAST_MOVED_LENGTH and come[t] == count}
    # A label that the other items have too came with its item, and did not move.
    moved = {text for text in moved if difference.items[1].text_counts[text] == come[text]}
    return {
        edit
        for edit, (old, new) in texts.items()
        if edit.op != "changed" and (old or new) in moved and not difference.is_whole_record(edit)
    }
