def cut(
    markup: bytes, has_title: bool, parts_links: bool, room: int, /
) -> tuple[bytes, ...] | None:
    """As `cut._cut_in_python`."""

def gate(html: bytes, /) -> tuple[bytes] | None:
    """A page in UTF-8 without what no reader looks at, or None where its markup is doubtful."""

def word_ids(texts: bytes, /) -> tuple[bytes, bytes]:
    """As `words._hash_words`, for UTF-8. Both are arrays of 32-bit integers."""
