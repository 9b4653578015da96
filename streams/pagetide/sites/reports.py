"""What a page sends to its site."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from pagetide.alerts.drafts import Draft, FetchReference
from pagetide.audience.clicks import Counts
from pagetide.model.records import ElementChange
from pagetide.model.times import HOUR
from pagetide.rules.feedback import FeedbackMark
from pagetide.sites.muting import Muting

# Caches show a site's pages changing at slightly different times.
_SLACK_S = HOUR


class OutsideEdit(Struct, array_like=True, frozen=True):
    """`key` is the same on every page that makes this edit. Pages that may make it have one of
    the `replaced` hashes or, failing that, one of the `neighbours`."""

    key: int
    replaced: list[int]
    neighbours: list[int]
    element: ElementChange | None = None
    # Its slot, if it has no evidence of news.
    slot: int = 0


class RuleFault(Struct, array_like=True, frozen=True):
    """A rule that does not work on a page, or with no `rule` a page that is read as text.
    `type` is that of its notice."""

    type: str
    rule: str
    team: str | None
    detail: str

    @property
    def key(self) -> int:
        """It is stored, and is part of the notice's id, so this spelling must stay."""
        fields = f"type={self.type!r}, rule={self.rule!r}, team={self.team!r}"
        return xxh3_64_intdigest(f"RuleFault({fields}, detail={self.detail!r})".encode()) >> 1 or 1


class ToldEdit(NamedTuple):
    """An edit that was in a notice, and when the site made it."""

    key: int
    after: float
    until: float


class Sighting(Struct, array_like=True, frozen=True):
    """Edits that a page made after `after` and by `until`. `drafts` are alerts on nothing but such
    edits, which the site is to send or to replace by a notice. A sighting of a `fault` has
    one edit, which stands for it."""

    fetch: FetchReference
    after: float
    until: float
    fetch_interval_s: float
    edits: list[OutsideEdit]
    drafts: list[Draft]
    fault: RuleFault | None = None

    def overlaps(self, after: float, until: float) -> bool:
        return self.after < until + _SLACK_S and self.until > after - _SLACK_S

    def without(self, slots: list[int], told: list[ToldEdit]) -> "Sighting | None":
        """Without the doubtful edits in these slots, and without those that were told."""
        known = {each.key for each in told if self.overlaps(each.after, each.until)}
        if not (keys := {e.key for e in self.edits if e.slot in slots or e.key in known}):
            return self
        drafts = [
            replace(draft, findings=left)
            for draft in self.drafts
            if (left := [finding for finding in draft.findings if finding.key not in keys])
        ]
        edits = [edit for edit in self.edits if edit.key not in keys]
        return replace(self, edits=edits, drafts=drafts) if edits or drafts else None


class Tried(Struct, array_like=True, frozen=True):
    """Whether a rule's selector has matched on a page. `fault` names the two."""

    fetch: FetchReference
    fault: RuleFault
    has_matched: bool


class SiteReport(Struct, array_like=True, frozen=True):
    """`blocks` is None where they are as before. A report with nothing in it says that the page
    was forgotten."""

    site: str
    url: str
    at: float = 0.0
    blocks: list[int] | None = None
    sightings: list[Sighting] = []
    # The page's feedback for its whole site. Such a report goes to every partition.
    marks: list[FeedbackMark] | None = None
    muting: Muting | None = None
    # Such a report has the name of a selector for its `site`.
    tried: Tried | None = None
    # Clicks on the links of the page `url`. Such a report has that URL for its `site`.
    clicks: Counts = {}
