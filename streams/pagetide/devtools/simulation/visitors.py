"""People who come back to a simulated page."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from pagetide.model.events import Visit
from pagetide.model.profiles import RevisitClass
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime

_SPREAD = 0.06
_SKIPS = 0.08
# Visitors who check in more often than this take breaks, which keeps their number of visits down.
_EAGER_S = 6 * HOUR
_VISITS_BETWEEN_BREAKS = 15


@dataclass(frozen=True)
class Crowd:
    """Each visitor returns after about `gap_s`. With `pogo`, they also hop out and back."""

    url: str
    gap_s: float
    size: int
    pogo: bool
    seed: str

    @property
    def revisit_class(self) -> RevisitClass:
        if self.gap_s > 2048 * MINUTE:
            return "hybrid" if self.pogo else "slow"
        return "fast" if self.gap_s < 64 * MINUTE else "medium"

    def visits(self, start: float, stop: float) -> Iterator[Visit]:
        each = (self._visits_of(number, start, stop) for number in range(self.size))
        return heapq.merge(*each, key=lambda visit: visit.visited_at)

    def _visits_of(self, number: int, start: float, stop: float) -> Iterator[Visit]:
        random = Random(f"{self.seed} visitor {number}")
        visitor = f"u-{random.getrandbits(32):08x}"
        at = start + random.uniform(0, max(self.gap_s, DAY))
        while at < stop:
            yield Visit(self.url, visitor, to_datetime(round(at)))
            if (
                self.pogo
                and random.random() < 0.6
                and (back := at + random.uniform(125, 235)) < stop
            ):
                yield Visit(self.url, visitor, to_datetime(round(back)), f"{self.url}/item")
            at += self.gap_s * random.lognormvariate(0, _SPREAD) * (1 + (random.random() < _SKIPS))
            if self.gap_s < _EAGER_S and random.random() < 1 / _VISITS_BETWEEN_BREAKS:
                at += random.expovariate(1 / (5 * DAY))
