"""Soft errors: bodies that come with status 200 and are no version of the page.

A wall stands in place of the content: a challenge, a login, a consent form, an error message or an
empty shell. It never becomes the baseline. A cut-down page has lost most of its content and shows
no such sign. It may be half loaded, or the page may really have closed, so it becomes the baseline
once it persists.
"""

import re
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History
from pagetide.judge import word_lists
from pagetide.model.times import DAY, HOUR
from pagetide.page import traits
from pagetide.page.body import Body
from pagetide.page.layout import Layout
from pagetide.page.shells import own_texts
from pagetide.page.snapshot import BODY, FEEDS, Snapshot

# Lengths are characters of text. A wall says little, though it may wear the site's menus.
_MOST_WALL = 2000
_MOST_WALL_PAGE = 20_000
_BARE_PAGE = 300
_LONGEST_HEADING = 120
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
_NOTHING_NEW = 100
_SAME_SIZE = 0.3
_FIGURES = re.compile(r"\d+")
_HEADINGS = ("title", "h1", "h2")
_ITEMS = ("li", "tr", "article", "dd")
# A page that stays cut down for so many fetches and so long really is.
_ACCEPTED_AFTER = ((6, 4.5 * HOUR), (3, DAY))


class SoftError(NamedTuple):
    """If it `expires`, the body becomes the baseline once it persists."""

    reason: Literal["block_page", "cut_down"]
    expires: bool
    # Characters of content, by which one soft error is told from another.
    size: int = 0
    # What is known of its cause.
    sign: Literal["", "shell", "gate"] = ""

    def is_like(self, other: "SoftError") -> bool:
        spread = _SAME_SIZE * max(self.size, _LEAST_BASELINE)
        return self[:2] == other[:2] and abs(self.size - other.size) <= spread


class SoftErrorRun(Struct, array_like=True, frozen=True):
    """The fetches in a row that have shown one soft error. `digest` is the latest body's."""

    error: SoftError
    digest: int
    since: float
    fetches: int = 1

    def has_expired(self, now: float) -> bool:
        stays = (self.fetches >= n and now - self.since >= s for n, s in _ACCEPTED_AFTER)
        return self.error.expires and any(stays)


def continued(run: SoftErrorRun | None, error: SoftError, digest: int, at: float) -> SoftErrorRun:
    if run is None or not run.error.is_like(error):
        return SoftErrorRun(error, digest, at)
    return SoftErrorRun(error, digest, run.since, run.fetches + 1)


def of_first_version(page: Layout, body: Body) -> SoftError | None:
    """With no version to compare it with, only a heading, a shell or a bare form can show a wall.

    >>> show("<h1>Access denied</h1>")
    failed: block_page
    >>> show(f"<h1>Access denied to cars on Sundays</h1>{ARTICLE}")
    new
    """
    if not _is_headed_by_a_refusal(page):
        return unwatchable(page, body)
    # A long page headed "Access denied" may be a help article, so it is accepted if it stays.
    return SoftError("block_page", expires=_unlinked_content(page) > _BARE_PAGE)


def unwatchable(page: Layout, body: Body) -> SoftError | None:
    """A page with scripts and nothing to say, or with a login form or a challenge and little else.

    >>> show("<div id=app>Loading…</div><script src=/app.js></script>")
    failed: cut_down
    """
    if error := _empty_shell(page, body):
        return error
    gates = bare_gates(page)
    is_gated = "challenge" in gates or ("form" in gates and body.asks_for_password)
    return SoftError("block_page", expires=False, sign="gate") if is_gated else None


def bare_gates(page: Layout) -> set[str]:
    """The kinds of gate on a page that has little else."""
    if page.page.media != "html" or page.total_length > _MOST_WALL_PAGE:
        return set()
    is_bare = page.content_length <= 2 * _BARE_PAGE and _unlinked_content(page) <= _BARE_PAGE
    return _gates(page) if is_bare else set()


def _empty_shell(page: Layout, body: Body) -> SoftError | None:
    is_empty = own_texts(page) == [] and body.has_script
    return SoftError("cut_down", expires=False, sign="shell") if is_empty else None


def of_change(
    difference: Difference, history: History, body: Body, was_closed: bool
) -> SoftError | None:
    """`history` is the old version's, and `was_closed` says that it had its closing tag."""
    old, new = difference.old, difference.new
    if old.page.media == "pdf" and body.is_cut_pdf:
        return SoftError("cut_down", expires=True)
    if "bytes" in (old.page.media, new.page.media):
        return of_first_version(new, body)
    if own_texts(old) != [] and (shell := _empty_shell(new, body)):
        return shell
    edits = [e for e in difference.edits if e.op != "moved" and difference.aspects[e] == "text"]
    gone = [edit.old for edit in edits if edit.old != NONE]
    whole, now = old.total_length, new.total_length
    if was_closed and not body.is_closed and now < whole and old.page.stops[BODY] - 1 in gone:
        return SoftError("cut_down", expires=True, size=now)
    has_shrunk = whole - now >= min(_NOTABLE * whole, _NOTABLE_LENGTH)
    if not has_shrunk and (now > _MOST_WALL_PAGE or _length(old, gone) < _NOTABLE * whole):
        return None

    known, shown = set(old.page.texts), set(new.page.texts)
    lost = [b for b in old.content if old.page.texts[b] not in shown]
    fresh = [b for b, text in enumerate(new.page.texts) if text not in known]
    was = old.content_length
    left = was - _length(old, lost) + _length(new, [b for b in fresh if new.is_content(b)])
    loss = _Loss(was, left, lost, fresh, _keeps_its_heading(difference))
    return _wall(difference, loss, body) or _cut_down(difference, loss, history)


def first_words(page: Snapshot, baseline: Snapshot | None) -> str:
    """What a soft error says that the page does not."""
    known = set(baseline.texts if baseline else ())
    return " ".join(islice((text for text in page.texts if text and text not in known), 3))


class _Loss(NamedTuple):
    """`was` and `left` are the content's length. `lost` are the blocks of it that are gone, and
    `fresh` the blocks whose text is new."""

    was: int
    left: int
    lost: list[int]
    fresh: list[int]
    keeps_heading: bool


def _wall(difference: Difference, loss: _Loss, body: Body) -> SoftError | None:
    """Most of the content is gone, and a form, a refusal or an excuse stands in its place.

    >>> show(ARTICLE, "<h1>Sign in</h1><form><input type=password></form>")
    failed: block_page
    >>> show(ARTICLE, "<p>Please enable JavaScript")
    failed: block_page
    """
    old, new = difference.old, difference.new
    is_as_long = loss.left >= _HALF_LOADED * loss.was
    if _length(old, loss.lost) < loss.was / 2 or loss.left > _MOST_WALL:
        return None
    if _is_gated(difference, loss, body):
        return SoftError("block_page", expires=False, sign="gate")
    if is_as_long and loss.keeps_heading:
        return None  # a status page, perhaps, that says what is wrong
    says = (any(map(word_lists.MAINTENANCE.search, side.page.texts)) for side in (new, old))
    if not loss.keeps_heading and next(says) and not next(says):
        return SoftError("block_page", expires=False)
    if _is_headed_by_a_refusal(new) and not _is_headed_by_a_refusal(old):
        # A status page of the usual length, with its menus, may be headed "Service unavailable".
        is_own = is_as_long and new.total_length > _length(new, loss.fresh)
        return SoftError("block_page", expires=is_own, size=loss.left * is_own)
    before = " ".join(old.page.texts).lower()
    texts = (new.page.texts[block] for block in loss.fresh)
    said = (match[0] for text in texts for match in word_lists.INTERRUPTION.finditer(text))
    if all(phrase.lower() in before for phrase in said):
        return None
    # On a page of the usual length, "try again later" may be its own text: accept it if it stays.
    return SoftError("block_page", expires=is_as_long, size=loss.left)


def _is_gated(difference: Difference, loss: _Loss, body: Body) -> bool:
    """Whether a challenge or a form now stands where the content was. A form must ask for a
    password or be nearly all there is: a page that has closed may well offer a newsletter."""
    is_bare = loss.left <= min(_BARE_PAGE, _HALF_LOADED * loss.was)
    is_bare = is_bare or difference.new.total_length <= _BARE_PAGE
    was, now = _gates(difference.old), _gates(difference.new)
    if "challenge" in now and (is_bare or not loss.keeps_heading):
        return "challenge" not in was or is_bare
    if "form" in now and body.asks_for_password:
        return "form" not in was or loss.left < _HALF_LOADED * loss.was or not loss.keeps_heading
    return "form" in now - was and is_bare and not loss.keeps_heading


def _gates(layout: Layout) -> set[str]:
    """Those outside the landmarks, where a site's own search and login forms are."""
    page = layout.page
    return {
        "form" if tag == "input" else "challenge"
        for node, (tag, label) in enumerate(zip(page.tags, page.labels, strict=True))
        if (tag == "input" or word_lists.CHALLENGE.search(label))
        and not layout.is_in_landmark(node)
    }


def _cut_down(difference: Difference, loss: _Loss, history: History) -> SoftError | None:
    """Most of the content is gone, and nothing says why. A list that empties under its heading is
    still the page.

    >>> show(ARTICLE, "<h1>Ferry</h1>")
    failed: cut_down
    >>> jobs = "".join(f"<li>Deck hand for the route number {n}, from May" for n in range(9))
    >>> show(f"<h1>Jobs</h1><ul>{jobs}</ul>", "<h1>Jobs</h1>")  # doctest: +ELLIPSIS
    removed 'Deck hand ...': matters
    """
    old, new, (was, left, lost, fresh, keeps_heading) = difference.old, difference.new, loss
    if was < _LEAST_BASELINE or old.page.media != "html":
        is_other_kind = old.page.media not in ("html", "text") and new.page.media in (
            "html",
            "text",
        )
        is_blank = not new.page.texts and new.page.media not in FEEDS
        return SoftError("cut_down", expires=True) if is_other_kind or is_blank else None
    if left >= _HALF_LOADED * was:
        return None
    new_length = _length(new, [block for block in fresh if new.is_content(block)])
    came_lately = _length(old, [block for block in lost if history.born_at[block]])
    is_list = came_lately > _length(old, lost) / 2 or _are_items(old, lost)
    # A list that empties, or a page that says why it is shorter, is still the page.
    if keeps_heading and (is_list or new_length):
        return None
    is_shell = left < _COLLAPSED * was and _is_shell(new, fresh, left)
    is_explained = is_list or (new_length and left > _COLLAPSED * was)
    if is_explained and not (difference.title_changed or is_shell):
        return None
    if is_shell:
        return SoftError("cut_down", expires=False)
    if len(new.content) >= len(old.content) > 2:
        return None  # the same slots, with shorter texts in them
    is_cut = new_length < _LITTLE_NEW and (left < _COLLAPSED * was or difference.title_changed)
    is_halved = was >= _LEAST_HALVED and new_length <= _NOTHING_NEW
    return SoftError("cut_down", expires=True, size=left) if is_cut or is_halved else None


def _length(layout: Layout, blocks: list[int]) -> int:
    return sum(len(layout.page.texts[block]) for block in blocks)


def _unlinked_content(layout: Layout) -> int:
    blocks = (b for b in layout.content if layout.link_density(range(b, b + 1)) < 0.5)
    return _length(layout, [block for block in blocks if layout.page.traits[block] != "title"])


def _keeps_its_heading(difference: Difference) -> bool:
    """Whether the title and the content's first heading are as they were, figures aside."""
    old, new = difference.old.page, difference.new.page
    first = next((b for b in difference.old.content if old.traits[b][:1] == "h"), None)
    if first is None or _FIGURES.sub("", old.title or "") != _FIGURES.sub("", new.title or ""):
        return False
    return _FIGURES.sub("", old.keys[first]) in (_FIGURES.sub("", key) for key in new.keys)


def _are_items(layout: Layout, blocks: list[int]) -> bool:
    page = layout.page
    items = [
        b for b in blocks if any(page.tags[n] in _ITEMS for n in layout.lineage(page.firsts[b]))
    ]
    return _length(layout, items) > (1 - _NOTABLE) * _length(layout, blocks)


def _is_shell(layout: Layout, fresh: list[int], left: int) -> bool:
    """Whether the content is nothing, or one link to go on with: a script would do the rest."""
    page = layout.page
    blocks = [b for b in layout.content if page.texts[b] not in ("", page.title)]
    is_link = len(blocks) == 1 and layout.link_density(range(blocks[0], blocks[0] + 1)) > 0.5
    return not blocks or is_link or not (left or fresh)


def _is_headed_by_a_refusal(layout: Layout) -> bool:
    page, length = layout.page, layout.total_length
    if length > _MOST_WALL_PAGE or page.media not in ("html", "text"):
        return False
    for block, text in enumerate(page.texts):
        look = traits.look(page.traits[block])
        is_heading = look in _HEADINGS or (length <= _BARE_PAGE and block < 2)
        if not is_heading or len(text) >= _LONGEST_HEADING or layout.region(block).landmark:
            continue
        # A title often ends in the site's name, and an article's may only mention the words.
        for piece in text.split(" | "):
            if (match := word_lists.REFUSAL.search(piece)) and len(match[0]) >= 0.45 * len(piece):
                most = _BARE_PAGE if look == "h2" else _LITTLE_NEW
                return layout.content_length <= _MOST_WALL and _unlinked_content(layout) <= most
    return False
