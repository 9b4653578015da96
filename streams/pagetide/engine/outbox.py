"""The records that wait for the next drain."""

from collections.abc import Iterable

from pagetide.model.outputs import Output, OutputTopic, Record
from pagetide.model.passages import DeletedPassage, Passage
from pagetide.model.records import Alert
from pagetide.model.versions import VersionPart
from pagetide.sites.reports import SiteReport

_ELEMENT_BYTES = 300


class Outbox:
    def __init__(self) -> None:
        self._outputs: list[Output] = []
        self._reports: list[SiteReport] = []
        self.bytes = 0

    def send(self, topic: OutputTopic, url: str, record: Record | None, elements: int = 0) -> None:
        """`elements` is the length of the record's longest list, as a guide to its size."""
        self._outputs.append(Output(topic, url, record))
        self.bytes += _ELEMENT_BYTES * (2 + elements)

    def send_alerts(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            self.send("alerts", alert.url, alert, len(alert.elements) + len(alert.items))

    def send_passages(self, passages: Iterable[Passage | DeletedPassage]) -> None:
        for passage in passages:
            self.send("passages", passage.id, passage)
            self.bytes += len(passage.text) if isinstance(passage, Passage) else 0

    def send_versions(self, outputs: list[Output]) -> None:
        self._outputs += outputs
        for _, _, part in outputs:
            self.bytes += _ELEMENT_BYTES + (len(part.data) if isinstance(part, VersionPart) else 0)

    def send_report(self, report: SiteReport) -> None:
        self._reports.append(report)
        edits = sum(len(sighting.edits) for sighting in report.sightings)
        self.bytes += _ELEMENT_BYTES * (1 + 2 * edits) + 5 * len(report.blocks or ())
        self.bytes += 15 * len(report.clicks)

    def take_reports(self) -> list[SiteReport]:
        reports, self._reports = self._reports, []
        return reports

    def take(self) -> list[Output]:
        outputs, self._outputs, self.bytes = self._outputs, [], 0
        return outputs
