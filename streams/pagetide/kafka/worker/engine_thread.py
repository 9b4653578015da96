"""The one thread on which all of a worker's partitions use their engine and their state.

Its calls run in the order they were made, so they need no locks. The event loop stays free for
rebalances, commits and probes, however long an event takes.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pagetide.local.probes import STUCK_S

_T = TypeVar("_T")


class EngineThread:
    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "engine")
        self._began: float | None = None
        # Held for a message that may kill the process, so that nothing else can meanwhile.
        self.alone = asyncio.Lock()

    def is_responsive(self) -> bool:
        began = self._began
        return began is None or time.monotonic() - began < STUCK_S

    def run(self, call: Callable[[], _T]) -> "asyncio.Future[_T]":
        return asyncio.get_running_loop().run_in_executor(self._executor, self._timed, call)

    def _timed(self, call: Callable[[], _T]) -> _T:
        self._began = time.monotonic()
        try:
            return call()
        finally:
            self._began = None
