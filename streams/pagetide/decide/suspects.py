"""Pages served with status 200 that are no version of the page: refusals, and half-loaded ones."""

from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from pagetide.change.difference import Difference
from pagetide.change.edits import NONE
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
# Shares of the content that are left: with little that is new, and with nothing new.
_COLLAPSED = 0.3
_HALF_LOADED = 0.55
_LITTLE_NEW = 1200
_TRACE = 50
_NOTHING_NEW = 0.01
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
    return Doubt("block_page", lapses=False) if _is_refusal(page) else None


def doubt_change(difference: Difference, broke_off: bool) -> Doubt | None:
    """`broke_off` says that this version lacks the closing tag that the last good one had."""
    old, new = difference.old, difference.new
    if old.page.media == "bytes" or new.page.media == "bytes":
        return doubt_first(new)
    edits = [e for e in difference.edits if e.op != "moved" and difference.aspects[e] == "text"]
    gone = [edit.old for edit in edits if edit.old != NONE]
    come = [new.page.texts[edit.new] for edit in edits if edit.new != NONE]
    lost = sum(len(old.page.texts[block]) for block in gone)
    whole = old.length(range(len(old.page.texts)))
    if broke_off and lost > sum(map(len, come)) and len(old.page.texts) - 1 in gone:
        return Doubt("cut_down", lapses=True)
    if lost < 0.15 * whole:
        return None

    was, left = old.content_length(), new.content_length()
    lost = sum(len(old.page.texts[block]) for block in gone if old.part(block) == "content")
    known = set(old.page.texts)
    fresh = [text for text in come if text not in known]
    if lost >= was / 2 and left <= _MOST_REFUSAL:
        if _is_refusal(new):
            return Doubt("block_page", lapses=False)
        before = " ".join(old.page.texts).lower()
        said = (match[0].lower() for text in fresh for match in phrases.INTERRUPTION.finditer(text))
        if any(phrase not in before for phrase in said):
            return Doubt("block_page", lapses=True, size=left)
    if was < _LEAST_BASELINE or old.page.media != "html":
        return Doubt("cut_down", lapses=True) if not new.page.texts else None
    if left < _COLLAPSED * was and (_is_shell(new) or (left < _TRACE and not fresh)):
        return Doubt("cut_down", lapses=False)
    new_length = sum(map(len, fresh))
    kept = (
        text for b, text in enumerate(new.page.texts) if text in known and new.part(b) == "content"
    )
    if new_length >= _REWRITTEN * left and len(list(islice(filter(None, kept), _FRAME))) == _FRAME:
        return None
    is_cut = (
        (left < _COLLAPSED * was and new_length < _LITTLE_NEW)
        or (left < _HALF_LOADED * was and new_length <= _NOTHING_NEW * was)
        or (left < _HALF_LOADED * was and new_length < _LITTLE_NEW and difference.title_changed)
    )
    return Doubt("cut_down", lapses=True, size=left) if is_cut else None


def _is_shell(tree: Roles) -> bool:
    """Whether the content is no more than headings and a link: a script would do the rest."""
    page = tree.page
    body = (b for b in tree.blocks(BODY) if page.texts[b] and tree.part(b) == "content")
    text = (
        b
        for b in body
        if marks.look(page.marks[b]) not in _HEADINGS and page.texts[b] != page.title
    )
    blocks = list(islice(text, 2))
    return not blocks or (len(blocks) == 1 and tree.is_link(blocks[0]))


def _is_refusal(tree: Roles) -> bool:
    page = tree.page
    length = tree.length(range(len(page.texts)))
    if length > _MOST_REFUSAL_PAGE or page.media == "json":
        return False
    for block, text in enumerate(page.texts):
        is_heading = marks.look(page.marks[block]) in _HEADINGS
        if len(text) < 120 and (is_heading or (length <= _BARE_PAGE and block < 2)):
            # A title often ends in the site's name, and an article's may only mention the words.
            for piece in text.split(" | "):
                match = phrases.REFUSAL.search(piece)
                if match and len(match[0]) >= 0.45 * len(piece) and tree.part(block) == "content":
                    return tree.content_length(at_least=_MOST_REFUSAL + 1) <= _MOST_REFUSAL
    return False
