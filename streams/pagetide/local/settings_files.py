"""Reading the files of rules, routes and sites. The last two take secrets from variables."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pagetide.model.toml_tables import BadField, read_array

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_FIELD = re.compile(r"`\$\.(\w+)|unknown field `(\w+)")
_UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")

S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")


def read_file(path: Path, parse: Callable[[str], T]) -> T:
    """What `parse` makes of a file as editors save it. Raises ValueError, with the file's name."""
    try:
        raw = path.read_bytes()
        return parse(raw.decode("utf-16" if raw.startswith(_UTF16_BOMS) else "utf-8-sig"))
    except OSError as error:
        problem = error.strerror
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        problem = f"line {line}: it is not UTF-8; save the file in that encoding"
    except ValueError as error:
        problem = str(error)
    raise ValueError(f"{path}: {problem}")


def read_settings(path: Path, name: str, shape: type[S], build: Callable[[S], T]) -> list[T]:
    """What `build` makes of each `[[name]]`. Raises ValueError, with the file and the line."""

    def check(table: dict[str, Any]) -> T:
        try:
            given = {key: expanded(key, value) for key, value in table.items()}
            return build(msgspec.convert(given, shape))
        except msgspec.ValidationError as error:
            found = _FIELD.search(str(error))
            field, problem = found and (found[1] or found[2]), str(error).partition(" - at ")[0]
            if found and found[2]:
                keys = ", ".join(shape.__struct_encode_fields__)
                problem = f"unknown key; a {name} has {keys}"
            raise BadField(field, problem[0].lower() + problem[1:]) from None

    return read_file(path, lambda text: read_array(text, name, check))


def several(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def expanded(key: str, value: object) -> object:
    """With the values of its `${NAME}` variables. Raises BadField."""

    def fill(variable: re.Match[str]) -> str:
        if not (found := os.environ.get(variable[1])):
            raise BadField(key, f"the variable {variable[1]} is not set")
        return found

    if isinstance(value, dict):
        return {name: expanded(key, item) for name, item in value.items()}
    if isinstance(value, list):
        return [expanded(key, item) for item in value]
    return _VARIABLE.sub(fill, value) if isinstance(value, str) else value
