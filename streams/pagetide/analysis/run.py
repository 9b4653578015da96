"""Running an analysis on one core or several.

Every process reads the whole input and skips the pages of the others, which is far cheaper than
sending it the pages that are its own.
"""

import gc
import multiprocessing
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from pagetide.analysis.folder import SCRATCH_PREFIX, merge_parts, put_in_place
from pagetide.analysis.job import Counting, Input, Job
from pagetide.analysis.saved import PAGES, SEEN, SITES, STATE_FILE, Manifest, Saved, key_check, pack
from pagetide.analysis.seen import join_seen
from pagetide.analysis.sites import run_site_stage
from pagetide.local.scratch import scratch_folder
from pagetide.model.outputs import OutputTopic
from pagetide.model.settings import Settings

CAN_FORK = "fork" in multiprocessing.get_all_start_methods()
MOST_JOBS = 255

_SLOTS = 1 << 16
# Pages that come sooner after one another than this say nothing of who has time for them.
_BUSY_S = 0.002


class JobFailed(Exception):
    """Another process of the analysis ended without its result."""


T = TypeVar("T", bound=Counting)
ReadInputs = Callable[[Callable[[str], bool] | None, T], Iterable[Input]]


def analyze(
    read: ReadInputs[T],
    tallies: list[T],
    out: Path,
    settings: Settings,
    earlier: Saved | None = None,
    has_site_feedback: bool = False,
) -> tuple[list[T], Counter[OutputTopic]]:
    """Runs one job for each of `tallies`; the first runs here. `read` gives the items whose URL
    is wanted, and all visits. Returns the tallies as the jobs left them, and the records in each
    file."""
    out.mkdir(parents=True, exist_ok=True)
    # The engine makes millions of short-lived objects, and no cycles worth looking for so often.
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
    with scratch_folder(SCRATCH_PREFIX, out) as scratch, ExitStack() as stack:
        folders = [Path(scratch, str(number)) for number in range(len(tallies))]
        claims = _Claims(len(tallies)) if len(tallies) > 1 else None
        seen = Path(scratch, SEEN)
        if earlier:
            earlier.copy(SEEN, seen)

        def consume(number: int) -> tuple[Job, bytes | None]:
            wanted, tally = claims.of(number) if claims else None, tallies[number]
            stored = (earlier.pages(wanted), seen) if earlier else ()
            job = Job(number, folders[number], settings, wanted, *stored)
            return job, job.consume(read(wanted, tally), tally)

        def work(number: int, parent: Connection) -> None:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                job, summary = consume(number)
                parent.send((summary, tallies[number]))
                job.finish(parent.recv())
                parent.send(None)
            except Exception as error:
                parent.send(JobFailed(f"{type(error).__name__}: {error}"))

        others = [_start(work, number, stack) for number in range(1, len(tallies))]
        job, summary = consume(0)
        results = [(summary, tallies[0]), *map(_receive, others)]
        summaries = {number: summary for number, (summary, _) in enumerate(results) if summary}
        for other in others:
            other.send(summaries)
        job.finish(summaries)
        site_time = run_site_stage(folders, sites := Path(scratch, "sites"), settings, earlier)
        for other in others:
            _receive(other)
        written, settled = merge_parts([*folders, sites], scratch, earlier, settings.emit)
        join_seen(seen, (folder / SEEN for folder in folders))
        members = {f"{PAGES}{number}": folder / PAGES for number, folder in enumerate(folders)}
        about = Manifest(key_check(settings), settled, site_time, has_site_feedback)
        pack(Path(scratch, STATE_FILE), about, members | {SITES: sites / SITES, SEEN: seen})
        put_in_place(scratch, out, is_resumed=earlier is not None)
        return [tally for _, tally in results], written


def _start(work: Callable[[int, Connection], None], number: int, stack: ExitStack) -> Connection:
    context = multiprocessing.get_context("fork")
    here, there = context.Pipe()

    def run() -> None:
        here.close()
        work(number, there)

    process = context.Process(target=run, daemon=True)
    process.start()
    there.close()
    stack.callback(process.join)
    stack.callback(process.kill)
    return here


def _receive(other: Connection) -> Any:
    try:
        result = other.recv()
    except EOFError:
        raise JobFailed("it was killed, perhaps for lack of memory") from None
    if isinstance(result, JobFailed):
        raise result
    return result


class _Claims:
    """A page belongs to the job that reaches it first, so a job with less to do takes more."""

    def __init__(self, jobs: int) -> None:
        context = multiprocessing.get_context("fork")
        self._jobs = jobs
        self._owners = context.RawArray("B", _SLOTS)
        self._lock = context.Lock()

    def of(self, number: int) -> Callable[[str], bool]:
        owners, turn, claimed_at = self._owners, number, time.process_time()

        def wanted(url: str) -> bool:
            nonlocal turn, claimed_at
            slot = crc32(url.encode()) % _SLOTS
            if not owners[slot]:
                is_busy = time.process_time() - claimed_at > _BUSY_S
                turn, claimed_at = (
                    number if is_busy else (turn + 1) % self._jobs,
                    time.process_time(),
                )
                with self._lock:
                    owners[slot] = owners[slot] or turn + 1
            return bool(owners[slot] == number + 1)

        return wanted
