"""Measuring a load test while it runs."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from pagetide.devtools.launch import LocalWorker
from pagetide.devtools.loadtest.ledger import Ledger
from pagetide.devtools.loadtest.result import LagSample, WorkerUsage
from pagetide.kafka.admin.pacing import Pace, Pacer
from pagetide.kafka.admin.progress import WorkerProgress
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import TopicReader

_SAMPLE_S = 0.1


class OutputWatcher:
    """Reads the outputs and samples the workers, each on a thread, while events are sent."""

    def __init__(
        self,
        config: KafkaConfig,
        workers: list[LocalWorker],
        ledger: Ledger,
        reader: TopicReader,
        pace: Pace,
    ) -> None:
        self.ledger = ledger
        self.samples: list[LagSample] = []
        self._workers, self._reader = workers, reader
        self._progress = WorkerProgress(config)
        self._progress.applied()  # the first call has to find the group's coordinator
        self._processes = [psutil.Process(worker.process.pid) for worker in workers]
        self._cpu_before = [sum(process.cpu_times()[:2]) for process in self._processes]
        self._cpu, self._memory = list(self._cpu_before), [0] * len(workers)
        self._done = threading.Event()
        self._error: Exception | None = None
        self.schedule = Pacer(pace)

    def now(self) -> float:
        return time.monotonic() - self.schedule.start

    def check(self) -> None:
        if self._error:
            raise self._error

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(2) as pool:
            pool.submit(self._repeat, self._read, 0)
            pool.submit(self._repeat, self._sample, _SAMPLE_S)
            try:
                yield
            finally:
                self._done.set()
        self.check()

    def drained(self, deadline: float) -> float:
        """The time at which the workers had applied everything, or at which we gave up."""
        seen = len(self.samples)
        while len(self.samples) <= seen or (self.samples[-1].events and self.now() < deadline):
            self.check()
            time.sleep(_SAMPLE_S / 4)
        return self.now()

    def usage(self, elapsed_s: float) -> list[WorkerUsage]:
        return [
            WorkerUsage(round(after - before, 2), round((after - before) / elapsed_s, 3), memory)
            for before, after, memory in zip(self._cpu_before, self._cpu, self._memory, strict=True)
        ]

    def close_books(self) -> None:
        """Take in what the workers did up to their end."""
        self.ledger.advance(self._progress.applied(), self.now())
        self._reader.mark_end()
        for message in self._reader.to_end():
            self.ledger.received(message, self.now())

    def _repeat(self, step: Callable[[], None], pause_s: float) -> None:
        try:
            while not self._done.wait(pause_s):
                step()
        except Exception as error:
            self._error = error

    def _read(self) -> None:
        messages, now = self._reader.poll(), self.now()
        for message in messages:
            self.ledger.received(message, now)

    def _sample(self) -> None:
        for number, (worker, process) in enumerate(
            zip(self._workers, self._processes, strict=True)
        ):
            worker.check()
            self._cpu[number] = sum(process.cpu_times()[:2])
            self._memory[number] = max(self._memory[number], process.memory_info().rss)
        applied, now = self._progress.applied(), self.now()
        events, behind_s = self.ledger.advance(applied, now)
        self.samples.append(LagSample(round(now, 2), events, round(behind_s, 3)))
