"""The worker's log, as text or JSON Lines. It holds no event's content."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

_REPEAT_AFTER_S = 10.0
_NOTHING = logging.CRITICAL + 1


def configure_logs(as_json: bool, level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Format(as_json))
    handler.addFilter(_NoFlood())
    # Libraries warn of every rebalance, and below warnings they log the messages themselves.
    floor = logging.WARNING if level == "debug" else logging.ERROR
    logging.basicConfig(level=floor, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("pagetide").setLevel(level.upper())
    # These log failures that the worker explains itself; Faust also under our subclasses' names.
    for name in (
        "pagetide.librdkafka",
        "faust",
        "mode",
        "pagetide.kafka.worker.faust_app.internals",
    ):
        logging.getLogger(name).setLevel(floor if level == "debug" else _NOTHING)


def traceback_without_values(error: BaseException) -> str:
    """Where an error arose and its type. Its message may quote an event, so that is left out."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


class _Format(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC)
        time = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = record.getMessage()
        if record.exc_info and record.exc_info[1]:
            message += "\n" + traceback_without_values(record.exc_info[1])
        if not self._as_json:
            return f"{time} {record.levelname:<7} {message}"
        level = record.levelname.lower()
        return json.dumps({"time": time, "level": level, "logger": record.name, "message": message})


class _NoFlood(logging.Filter):
    """While a broker is down, the clients say so ten times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("pagetide.kafka"):
            return True
        origin = (record.name, record.lineno)
        if record.created - self._last.get(origin, 0) < _REPEAT_AFTER_S:
            return False
        self._last[origin] = record.created
        return True
