"""Access logs in text: Common and Combined, AWS load balancers, and W3C extended."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import quote, unquote

from pagetide.model.errors import BadInput
from pagetide.sources.formats.columns import columns_of
from pagetide.sources.formats.dates import Clock
from pagetide.sources.formats.requests import to_visit
from pagetide.sources.formats.rows import time_of, with_roles
from pagetide.sources.formats.text import Line
from pagetide.sources.reading import Bad, Finding, Found, InputError, ReadOptions

_Request = dict[str, Any]

_QUOTED = r'[^"\\]*+(?:\\.[^"\\]*+)*+'
_COMMON = re.compile(
    rf"""(?P<who>[^\[]*(?:\[[0-9a-fA-F:.]+\][^\[]*)?) \[(?P<time>\d[^\]]{{9,40}})\]\s+
    (?:(?P<host>[\w-]+\.[A-Za-z\d.:-]*[A-Za-z][\w.:-]*)\s|\([^)]{{1,20}}\)\s)?
    "(?P<request>{_QUOTED}|.*?\sHTTP/[\d.]+)"\s+ (?P<status>\d{{3}}|-)
    (?:\s+(?:\d+|-) (?:\s+"(?P<referrer>{_QUOTED})" \s+"(?P<user_agent>{_QUOTED})
    (?:"\s+"(?P<forwarded_for>[\da-fA-F.:,\ ]+)")? )? | \s*$)""",
    re.VERBOSE,
)
# A classic balancer's line lacks the first field.
_BALANCER = re.compile(
    rf"""(?:\w+\ )? (?P<time>\d{{4}}-\S+Z)\ \S+\ (?P<client>\S+):\d+\ \S+\ \S+\ \S+\ \S+
    \ (?P<status>\d+|-)\ \S+\ \S+\ \S+\ "(?P<request>{_QUOTED})" (?:\ "(?P<user_agent>{_QUOTED})")?
    """,
    re.VERBOSE,
)
_FIELDS = re.compile(r"#\s*Fields:(.*)", re.IGNORECASE)
_W3C_CELL = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
_ESCAPE = re.compile(rb'\\(?:x([0-9a-fA-F]{2})|(["\\]))')
_HOST_NAME = re.compile(r"(?:[\w-]+\.)+[A-Za-z]{2,}")
_HOST = re.compile(r"(?:\w[\w.-]*|\[[\da-fA-F:]+\])(?::\d+)?")
_WITH_HOST = re.compile(f"({_HOST.pattern})(/.*)")
_LIST_COMMA = re.compile(r",\s+")
_IIS_SOFTWARE = re.compile(r"#\s*Software:\s*(?:Microsoft|IIS)", re.IGNORECASE)
_IIS_FIELDS = frozenset({"s-sitename", "s-computername", "sc-substatus", "sc-win32-status"})
# IIS refuses a path that is escaped twice, so what still looks like an escape was never decoded.
_DECODED_BY_IIS = re.compile(r"[+#]|%(?![0-9A-Fa-f]{2})")
# The plus before the address in a robot's user agent is its own.
_PLUS_FOR_SPACE = re.compile(r"(?<![+(])\+|\+(?!https?:)")
# No server writes longer lines, and the patterns above need not be fast on them.
_MAX_LINE_BYTES = 64 * 1024


def is_log_line(raw: bytes) -> bool:
    return _request(raw[:_MAX_LINE_BYTES].decode(errors="replace")) is not None


def is_fields_line(raw: bytes) -> bool:
    return _FIELDS.match(raw[:100].decode(errors="replace")) is not None


def read_log(lines: Iterable[Line], options: ReadOptions) -> Iterator[Found]:
    def parse(text: str) -> _Request:
        if (request := _request(text)) is None:
            raise BadInput("bad_line", "not a line of a Common, Combined or load balancer log")
        return request

    return _visits(lines, parse, lambda text: None, options)


def read_w3c(lines: Iterable[Line], options: ReadOptions) -> Iterator[Found]:
    w3c = _W3cFields()
    return _visits(lines, w3c.parse, w3c.directive, options)


def _visits(
    lines: Iterable[Line],
    parse: Callable[[str], _Request],
    on_comment: Callable[[str], None],
    options: ReadOptions,
) -> Iterator[Found]:
    clock = Clock(options)
    for number, _, raw in lines:
        # A log that was emptied under its server starts with a run of zeros.
        raw = raw.strip(b"\0\r\n ")
        text = raw[:_MAX_LINE_BYTES].decode(errors="surrogateescape")
        if text.startswith("#"):
            on_comment(text)
        elif text.strip():
            try:
                finding: Finding = to_visit(parse(text), options, clock)
            except BadInput as error:
                finding = Bad(error, raw)
            yield number, finding


def _request(text: str) -> _Request | None:
    if (match := _COMMON.match(text) or _BALANCER.match(text)) is None:
        return None
    request = {
        role: None if value in ("-", "", None) else _unescaped(value) if "\\" in value else value
        for role, value in match.groupdict().items()
    }
    if request.get("host") is None:
        request.pop("host", None)
    if "who" in request:
        request |= _host_and_client(request.pop("who") or "")
    return request


def _host_and_client(text: str) -> _Request:
    """From what precedes the time: [a collector's prefix] [virtual host] client ident user."""
    words = _LIST_COMMA.sub(",", text).rpartition(": ")[2].split()
    if len(words) == 3 and _HOST_NAME.fullmatch(words[1]):
        return {"host": words[1], "client": words[0]}  # shared hosts put it in the place of ident
    at = words.index("-", 1) - 1 if "-" in words[1:] and len(words) > 3 else max(0, len(words) - 3)
    found = {"client": words[at] if words and words[at] != "-" else None}
    return found | {"host": words[at - 1]} if at and _HOST.fullmatch(words[at - 1]) else found


def _unescaped(text: str) -> str:
    raw = text.encode(errors="surrogateescape")
    plain = _ESCAPE.sub(lambda escape: escape[2] or bytes.fromhex(escape[1].decode()), raw)
    return plain.decode(errors="surrogateescape")


class _W3cFields:
    """A server writes a new `#Fields` line whenever it restarts or its settings change."""

    def __init__(self) -> None:
        self._names: tuple[str, ...] = ()
        self._date: str | None = None
        self._is_iis = False

    def directive(self, text: str) -> None:
        if text.startswith("#Date:"):
            self._date = text[6:].strip().partition(" ")[0]
        elif _IIS_SOFTWARE.match(text):
            self._is_iis = True
        elif fields := _FIELDS.match(text):
            self._names = tuple(fields[1].split())
            self._is_iis |= not _IIS_FIELDS.isdisjoint(self._names)
            if missing := columns_of(self._names).missing:
                needed = {"url": "cs-uri-stem", "visitor": "c-ip"}.get(missing, "date and time")
                raise InputError(f"its #Fields line lacks {needed}")

    def parse(self, text: str) -> _Request:
        cells = text.split("\t")
        if len(cells) != len(self._names):
            cells = [quoted or bare for quoted, bare in _W3C_CELL.findall(text)]
        if len(cells) != len(self._names):
            message = (
                f"{len(cells)} fields, where the #Fields line before it has {len(self._names)}"
            )
            raise BadInput("bad_line", message)
        values = (None if cell in ("-", "") else cell.strip('"') for cell in cells)
        request = with_roles(dict(zip(self._names, values, strict=True)), columns_of(self._names))
        request.setdefault("date", self._date)
        if "time" in self._names:
            request["timezone"] = "UTC"  # as the format prescribes, unlike for IIS's time-local
        request["time"] = time_of(request)
        if "cs-uri" in self._names and (with_host := _WITH_HOST.fullmatch(request["url"] or "")):
            request["host"], request["url"] = with_host.groups()
        if "x-host-header" in self._names:
            request.setdefault("cloudfront", None)
        if "cloudfront" in request:
            return request
        if self._is_iis and "cs-uri-stem" in self._names and request["url"]:
            request["url"] = _before_iis(request["url"])
        # IIS writes a space as a plus, and other servers as %20.
        for role in ("user_agent", "forwarded_for"):
            if (value := request.get(role)) and " " not in value:
                request[role] = (
                    unquote(unquote(value)) if "%2" in value else _PLUS_FOR_SPACE.sub(" ", value)
                )
        return request


def _before_iis(path: str) -> str:
    """IIS logs a path decoded, with a plus for a space. By default it serves none with a plus.

    >>> _before_iis("/C#+at+100%")
    '/C%23%20at%20100%25'
    """
    return _DECODED_BY_IIS.sub(lambda found: quote(found[0].replace("+", " ")), path)
