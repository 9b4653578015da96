"""The user's list of pages: URLs, and text files, tables, TOML and sitemaps that hold them."""

import csv
import re
from collections.abc import Iterable, Iterator
from ipaddress import ip_address
from math import inf
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ada_url import URL

from pagetide.fetching.hosts import with_route
from pagetide.fetching.sitemaps import read_sitemap, unzipped
from pagetide.fetching.watches.cells import COLUMNS, column_of, watch_of
from pagetide.fetching.watches.watch import PLAIN, Watch, checked_watch, merged
from pagetide.local.settings_files import expanded
from pagetide.model.errors import BadInput
from pagetide.model.toml_tables import BadField, advice_on, read_array
from pagetide.model.urls import canonical_url
from pagetide.sources.formats.columns import role_of
from pagetide.sources.formats.text import TextEncoding

_NOT_UTF8 = "it is not UTF-8; save the file in that encoding"
_SEPARATORS = "\t;,|"
_INVISIBLE = " \t\r\n\u00a0\u200b\ufeff"
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*://")
_BARE = re.compile(
    r"(?:localhost|\[[\da-fA-F:]+\]|\d+(?:\.\d+){3}|(?:[\w-]+\.)+[^\W\d_][\w-]+|[\w-]+(?=:\d))"
    r"(?::\d+)?(?:[/?#]|$)"
)
_FILE_NAME = re.compile(r"[^:?]*\.(?:txt|csv|tsv|xml|gz|list|lst|urls|toml)", re.IGNORECASE)
_COMMENT = re.compile(r"#|//\s|```|sep=.$")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)")
_OTHER_URL_COLUMNS = ("urls", "website", "site", "domain", "loc", "links", "pages")
_SPACED = re.compile(r"(?:\w+://)?[^\s/]+/(?:[^\s\"]| (?![#(–-] ?))+")
_WATCH_TABLE = re.compile(r"^\s*\[\[?\s*watch", re.IGNORECASE | re.MULTILINE)
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class PageList(NamedTuple):
    """`pages` has each canonical URL's watch. `problems` are the parts that were left out.
    `written` has the address to ask for, where the canonical URL lacks a part of that."""

    pages: dict[str, Watch]
    problems: list[str]
    written: dict[str, str] = {}

    def add(self, text: str, watch: Watch = PLAIN) -> None:
        """Raises ValueError."""
        url, address = page_url(text), address_of(text)
        if url in self.pages and (earlier := self.written.get(url, url)) != address:
            self.problems.append(f"{address} is taken for the same page as {earlier}")
        elif address != url:
            self.written[url] = address
        self.pages[url] = merged(self.pages.get(url, PLAIN), watch)


def is_file(argument: str) -> bool:
    """Whether an argument is meant as a file, and not as a URL."""
    if _SCHEME.match(argument):
        return False
    is_misspelt = _FILE_NAME.fullmatch(argument) and not _BARE.match(argument.rpartition("/")[0])
    return bool(Path(argument).exists() or is_misspelt or not _BARE.match(argument))


def read_list(arguments: Iterable[str]) -> PageList:
    """Raises ValueError for a bad URL among the arguments, or a file that is of no use."""
    listing = PageList({}, [], {})
    for argument in arguments:
        if not is_file(argument):
            listing.add(argument)
            continue
        try:
            _add_file(argument, listing)
        except OSError as error:
            raise ValueError(f"{argument}: {error.strerror}") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{argument}: {error}") from None
    return listing


def page_url(text: str) -> str:
    """A URL as people type it. Raises ValueError.

    >>> page_url("Example.org/a"), page_url("localhost:8000")
    ('https://example.org/a', 'http://localhost:8000/')
    """
    if not _SCHEME.match(text):
        if not _BARE.match(text):
            raise ValueError(f"{text!r:.100} is not a URL")
        text = f"{'http' if _is_unnamed(text) else 'https'}://{text}"
    if re.match(r"[^/]*//[^/?#]*@", text):
        raise ValueError("a URL can't hold a password: give an Authorization header in --sites")
    try:
        return canonical_url(text)
    except BadInput as error:
        raise ValueError(error.message) from None


def address_of(text: str) -> str:
    """With its session and tracking parameters, which the server may need."""
    scheme = "" if _SCHEME.match(text) else f"{page_url(text).partition(':')[0]}://"
    return with_route(str(URL(scheme + text).href).partition("#")[0], page_url(text))


def _is_unnamed(bare: str) -> bool:
    """Such a host can't have a public certificate."""
    name = urlsplit(f"//{bare}").hostname or ""
    try:
        return bool(ip_address(name))
    except ValueError:
        return "." not in name


def _add_file(name: str, listing: PageList) -> None:
    raw = unzipped(Path(name).read_bytes())
    if raw.startswith(_SPREADSHEETS):
        raise ValueError("it is a spreadsheet: save it as CSV")
    sitemap = read_sitemap(raw)
    text = "" if sitemap else raw.decode(TextEncoding.of(raw[:4096], None).encoding, "replace")
    if name.lower().endswith(".toml") or _WATCH_TABLE.search(text):
        _add_tables(text, listing)
        return
    found, problems, of_settings = 0, list[str](), list[str]()
    entries = ((*each, {}) for each in sitemap.entries) if sitemap else _entries(text, of_settings)
    for line, url, cells in entries:
        try:
            if "\ufffd" in url:
                raise ValueError(_NOT_UTF8)
            watch, mistakes = watch_of({k: v for k, v in cells.items() if "\ufffd" not in v})
            mistakes += (f"{k}: {_NOT_UTF8}" for k, v in cells.items() if "\ufffd" in v)
            listing.add(url, watch)
        except ValueError as error:
            problems.append(f"line {line}: {error}")
        else:
            found += 1
            of_settings += (f"line {line}: {mistake}" for mistake in mistakes)
    if problems and not found:
        raise ValueError(f"it holds no URL; {problems[0]}")
    listing.problems.extend(f"{name}: {problem}" for problem in (*of_settings, *problems))


def _add_tables(text: str, listing: PageList) -> None:
    def add(table: dict[str, Any]) -> None:
        if "headers" in table:
            table["headers"] = expanded("headers", table["headers"])
        url = table.pop("url", None)
        watch = checked_watch(table)
        if not isinstance(url, str):
            raise BadField(None, "each watch needs one url")
        try:
            listing.add(url.strip(_INVISIBLE), watch)
        except ValueError as error:
            raise BadField("url", str(error)) from None

    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise ValueError(f"line {line}: {_NOT_UTF8}")
    read_array(text, "watch", add)


def _entries(text: str, problems: list[str]) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Each line's number, what should be its URL, and its other cells. Columns that are not known
    are added to `problems`."""
    lines = re.split(r"\r\n?|\n", text)
    for number, line in enumerate(lines, 1):
        line = line.strip(_INVISIBLE)
        if not line.strip(f'{_SEPARATORS}" ') or _COMMENT.match(line.lstrip('"')):
            continue
        if header := _header(line):
            separator, names, roles = header
            problems += (
                f"the column {name!r:.60}, which is not known; {advice_on(name, COLUMNS)}"
                for name, role in zip(names, roles, strict=True)
                if name and not role
            )
            yield from _rows(lines[number:], number, separator, roles)
            return
        yield from ((number, url, {}) for url in _urls_in(line))


def _header(line: str) -> tuple[str, list[str], list[str | None]] | None:
    """The separator, and the name and role of each column, if one of them is for URLs."""
    separator = max(_SEPARATORS, key=line.count)
    names = _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    if any(_SCHEME.match(name) or _BARE.match(name) for name in names):
        return None
    ranks = [_rank(name) for name in names]
    if (best := min(ranks)) == inf:
        return None
    keys = [*map(column_of, names)]
    roles = [None if key in keys[:n] else key for n, key in enumerate(keys)]
    roles[ranks.index(best)] = "url"
    return separator if len(names) > 1 else "\t", names, roles


def _rank(name: str) -> float:
    """How well a column's name says that it holds URLs. The lowest is the best."""
    words, found = re.findall(r"[a-z]+", name.lower()), role_of(name)
    if len(words) <= 2 and "url" in words:
        return len(words) - 2
    if found and found[0] == "url":
        return 1 + found[1]
    return 1000 if len(words) <= 2 and not set(words).isdisjoint(_OTHER_URL_COLUMNS) else inf


def _rows(
    lines: list[str], before: int, separator: str, roles: list[str | None]
) -> Iterator[tuple[int, str, dict[str, str]]]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    last = 0
    for cells in map(_trimmed, reader):
        first, last = last + 1, reader.line_num
        if not any(cells) or (_COMMENT.match(cells[0]) and not cells[0][1:].isdigit()):
            continue
        row = {role: cell for role, cell in zip(roles, cells, strict=False) if role}
        url, whole = row.pop("url", ""), separator.join(cells).replace("\n", " ")
        if not _BARE.match(url) and _header(whole):
            continue
        found = _urls_in(url)
        # A cell is one URL, also with spaces in its path, unless another or a remark follows.
        is_one = len(found) == 1 and _SPACED.fullmatch(url)
        yield before + first, url if is_one else found[0], row
        # A stray quote takes the rows after it into one cell, and they must not go unwatched.
        for n in range(first - 1, last) if last > first else ():
            alone = _trimmed(lines[n].split(separator))
            if len(alone) != len(roles) and lines[n].count('"') % 2 == 0:
                alone = _trimmed(next(csv.reader([lines[n]], delimiter=separator), []))
            url = alone[roles.index("url")].strip('"') if len(alone) == len(roles) else ""
            if _SCHEME.match(url) or _BARE.match(url):
                yield before + n + 1, url, {}


def _urls_in(line: str) -> list[str]:
    """Those on a line of a plain list, or of a table with no header; or else the line itself."""
    line = _MARKDOWN_LINK.sub(r"\1", _BULLET.sub("", re.split(r"\s#", line)[0]))
    # A comma or semicolon inside a URL is part of it, unless a quote or another URL follows.
    cells = re.split(r'\s|"|<|>|[,;|](?=https?://)', line)
    words = [word for cell in cells if (word := cell.strip(f"{_INVISIBLE}{_SEPARATORS}'“”"))]
    return (
        [word for word in words if _SCHEME.match(word)]
        or [word for word in words[:1] if _BARE.match(word)]
        or [line]
    )


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(_INVISIBLE) for cell in cells]
