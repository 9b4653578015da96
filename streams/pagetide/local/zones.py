"""Time zones, as people name them."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo


def parse_zone(name: str) -> tzinfo:
    """Raises ValueError."""
    try:
        if name.upper() in ("UTC", "Z"):
            return UTC
        if re.fullmatch(r"[-+]\d\d(:?\d\d)?", name):
            return datetime.fromisoformat(f"2000-01-01T00:00{name}").tzinfo or UTC
        return ZoneInfo(name)
    except (ValueError, LookupError, OSError):
        raise ValueError(f"must be like Europe/Paris or +01:00, not {name!r}") from None
