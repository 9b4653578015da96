"""The routes that tell anyone what is new: /since and /new."""

import time
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

import msgspec
from aiohttp import web
from xxhash import xxh3_64_hexdigest

from pagetide.collecting.news import PublicNews, SiteNews
from pagetide.collecting.options import CollectOptions
from pagetide.collecting.rates import RequestLimits
from pagetide.local import atom
from pagetide.model.errors import BadInput
from pagetide.model.times import parse_time, to_datetime
from pagetide.model.urls import canonical_url

_JSON, _ATOM = "application/json", "application/atom+xml"
_KEPT = "public, max-age=60"
# A request for a site's news is about this much more work than one for a page's.
_SITE_COST = 20
_MILLISECONDS_DIGITS = 12

_Answer = Callable[[web.Request, float], web.Response]


def public_routes(options: CollectOptions, news: PublicNews) -> list[web.RouteDef]:
    def route(answer: _Answer, total_rate: int) -> Callable[[web.Request], Awaitable[web.Response]]:
        limits = RequestLimits(options._replace(total_rate=total_rate))

        async def handle(request: web.Request) -> web.Response:
            if limits.allow(request, time.monotonic()):
                response = checked(answer, request)
            else:
                response = _refusal(429, "too many requests", retry_s=60)
            response.headers["Vary"] = "Origin, Accept" if answer is new else "Origin"
            if (origin := request.headers.get("Origin")) in options.origins:
                response.headers["Access-Control-Allow-Origin"] = origin
            return response

        return handle

    def checked(answer: _Answer, request: web.Request) -> web.Response:
        if not news.is_current:
            return _refusal(503, "the pages are still being read", retry_s=5)
        try:
            return answer(request, _time(request.query.get("t", "")))
        except BadInput as error:
            return _refusal(400, error.message)

    def since(request: web.Request, after: float) -> web.Response:
        if (body := news.of_page(canonical_url(request.query.get("url", "")), after)) is None:
            # The same whatever the cause, so that it does not say which pages are watched.
            return _refusal(404, "no public page with this URL is known")
        return _cacheable(request, body, _JSON)

    def new(request: web.Request, after: float) -> web.Response:
        origin = request.query.get("origin", "").rstrip("/") or None
        if origin and origin not in options.origins:
            return _refusal(404, "this origin is not listed")
        usual = "atom" if _ATOM in request.headers.get("Accept", "") else "json"
        if (format_ := request.query.get("format", usual)) not in ("json", "atom"):
            return _refusal(400, "format must be json or atom")
        entries = news.of_site(origin, after)
        if format_ == "json":
            return _cacheable(request, msgspec.json.encode({"news": entries}), _JSON)
        return _cacheable(request, _feed(entries, origin, options), _ATOM)

    return [
        web.get("/since", route(since, options.total_rate)),
        web.get("/new", route(new, max(options.total_rate // _SITE_COST, 1))),
    ]


def _time(given: str) -> float:
    if given.isascii() and given.isdigit() and len(given) < _MILLISECONDS_DIGITS:
        return int(given)
    # In a query, the plus of a time's zone reads as a space.
    text = given.replace(" ", "+") if "T" in given else given
    return parse_time(text, "t").timestamp() if text else 0


def _cacheable(request: web.Request, body: bytes, content_type: str) -> web.Response:
    headers = {"Cache-Control": _KEPT, "ETag": f'"{xxh3_64_hexdigest(body)}"'}
    if headers["ETag"] in request.headers.get("If-None-Match", ""):
        return web.Response(status=304, headers=headers)
    return web.Response(body=body, content_type=content_type, headers=headers)


def _refusal(status: int, why: str, retry_s: int = 0) -> web.Response:
    headers = {"Cache-Control": "no-store"} | ({"Retry-After": str(retry_s)} if retry_s else {})
    return web.Response(status=status, text=f"{why}\n", headers=headers)


def _feed(entries: list[SiteNews], origin: str | None, options: CollectOptions) -> bytes:
    hosts = {each.url.split("/")[2] for each in entries}
    names, key = ", ".join(sorted(hosts)) or "this site", origin or repr(sorted(options.origins))
    latest = max((each.at for each in entries), default=to_datetime(0))
    feed = atom.new_feed(key, f"New on {names}", latest, names)
    query = urlencode({"format": "atom"} | ({"origin": origin} if origin else {}))
    atom.add(feed, "link", rel="self", href=f"new?{query}")
    for each in entries:
        key = f"{each.url} {each.at.isoformat()} {each.link} {each.title}"
        entry = atom.add_entry(feed, key, each.title, each.at)
        atom.add(entry, "link", href=each.link)
        atom.add(entry, "link", rel="via", href=each.url, title=each.page_title or each.url)
        atom.add(entry, "summary", each.text)
    return atom.written(feed)
