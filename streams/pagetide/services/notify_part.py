"""The notifier at work on a pipeline."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from pagetide.delivery.notifier import Notifier
from pagetide.delivery.queues import FILE, Queues
from pagetide.delivery.receivers import Webhook
from pagetide.delivery.routes import Deliverable, Route, read_routes
from pagetide.local.reading import OutputReader
from pagetide.local.watched import WatchedFile
from pagetide.model.names import counted
from pagetide.pictures.store import Pictures
from pagetide.services.pipeline import OpenReader
from pagetide.services.running import in_thread

log = logging.getLogger(__name__)

_POLL_S = 0.2


class NotifyPlan(NamedTuple):
    """`given` are the routes of the options, and `of_file` those that `file` held at the start."""

    given: Sequence[Route] = ()
    of_file: Sequence[Route] = ()
    file: Path | None = None
    dashboard: str | None = None
    pictures: Pictures | None = None

    @property
    def routes(self) -> list[Route]:
        return [*self.given, *self.of_file]


class NotifyPart:
    """Its place in the topics is fixed once it is made. It takes only the records that `heed`
    wants, which is also where they can be shown."""

    def __init__(
        self,
        plan: NotifyPlan,
        read: OpenReader,
        folder: Path,
        from_end: bool = False,
        heed: Callable[[Deliverable], bool] = lambda record: True,
    ) -> None:
        self._plan, self._read = plan, read
        self._file = WatchedFile(plan.file, was_read_at_start=True) if plan.file else None
        self._faults: list[Exception] = []
        self._queues = Queues(folder / FILE)
        self._notifier = Notifier(
            self._queues, plan.dashboard, heed, self._faults.append, plan.pictures
        )
        self._reader = read(["alerts", "notices"], self._queues.places(), from_end)
        self._notifier.take([], self._reader.places())

    def waiting(self) -> int:
        return sum(self._queues.sizes().values())

    async def run(self) -> None:
        await in_thread(self._work)

    def _work(self, stop: threading.Event) -> None:
        notifier, changes = self._notifier, None
        with closing(self._queues), closing(notifier), closing(self._reader), ExitStack() as stack:
            self._use_routes()
            if waiting := self.waiting():
                log.info("%s still to deliver", counted(waiting, "message"))
            while not stop.is_set():
                if self._faults:
                    raise self._faults[0]
                if changes is None and notifier.has_digests:
                    changes = self._read(["changes"], self._queues.places(), True)
                    stack.enter_context(closing(changes))
                is_busy = changes is not None and self._take(changes, 0)
                self._take(self._reader, 0 if is_busy else _POLL_S)
                if self._file and not is_busy and self._file.has_changed():
                    self._read_routes(self._file.path)

    def _take(self, reader: OutputReader, timeout_s: float) -> bool:
        if batch := reader.poll(timeout_s):
            self._notifier.take(((m.topic, m.value) for m in batch if m.value), reader.places())
        return bool(batch)

    def _read_routes(self, file: Path) -> None:
        try:
            self._plan = self._plan._replace(of_file=read_routes(file))
        except ValueError as error:
            log.error("%s. Its earlier routes stay in force", error)
        else:
            self._use_routes()

    def _use_routes(self) -> None:
        self._notifier.set_routes(routes := self._plan.routes)
        for receiver in (route.receiver for route in routes):
            if isinstance(receiver, Webhook) and receiver.has_plain_secret:
                log.warning(
                    "The secret of %s does not begin with whsec_. Its bytes are the key as they "
                    "stand, so a Standard Webhooks library needs it as whsec_ and their Base64",
                    receiver.name,
                )
        if routes:
            log.info("Delivering to %s", ", ".join(dict.fromkeys(r.receiver.name for r in routes)))
