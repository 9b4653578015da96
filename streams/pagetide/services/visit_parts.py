"""The two live sources of visits: a log that is followed, and the collector."""

import asyncio
import json
import logging
import os
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pagetide.collecting.app import collector
from pagetide.collecting.news import TOPICS, PublicNews
from pagetide.collecting.options import CollectOptions
from pagetide.local.folders import FolderProblem
from pagetide.local.listening import address_of, serving
from pagetide.local.reading import OutputMessage
from pagetide.model.errors import BadInput
from pagetide.model.events import Event
from pagetide.model.records import Reject
from pagetide.model.times import MINUTE
from pagetide.services.pipeline import Pipeline, follow
from pagetide.sources.following import LogFollower, Position, Stopped
from pagetide.sources.reading import ReadOptions, Skip
from pagetide.sources.tally import Tally

log = logging.getLogger(__name__)

_SAVE_S = 1.0
_FIRST_SUMMARY_S, _SUMMARY_S = 5.0, 10 * MINUTE


class LogPart:
    """`bookmark` is the file that keeps its position. It moves only past what is stored."""

    def __init__(
        self, name: str, options: ReadOptions, pipeline: Pipeline, bookmark: Path | None
    ) -> None:
        self.tally = Tally()
        self._pipeline, self._bookmark = pipeline, bookmark
        self._saved = _read_bookmark(bookmark) if bookmark else Position()
        self._follower = LogFollower(name, options, self._saved, self._pause, log.warning)
        self._saved_at, self._summary_at = 0.0, time.monotonic() + _FIRST_SUMMARY_S
        self._summary: list[str] = []

    def follow(self, stop: threading.Event) -> None:
        """Until `stop`, or the end of a pipe."""
        self._stop = stop
        log.info("Following %s", self._follower.name)
        with suppress(Stopped):
            for finding, source in self._follower.findings():
                if isinstance(finding, Skip):
                    self.tally.skipped[finding.reason] += 1
                    continue
                if not isinstance(finding, Reject):
                    try:
                        self._pipeline.send(finding)
                        self.tally.use(finding, source.file)
                        continue
                    except BadInput as error:
                        finding = Reject.of(error, source, None)
                self.tally.reject(finding)
                self._pipeline.send(finding)
        self._save()
        self._sum_up()

    def _pause(self) -> None:
        if self._stop.is_set():
            raise Stopped
        now = time.monotonic()
        if now - self._saved_at >= _SAVE_S and self._follower.position != self._saved:
            self._save()
        if now >= self._summary_at and self._follower.position.line:
            self._summary_at = now + _SUMMARY_S
            self._sum_up()

    def _save(self) -> None:
        self._pipeline.flush()
        self._saved, self._saved_at = self._follower.position, time.monotonic()
        if self._bookmark:
            try:
                fresh = self._bookmark.with_name(f".{self._bookmark.name}.new")
                fresh.write_text(json.dumps(self._saved._asdict()))
                os.replace(fresh, self._bookmark)
            except OSError as error:
                raise FolderProblem(f"can't write {self._bookmark}: {error.strerror}") from None

    def _sum_up(self) -> None:
        if (summary := self.tally.summary()) != self._summary:
            self._summary = summary
            for line in summary:
                log.info("%s: %s", self._follower.name, line.strip())


def _read_bookmark(path: Path) -> Position:
    try:
        stored = json.loads(path.read_bytes())
        return Position(str(stored["start"]), int(stored["size"]), int(stored["line"]))
    except FileNotFoundError:
        return Position()
    except (OSError, ValueError, LookupError, TypeError):
        raise FolderProblem(f"{path} is not a position that pagetide wrote") from None


async def collect(options: CollectOptions, pipeline: Pipeline, listener: socket.socket) -> None:
    async def send(event: Event) -> None:
        await asyncio.to_thread(pipeline.send, event)

    news = PublicNews(options) if options.public else None
    async with serving(collector(options, send, news), listener):
        tag = f'<script async src="{address_of(listener)}beacon.js"></script>'
        log.info(
            "Taking visits from %s. Its pages need %s", ", ".join(sorted(options.origins)), tag
        )
        await (asyncio.Future() if news is None else _keep_current(news, pipeline))


async def _keep_current(news: PublicNews, pipeline: Pipeline) -> None:
    async def take(messages: Sequence[OutputMessage], is_all: bool) -> None:
        news.take(messages)
        if is_all and not news.is_current:
            news.is_current = True
            log.info("Telling what is new on public pages: %d so far", len(news))

    await follow(pipeline, TOPICS, take)
