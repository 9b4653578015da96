"""Publishing profiles, outlines and hints, and keeping each page's contribution in step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pagetide.engine.faults import explain
from pagetide.engine.global_statistics import PartitionStatistics
from pagetide.engine.outbox import Outbox
from pagetide.engine.page import Page
from pagetide.engine.publish.description import Description
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import CONTRIBUTION, COUNTS, HEAD, URL, PageContribution
from pagetide.model.errors import BadInput
from pagetide.model.records import Reject, Source
from pagetide.model.settings import Settings

# `seen_at` is rewritten only once it lags by this share of the time to forget a page.
SEEN_LAG = 1 / 32


class Publisher:
    def __init__(
        self,
        records: Records,
        settings: Settings,
        statistics: PartitionStatistics,
        outbox: Outbox,
        open_page: Callable[[bytes, str], Page],
    ) -> None:
        self._records, self._settings = records, settings
        self._statistics, self._outbox = statistics, outbox
        self._open_page = open_page

    def describe(self, id_: bytes) -> Description | None:
        if (url := self._records.get(URL, id_)) is None:
            return None
        if not (self._records.get(HEAD, id_) or self._records.get(COUNTS, id_)):
            return None  # all that it has is an archive that is still being loaded
        return Description(self._open_page(id_, url))

    def account(self, pages: list[bytes], now: float) -> dict[bytes, Description]:
        """Bring the global statistics up to date with the pages that have had events."""
        described = {}
        for id_ in pages:
            with self._guard(id_):
                if description := self.describe(id_):
                    old = self._records.get(CONTRIBUTION, id_) or PageContribution()
                    contribution = description.contribution(old)
                    if now - contribution.seen_at > self._settings.forget_after_s * SEEN_LAG:
                        contribution = replace(contribution, seen_at=int(now))
                    if contribution != old:
                        self._records.put(CONTRIBUTION, id_, contribution)
                        self._statistics.exchange(old, contribution)
                    described[id_] = description
        return described

    def publish(self, id_: bytes, description: Description | None = None) -> None:
        with self._guard(id_):
            if (description := description or self.describe(id_)) is None:
                return
            old = self._records.get(CONTRIBUTION, id_) or PageContribution()
            contribution = description.with_outline(old) if self._settings.outlines else old
            profile, hint = description.profile(), description.hint()
            if contribution is not old and (outline := description.outline()):
                self._outbox.send("outlines", profile.url, outline, len(outline.blocks))
            self._outbox.send("pages", profile.url, profile, 10 + len(profile.elements))
            self._outbox.send("recrawl", profile.url, hint)
            if (contribution := replace(contribution, epoch=self._statistics.epoch)) != old:
                self._records.put(CONTRIBUTION, id_, contribution)

    @contextmanager
    def _guard(self, id_: bytes) -> Iterator[None]:
        """A fault in describing one page is reported, and must not stop its partition."""
        try:
            yield
        except Exception as error:
            self._records.undo()
            if not isinstance(fault := explain(error), BadInput):
                raise
            url = self._records.get(URL, id_) or ""
            problem = BadInput("internal", f"no profile for {url}: {fault}")
            self._outbox.send("rejects", url, Reject.of(problem, Source(), None))
        self._records.keep()
