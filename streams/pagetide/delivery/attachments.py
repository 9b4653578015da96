"""The pictures that go with a mail."""

import logging
import re
from collections.abc import Sequence
from datetime import UTC

from pagetide.model.records import Alert, Notice
from pagetide.pictures.store import PictureProblem, Pictures

log = logging.getLogger(__name__)

_MOST_PICTURES, _MOST_ALERTS = 5, 20


def pictures_of(records: Sequence[Alert | Notice], pictures: Pictures) -> dict[str, bytes]:
    """Of the first alerts that have one, by a file's name. No fault here holds a message up."""
    from pagetide.pictures.marking import marked_picture

    found: dict[str, bytes] = {}
    alerts = [each for each in records if isinstance(each, Alert) and each.elements]
    try:
        for alert in alerts[:_MOST_ALERTS]:
            if len(found) < _MOST_PICTURES and (image := marked_picture(pictures, alert)):
                page = re.sub(r"[^A-Za-z0-9.]+", "-", alert.url.partition("://")[2])[:60].strip("-")
                found[f"{page}-{alert.fetched_at.astimezone(UTC):%Y%m%d-%H%M%S}.jpg"] = image
    except PictureProblem as problem:
        log.warning("A mail goes without its pictures: %s", problem)
    except Exception:
        log.exception("A fault in pagetide, while drawing a picture")
    return found
