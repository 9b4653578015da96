"""Running a command's parts side by side, until a signal comes or one of them fails."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Coroutine, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from pagetide.local.watched import WatchedFile

log = logging.getLogger(__name__)

Part = Coroutine[Any, Any, object]
T = TypeVar("T")
# Name look-ups block a thread each, and slow ones must not hold up the rest.
_THREADS = 256
_LAST_WAIT_S = 10.0
_LOOK_S = 0.5


async def run_parts(parts: Sequence[Part]) -> None:
    """Parts are stopped one by one from the last, so put first what the others need. A part may
    end by itself, and so may all. The first failure is raised."""
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    ended: asyncio.Future[None] = loop.create_future()

    def end(task: asyncio.Task[object] | None = None) -> None:
        error = task.exception() if task and not task.cancelled() else None
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not ended.done() and error:
            ended.set_exception(error)
        elif not ended.done() and (task is None or all(each.done() for each in tasks)):
            ended.set_result(None)

    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):
            loop.add_signal_handler(number, end)
    tasks = [asyncio.create_task(part) for part in parts]
    for task in tasks:
        task.add_done_callback(end)
    try:
        await ended
    finally:
        for task in reversed(tasks):
            task.cancel()
            await asyncio.wait([task])


async def in_thread(work: Callable[[threading.Event], T]) -> T:
    """When cancelled, it sets the event and gives the work some time to end."""
    stop = threading.Event()
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work(stop))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    done = asyncio.wrap_future(result)
    try:
        return await asyncio.shield(done)
    except asyncio.CancelledError:
        stop.set()
        with suppress(Exception):
            await asyncio.wait_for(asyncio.shield(done), _LAST_WAIT_S)
        raise


def when_changed(
    paths: Iterable[Path] | Callable[[], Iterable[Path]],
    read: Callable[[], T],
    use: Callable[[T], None],
) -> Part:
    """Read files again whenever they differ from now. After a ValueError all stays as it was.
    `paths` is a function where one of the files names others."""
    named = paths if callable(paths) else list(paths).copy
    files = {path: WatchedFile(path, was_read_at_start=True) for path in named()}

    async def follow() -> NoReturn:
        while True:
            await asyncio.sleep(_LOOK_S)
            if [file for file in files.values() if file.has_changed()]:
                try:
                    found = await asyncio.to_thread(read)
                except ValueError as error:
                    log.error("%s. What it said before stays in force", error)
                else:
                    use(found)
                    files.update({path: WatchedFile(path) for path in named() if path not in files})

    return follow()
