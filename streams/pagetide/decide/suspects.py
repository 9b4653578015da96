"""Pages served with status 200 that are no version of the page: refusals, and half-loaded ones."""

from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from pagetide.change.difference import Difference
from pagetide.change.edits import NONE, Edit
from pagetide.decide import phrases
from pagetide.model.times import DAY, HOUR
from pagetide.page import marks
from pagetide.page.roles import Roles
from pagetide.page.snapshot import BODY

# All sizes are characters of text. A refusal says little, though it may wear the site's menus.
_MOST_REFUSAL = 2000
_MOST_REFUSAL_PAGE = 20_000
_BARE_PAGE = 300
_HEADINGS = ("title", "h1", "h2")
# Below this a page is too short for its size to mean anything.
_LEAST_BASELINE = 200
_LEAST_HALVED = 800
# Smaller losses, as a share of all text or in characters, are not looked into.
_NOTABLE = 0.15
_NOTABLE_LENGTH = 800
# Shares of the content that are left: with little that is new, and with nothing new.
_COLLAPSED = 0.3
_HALF_LOADED = 0.55
_LITTLE_NEW = 1200
_TRACE = 50
_NOTHING_NEW = 0.01
_ONE_SLOT = 100
# A shorter page that keeps this many of its blocks, and is this much new, was rewritten.
_FRAME = 4
_REWRITTEN = 0.3
_SAME_SIZE = 0.3
# A page that stays cut down for so many fetches and so long really is.
_ACCEPTED_AFTER = ((6, 4.5 * HOUR), (3, DAY))


class Doubt(NamedTuple):
    """A doubt that `lapses` ends once the page has stayed that way."""

    reason: Literal["block_page", "cut_down"]
    lapses: bool
    # Characters of content, by which one doubtful version is told from another.
    size: int = 0

    def is_like(self, other: "Doubt") -> bool:
        return self[:2] == other[:2] and abs(self.size - other.size) <= _SAME_SIZE * max(
            self.size, 200
        )


class Suspect(Struct, array_like=True, frozen=True):
    """The doubtful version that a page has been showing."""

    doubt: Doubt
    digest: int
    since: float
    fetches: int = 1

    def has_lapsed(self, now: float) -> bool:
        stays = (self.fetches >= n and now - self.since >= s for n, s in _ACCEPTED_AFTER)
        return self.doubt.lapses and any(stays)


def doubt_first(page: Roles) -> Doubt | None:
    if not _is_refusal(page):
        return None
    # With no version to compare it with, a refusal that explains itself may be a page about one.
    return Doubt("block_page", lapses=_prose(page) > _BARE_PAGE)


def doubt_change(difference: Difference, broke_off: bool) -> Doubt | None:
    """`broke_off` says that this version lacks the closing tag that the last good one had."""
    old, new = difference.old, difference.new
    if "bytes" in (old.page.media, new.page.media):
        return doubt_first(new)
    edits = [e for e in difference.edits if e.op != "moved" and difference.aspects[e] == "text"]
    gone = [edit for edit in edits if edit.old != NONE]
    whole, now = old.total_length, new.total_length
    if broke_off and now < whole and any(edit.old == len(old.page.texts) - 1 for edit in gone):
        return Doubt("cut_down", lapses=True, size=now)
    has_shrunk = whole - now >= min(_NOTABLE * whole, _NOTABLE_LENGTH)
    if not has_shrunk and (now > _MOST_REFUSAL_PAGE or _length(old, gone) < _NOTABLE * whole):
        return None
    left = new.content_length(at_least=max(_HALF_LOADED * whole, _MOST_REFUSAL + 1))
    if left > _MOST_REFUSAL and left >= _HALF_LOADED * whole:
        return None

    known = set(old.page.texts)
    come = (new.page.texts[edit.new] for edit in edits if edit.new != NONE)
    gone = [edit for edit in gone if old.part(edit.old) == "content"]
    loss = _Loss(
        was=old.content_length(),
        left=left,
        lost=_length(old, gone),
        removed=_length(old, [edit for edit in gone if edit.op == "removed"]),
        fresh=[text for text in come if text not in known],
    )
    return _blocked(difference, loss) or _cut_down(difference, loss)


class _Loss(NamedTuple):
    """`lost` is the content that was edited or removed, and `fresh` the texts that are new."""

    was: int
    left: int
    lost: int
    removed: int
    fresh: list[str]


def _length(old: Roles, edits: list[Edit]) -> int:
    return sum(len(old.page.texts[edit.old]) for edit in edits)


def _blocked(difference: Difference, loss: _Loss) -> Doubt | None:
    if loss.lost < loss.was / 2 or loss.left > _MOST_REFUSAL:
        return None
    if loss.left >= _HALF_LOADED * loss.was and _keeps_its_heading(difference):
        return None  # a status page, perhaps, that says what is wrong
    if _is_refusal(difference.new) and not _is_refusal(difference.old):
        return Doubt("block_page", lapses=False)
    before = " ".join(difference.old.page.texts).lower()
    said = (match[0] for text in loss.fresh for match in phrases.INTERRUPTION.finditer(text))
    if all(phrase.lower() in before for phrase in said):
        return None
    # On a page that is as long as it was, the words may be its own.
    return Doubt("block_page", lapses=loss.left >= _HALF_LOADED * loss.was, size=loss.left)


def _cut_down(difference: Difference, loss: _Loss) -> Doubt | None:
    new, (was, left, _, removed, fresh) = difference.new, loss
    if was < _LEAST_BASELINE or difference.old.page.media != "html":
        is_other_kind = difference.old.page.media == "json" != new.page.media
        return Doubt("cut_down", lapses=True) if is_other_kind or not new.page.texts else None
    if left < _COLLAPSED * was and _is_shell(new):
        return Doubt("cut_down", lapses=False)
    if removed < (was - left) / 2 and len(new.page.texts) > 2:
        return None  # the same slots, with shorter texts in them
    new_length = sum(map(len, fresh))
    if new_length >= _REWRITTEN * left and _keeps_its_frame(difference):
        return None
    is_little_new = new_length < _LITTLE_NEW
    is_cut = (left < _COLLAPSED * was and is_little_new) or (
        left < _HALF_LOADED * was
        and (
            (is_little_new and difference.title_changed)
            or (was >= _LEAST_HALVED and new_length <= max(_NOTHING_NEW * was, _ONE_SLOT))
        )
    )
    return Doubt("cut_down", lapses=True, size=left) if is_cut else None


def _keeps_its_heading(difference: Difference) -> bool:
    old, new = (
        [text for text, look in zip(t.page.texts, t.page.marks, strict=True) if look == "h1"]
        for t in (difference.old, difference.new)
    )
    return bool(old) and old == new and not difference.title_changed


def _prose(tree: Roles) -> int:
    texts = enumerate(tree.page.texts)
    return sum(
        len(t)
        for b, t in texts
        if len(t) > _TRACE and tree.part(b) == "content" and not tree.is_link(b)
    )


def _keeps_its_frame(difference: Difference) -> bool:
    new, known = difference.new, set(difference.old.page.texts) - {""}
    kept = (
        b for b, text in enumerate(new.page.texts) if text in known and new.part(b) == "content"
    )
    return len(list(islice(kept, _FRAME))) == _FRAME


def _is_shell(tree: Roles) -> bool:
    """Whether the content is nothing, or one link to go on with: a script would do the rest."""
    page = tree.page
    body = (b for b in tree.blocks(BODY) if page.texts[b] and tree.part(b) == "content")
    blocks = list(islice((b for b in body if page.texts[b] != page.title), 2))
    return not blocks or (len(blocks) == 1 and tree.is_link(blocks[0]))


def _is_refusal(tree: Roles) -> bool:
    page = tree.page
    length = tree.total_length
    if length > _MOST_REFUSAL_PAGE or page.media == "json":
        return False
    for block, text in enumerate(page.texts):
        is_heading = marks.look(page.marks[block]) in _HEADINGS
        if len(text) < 120 and (is_heading or (length <= _BARE_PAGE and block < 2)):
            # A title often ends in the site's name, and an article's may only mention the words.
            for piece in text.split(" | "):
                match = phrases.REFUSAL.search(piece)
                if match and len(match[0]) >= 0.45 * len(piece) and tree.part(block) == "content":
                    most = _BARE_PAGE if marks.look(page.marks[block]) == "h2" else _LITTLE_NEW
                    is_short = tree.content_length(at_least=_MOST_REFUSAL + 1) <= _MOST_REFUSAL
                    return is_short and _prose(tree) <= most
    return False
