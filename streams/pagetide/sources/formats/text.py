"""Text files as lines of UTF-8, whatever their encoding and line ends."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from pagetide.model.limits import MAX_MESSAGE_BYTES, MIB
from pagetide.sources.reading import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BARE_RETURN = re.compile(r"[^\r\n]*+\r++[^\n]")
# Number, offset and bytes. The offset is None if the file's own bytes differ from these.
Line = tuple[int, int | None, bytes]


class TextEncoding(NamedTuple):
    """`bare_returns`: lines end in a carriage return alone, as Excel for Mac saves them."""

    encoding: str
    bare_returns: bool

    @classmethod
    def of(cls, head: bytes, encoding: str | None) -> "TextEncoding":
        marked = next((name for mark, name in _BOMS if head.startswith(mark)), None)
        name = codecs.lookup(marked or encoding or _unmarked(head[:200])).name
        text = head.decode(name, errors="replace")
        return cls(name, _BARE_RETURN.match(text) is not None)

    def lines(self, stream: BinaryIO) -> Iterator[Line]:
        """With their ends. Of a line over the limit for a message, only that much and a byte."""
        if self.encoding == "utf-8" and not self.bare_returns:
            return _own_lines(stream)
        return self._recoded_lines(stream)

    def _recoded_lines(self, stream: BinaryIO) -> Iterator[Line]:
        errors = "surrogateescape" if self.encoding == "utf-8" else "strict"
        text = io.TextIOWrapper(stream, self.encoding, errors, newline="")
        number = 0
        try:
            while line := text.readline(MAX_MESSAGE_BYTES + 1):
                number, rest = number + 1, line
                while len(line) > MAX_MESSAGE_BYTES and rest and rest[-1] not in "\r\n":
                    rest = text.readline(MIB)
                yield number, None, line.removeprefix("\ufeff").encode(errors="surrogateescape")
        except UnicodeError:
            raise InputError(f"after line {number} it is not {self.encoding} text") from None
        finally:
            if not stream.closed:
                text.detach()


def _unmarked(start: bytes) -> str:
    half = len(start) // 2
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > 0.7 * half and start.count(0) <= half + 1:
            return encoding
    return "utf-8"


def _own_lines(stream: BinaryIO) -> Iterator[Line]:
    number = offset = 0
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        number, rest = number + 1, line
        end = offset + len(line)
        while len(line) > MAX_MESSAGE_BYTES and rest and not rest.endswith(b"\n"):
            rest = stream.readline(MIB)
            end += len(rest)
        # Files that were joined with `cat` have a mark at the start of each part.
        if line.startswith(codecs.BOM_UTF8):
            line, offset = line[3:], offset + 3
        yield number, offset, line
        offset = end
