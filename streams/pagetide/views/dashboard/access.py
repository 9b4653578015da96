"""Who may ask, and what a browser may do with the answer."""

import base64
import hmac
import ipaddress
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from pagetide.views.dashboard.api import json_response
from pagetide.views.dashboard.shapes import Problem

# Trusted Types make the browser refuse any string as markup, whatever our scripts might do.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Server": "pagetide",
}
_ASK_FOR_TOKEN = (
    "this server needs its token: send `Authorization: Bearer TOKEN`, or sign in with any user "
    "name and the token as the password"
)


def is_loopback(host: str) -> bool:
    """
    >>> [is_loopback(host) for host in ("127.0.0.2", "::1", "localhost", "0.0.0.0", "")]
    [True, True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def guard(token: str | None) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path == "/healthz":
            return await handler(request)
        if token is None:
            # Another site can point its own name at 127.0.0.1, and so read us through a browser.
            if not _is_named_loopback(request.host):
                return json_response(
                    Problem("without --token, this server answers only to localhost"), 403
                )
        elif not hmac.compare_digest(_offered(request), token.encode(errors="surrogateescape")):
            response = json_response(Problem(_ASK_FOR_TOKEN), 401)
            response.headers["WWW-Authenticate"] = 'Basic realm="pagetide", charset="UTF-8"'
            return response
        return await handler(request)

    return check


def _is_named_loopback(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def _offered(request: web.Request) -> bytes:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode(errors="surrogateescape")
    try:
        return (
            base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
        )
    except ValueError:
        return b""
