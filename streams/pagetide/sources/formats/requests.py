"""From a request in a server's log to a visit."""

import re
from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import xxhash

from pagetide.model.codec import to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event
from pagetide.sources.formats.assets import is_asset
from pagetide.sources.formats.dates import Clock
from pagetide.sources.reading import InputError, ReadOptions, Skip

_REQUEST_LINE = re.compile(r"([A-Za-z_-]+)\s++(.*\S(?=\s+(?:HTTP/[\d.]+|-)\s*$)|.*\S).*")
_ABSOLUTE = re.compile(r"(https?)://([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_PORT = re.compile(r"(\[.*\]|[^:]*):(\d+)")
_UNDECODED = re.compile("[\udc80-\udcff]")
# Of the characters that CloudFront escapes in a log, those that a URL can hold as they are.
_CLOUDFRONT_ESCAPE = re.compile("%(?:2[257]|3[CE]|5[B-E]|60|7[B-E])")
_PAGE_DESTINATIONS = (None, "document", "iframe", "frame", "empty")
NOT_GET = Skip("not a GET request")
_NOT_SUCCESSFUL = Skip("status other than 2xx or 304")
ASSET = Skip("an asset, not a page (--assets reads them)")


def to_visit(request: Mapping[str, Any], options: ReadOptions, clock: Clock) -> Event | Skip:
    """`request` has the roles of `columns` as keys, with text or None as values."""
    if "cloudfront" in request:
        request = _before_cloudfront(request)
    get = request.get
    method, target = get("method"), get("url")
    if line := _REQUEST_LINE.fullmatch(get("request") or ""):
        method, target = line[1], line[2]
    elif target is None:
        target = get("request")
        if method is None and not str(target).startswith("/"):
            return NOT_GET  # an empty request, or a TLS handshake on a plain port
    if method is not None and method.upper() != "GET":
        return NOT_GET
    if "status" in request and not _is_success(request["status"]):
        return _NOT_SUCCESSFUL
    if target is None:
        raise BadInput("missing_field", "the request has no path")
    if not options.assets and (
        is_asset(target, None if get("status") == "304" else get("response_type"))
        or get("destination") not in _PAGE_DESTINATIONS
    ):
        return ASSET
    if (query := get("query")) and "?" not in target:
        target = f"{target}?{query.removeprefix('?')}"
    agent = _readable(get("user_agent"))
    fields = {
        "url": _url(target, request, options.site),
        "visitor": get("visitor") or _visitor(get("client"), get("forwarded_for"), agent),
        "visited_at": clock.read(get("time"), "the time"),
        "referrer": _readable(get("referrer")),
        "user_agent": agent,
    }
    return to_event(fields)


def _before_cloudfront(request: Mapping[str, Any]) -> dict[str, Any]:
    """CloudFront escapes what it logs, percent signs too: `/caf%C3%A9` is `/caf%25C3%25A9`."""
    sent = dict(request)
    for role in ("url", "query", "referrer"):
        if value := request.get(role):
            sent[role] = _CLOUDFRONT_ESCAPE.sub(lambda escape: unquote(escape[0]), value)
    for role in ("user_agent", "forwarded_for"):
        if value := request.get(role):
            sent[role] = unquote(unquote(value))  # older logs have a space as %2520
    return sent


def _is_success(status: str | None) -> bool:
    try:
        code = float(status or 0)
    except ValueError:
        raise BadInput("bad_field", f"status must be a number, not {status!r:.40}") from None
    return 200 <= code < 300 or code == 304


def _readable(text: str | None) -> str | None:
    return text if text is None or text.isascii() else _UNDECODED.sub("\ufffd", text)


def _url(target: str, request: Mapping[str, Any], site: str | None) -> str:
    if not target.isascii():
        target = _UNDECODED.sub(lambda byte: quote(byte[0], errors="surrogateescape"), target)
    scheme, host = request.get("scheme"), request.get("host")
    if absolute := _ABSOLUTE.fullmatch(target):
        scheme, host, target = absolute.groups()
    elif not target.startswith("/"):
        raise BadInput("bad_url", f"the request is for {target!r:.100}, which is not a path")
    elif host in (None, "_") and site is None:
        if "host" in request:
            raise BadInput("bad_url", "the request names no host; give --site for such lines")
        raise InputError("the log holds only paths: give their origin, as --site https://HOST")
    return _origin(scheme, _readable(host), request.get("port"), site) + target


@lru_cache(maxsize=1024)
def _origin(scheme: str | None, host: str | None, port: str | None, site: str | None) -> str:
    """Behind a proxy a server sees another scheme and port than the visitor, so `site` wins."""
    if host is None or host == "_":
        return site or ""
    if with_port := _PORT.fullmatch(host):
        name, port = with_port.groups()
    else:
        name = host
    if site and urlsplit(site).hostname == name.strip("[]").lower():
        return site
    if (scheme := (scheme or "").lower()) not in ("http", "https"):
        default = urlsplit(site).scheme if site else "https"
        scheme = {"80": "http", "443": "https"}.get(port or "", default)
    return f"{scheme}://{host}"


def _visitor(client: str | None, forwarded_for: str | None, agent: str | None) -> str:
    if client is None and forwarded_for is None:
        raise BadInput("missing_field", "the request has no client address")
    address, _ = _address(client or "")
    if forwarded_for and (client is None or _address(client)[1]):
        address = _address(forwarded_for)[0] or address
    return f"{address or _readable(client)} {xxhash.xxh3_64_hexdigest((agent or '').encode())}"


@lru_cache(maxsize=8192)
def _address(text: str) -> tuple[str | None, bool]:
    """The first address of a list, without its port, and whether it may be our own proxy's."""
    first = text.partition(",")[0].strip()
    if with_port := _PORT.fullmatch(first):
        first = with_port[1]
    try:
        address = ip_address(first.strip("[]"))
    except ValueError:
        return None, False
    address = getattr(address, "ipv4_mapped", None) or address
    return str(address), address.is_private
