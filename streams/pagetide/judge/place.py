"""The features of an edit's place: where it stands, and what kind of thing stands there."""

from collections.abc import Iterator
from itertools import takewhile

from pagetide.change.difference import Difference
from pagetide.change.spots import spots
from pagetide.judge import word_lists
from pagetide.judge.element_edits import ElementEdit
from pagetide.judge.slots import BRIEF
from pagetide.judge.statistics import EditHistory
from pagetide.judge.subject import PageSubject
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.text import split_words

# Lengths are characters.
_TEXT_PAGE = 1500
_LABEL = 40
_HEADLINE = (25, 60)
_SENTENCE_WORDS = 6
_SMALL_EDIT = 0.3
_MOST_BANNER_BLOCKS = 60
_NOT_CONTENT = {"menu", "consent", "below_footer"}
_CONTROLS = {"option", "summary", "button", "label"}


def place_features(
    difference: Difference,
    subject: PageSubject,
    change: ElementEdit,
    edit_history: EditHistory,
    in_busy_list: bool,
) -> tuple[dict[str, float], bool]:
    """The features, and whether a reader takes the element for content. The same words matter in
    the content and are muted in a menu.

    >>> show(*(f"{ARTICLE}<p><a href=/x>{name}</a>" for name in ("Fares", "Prices")))
    changed 'Fares' → 'Prices': matters
    >>> show(*(f"{ARTICLE}<nav><a href=/x>{name}</a></nav>" for name in ("Fares", "Prices")))
    changed 'Fares' → 'Prices': muted, navigation
    """
    layout, block = difference.side(change.lead)
    features: dict[str, float] = {}
    if change.kind == "picture" and layout.total_length >= _TEXT_PAGE:
        features["picture"] = 1
    if change.kind in ("link", "picture", "alike_target") and in_busy_list:
        features["item_detail"] = 1
    is_suffix = change.is_title_suffix and block not in layout.chosen
    if is_suffix and not word_lists.PRICE.search(change.after):
        return {"title_suffix": 1}, False
    if (
        layout.is_content(block)
        or difference.is_title(change.lead)
        or subject.is_in_main_list(block)
    ):
        # A <summary> that comes or goes alone means that old text was put into a <details>.
        is_fold = layout.page.media == "html" and layout.page.tags[change.node] == "summary"
        if is_fold and change.lead.op != "changed":
            return features | {"control": 1}, False
        return features, True
    features |= _outside(layout, block, change, in_busy_list)
    is_plain_text = change.before != change.after and not features.keys() & {"links", "control"}
    if is_plain_text and "menu" not in features:
        features |= dict.fromkeys(_signs_of_news(change, edit_history), 1)
        # Scripts put widgets below the footer, but also a bar such as "Closed on Friday".
        is_said = "sentence" in features and change.after != ""
        apart = features.keys() & _NOT_CONTENT - ({"below_footer"} if is_said else set())
        features |= {"settled": 1} if edit_history.stood_still and not apart else {}
        if is_said and "settled" in features:
            features.pop("named", None)
        features.pop(
            "named_advertisement", None
        )  # it is muted only for as long as it keeps changing
    if change.kind == "figure" and word_lists.PRICE.search(change.after):
        features["price"] = 1
    if "reworded" in features:
        features.pop("consent", None)  # an edit to the banner's terms matters
    if change.kind == "struck" and "menu" not in features:
        features["state"] = 1
    region = layout.region(block)
    # Plain text in <div class="sidebar"> still counts as content. In <aside> it does not.
    is_apart = region.landmark or region.name == "dialog"
    return features, is_plain_text and not (is_apart or features.keys() & _NOT_CONTENT)


def _outside(
    layout: Layout, block: int, change: ElementEdit, in_busy_list: bool
) -> dict[str, float]:
    page, region = layout.page, layout.region(block)
    features: dict[str, float] = {region.landmark or "outside": 1}
    if region.name == "advertisement":
        features["named_advertisement"] = 1
    elif region.name == "navigation" or (region.name and not region.landmark):
        features["named"] = 1
    is_marked = region.landmark or region.name or layout.is_outside_main(block)
    if region.is_notice:
        features["notice"] = 1
    elif layout.is_below_footer(block):
        features["below_footer"] = 1
    if _is_in_consent_banner(layout, block):
        features["consent"] = 1
    if change.kind in ("link", "picture"):
        features["target" if page.texts[block] else "decoration"] = 1
    if layout.is_in_menu(block):
        features["menu"] = 1
    if layout.is_link(block):
        # A menu's links are short. From 25 characters on, a link is more likely a headline.
        short, long = _HEADLINE
        features["links"] = min(max((long - len(page.texts[block])) / (long - short), 0.5), 1)
    controls = {page.tags[node] for node in layout.lineage(page.firsts[block])} & _CONTROLS
    if "option" in controls or (controls and is_marked):
        features["control"] = float(len(page.texts[block]) < _LABEL and change.lead.op != "changed")
    is_item = change.lead.op in ("added", "removed") and change.kind == "words"
    # Links that nothing marks as a menu may as well be a list of jobs or downloads.
    if features.keys() & {"links", "menu"} and not (is_marked or "below_footer" in features):
        features["unmarked"] = 1
    elif is_item and in_busy_list and "links" in features and not (region.landmark or region.name):
        features["busy_list"] = 1
    return {feature: round(strength, 1) for feature, strength in features.items() if strength}


def _signs_of_news(change: ElementEdit, edit_history: EditHistory) -> Iterator[str]:
    """Signs that plain text outside the content is there to be read, as small print is. A small
    edit to a sentence in the footer matters, and another sentence in its place does not.

    >>> page = ARTICLE + "<footer><p>{}</footer>"
    >>> before = page.format("We pay refunds within 30 days")
    >>> show(before, before.replace("30", "60"))
    changed 'We pay refunds within 30 days' → 'We pay refunds within 60 days': matters
    >>> show(before, page.format("Do join us on the island"))
    changed 'We pay refunds within 30 days' → 'Do join us on the island': muted, the site's footer
    """
    before, after = change.before, change.after
    is_sentence = len(split_words((after or before)[:_TEXT_PAGE])) >= _SENTENCE_WORDS
    if is_sentence:
        yield "sentence"
    if change.lead.op != "changed":
        return
    if before.lower() == after.lower():
        yield "letter_case"
    elif edit_history.stood > BRIEF or (change.step and change.step.state.changes == 1):
        if not is_sentence:
            yield "state"
        elif _is_small_edit(before, after):
            yield "reworded"


def _is_small_edit(before: str, after: str) -> bool:
    found = spots(before, after)
    edited = sum(max(s.stop - s.start, s.new_stop - s.new_start) for s in found)
    return len(found) <= 2 and edited <= _SMALL_EDIT * len(after)


def _is_in_consent_banner(layout: Layout, block: int) -> bool:
    """A small box outside the content, with a sentence on cookies and a button.

    >>> banner = "<div><p>We use cookies to count our visitors</p><button>OK</button></div>"
    >>> show(f"<main>{ARTICLE}</main>", f"<main>{ARTICLE}</main>{banner}")
    added 'We use cookies to count our visitors OK': muted, a consent banner
    """
    page = layout.page

    def is_small(node: int) -> bool:
        blocks = layout.blocks(node)
        ends = blocks[:1], blocks[-1:]
        is_outside = not any(layout.is_content(b) for end in ends for b in end)
        return node > BODY and len(blocks) <= _MOST_BANNER_BLOCKS and is_outside

    for node in takewhile(is_small, layout.lineage(page.firsts[block])):
        blocks = layout.blocks(node)
        texts = page.texts[blocks.start : blocks.stop]
        if blocks and "button" in page.tags[node : page.lasts[blocks[-1]] + 1]:
            sentences = (text for text in texts if len(split_words(text)) >= 4)
            if any(map(word_lists.COOKIES.search, sentences)):
                return True
    return False
