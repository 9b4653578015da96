"""What a search index holds of a page, and what it must be told after a fetch.

A passage is sent again unless all that differs in it was muted. Then it waits, and is sent once one
of the muted values has lasted, so a real edit that was taken for noise is late and never lost.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from pagetide.change.rates.history import Moment
from pagetide.judge.statistics import is_long
from pagetide.passages.borders import NEW, grouped
from pagetide.passages.units import Unit, line_hash, lines_of, text_of


class LineEdit(NamedTuple):
    """An edit to a block's text or place. `block` is the new one, if it was edited in place.
    `wait` is for how many fetches a muted value must last, or 0 if it must long stand still."""

    before: str
    after: str
    block: int | None
    is_muted: bool
    wait: int


class Lasting(NamedTuple):
    since: Moment
    fetches: int

    def is_over(self, now: Moment) -> bool:
        fetches, seconds = now.fetch - self.since.fetch, now.at - self.since.at
        return 0 < self.fetches <= fetches or is_long(fetches, seconds)


class LedgerEntry(Struct, array_like=True):
    """A passage as the page last had it. `above` are the hashes of the title and the headings.
    `sent` is a hash of what the index has, or 0, and `sent_lines` how many lines that has."""

    number: int
    lines: list[int] = []
    items: list[int] = []
    above: list[int] = []
    sent: int = 0
    sent_lines: int = 0
    # By a hash of each thing in it that the index has not been told of.
    waits: dict[int, Lasting] = {}


class PassageLedger(Struct, array_like=True):
    entries: list[LedgerEntry] = []
    last_number: int = 0

    def waits(self) -> list[Lasting]:
        return [wait for entry in self.entries for wait in entry.waits.values()]


class Rewrite(NamedTuple):
    """A passage with no text is to be deleted."""

    number: int
    headings: tuple[str, ...] = ()
    text: str = ""


def updated(
    ledger: PassageLedger,
    units: list[Unit],
    title: str,
    edits: list[LineEdit],
    size: int,
    now: Moment,
) -> tuple[PassageLedger, list[Rewrite]]:
    """Deletions come last, so that words which have moved are always in the index."""
    were = {
        edit.block: line_hash(edit.before)
        for edit in edits
        if edit.block is not None and len(edit.after) <= size
    }
    groups = grouped(units, ledger.entries, were, size)
    vacant = sorted(set(range(len(ledger.entries))) - {home for home, _ in groups})
    verdicts, last_number = _Verdicts(edits, size), ledger.last_number
    entries, rewrites = [], []
    for home, own in [*groups, *((home, []) for home in vacant)]:
        old = LedgerEntry(last_number := last_number + 1) if home == NEW else ledger.entries[home]
        headings, text = _headings(own), text_of(own)
        digest = xxh3_64_intdigest(repr((title, headings, text)).encode()) >> 1 if text else 0
        entry = replace(
            old,
            lines=[line for unit in own for line in unit.lines],
            items=[unit.item for unit in own if unit.item],
            above=[line_hash(each) for each in (title, *headings) if each] if own else old.above,
            waits={},
        )
        if digest != old.sent:
            entry.waits = verdicts.waits(old, entry, digest, now)
            if not entry.waits:
                entry.sent, entry.sent_lines = digest, len(entry.lines)
                rewrites.append(Rewrite(entry.number, headings, text))
        if entry.lines or entry.sent:
            entries.append(entry)
    return PassageLedger(entries, last_number), rewrites


class _Verdicts:
    """One fetch's edits, by the hashes of their lines."""

    def __init__(self, edits: Iterable[LineEdit], size: int) -> None:
        self._muted: dict[int, int] = {}
        self._heard: set[int] = set()
        for edit in edits:
            for text in (edit.before, edit.after):
                # A title or a heading is one line, however long.
                lines = map(line_hash, {text, *lines_of(text, size)})
                if edit.is_muted:
                    self._muted |= dict.fromkeys(lines, edit.wait)
                else:
                    self._heard.update(lines)

    def waits(
        self, old: LedgerEntry, new: LedgerEntry, digest: int, now: Moment
    ) -> dict[int, Lasting]:
        """What a passage that differs from the index's waits for. Nothing, if it is to be sent."""
        was, is_ = Counter(old.lines + old.above), Counter(new.lines + new.above)
        came, went = is_ - was, was - is_
        differing: Iterable[int] = came + went
        if not differing and digest not in old.waits:
            differing = is_.keys() & {*self._muted, *self._heard}  # another order
            if not differing:
                return {}
        if any(line in self._heard or line not in self._muted for line in differing):
            return {}
        # A line that has left shows in their number, though a clock beside it goes on ticking.
        length = [-1 - len(new.lines)] * (len(new.lines) != new.sent_lines)
        waits = {key: old.waits[key] for key in (*is_, *length, digest) if key in old.waits}
        soonest = _soonest(self._muted, differing)
        waits = {key: Lasting(now, soonest) for key in (*length, digest)} | waits
        waits |= {line: Lasting(now, self._muted[line]) for line in came}
        return {} if any(wait.is_over(now) for wait in waits.values()) else waits


def _soonest(waits: Mapping[int, int], lines: Iterable[int]) -> int:
    return min(filter(None, map(waits.__getitem__, lines)), default=0)


def _headings(units: list[Unit]) -> tuple[str, ...]:
    """Those over its first words that are no heading themselves."""
    first = next((unit for unit in units if not unit.is_heading), units[-1] if units else None)
    return first.headings if first else ()
