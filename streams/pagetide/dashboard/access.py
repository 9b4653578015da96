"""Who may ask, and what a browser may do with the answer."""

import base64
import hmac
import ipaddress
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from pagetide.dashboard.responses import STYLE_HASH, refusal

# Trusted Types make the browser refuse any string as markup, whatever our scripts might do.
_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {STYLE_HASH}; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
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
                return refusal(
                    request, 403, "without --token, this server answers only to localhost"
                )
        elif not hmac.compare_digest(_offered(request), token.encode(errors="surrogateescape")):
            response = refusal(request, 401, _ASK_FOR_TOKEN)
            response.headers["WWW-Authenticate"] = 'Basic realm="pagetide", charset="UTF-8"'
            return response
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return refusal(request, 403, "a request from another site may change nothing")
        return await handler(request)

    return check


def _is_cross_site(request: web.Request) -> bool:
    """A browser sends the token by itself, whichever site asks. Programs send neither header."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2].lower() != request.host.lower()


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
