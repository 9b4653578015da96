"""People who come back to a simulated page."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import tee
from operator import attrgetter
from random import Random

from pagetide.model.events import Visit
from pagetide.model.profiles import RevisitClass
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime

_SPREAD = 0.06
_SKIPS = 0.08
# Visitors who check in more often than this take breaks, which keeps their number of visits down.
_EAGER_S = 6 * HOUR
_VISITS_BETWEEN_BREAKS = 15
_CLICKS, _READING_S = 0.4, 20
_TIME = attrgetter("visited_at")


@dataclass(frozen=True)
class Crowd:
    """Each visitor returns after about `gap_s`. With `pogo`, they also hop out and back. `newest`
    gives the page's latest link at a time, which they often follow if it is new to them."""

    url: str
    gap_s: float
    size: int
    pogo: bool
    seed: str
    newest: Callable[[float], str] | None = None

    @property
    def revisit_class(self) -> RevisitClass:
        if self.gap_s > 2048 * MINUTE:
            return "hybrid" if self.pogo else "slow"
        return "fast" if self.gap_s < 64 * MINUTE else "medium"

    def visits(self, start: float, stop: float) -> Iterator[Visit]:
        each = (self._visits_of(number, start, stop) for number in range(self.size))
        visits = heapq.merge(*each, key=_TIME)
        if self.newest is None:
            return visits
        own, followed = tee(visits)
        return heapq.merge(own, self._clicks(followed, self.newest, stop), key=_TIME)

    def _clicks(
        self, visits: Iterator[Visit], newest: Callable[[float], str], stop: float
    ) -> Iterator[Visit]:
        random, read = Random(f"{self.seed} clicks"), dict[str, str]()
        for visit in visits:
            link = newest(at := visit.visited_at.timestamp())
            is_new = read.get(visit.visitor) != link
            if is_new and random.random() < _CLICKS and at + _READING_S < stop:
                read[visit.visitor] = link
                yield Visit(link, visit.visitor, to_datetime(at + _READING_S), self.url)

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
