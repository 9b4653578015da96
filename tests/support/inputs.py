"""Reading files in tests."""

import json
from datetime import UTC, datetime, timedelta

from pagetide.model.records import Reject
from pagetide.sources.inputs import open_inputs
from pagetide.sources.reading import ReadOptions

START = datetime(2026, 3, 1, 8, tzinfo=UTC)
URL = "https://example.org/deals"


def at(hours):
    return START + timedelta(hours=hours)


def fetch_line(hours, body="<p>text</p>", url=URL, **more):
    return (
        json.dumps({"url": url, "fetched_at": at(hours).isoformat(), "body": body, **more}) + "\n"
    )


def visit_line(hours, visitor="u-1", url=URL):
    return json.dumps({"url": url, "visitor": visitor, "visited_at": at(hours).isoformat()}) + "\n"


class Reading:
    """All that came of reading some files."""

    def __init__(self, *paths, **options):
        with open_inputs(paths, ReadOptions(**options)) as inputs:
            items = [item.event for item in inputs.events()]
            self.summary, self.failure = inputs.summary(), inputs.failure()
        self.events = [item for item in items if not isinstance(item, Reject)]
        self.rejects = [item for item in items if isinstance(item, Reject)]
        self.skipped = inputs.tally.skipped
