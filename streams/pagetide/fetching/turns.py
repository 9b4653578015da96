"""Taking turns at a host: one request at a time, a rest after each, and pauses on request."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# A request waits this long for its turn, and is otherwise put off.
_LONGEST_WAIT_S = 90.0


class Paused(Exception):
    def __init__(self, host: str, until: float) -> None:
        super().__init__(host, until)
        self.host, self.until = host, until


class Turns:
    """`pauses` has the time until which each host has asked to be left alone."""

    def __init__(self, pauses: dict[str, float]) -> None:
        self._ready_at = dict(pauses)
        self._busy: dict[str, asyncio.Event] = {}

    def ready_at(self, host: str) -> float:
        return self._ready_at.get(host, 0.0)

    def rest(self, host: str, until: float) -> None:
        self._ready_at[host] = max(until, self.ready_at(host))

    @asynccontextmanager
    async def take(self, host: str, delay_s: float) -> AsyncIterator[None]:
        """Raises Paused."""
        while (busy := self._busy.get(host)) or self.ready_at(host) > time.time():
            if (wait_s := self.ready_at(host) - time.time()) > _LONGEST_WAIT_S + delay_s:
                raise Paused(host, self.ready_at(host))
            await (busy.wait() if busy else asyncio.sleep(wait_s))
        self._busy[host] = asyncio.Event()
        try:
            yield
        finally:
            self.rest(host, time.time() + delay_s)
            self._busy.pop(host).set()

    def forget(self) -> None:
        self._ready_at = {}

    def tidy(self) -> None:
        now = time.time()
        self._ready_at = {host: at for host, at in self._ready_at.items() if at > now}
