"""The data in a page's scripts: JSON, or a JSON object that is assigned to a name."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import turbohtml
from turbohtml import Element

from pagetide.page.json_text import number

_ASSIGNED = re.compile(
    r"""(?<![\w$])([\w$]{1,100})["']?\]?\s*=\s*(?:(?=\{\s*"|\[\s*[{\["])|JSON\.parse\(\s*(?="))"""
)
_SCRIPTS = ("", "text/javascript", "application/javascript", "module")
# Each one that is no JSON may cost a pass over the script.
_MOST_ASSIGNMENTS = 20
_decode = json.JSONDecoder(parse_float=number, strict=False).raw_decode


class ScriptData(NamedTuple):
    """`name` is the script's id, or the name that the value is assigned to."""

    script: Element
    name: str
    value: Any


def script_data(tree: turbohtml.Document) -> list[ScriptData]:
    """The tree must be as it was served."""
    return [each for script in tree.select("script:not([src])") for each in _of_script(script)]


def _of_script(script: Element) -> Iterator[ScriptData]:
    kind, text = (script.attr("type") or "").strip().lower(), script.text
    if kind.endswith(("/json", "+json")) and "ld+json" not in kind:
        with suppress(ValueError, RecursionError):
            value = _decode(text.strip().removeprefix("<!--").lstrip())[0]
            yield ScriptData(script, script.attr("id") or "data", value)
    at = 0
    for _ in range(_MOST_ASSIGNMENTS if kind in _SCRIPTS else 0):
        if not (found := _ASSIGNED.search(text, at)):
            return
        at = found.end()
        with suppress(ValueError, RecursionError):
            value, at = _decode(text, at)
            yield ScriptData(
                script, found[1], _decode(value)[0] if isinstance(value, str) else value
            )
