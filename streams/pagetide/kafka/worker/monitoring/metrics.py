"""The worker's metrics. docs/operations.md and the files in infra/ are checked against these."""

import logging
from collections.abc import Callable, Iterable
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from pagetide.engine.backfill.steps import ArchivedOutcome
from pagetide.engine.fetch.screening import GateOutcome
from pagetide.kafka.topics import CONSUMED, INPUTS
from pagetide.kafka.worker.intake import Changes
from pagetide.kafka.worker.record_batches import Cause
from pagetide.local.probes import new_registry
from pagetide.model.errors import Reason
from pagetide.model.records import NOTICE_TYPES, AlertType, Kind

log = logging.getLogger(__name__)

_VERDICTS = (*get_args(Kind), "copy", *get_args(ArchivedOutcome))
_VISIT_KINDS = ("visit", "visit_copy", "robot")
_COMMIT_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)


class Metrics:
    """Events and records are counted once they are committed."""

    def __init__(self, is_ready: Callable[[], bool]) -> None:
        self.registry = new_registry()
        self._gauge("ready", "1 while the worker runs its partitions").set_function(is_ready)
        self.partitions = self._gauge("partitions", "Partitions assigned to the worker")
        self.lag = self._gauge("lag_messages", "Input not yet committed", "topic", "partition")
        self.standby_lag = self._gauge(
            "standby_lag_messages", "Changelog not yet in a standby copy", "partition"
        )
        self.state = self._gauge("state_bytes", "Size of the local state", "partition")
        self.restore = self._gauge("restore_seconds", "From the last assignment to running")
        self.rules = self._gauge("rules", "Rules in force")
        self._expired = self._counter("expired_messages", "Input deleted unread", "topic", CONSUMED)
        self.retries = self._counter(
            "retries", "Returns to the last commit", "cause", get_args(Cause)
        )
        self._fetches = self._counter("fetches", "Fetches applied", "verdict", _VERDICTS)
        self._visits = self._counter("visits", "Visits applied", "kind", _VISIT_KINDS)
        self._gate = self._counter(
            "gate_hits", "Fetches that passed the gate", "check", get_args(GateOutcome)
        )
        self._counted = {
            "alerts": self._counter("alerts", "Alerts sent", "type", get_args(AlertType)),
            "notices": self._counter("notices", "Notices sent", "type", NOTICE_TYPES),
            "rejects": self._counter("rejects", "Input rejected", "reason", get_args(Reason)),
            "forwarded": self._counter(
                "forwarded", "Events sent on to their partition", "topic", INPUTS
            ),
        }
        self.restored = Counter(
            "pagetide_restored_messages", "Changelog read in rebalances", registry=self.registry
        )
        self._changelog = Counter(
            "pagetide_changelog_bytes", "Keys and values of state sent", registry=self.registry
        )
        self._commit = Histogram(
            "pagetide_commit_seconds",
            "Time to commit a batch",
            buckets=_COMMIT_BUCKETS_S,
            registry=self.registry,
        )

    def count_commit(self, changes: Changes, seconds: float) -> None:
        self._commit.observe(seconds)
        writes = changes.writes
        self._changelog.inc(sum(map(len, writes)) + sum(map(len, filter(None, writes.values()))))
        for (kind, label), count in changes.counts.items():
            if kind in self._counted:
                self._counted[kind].labels(label).inc(count)
            elif label in _VERDICTS:
                self._fetches.labels(label).inc(count)
            elif label in _VISIT_KINDS:
                self._visits.labels(label).inc(count)
            elif label.startswith("gate_"):
                self._gate.labels(label.removeprefix("gate_")).inc(count)

    def note_expired(self, topic: str, where: str, needed: int, first: int) -> None:
        """Kafka has deleted the input from `needed` to before `first`."""
        self._expired.labels(topic).inc(first - needed)
        log.error("%s: offsets %d to %d expired unread", where, needed, first - 1)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"pagetide_{name}", meaning, labels, registry=self.registry)

    def _counter(self, name: str, meaning: str, label: str, values: Iterable[str]) -> Counter:
        counter = Counter(f"pagetide_{name}", meaning, [label], registry=self.registry)
        for value in values:
            counter.labels(value)  # from 0, so that Prometheus sees the first increase
        return counter
