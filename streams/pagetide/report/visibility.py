"""The visible change study: changes that no reader sees, and what a title tells of the body."""

from collections import Counter

from msgspec import Struct

from pagetide.model.records import Change

PROBE_BYTES = 4096


class PairCounts(Struct):
    """Consecutive good fetches of a page, by what differs (Table 2)."""

    unchanged: int
    invisible: int
    visible: int


class TitleCounts(Struct):
    """Pairs of fetches, by which of title and body changed (Tables 4 and 5)."""

    both: int
    body_only: int
    title_only: int
    neither: int


class TitleEnd(Struct):
    """The pages whose title ends after `from_byte`, and by `to_byte`."""

    from_byte: int
    to_byte: int
    pages: int


class VisibilityTables(Struct):
    pairs: PairCounts | None
    title: TitleCounts | None
    title_4k: TitleCounts | None
    share_of_titles_in_4k: float | None


class PageCounts(Struct):
    """How many pages each of your tables rests on."""

    pairs: int
    title: int
    title_4k: int


class VisibleChange(Struct):
    yours: VisibilityTables
    paper: VisibilityTables
    title_ends: list[TitleEnd]
    pages: PageCounts


_PAPER = VisibilityTables(
    PairCounts(39_781, 709, 14_927),
    TitleCounts(2_970, 5_832, 57, 29_816),
    TitleCounts(2_969, 5_805, 57, 29_746),
    0.997,
)


class Visibility:
    def __init__(self) -> None:
        self._kinds: Counter[str] = Counter()
        # By whether the title changed, and whether the body did.
        self._whole: Counter[tuple[bool, bool]] = Counter()
        self._probed: Counter[tuple[bool, bool]] = Counter()
        self._title_ends: dict[str, int | None] = {}
        # For each page: in how many of the three tables it is. Each has a part of the one before.
        self._tables: dict[str, int] = {}

    def add(self, change: Change) -> None:
        # The record of an unchanged fetch doesn't repeat where the title ends.
        if change.kind in ("new", "invisible", "visible"):
            self._title_ends[change.url] = change.title_end
        if change.kind not in ("unchanged", "invisible", "visible"):
            return
        self._kinds[change.kind] += 1
        end = self._title_ends.get(change.url)
        tables = 2 + (end <= PROBE_BYTES) if end else 1
        self._tables[change.url] = max(tables, self._tables.get(change.url, 0))
        if end:
            body = bool(change.body_changed)
            self._whole[bool(change.title_changed), body] += 1
            if end <= PROBE_BYTES:
                self._probed[bool(change.title_4k_changed), body] += 1

    def figures(self) -> VisibleChange:
        kinds = self._kinds
        ends = [end for end in self._title_ends.values() if end]
        by_power = Counter((end - 1).bit_length() for end in ends)
        yours = VisibilityTables(
            PairCounts(kinds["unchanged"], kinds["invisible"], kinds["visible"]) if kinds else None,
            _title_counts(self._whole),
            _title_counts(self._probed),
            sum(end <= PROBE_BYTES for end in ends) / len(ends) if ends else None,
        )
        powers = range(min(by_power, default=0), max(by_power, default=-1) + 1)
        title_ends = [TitleEnd(2**n // 2, 2**n, by_power[n]) for n in powers]
        pages = (sum(count > table for count in self._tables.values()) for table in range(3))
        return VisibleChange(yours, _PAPER, title_ends, PageCounts(*pages))


def _title_counts(pairs: Counter[tuple[bool, bool]]) -> TitleCounts | None:
    cells = ((True, True), (False, True), (True, False), (False, False))
    return TitleCounts(*(pairs[cell] for cell in cells)) if pairs else None
