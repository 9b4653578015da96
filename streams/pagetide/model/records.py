"""The records that events give: change records, item records, alerts, notices and rejects."""

import builtins
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from pagetide.model.errors import BadInput, Reason
from pagetide.model.limits import MAX_ORIGINAL_BYTES

Kind = Literal["new", "unchanged", "invisible", "visible", "failed", "gone", "probe", "late"]
Failure = Literal[
    "network_error",
    "error_status",
    "redirect",
    "empty_body",
    "no_baseline",
    "block_page",
    "cut_down",
]
Op = Literal["added", "removed", "changed", "moved"]
ItemOp = Literal["present", "added", "changed", "removed", "returned"]
Aspect = Literal["text", "link", "image", "format"]
Label = Literal["reordered", "reverted"]
AlertType = Literal["content", "failing", "recovered", "gone"]


class WordCounts(Struct):
    """Words in each version, and those inserted and deleted by a shortest edit."""

    old: int
    new: int
    added: int
    removed: int


class _ElementChangeBase(Struct):
    """Later fields are keywords, so that AlertElement's own keeps its position."""

    path: str
    op: Op
    before: str | None
    after: str | None
    mean_interval_s: float | None = None
    aspect: Aspect = "text"
    cut: bool = False
    target_before: str | None = None
    target_after: str | None = None
    noise: str | None = None


class ElementChange(_ElementChangeBase, kw_only=True):
    """One element that differs.

    `path` is a CSS selector that finds it in the new version (in the old one, if it was removed).
    `aspect` is what differs. `cut` says that a text was cut, around the edit. `target_before` and
    `target_after` are the link or image that differs. `matters` is from 0 to 1: under one half the
    change is muted, and `noise` says why. `evidence` has the features that weighed most. In a
    change record these come from the page's own history, without rules, visitors or other pages.

    `context` is what it belongs to: its row and column, its card's or section's heading, or its
    item's name. An element that moved was in `context_before`. `part` is the words whose link or
    format differs. `declared` marks a fact that the page declares and does not show.
    `element_id` stays the same for an element that is edited in place, wherever it moves.
    `item` is the key of the item that it is in, or of the first that is in it. `field` is its name
    in that item, unless that is a section or a line.
    """

    matters: float | None = None
    evidence: list[str] = []
    context: str | None = None
    context_before: str | None = None
    part: str | None = None
    format_before: str | None = None
    format_after: str | None = None
    declared: bool = False
    element_id: int | None = None
    item: int | None = None
    field: str | None = None


class ItemField(Struct, gc=False):
    """One named text of an item. `before` is null where it came, and `after` where it went. A
    figure has its numbers too, and a price its `currency` as the page writes it."""

    name: str
    before: str | None
    after: str | None
    number_before: float | None = None
    number_after: float | None = None
    currency: str | None = None


class ItemChange(Struct):
    """A job, product, row, record or section that came, went or changed.

    `key` is a serial number of its page, which it keeps when it moves, is edited or is missing for
    a while. `list` names the list that it is in. `fields` are those that changed, or all but the
    title if the whole item came or went. `matters` is the highest of its elements'.
    """

    op: ItemOp
    key: int
    list: str
    title: str
    link: str | None
    matters: float
    fields: builtins.list[ItemField] = []
    fields_omitted: int = 0


class ItemRecord(ItemChange, kw_only=True):
    """What one fetch showed of one item. `seq` is that of the fetch's change record."""

    id: str
    url: str
    fetched_at: datetime
    seq: int
    v: int = 1
    meta: dict[str, Any] | None = None


class Comparison(Struct, kw_only=True):
    """Every two-version measure. A measure is null where nothing was compared.

    `approximate` says that the comparison met its cost limit, so `distance` is an upper bound.
    `elements_omitted` counts the elements that the cap on `elements` left out.
    """

    kind: Kind
    label: Label | None = None
    title_changed: bool | None = None
    title_4k_changed: bool | None = None
    body_changed: bool | None = None
    words: WordCounts | None = None
    distance: float | None = None
    approximate: bool = False
    dice: float | None = None
    clusteredness: dict[str, float] | None = None
    touched: dict[str, float] | None = None
    elements: list[ElementChange] = []
    elements_omitted: int = 0


class Change(Comparison):
    """What one fetch showed. `title_end` is the byte at which the page's title ends. `cause` says
    in words why it failed. `meta` is the fetch's."""

    id: str
    url: str
    fetched_at: datetime
    seq: int | None
    status: int
    reason: Failure | None = None
    category: str | None = None
    title_end: int | None = None
    v: int = 1
    cause: str | None = None
    meta: dict[str, Any] | None = None


class AlertElement(ElementChange):
    """An element that matters, and how well its rate matches the audience's."""

    resonance: float | None = None


class Alert(Struct):
    """A change that matters, or a page that started failing, is gone or recovered.

    `seq` is that of the fetch's change record. `gathered` counts the fetches whose changes the
    alert holds: more than one after a cooldown. `items` are those that its `elements` are in.
    `name` and `tags` are those of the page's watch, and `meta` is the fetch's.
    """

    id: str
    url: str
    fetched_at: datetime
    seq: int
    type: AlertType
    summary: str
    score: float
    reason: str
    rule: str | None = None
    title: str | None = None
    label: Label | None = None
    elements: list[AlertElement] = []
    elements_omitted: int = 0
    gathered: int = 1
    v: int = 1
    team: str | None = None
    items: list[ItemChange] = []
    items_omitted: int = 0
    name: str | None = None
    tags: list[str] = []
    meta: dict[str, Any] | None = None


NOTICE_TYPES = (
    "site_change",
    "rule_unmatched",
    "rule_too_slow",
    "element_muted",
    "read_as_text",
    "page_added",
    "page_removed",
    "watch_invalid",
)


class Notice(Struct):
    """News that is no change to one page. Its `type` is `site_change`, for an edit to what a site's
    pages share outside their own content; `element_muted`, for what used to alert and is now taken
    for noise; `rule_unmatched`, for a selector that finds nothing; `rule_too_slow`;
    `read_as_text`, for JSON or XML that is broken; `page_added` and `page_removed`, for a page of a
    crawled section; or `watch_invalid`. Later releases may add types.

    `pages` had shown it when the notice was sent, and `urls` are some of them. The earliest
    was fetched at `fetched_at`. Where a list or a field of one is muted, `items` has an example.
    `tags` are those of all the pages' watches, and `name` is theirs if they have the same. A page
    that came or went has its `title`, and its first words as the one element.
    """

    id: str
    type: str
    site: str
    fetched_at: datetime
    summary: str
    pages: int
    urls: list[str] = []
    elements: list[ElementChange] = []
    rule: str | None = None
    team: str | None = None
    v: int = 1
    items: list[ItemChange] = []
    name: str | None = None
    tags: list[str] = []
    title: str | None = None


class Source(Struct, omit_defaults=True, frozen=True, gc=False):
    """Where an event came from: a place in a topic, or in a file."""

    topic: str | None = None
    partition: int | None = None
    offset: int | None = None
    file: str | None = None
    line: int | None = None


class Reject(Struct):
    """Input that could not be used. `original_base64` is null where the bytes were too many."""

    reason: Reason
    message: str
    source: Source
    original_base64: bytes | None = None
    v: int = 1

    @classmethod
    def of(cls, error: BadInput, source: Source, original: bytes | None) -> "Reject":
        fits = original is not None and len(original) <= MAX_ORIGINAL_BYTES
        return cls(error.reason, error.message, source, original if fits else None)
