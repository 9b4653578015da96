"""Whether a watch file may hold something."""

from typing import Any

from pagetide.fetching.lists import page_url
from pagetide.rules.rule import checked_rule


def problem_with(keys: dict[str, Any]) -> str | None:
    try:
        page_url(keys.get("url", "https://example.org/"))
        for rule in keys.get("rule", ()):
            checked_rule({"name": "imported", **rule})
    except ValueError as error:
        return str(error)
    return None
