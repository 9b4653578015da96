"""`pagetide loadtest`."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import click
import msgspec

from pagetide.cli.options.common import duration, option, option_group
from pagetide.cli.options.inputs import files_argument, input_options, read_inputs
from pagetide.cli.options.kafka import kafka_options, new_topic_options
from pagetide.cli.options.pace import pace_options
from pagetide.cli.progress import ProgressBar
from pagetide.devtools.loadtest.result import Thresholds
from pagetide.devtools.loadtest.run import Plan, run_load_test
from pagetide.devtools.loadtest.table import table
from pagetide.devtools.loadtest.workload import workload
from pagetide.kafka.admin.pacing import Pace
from pagetide.kafka.config import KafkaConfig
from pagetide.model.events import Event, Fetch
from pagetide.model.records import Reject
from pagetide.model.times import parse_duration
from pagetide.sources.reading import ReadOptions
from pagetide.sources.tally import Tally

# Apart from 1 and 2, which say that the test could not run.
_FAILED = 3
_DEFAULT_RATE = 200
_SIMULATED_S = 30
_COUNT = click.IntRange(1)
_DURATION = {"type": parse_duration, "metavar": "DURATION"}

_threshold_options = option_group(
    "thresholds",
    lambda max_p99, max_lag, min_rate, max_memory: Thresholds(
        max_p99, max_lag, min_rate, max_memory
    ),
    {
        "--max-p99": {**_DURATION, "help": "Fail if the p99 latency is higher."},
        "--max-lag": {**_DURATION, "help": "Fail if the workers are ever further behind."},
        "--min-rate": {
            "type": float,
            "metavar": "N",
            "help": "Fail if the achieved rate is lower.",
        },
        "--max-memory": {"type": float, "metavar": "MIB", "help": "Fail if a worker takes more."},
    },
)


@click.command("loadtest")
@partial(files_argument, required=False)
@pace_options
@option(
    "--duration",
    "duration_s",
    **_DURATION,
    help="How long to send. At a --rate, the input repeats to fill it.  "
    f"[default: the whole input, or {_SIMULATED_S}s without one]",
)
@option("--multiply", type=_COUNT, default=1, help="Send each event for this many URLs.")
@option("--workers", type=_COUNT, default=1, help="How many workers to start.")
@new_topic_options
@option("--drain", "drain_s", **duration("60s", "How long to wait for workers that are behind."))
@_threshold_options
@option(
    "--json",
    "json_file",
    type=click.File("wb", lazy=False),
    help="Also write the result here as JSON. With -, print it instead of the table.",
)
@input_options
@kafka_options
def command(
    files: tuple[str, ...],
    pace: Pace,
    duration_s: float | None,
    multiply: int,
    workers: int,
    partitions: int | None,
    replication: int | None,
    drain_s: float,
    thresholds: Thresholds,
    json_file: BinaryIO | None,
    read_options: ReadOptions,
    kafka: KafkaConfig,
) -> None:
    """Send a load to topics and workers of its own, and report what they held.

    The load is the FILEs, or else a simulated site, at 200 events a second unless told otherwise.
    The exit status is 3 if the workers were overloaded, a record was lost or doubled, or a
    threshold was missed.
    """
    if duration_s == 0:
        raise click.BadParameter("it must be above 0", param_hint="--duration")
    # So that the topics are removed when a CI job is cancelled, too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    pace = Pace(rate=_DEFAULT_RATE) if pace == Pace() else pace
    duration_s = duration_s or (None if files else _SIMULATED_S)
    plan = Plan(pace, duration_s, drain_s, workers, partitions, replication)
    with _source(files, read_options) as (events, total), ProgressBar("Sending") as progress:
        if thresholds.max_p99_s is not None and not any(isinstance(e, Fetch) for e in events()):
            raise click.BadParameter(
                "only fetches have a latency, and the input has none. --max-lag covers visits",
                param_hint="--max-p99",
            )

        def on_sent(count: int, at_s: float) -> None:
            if count == 1:
                progress.begin("Sending")
            progress.update(at_s / duration_s if duration_s else count / (total * multiply))

        load = workload(events, multiply, repeat=bool(duration_s and pace.rate))
        result = run_load_test(kafka, plan, load, progress.note, on_sent)
    result.failures = thresholds.failures(result)
    if json_file:
        json_file.write(msgspec.json.format(msgspec.json.encode(result)) + b"\n")
    if json_file is not click.get_binary_stream("stdout"):
        click.echo(table(result))
    for failure in result.failures:
        click.echo(f"Failed: {failure}.", err=True)
    if result.failures:
        click.get_current_context().exit(_FAILED)


@contextmanager
def _source(
    files: tuple[str, ...], options: ReadOptions
) -> Iterator[tuple[Callable[[], Iterable[Event]], int]]:
    """What gives the events, as often as it is called, and how many there are."""
    if not files:
        from pagetide.devtools.simulation.site import simulate

        # Made beforehand, so that making them does not slow the sending.
        simulated = list(simulate().events())
        yield (lambda: simulated), len(simulated)
        return
    with read_inputs(files, options, "Checking") as (inputs, progress):
        for _ in inputs.events():
            progress.update(inputs.done)

        def events() -> Iterator[Event]:
            found = (sourced.event for sourced in inputs.events(tally=Tally()))
            return (event for event in found if not isinstance(event, Reject))

        if not inputs.failure():
            yield events, inputs.total
