"""How the source is doing: its status, and the input that it rejected."""

import time
from statistics import median
from typing import Any

import msgspec

from pagetide.dashboard.parameters import Paging, Query
from pagetide.dashboard.queries.base import Queries
from pagetide.dashboard.shapes import Listing, RejectCount, RejectMessage, Status
from pagetide.model.names import counted
from pagetide.model.records import Source
from pagetide.model.times import MINUTE, spell_duration, to_datetime

# With no fetch of any page for this many of their usual intervals, something has stopped.
_ROUNDS_OF_SILENCE = 3
_LEAST_SILENCE_S = 10 * MINUTE
_SAMPLE = 1000


class SourceQueries(Queries):
    def status(self, query: Query) -> Status:
        """Where the records come from, whether all have been read, and what is wrong."""
        status, actions = self._status, self._actions
        (fetched_at,) = self._one("SELECT max(at) FROM changes")
        (arrived_at,) = self._one("SELECT max(arrived) FROM inbox")
        status.last_fetch_at = fetched_at and to_datetime(fetched_at)
        status.last_arrival_at = arrived_at and to_datetime(arrived_at)
        status.writes = [name for name in ("feedback", "pages") if getattr(actions, name)]
        if status.live and fetched_at and not (status.loading or status.warnings):
            status.warnings = self._silence(time.time() - fetched_at)
        status.failing_receivers = actions.receivers()
        status.warnings = [*status.warnings, *actions.troubles()]
        status.warnings += [
            f"{each.receiver} is failing ({each.why}), "
            f"with {counted(each.waiting, 'message')} waiting"
            for each in status.failing_receivers
        ]
        return status

    def rejects(self, query: Paging) -> Listing[RejectCount]:
        """How much input was rejected for each reason, the most common first."""

        def item(reason: Any, count: int, first_at: float, last_at: float) -> RejectCount:
            rows = self._db.execute(
                "SELECT message, at, source FROM reject_messages WHERE reason = ? "
                "ORDER BY at DESC, rowid DESC",
                (reason,),
            )
            messages = [
                RejectMessage(message, to_datetime(at), msgspec.json.decode(source, type=Source))
                for message, at, source in rows
            ]
            times = to_datetime(first_at), to_datetime(last_at)
            return RejectCount(
                reason, count, messages[0].message, messages[0].source, *times, messages
            )

        return self._list("rejects", "*", [], "count DESC, reason", query, item)

    def _silence(self, silent_s: float) -> list[str]:
        if silent_s < _LEAST_SILENCE_S:
            return []
        rows = self._db.execute(
            "SELECT fetch_interval FROM pages WHERE fetch_interval ORDER BY rowid DESC LIMIT ?",
            (_SAMPLE,),
        ).fetchall()
        if not rows or silent_s < _ROUNDS_OF_SILENCE * (usual_s := median(s for (s,) in rows)):
            return []
        silent, usual = spell_duration(silent_s), spell_duration(usual_s)
        return [f"the latest fetch is {silent} old, and pages used to be fetched every {usual}"]
