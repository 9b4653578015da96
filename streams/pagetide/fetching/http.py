"""One HTTP request, within limits of time and size, and to a public address where it must be."""

import asyncio
import os
import socket
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from ipaddress import ip_address
from typing import NamedTuple, Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from pagetide.fetching import hosts
from pagetide.fetching.heads import TolerantConnector
from pagetide.fetching.sitemaps import is_sitemap
from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_BODY_BYTES, MAX_SITEMAP_BYTES
from pagetide.model.times import spell_duration
from pagetide.sources.formats.payloads import decode_payload

USER_AGENT = f"pagetide/{version('pagetide')} (page change monitor)"
_HEADERS = {
    "Accept": "text/html, application/xhtml+xml, application/xml;q=0.9, */*;q=0.8",
    # Not Brotli, whose decoder can't tell that a stream was cut.
    "Accept-Encoding": "gzip, deflate, zstd",
}
_KEEP_ALIVE_S = 5
_LONGEST_HEADER = 64 * 1024


class Failed(Exception):
    """There is no answer to use. The message says why, and holds no secret."""


class Forbidden(Failed):
    """The host has a private address, and the request may only go to a public one."""


class Request(NamedTuple):
    url: str
    headers: Mapping[str, str]
    proxy: str | None
    timeout_s: float
    public_only: bool
    # Whether it may be a sitemap, which may be larger than a page.
    may_list: bool = False


class Response(NamedTuple):
    """Only a 2xx has its `body`. `is_private` is of the address that answered."""

    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    is_whole: bool
    is_private: bool


class _Answer(aiohttp.ClientResponse):
    peer: str | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        address = connection.transport and connection.transport.get_extra_info("peername")
        self.peer = address[0] if address else None
        return await super().start(connection)


class _PublicResolver(AbstractResolver):
    """The check is made on the very addresses that are connected to, so DNS can't swap them."""

    def __init__(self, resolver: AbstractResolver, is_public: Callable[[str], bool]) -> None:
        self._resolver, self._is_public = resolver, is_public

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found = await self._resolver.resolve(host, port, family)
        if public := [each for each in found if self._is_public(each["host"])]:
            return public
        raise Forbidden(f"{host} has a private address")

    async def close(self) -> None:
        pass


class Client:
    def __init__(
        self,
        user_agent: str = USER_AGENT,
        resolver: AbstractResolver | None = None,
        is_public: Callable[[str], bool] = hosts.is_public,
    ) -> None:
        self.user_agent, self._is_public = user_agent, is_public
        self._resolver = resolver or aiohttp.ThreadedResolver()
        self._guard = _PublicResolver(self._resolver, is_public)
        # Two pools, so that a guarded request never reuses a connection to a private address.
        self._open, self._guarded = (
            aiohttp.ClientSession(
                connector=TolerantConnector(
                    resolver=each, limit=0, keepalive_timeout=_KEEP_ALIVE_S
                ),
                headers=_HEADERS | {"User-Agent": user_agent},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                response_class=_Answer,
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
            )
            for each in (self._resolver, self._guard)
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._open.close()
        await self._guarded.close()

    async def get(self, request: Request) -> Response:
        """Raises Failed."""
        try:
            async with asyncio.timeout(request.timeout_s):
                return await self._get(request)
        except TimeoutError:
            raise Failed(f"no whole answer in {spell_duration(request.timeout_s)}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise Failed(_cause(error)) from None

    async def _get(self, request: Request) -> Response:
        url = URL(request.url, encoded=True)
        is_private = await self._is_known_private(url.raw_host or "", bool(request.proxy))
        if is_private and request.public_only:
            raise Forbidden(f"{url.raw_host} has a private address")
        session = self._guarded if request.public_only and not request.proxy else self._open
        headers = CIMultiDict(request.headers)
        async with session.get(
            url, headers=headers, proxy=request.proxy, allow_redirects=False
        ) as answer:
            if not request.proxy and isinstance(answer, _Answer) and answer.peer:
                is_private = not self._is_public(answer.peer)
            body, is_whole = (
                await _body(answer, request.may_list) if 200 <= answer.status < 300 else (b"", True)
            )
            return Response(answer.status, answer.headers, body, is_whole, is_private)

    async def addresses(self, name: str, is_proxied: bool, public_only: bool) -> list[str]:
        """Those that a connection to `name` may be made to. Raises Forbidden, or OSError."""
        if public_only and await self._is_known_private(name, is_proxied):
            raise Forbidden(f"{name} has a private address")
        with suppress(ValueError):
            return [str(ip_address(name))]
        if is_proxied:
            return []
        resolver = self._guard if public_only else self._resolver
        return [each["host"] for each in await resolver.resolve(name, 0, socket.AF_UNSPEC)]

    async def _is_known_private(self, name: str, is_proxied: bool) -> bool:
        """An address needs no resolver, and a proxy has its own, so both are checked here."""
        try:
            return not self._is_public(str(ip_address(name)))
        except ValueError:
            if not is_proxied:
                return False
        try:
            found = await self._resolver.resolve(name, 0, socket.AF_UNSPEC)
        except OSError:
            return False  # behind a proxy, outside names often don't resolve
        return not any(self._is_public(each["host"]) for each in found)


async def _body(answer: aiohttp.ClientResponse, may_list: bool) -> tuple[bytes, bool]:
    sent, is_whole, most = bytearray(), True, MAX_BODY_BYTES
    try:
        while len(sent) <= most and (chunk := await answer.content.readany()):
            sent += chunk
            if len(sent) > most == MAX_BODY_BYTES and may_list and is_sitemap(bytes(sent)):
                most = MAX_SITEMAP_BYTES
    except (aiohttp.ClientPayloadError, aiohttp.ClientConnectionError):
        is_whole = False
    body, codings = bytes(sent), ",".join(answer.headers.getall("Content-Encoding", ()))
    try:
        if codings and len(body) <= most:
            decode = partial(decode_payload, body, {"content-encoding": codings})
            body, has_ended = await asyncio.to_thread(decode)
            if len(body) > MAX_BODY_BYTES and may_list and is_sitemap(body):
                body, has_ended = await asyncio.to_thread(decode, most := MAX_SITEMAP_BYTES)
            is_whole &= has_ended
    except BadInput as error:
        if is_whole:
            raise Failed(error.message) from None
        body = b""
    if len(body) > most:
        raise Failed(f"it is larger than {most >> 20} MiB")
    return body, is_whole


def _cause(error: Exception) -> str:
    """aiohttp's own messages would show a proxy's password."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered with status {error.status}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "")
        return f"its certificate was refused: {why}"
    inner = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    whom = "the proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else "it"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return f"the name {error.host} was not found"
    if isinstance(inner, ssl.SSLError):
        return f"TLS failed: {getattr(inner, 'reason', None) or 'no reason given'}"
    if isinstance(inner, OSError):
        why = os.strerror(inner.errno) if inner.errno else "no connection"
        return f"{whom} could not be reached: {why.lower()}"
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return "the server hung up without an answer"
    return f"the request failed ({type(error).__name__})"
