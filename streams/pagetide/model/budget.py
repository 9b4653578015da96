"""The work that one event may take. It is counted and not timed, so all runs agree.

A unit is about a microsecond on an idle core. Each stage counts its own work
from sizes alone, never from what a cache happens to hold.
"""

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_NEEDED_WORK, MAX_WORK

# The share of the budget that may be used up by the end of each stage of a comparison.
PAIRING, JUDGING, MEASURING = 0.3, 0.75, 1.0


class Budget:
    """Work that has a coarser substitute asks `allows`. Work that has none calls `spend`.

    >>> budget = Budget(100)
    >>> budget.allows(20, PAIRING), budget.allows(20, PAIRING), budget.allows(20), budget.is_short
    (True, False, True, True)
    """

    def __init__(self, units: float = MAX_WORK, needed: float = MAX_NEEDED_WORK) -> None:
        self._units, self._used = units, 0.0
        self._needed_left = needed
        # Whether any work has been refused.
        self.is_short = False

    def left(self, stage: float) -> float:
        return stage * self._units - self._used

    def allows(self, work: float, stage: float = MEASURING) -> bool:
        if work > self.left(stage):
            self.is_short = True
            return False
        self._used += work
        return True

    def spend(self, work: float) -> None:
        self._needed_left -= work
        if self._needed_left < 0:
            raise BadInput("too_complex", "the page's structure takes too much work to go through")
