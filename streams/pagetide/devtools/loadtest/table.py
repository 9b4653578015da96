"""A load test's result as a table."""

from pagetide.devtools.loadtest.result import Result, thinned
from pagetide.model.limits import MIB

_BARS = "▁▂▃▄▅▆▇█"
_LAG_WIDTH = 40


def table(result: Result) -> str:
    rows = [
        ("Sent", f"{result.fetches:,} fetches and {result.visits:,} visits"),
        ("Time", f"{result.duration_s:.1f} s to send, {result.drain_s:.1f} s more to finish"),
        ("Offered rate", f"{result.offered_rate:,.1f} events/s"),
        ("Sent rate", f"{result.sent_rate:,.1f} events/s"),
        ("Achieved rate", f"{result.achieved_rate:,.1f} events/s"),
        ("Latency", _latency(result)),
        ("Lag over time", _lag(result)),
        *(
            (f"Worker {n}", f"{use.cores:.0%} of a core, {use.peak_memory_bytes / MIB:,.0f} MiB")
            for n, use in enumerate(result.workers, 1)
        ),
        (
            "Out",
            f"{result.changes:,} changes, {result.alerts:,} alerts, {result.rejected:,} rejects",
        ),
        ("Lost", f"{result.lost:,}"),
        ("Doubled", f"{result.doubled:,}"),
        ("Unprocessed", f"{result.unprocessed:,}"),
        ("Verdict", _verdict(result)),
    ]
    return "\n".join(f"{name:<15}{value}" for name, value in rows)


def _verdict(result: Result) -> str:
    """It says "held" only where the exit status is 0."""
    if result.verdict == "held" and result.failures:
        return f"failed: the workers kept up, but {'; '.join(result.failures)}"
    return result.verdict


def _latency(result: Result) -> str:
    if (latency := result.latency) is None:
        return "none measured: only fetches give a record each"
    figures = (("p50", latency.p50_s), ("p99", latency.p99_s), ("max", latency.max_s))
    return ", ".join(f"{name} {seconds * 1000:,.0f} ms" for name, seconds in figures)


def _lag(result: Result) -> str:
    worst = max(sample.behind_s for sample in result.lag)
    # A lag under a second is the batches' own rhythm, and should look flat.
    heights = (sample.behind_s / max(worst, 1) for sample in thinned(result.lag, _LAG_WIDTH))
    bars = "".join(_BARS[round(height * (len(_BARS) - 1))] for height in heights)
    return f"{bars} at most {worst:.1f} s, {max(s.events for s in result.lag):,} events"
