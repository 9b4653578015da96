"""`pagetide replay`."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path

import click
from msgspec.structs import replace

from pagetide.cli.options.common import option
from pagetide.cli.options.inputs import files_argument, input_options, read_inputs
from pagetide.cli.options.kafka import kafka_options, new_topic_options
from pagetide.cli.options.pace import pace_options
from pagetide.cli.options.stores import body_store_option
from pagetide.cli.progress import ProgressBar
from pagetide.kafka.admin.late import LateFetches
from pagetide.kafka.admin.pacing import Pace, Pacer
from pagetide.kafka.admin.replay import Lockstep, Workers
from pagetide.kafka.client.sender import Sender
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import INPUTS, ensure_topics, partition_counts
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Fetch
from pagetide.model.records import Reject, Source
from pagetide.model.times import parse_duration
from pagetide.objects.bodies import Bodies
from pagetide.sources.inputs import Inputs
from pagetide.sources.reading import ReadOptions

_Item = tuple[Event | Reject, Source, int]

_REMIND_S = 3.0
_LATE = (
    "They are older than their pages' latest, and changed nothing. For an archive, give --backfill."
)
_STILL_READING = "Nothing is sent until the pipe ends. For an endless one, give --follow."
_NO_WORKERS = "No worker is running, so alerts may see another audience than they would have live."


@click.command("replay")
@files_argument
@pace_options
@option("--wait", is_flag=True, help="Return only when the workers have applied every event.")
@option(
    "--backfill",
    is_flag=True,
    help="Teach the workers the fetches as their pages' past, with no record, alert or notice.",
)
@option(
    "--max-skew",
    type=parse_duration,
    metavar="DURATION",
    default="0s",
    help="At full speed, how far a fetch may get ahead of its page's visits. More is faster.",
)
@option("--follow", "-f", is_flag=True, help="Send one log's or pipe's lines as they come.")
@option(
    "--position",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --follow, a file that keeps the place in the log between starts.",
)
@option("--hash-key", help="Hash visitor ids with this secret before they are sent.")
@body_store_option("Where to put large bodies, which are then sent by reference")
@new_topic_options
@input_options
@kafka_options
def command(
    files: tuple[str, ...],
    pace: Pace,
    wait: bool,
    backfill: bool,
    body_store: Bodies | None,
    max_skew: float,
    follow: bool,
    position: Path | None,
    hash_key: str | None,
    partitions: int | None,
    replication: int | None,
    read_options: ReadOptions,
    kafka: KafkaConfig,
) -> None:
    """Send files to the input topics, in time order and by default at full speed.

    A FILE is JSON Lines, CSV, WARC, ARC or an access log; a folder of them; or - for standard
    input. Lines that can't be used go to the rejects topic.
    """
    if follow:
        if len(files) > 1 or Path(files[0]).is_dir() or wait or backfill or pace != Pace():
            raise click.UsageError(
                "--follow takes one file, and no --wait, --backfill, --speed or --rate"
            )
        ensure_topics(kafka, partitions, replication)
        _follow(files[0], position, hash_key or None, read_options, kafka)
        return
    existing = partition_counts(connect(kafka), kafka)
    reminder = threading.Timer(_REMIND_S, click.echo, [_STILL_READING], {"err": True})
    reminder.daemon = True
    if any(name == "-" or Path(name).is_fifo() for name in files):
        reminder.start()
    with read_inputs(files, read_options, "Sending") as (inputs, progress):
        reminder.cancel()
        if not inputs.total:
            return
        ensure_topics(kafka, partitions, replication)
        if not all(name in existing for name in INPUTS):
            progress.note(f"Created the topics {kafka.prefix}*")
        sender, workers, lockstep = (
            Sender(kafka, hash_key or None, bodies=body_store),
            Workers(kafka),
            None,
        )
        late = _late_fetches(kafka, progress) if wait and not backfill else None
        items = _as_archive(inputs, progress) if backfill else inputs.events()
        if pace == Pace() and not backfill:
            lockstep = Lockstep(sender, workers, max_skew, lambda: progress.note(_NO_WORKERS))
        try:
            items = lockstep.in_turn(items) if lockstep else items
            _send(items, inputs, sender, Pacer(pace), late, progress)
            sender.close()
        finally:
            sender.abandon()
        if wait:
            _wait(workers, sender, progress)
        if late and (count := late.count()):
            progress.note(f"Late: {count:,} of the fetches. {_LATE}")


def _late_fetches(kafka: KafkaConfig, progress: ProgressBar) -> LateFetches | None:
    try:
        return LateFetches(kafka)
    except KafkaProblem as problem:
        progress.note(f"Late fetches will not be counted: {problem}")
        return None


def _as_archive(inputs: Inputs, progress: ProgressBar) -> Iterator[_Item]:
    """The fetches, and then the end of each page's archive. Other events could not be sent twice
    with no harm."""
    ends: dict[str, datetime] = {}
    others = 0
    for event, source, position in inputs.events():
        if isinstance(event, Fetch):
            # The earliest, which is the least likely to be refused as lying in the future.
            ends.setdefault(event.url, event.fetched_at)
            yield replace(event, backfill="archived"), source, position
        elif isinstance(event, Reject):
            yield event, source, position
        else:
            others += 1
    for url, at in ends.items():
        yield Fetch(url, at, status=0, backfill="end_of_archive"), Source(), 0
    if others:
        progress.note(
            f"Not sent: {others:,} visits or other events. --backfill takes only fetches."
        )


def _follow(
    name: str, position: Path | None, hash_key: str | None, options: ReadOptions, kafka: KafkaConfig
) -> None:
    # These load the engine and aiohttp, which a plain replay has no use for.
    from pagetide.cli.options.service import as_service, run
    from pagetide.services.on_kafka import KafkaPipeline
    from pagetide.services.running import in_thread
    from pagetide.services.visit_parts import LogPart

    with as_service(), closing(KafkaPipeline(kafka, hash_key)) as pipeline:
        run([in_thread(LogPart(name, options, pipeline, position).follow)])


def _send(
    items: Iterable[_Item],
    inputs: Inputs,
    sender: Sender,
    schedule: Pacer,
    late: LateFetches | None,
    progress: ProgressBar,
) -> None:
    for event, source, _ in items:
        progress.update(inputs.done)
        if isinstance(event, Reject):
            sender.send_reject(event)
            continue
        if late and isinstance(event, Fetch):
            late.note(event)
        schedule.wait(schedule.next(event))
        try:
            sender.send(event, source)
        except BadInput as error:
            sender.refused.append((event, Reject.of(error, source, None)))
        _reject_refused(inputs, sender)
    sender.flush()
    _reject_refused(inputs, sender)


def _reject_refused(inputs: Inputs, sender: Sender) -> None:
    while sender.refused:
        event, reject = sender.refused.popleft()
        inputs.tally.refuse(event, reject)
        sender.send_reject(reject)


def _wait(workers: Workers, sender: Sender, progress: ProgressBar) -> None:
    progress.begin("Waiting for the workers")
    most = 0

    def show(left: int) -> bool:
        nonlocal most
        most = max(most, left)
        progress.update(1 - left / most)
        return True

    workers.wait(sender.ends, show)
