"""Erasing the pictures that have expired, and those of forgotten pages."""

import asyncio
import logging
import time
from math import inf

from pagetide.model.times import HOUR, MINUTE
from pagetide.pictures.store import PictureProblem, Pictures

log = logging.getLogger(__name__)

_LOOK_S = 0.5
# Expiry lists all pictures, which costs money in a bucket.
_LONGEST_ROUND_S, _ROUNDS = 12 * HOUR, 8


class PictureUpkeep:
    def __init__(self, pictures: Pictures | None, keep_s: float) -> None:
        self._pictures, self._keep_s = pictures, keep_s
        self._forgotten: dict[str, float] = {}

    def forget(self, url: str, before: float) -> None:
        if self._pictures:
            self._forgotten[url] = before

    async def run(self) -> None:
        round_s, expired_at = min(self._keep_s / _ROUNDS or inf, _LONGEST_ROUND_S), -inf
        while pictures := self._pictures:
            try:
                for url, before in [*self._forgotten.items()]:
                    await asyncio.to_thread(pictures.erase, url, before)
                    if self._forgotten[url] == before:
                        del self._forgotten[url]
                if time.monotonic() - expired_at >= round_s:
                    await asyncio.to_thread(pictures.expire, time.time() - self._keep_s)
                    expired_at = time.monotonic()
            except PictureProblem as problem:
                log.warning("Old pictures are not erased for now: %s", problem)
                await asyncio.sleep(10 * MINUTE)
            await asyncio.sleep(_LOOK_S)
