"""What a page sends to its site."""

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from pagetide.alerts.drafts import Draft, FetchReference
from pagetide.model.records import ElementChange
from pagetide.rules.feedback import FeedbackMark
from pagetide.sites.muting import Muting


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
    """A rule that does not work on a page. `type` is that of its notice."""

    type: str
    rule: str
    team: str | None
    detail: str

    @property
    def key(self) -> int:
        """It is stored, and is part of the notice's id, so this spelling must stay."""
        fields = f"type={self.type!r}, rule={self.rule!r}, team={self.team!r}"
        return xxh3_64_intdigest(f"RuleFault({fields}, detail={self.detail!r})".encode()) >> 1 or 1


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

    def without(self, slots: list[int]) -> "Sighting | None":
        """What is left of it without the doubtful edits in these slots."""
        if not (keys := {edit.key for edit in self.edits if edit.slot in slots}):
            return self
        drafts = [
            replace(draft, findings=left)
            for draft in self.drafts
            if (left := [finding for finding in draft.findings if finding.key not in keys])
        ]
        edits = [edit for edit in self.edits if edit.key not in keys]
        return replace(self, edits=edits, drafts=drafts) if edits or drafts else None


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
