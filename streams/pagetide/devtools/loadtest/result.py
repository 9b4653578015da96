"""What a load test found, and whether that is good enough."""

from collections.abc import Sequence
from math import ceil
from typing import Literal, NamedTuple

from msgspec import Struct

from pagetide.model.limits import MIB

Verdict = Literal["held", "overloaded", "inconclusive"]


class Latency(Struct):
    """From the moment a fetch was due to be sent until its change record was read."""

    p50_s: float
    p99_s: float
    max_s: float

    @classmethod
    def of(cls, latencies: Sequence[float]) -> "Latency | None":
        """
        >>> Latency.of(range(1, 201))
        Latency(p50_s=100, p99_s=198, max_s=200)
        """
        ordered = sorted(latencies)
        ranks = (ceil(share * len(ordered)) - 1 for share in (0.5, 0.99, 1))
        return cls(*(round(ordered[rank], 4) for rank in ranks)) if ordered else None


class LagSample(Struct):
    """`behind_s` is how long ago the next event to be applied was due."""

    at_s: float
    events: int
    behind_s: float


def thinned(samples: list[LagSample], most: int) -> list[LagSample]:
    """The worst sample of each of at most `most` equal stretches."""
    size = -(-len(samples) // most)
    stretches = (samples[start : start + size] for start in range(0, len(samples), size))
    return [max(stretch, key=lambda sample: sample.behind_s) for stretch in stretches]


class WorkerUsage(Struct):
    """`cores` is CPU time over the time of the test."""

    cpu_s: float
    cores: float
    peak_memory_bytes: int


class Result(Struct, kw_only=True):
    """Rates are events a second. `drain_s` is from the last send until all was applied, or until
    the test gave up on the `unprocessed`."""

    v: int = 1
    verdict: Verdict
    failures: list[str] = []
    prefix: str
    partitions: int
    fetches: int
    visits: int
    duration_s: float
    drain_s: float
    offered_rate: float
    sent_rate: float
    achieved_rate: float
    latency: Latency | None
    changes: int
    alerts: int
    rejected: int
    lost: int
    doubled: int
    unprocessed: int
    workers: list[WorkerUsage]
    lag: list[LagSample]


def judge(scheduled_s: float, sent_s: float, drain_s: float, unprocessed: int) -> Verdict:
    """Workers that keep up finish just after the last event; others have a backlog to work off.

    >>> judge(60, 60, 0.3, 0), judge(60, 60, 9, 0), judge(60, 75, 0.3, 0)
    ('held', 'overloaded', 'inconclusive')
    """
    slack_s = max(2.0, 0.02 * scheduled_s)
    if unprocessed or drain_s > slack_s:
        return "overloaded"
    return "inconclusive" if sent_s - scheduled_s > slack_s else "held"


class Thresholds(NamedTuple):
    max_p99_s: float | None = None
    max_lag_s: float | None = None
    min_rate: float | None = None
    max_memory_mib: float | None = None

    def failures(self, result: Result) -> list[str]:
        """All that makes the test fail. Overload and wrong counts always do."""
        found = []
        if result.verdict == "overloaded":
            found.append("the workers are overloaded")
        elif result.verdict == "inconclusive":
            found.append("the load could not be sent on schedule")
        if result.lost or result.doubled:
            found.append(f"{result.lost:,} records were lost and {result.doubled:,} doubled")
        if self.max_p99_s is not None and result.latency is None:
            found.append("there is no latency to judge, since no change record came")
        memory = max(worker.peak_memory_bytes for worker in result.workers) / MIB
        for name, value, most, unit in (
            ("p99 latency", result.latency.p99_s if result.latency else 0, self.max_p99_s, "s"),
            ("lag", max(sample.behind_s for sample in result.lag), self.max_lag_s, "s"),
            ("a worker's memory", memory, self.max_memory_mib, "MiB"),
        ):
            if most is not None and value > most:
                found.append(f"{name} reached {value:.2f} {unit}, over {most:g} {unit}")
        if self.min_rate is not None and result.achieved_rate < self.min_rate:
            found.append(f"{result.achieved_rate:,.1f} events a second is under {self.min_rate:g}")
        return found
