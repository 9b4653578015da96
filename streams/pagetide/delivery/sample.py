"""The alert that `--test` sends. It is raised by the engine, so it looks as real ones do."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

from pagetide.delivery.queues import QueuedRecord
from pagetide.engine.embedded import Engine
from pagetide.model.events import Fetch
from pagetide.model.outputs import encode_record
from pagetide.model.records import Alert

_URL = "https://shop.example/kettle"
_PAGE = (
    "<title>A test from pagetide</title><main><h1>Steel kettle</h1><p>Price: {} euros</p></main>"
)


def sample() -> QueuedRecord:
    engine, now = Engine(), datetime.now(UTC)
    engine.process(Fetch(_URL, now - timedelta(hours=1), _PAGE.format(24)))
    alert = engine.process(Fetch(_URL, now, _PAGE.format(19)))[-1]
    assert isinstance(alert, Alert)
    alert.id, alert.summary = f"test-{uuid4().hex}", f"Test: {alert.summary}"
    return QueuedRecord(0, "alerts", encode_record(alert), "shop.example")
