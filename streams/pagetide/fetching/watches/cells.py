"""A watch's settings in the cells of a table."""

import re
from collections.abc import Mapping
from typing import Any

from pagetide.fetching.watches.watch import PLAIN, READERS, Watch, checked_settings
from pagetide.model.toml_tables import BadField

# The others are tables themselves.
COLUMNS = [key for key in READERS if key not in ("rule", "headers")]
_FLAGS = dict.fromkeys(("true", "yes", "y", "x", "1"), True)
_FLAGS |= dict.fromkeys(("false", "no", "n", "0"), False)


def column_of(name: str) -> str | None:
    """
    >>> column_of("Max pages"), column_of("Tag"), column_of("Notes")
    ('max_pages', 'tags', None)
    """
    key = re.sub(r"[\s-]+", "_", name.lower())
    return next((each for each in (key, f"{key}s") if each in COLUMNS), None)


def watch_of(row: Mapping[str, str]) -> tuple[Watch, list[str]]:
    """With what is wrong in its cells. The page is watched without those settings."""
    fields, problems = dict[str, Any](), []
    for key, cell in row.items():
        try:
            fields |= checked_settings({key: _value(key, cell)}) if cell else {}
        except BadField as error:
            problems.append(str(error))
    return Watch(**fields) if fields else PLAIN, problems


def _value(key: str, cell: str) -> Any:
    if key in ("paused", "render"):
        return _FLAGS.get(cell.lower(), cell)
    if key in ("depth", "max_pages"):
        return int(whole[1]) if (whole := re.fullmatch(r"([0-9]{1,9})(?:[.,]0)?", cell)) else cell
    if key == "tags":
        return re.sub(r"[;|\n]", ",", cell)
    is_list = isinstance(getattr(PLAIN, key), list)
    return [line for line in cell.split("\n") if line.strip()] if is_list else cell
