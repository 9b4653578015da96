from collections.abc import Callable
from typing import Any

from turbohtml import Element

def packed_tokens(body: Element, /) -> bytes:
    """`Document.tokens` as MessagePack."""

def add_blocks(
    body: Element,
    columns: tuple[list[Any], ...],
    links: list[str | None],
    images: list[tuple[str, str] | None],
    named: list[Element],
    states: dict[int, str],
    parts_links: bool,
    room: int,
    rules: tuple[
        dict[str, int],
        dict[str, str],
        Callable[[str, str], str],
        Callable[[tuple[str, str], str], str],
        Callable[[str | None, str | None, str | None], str],
    ],
    /,
) -> int:
    """As `blocks._add_blocks`. Raises OverflowError once the traits exceed `room`."""
