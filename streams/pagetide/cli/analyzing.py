"""Running an analysis for a command."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from pagetide.analysis.job import Input
from pagetide.analysis.run import CAN_FORK, JobFailed, analyze
from pagetide.analysis.saved import Saved
from pagetide.cli.options.inputs import read_inputs
from pagetide.model.codec import encode_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.model.outputs import OutputTopic
from pagetide.model.records import Reject
from pagetide.model.settings import Settings
from pagetide.objects.bodies import Bodies, BodyStoreDown, with_body
from pagetide.sources.reading import ReadOptions
from pagetide.sources.tally import Tally

# Fewer records than this are done before another process would be of use.
_FEW_RECORDS = 200
_MOST_BY_DEFAULT = 8


def analyze_files(
    files: tuple[str, ...],
    read_options: ReadOptions,
    settings: Settings,
    out: Path,
    jobs: int | None = None,
    earlier: Saved | None = None,
    bodies: Bodies | None = None,
) -> Counter[OutputTopic]:
    """Gives the number of records in each file."""
    with read_inputs(files, read_options, "Analyzing") as (inputs, progress):

        def read(wanted: Callable[[str], bool] | None, tally: Tally) -> Iterator[Input]:
            for item in inputs.events(wanted, tally, all_visits=True):
                if tally is inputs.tally:
                    progress.update(inputs.done)
                yield _with_body(item, bodies, tally) if bodies else item

        jobs = jobs or (1 if inputs.total < _FEW_RECORDS else min(_cores(), _MOST_BY_DEFAULT))
        is_shared = inputs.has_site_feedback or bool(earlier and earlier.about.has_site_feedback)
        if is_shared:
            jobs = 1  # it must reach the site's other pages before their next fetches
        tallies = [inputs.tally, *(Tally() for _ in range(jobs - 1 if CAN_FORK else 0))]
        try:
            tallies, written = analyze(read, tallies, out, settings, earlier, is_shared)
        except OSError as error:
            raise click.ClickException(f"can't write {out}: {error.strerror or error}") from None
        except BodyStoreDown as problem:
            raise click.ClickException(str(problem)) from None
        except JobFailed as error:
            raise click.ClickException(f"a process of the analysis failed: {error}") from None
        for tally in tallies[1:]:
            inputs.tally.merge(tally)
    return written


def _with_body(item: Input, bodies: Bodies, tally: Tally) -> Input:
    event, source, position = item
    if not (isinstance(event, Fetch) and event.body_ref):
        return item
    try:
        return with_body(event, bodies.read(event.body_ref)), source, position
    except BadInput as error:
        tally.refuse(event, reject := Reject.of(error, source, encode_event(event)))
        return reject, source, position


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
