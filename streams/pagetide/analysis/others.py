"""The visits to other jobs' pages, which may be clicks on this job's.

Jobs don't wait for each other, and a page's clicks must reach it before its next fetch. So each job
tells for itself whether such a visit counts, as the job that has its page does.
"""

from pagetide.audience.visits import is_robot
from pagetide.model.events import Visit

# A copy has its visit's time, so in sorted input the two are close together.
_REMEMBERED = 50_000


class OthersVisits:
    def __init__(self) -> None:
        self._last_at: dict[tuple[str, str], float] = {}
        self._latest = 0.0

    def counts(self, visit: Visit) -> bool:
        """Whether it is no robot's, and no copy of that visitor's last visit."""
        if visit.user_agent and is_robot(visit.user_agent):
            return False
        key, at = (visit.url, visit.visitor), visit.visited_at.timestamp()
        if at > self._latest and len(self._last_at) > _REMEMBERED:
            self._last_at.clear()
        last_at = self._last_at.get(key, -1.0)
        self._last_at[key], self._latest = max(at, last_at), max(at, self._latest)
        return at != last_at
