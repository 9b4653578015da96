"""A tab's only way to the network: a SOCKS5 server that connects where the fetcher may.

The browser hands over names, not addresses. So frames, workers and WebSockets all pass one check,
on the very address that is connected to.
"""

import asyncio
import base64
import re
import socket
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pagetide.fetching.http import Client, Failed, Forbidden
from pagetide.model.limits import MIB

_MOST_CONNECTIONS, _MOST_BYTES = 256, 200 * MIB
_CONNECT_S = 10.0
_CHUNK = 256 * 1024
_NO_PASSWORD, _GRANTED, _REFUSED = b"\5\0", b"\5\0\0\1" + bytes(6), b"\5\2\0\1" + bytes(6)
_NAME, _TLS = 3, b"\x16"
# The browser asks these by itself, on a tab's behalf. A remote one's flags are not ours to set.
_OF_THE_BROWSER = re.compile(
    r"(?:content-autofill|passwordsleakcheck-pa|optimizationguide-pa|safebrowsing|update)"
    r"\.googleapis\.com"
)
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)


class BrowserLink(NamedTuple):
    """The address of ours that the browser can reach, and those that it may come from."""

    own: str = "127.0.0.1"
    peers: frozenset[str] = frozenset({"127.0.0.1"})


class Gateway:
    """`may_be_private` says of a host whether it may have a private address, and `proxy_for` gives
    a URL's proxy. `refusals` has why each host was not connected to, by its name."""

    def __init__(
        self,
        client: Client,
        link: BrowserLink,
        may_be_private: Callable[[str], bool],
        proxy_for: Callable[[str], str | None],
    ) -> None:
        self._client, self._link = client, link
        self._may_be_private, self._proxy_for = may_be_private, proxy_for
        # Each with whether it may lead to a private address.
        self._connections: dict[asyncio.Task[None], bool] = {}
        self._bytes = 0
        self.refusals: dict[str, str] = {}

    @property
    def address(self) -> str:
        return f"socks5://{_bracketed(self._link.own)}:{self._server.sockets[0].getsockname()[1]}"

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, self._link.own, 0)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for task in self._connections:
            task.cancel()
        if self._connections:
            await asyncio.wait(self._connections)

    def drop_private(self) -> None:
        """The tab has gone on to a public page, which must not inherit these."""
        for task in (task for task, is_private in self._connections.items() if is_private):
            task.cancel()

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        is_ours = (writer.get_extra_info("peername") or [""])[0] in self._link.peers
        if not is_ours or len(self._connections) >= _MOST_CONNECTIONS:
            writer.close()
            return
        self._connections[task := asyncio.create_task(self._serve(reader, writer))] = False
        task.add_done_callback(self._connections.pop)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(*_BROKEN):
            name, port = await _asked_for(reader, writer)
            try:
                far_reader, far_writer, proxy = await self._connect(name, port)
            except (Failed, OSError) as error:
                self.refusals[name] = _why(name, error)
                writer.write(_REFUSED)
                return
            with closing(far_writer):
                writer.write(_GRANTED)
                if proxy:
                    target = f"{_bracketed(name)}:{port}"
                    if refusal := await _ask_proxy(proxy, target, reader, far_reader, far_writer):
                        self.refusals[name] = refusal
                        return
                sending = asyncio.create_task(self._copy(reader, far_writer, name))
                try:
                    await self._copy(far_reader, writer, name)
                finally:
                    sending.cancel()

    async def _connect(self, name: str, port: int) -> tuple[StreamReader, StreamWriter, str | None]:
        if _OF_THE_BROWSER.fullmatch(name):
            raise Failed(f"{name} is a service of the browser's")
        host = _bracketed(name) + (f":{port}" if port not in (80, 443) else "")
        proxy = self._proxy_for(f"{'http' if port == 80 else 'https'}://{host}/")
        if (is_open := self._may_be_private(host)) and (task := asyncio.current_task()):
            self._connections[task] = True
        addresses = await self._client.addresses(name, bool(proxy), public_only=not is_open)
        parts, error = urlsplit(proxy or ""), OSError()
        is_secure = parts.scheme == "https"
        proxies = [(parts.hostname or "", parts.port or (443 if is_secure else 80))]
        for place in proxies if proxy else [(address, port) for address in addresses]:
            try:
                async with asyncio.timeout(_CONNECT_S):
                    return *await asyncio.open_connection(*place, ssl=is_secure or None), proxy
            except OSError as failure:
                error = failure
        raise Failed("the proxy could not be reached") if proxy else error

    async def _copy(self, reader: StreamReader, writer: StreamWriter, name: str) -> None:
        with suppress(*_BROKEN), closing(writer):
            while chunk := await reader.read(_CHUNK):
                self._bytes += len(chunk)
                if self._bytes > _MOST_BYTES:
                    self.refusals[name] = f"the page has loaded over {_MOST_BYTES // MIB} MiB"
                    return
                writer.write(chunk)
                await writer.drain()


async def _asked_for(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    """By RFC 1928. Chromium gives an address as a name too."""
    await reader.readexactly((await reader.readexactly(2))[1])
    writer.write(_NO_PASSWORD)
    version, command, _, kind, length = await reader.readexactly(5)
    if (version, command, kind) != (5, 1, _NAME):
        raise ValueError
    name = (await reader.readexactly(length)).decode("ascii").strip("[]")
    if not name.isprintable() or " " in name or "/" in name:
        raise ValueError
    return name, int.from_bytes(await reader.readexactly(2))


async def _ask_proxy(
    proxy: str, target: str, near: StreamReader, far_reader: StreamReader, far_writer: StreamWriter
) -> str | None:
    """Have an HTTP proxy carry a connection on. Gives why it does not. Most tunnel only to the
    port of TLS, so a plain request goes as one of its own."""
    parts, fields = urlsplit(proxy), b""
    if parts.username:
        secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
        fields = b"Proxy-Authorization: Basic %b\r\n" % base64.b64encode(secret)
    if (first := await near.readexactly(1)) != _TLS:
        first += await near.readuntil(b"\r\n\r\n")
        if b"\r\nupgrade: websocket" not in first.lower():
            line, *lines = first.splitlines(keepends=True)
            line = line.replace(b" /", b" http://%b/" % target.removesuffix(":80").encode(), 1)
            kept = (each for each in lines if not each.lower().startswith(b"connection:"))
            far_writer.write(b"".join([line, fields, b"Connection: close\r\n", *kept]))
            return None
    far_writer.write(
        b"CONNECT %b HTTP/1.1\r\nHost: %b\r\n%b\r\n" % (*[target.encode()] * 2, fields)
    )
    status = int((await far_reader.readuntil(b"\r\n\r\n"))[9:12])
    if status != 200:
        return f"the proxy answered with status {status}"
    far_writer.write(first)
    return None


def _why(name: str, error: Exception) -> str:
    if isinstance(error, Forbidden):
        return f"{error}, where this page may not lead (see --allow)"
    if isinstance(error, socket.gaierror):
        return f"the name {name} was not found"
    return str(error) if isinstance(error, Failed) else f"{name} could not be reached"


def _bracketed(name: str) -> str:
    return f"[{name}]" if ":" in name else name
