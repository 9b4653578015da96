"""Answers and refusals: JSON for programs, and a page for people."""

import logging
from base64 import b64encode
from hashlib import sha256
from html import escape
from http import HTTPStatus

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from pagetide.dashboard.shapes import Problem

log = logging.getLogger(__name__)

# In the page itself, since whoever lacks the token gets no style sheet either.
_STYLE = (
    ":root{color-scheme:light dark}"
    "body{max-width:36rem;margin:15vh auto;padding:0 1rem;font:1rem/1.5 system-ui,sans-serif}"
)
STYLE_HASH = f"'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"


def json_response(body: object, status: int = 200) -> web.Response:
    encoded = msgspec.json.encode(body)
    return web.Response(body=encoded, status=status, content_type="application/json")


def refusal(request: web.Request, status: int, why: str) -> web.Response:
    why = why.encode(errors="replace").decode()
    if "text/html" not in request.headers.get("Accept", ""):
        return json_response(Problem(why), status)
    title = HTTPStatus(status).phrase
    # Relative, since a proxy may serve the dashboard under a path.
    home = "../" * (request.rel_url.raw_path.count("/") - 1) or "./"
    page = (
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        f"<title>{title} · pagetide</title><style>{_STYLE}</style><main><h1>{title}</h1>"
        f'<p>{escape(why[:1].upper() + why[1:])}.</p><a href="{home}">To the dashboard</a></main>'
    )
    return web.Response(text=page, status=status, content_type="text/html")


@web.middleware
async def plain_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPNotFound:
        return refusal(request, 404, "there is no such route; /api/openapi.json lists them")
    except web.HTTPMethodNotAllowed as error:
        allowed = ", ".join(sorted(error.allowed_methods))
        response = refusal(request, 405, f"this route takes only {allowed}")
        response.headers["Allow"] = allowed
        return response
    except web.HTTPRequestEntityTooLarge:
        return refusal(request, 413, "the body is too large")
    except ConnectionError:
        raise  # the client has left
    except Exception:
        log.exception("Could not answer %s", request.path)
        return refusal(request, 500, "a fault in pagetide; the server's log has its details")
