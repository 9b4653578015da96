"""The pictures that go with a mail."""

import logging
import re
from collections.abc import Sequence
from datetime import UTC
from typing import NamedTuple

from pagetide.model.records import Alert, Notice
from pagetide.pictures.store import PictureProblem, Pictures

log = logging.getLogger(__name__)

_MOST_PICTURES, _MOST_ALERTS = 5, 20


class Attachment(NamedTuple):
    name: str
    jpeg: bytes


def pictures_of(records: Sequence[Alert | Notice], pictures: Pictures) -> dict[str, Attachment]:
    """Of the first alerts that have one, by their ids. No fault here holds a message up."""
    from pagetide.pictures.marking import marked_picture

    found: dict[str, Attachment] = {}
    alerts = [each for each in records if isinstance(each, Alert) and each.elements]
    try:
        for alert in alerts[:_MOST_ALERTS]:
            if len(found) < _MOST_PICTURES and (image := marked_picture(pictures, alert)):
                page = re.sub(r"[^A-Za-z0-9.]+", "-", alert.url.partition("://")[2])[:60].strip("-")
                # One fetch may raise an alert for each rule, with other changes marked.
                when = f"{alert.fetched_at.astimezone(UTC):%Y%m%d-%H%M%S}-{len(found) + 1}"
                found[alert.id] = Attachment(f"{page}-{when}.jpg", image)
    except PictureProblem as problem:
        log.warning("A mail goes without its pictures: %s", problem)
    except Exception:
        log.exception("A fault in pagetide, while drawing a picture")
    return found
