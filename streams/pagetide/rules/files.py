"""Reading a TOML file of rules."""

from functools import lru_cache
from typing import Any

from pagetide.model.toml_tables import BadField, read_array
from pagetide.rules.rule import Rule, checked_rule


def parse_rules(text: str) -> tuple[Rule, ...]:
    """Raises ValueError, with the line of the mistake."""
    return tuple(rule for rule, _ in read_tables(text))


@lru_cache(maxsize=4)
def read_tables(text: str) -> list[tuple[Rule, dict[str, Any]]]:
    """Each rule, with its fields as they were written."""
    keys: set[str] = set()

    def check(table: dict[str, Any]) -> tuple[Rule, dict[str, Any]]:
        rule = checked_rule(table)
        if rule.key in keys:
            raise BadField("name", f"another rule is named {rule.name!r}")
        keys.add(rule.key)
        return rule, table

    return read_array(text, "rule", check)
