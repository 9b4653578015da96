"""Whether a request that has failed, or is not finished, means that a page is not all there.

Most pages have some that always fail or never end, such as those of trackers. So each is judged by
whose it is, by how it went at the page's last good rendering, and by what the page shows now.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh32_intdigest

_MOST_REMEMBERED = 500


class Shown(Struct, frozen=True):
    """`text` is a hash of a page's text, `lines` counts the elements that hold it, and `spinners`
    those that say that more is to come."""

    text: int = 0
    lines: int = 0
    spinners: int = 0


class Precedent(Struct, frozen=True):
    """A page's last good rendering, with hashes of the requests that `worked`, and of the troubles
    that it was good in spite of."""

    shown: Shown
    worked: frozenset[int]
    usual: frozenset[int]


class Trouble(NamedTuple):
    """`address` has no query. `cause` is empty while the request is open. It `is_grave` unless it
    was turned down with a status 4xx, or has begun to answer."""

    address: str
    method: str
    is_own: bool
    is_grave: bool
    cause: str = ""

    @property
    def key(self) -> int:
        return _hash(self.address, bool(self.cause))

    def __str__(self) -> str:
        what = f"failed: {self.cause}" if self.cause else "did not end (see skip_requests)"
        return f"its request for {self.address:.120} {what}"


class Doubts(NamedTuple):
    """`finished` are the addresses that have answered this time. A page that `is_slight` says next
    to nothing, and one that `is_vouched` shows what its site's `wait_for` names."""

    last: Precedent | None
    shown: Shown
    finished: set[str]
    is_slight: bool
    is_vouched: bool

    @property
    def differs(self) -> bool:
        return self.last is None or self.shown.text != self.last.shown.text

    @property
    def has_shrunk(self) -> bool:
        return self.last is not None and self.shown.lines < self.last.shown.lines

    @property
    def is_spinning(self) -> bool:
        """Whether it says that it is loading where it did not before."""
        if self.is_vouched or not self.differs:
            return False
        before = self.last.shown.spinners if self.last else 0
        return self.shown.spinners > before and (self.last is not None or self.is_slight)

    def counts(self, trouble: Trouble) -> bool:
        """
        >>> last = Precedent(Shown(1, 9), frozenset({_hash("b.org/jobs")}), frozenset())
        >>> api, tracker = (Trouble(a, "GET", False, True, "503") for a in ("b.org/jobs", "c.org"))
        >>> shorter = Doubts(last, Shown(2, 5), set(), False, False)
        >>> shorter.counts(api), shorter.counts(tracker)
        (True, False)
        """
        if self.last and trouble.key in self.last.usual:
            return False
        has_worked = self.last is not None and _hash(trouble.address) in self.last.worked
        is_polling = not trouble.cause and trouble.address in self.finished
        is_needed = has_worked or (trouble.is_grave and not self.is_vouched)
        if trouble.is_own and is_needed and not is_polling:
            # What is posted may be a mere report.
            return trouble.method == "GET" or self.differs
        if self.last is None:
            return self.is_slight and not self.is_vouched and bool(trouble.cause)
        return self.has_shrunk and (has_worked or trouble.is_own)

    def precedent(self, troubles: Iterable[Trouble]) -> Precedent:
        """For a page that is accepted as it is."""
        worked, usual = {_hash(address) for address in self.finished}, set()
        for trouble in troubles:
            has_worked = self.last is not None and _hash(trouble.address) in self.last.worked
            if trouble.is_own and has_worked and trouble.cause:
                worked.add(_hash(trouble.address))
            else:
                usual.add(trouble.key)
        return Precedent(self.shown, _some(worked), _some(usual))


def _hash(address: str, has_failed: bool = False) -> int:
    return xxh32_intdigest(address.encode(errors="replace"), has_failed)


def _some(hashes: set[int]) -> frozenset[int]:
    return frozenset(sorted(hashes)[:_MOST_REMEMBERED])
