"""The user's rules: reading the TOML file."""

import tomllib
from typing import Any


def parse_rules(text: str) -> dict[str, Any]:
    return tomllib.loads(text)
