"""The file: where and when the page was fetched, and then what it said."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from importlib.resources import files

from pagetide.archive.warc import sha256_of
from pagetide.describe.markup import Html, document, join, link, tag
from pagetide.showing.content import PageText
from pagetide.showing.finding import PastPage, spelled

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def file_of(past: PastPage, asked: datetime | None) -> str:
    text, title = PageText(past.page, past.url), past.page.title or past.url
    style = Html(files("pagetide.showing").joinpath("file.css").read_text("utf-8"))
    head = join(
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY), tag("style", style)
    )
    top = [
        tag("p.soft", f"What this page said at {spelled(asked or past.fetched_at)}"),
        tag("h1", title, dir="auto"),
        tag("p.caveat", past.caveat) if past.caveat else "",
        _pairs(_facts(past)),
    ]
    if past.archived:
        withheld = past.archived.withheld
        headers = [*past.archived.headers, *([("Withheld", withheld)] if withheld else [])]
        top.append(tag("details", tag("summary", "The response's headers"), _pairs(headers)))
    skip = tag("a", "Go to its heading", href="#start") if text.start else ""
    top.append(tag("p.soft", "Written by pagetide, without styles, images or scripts. ", skip))
    parts = [tag("header", *top), tag("main", text.shown())]
    if declared := text.declared():
        summary = tag("summary", "What the page declared, and did not show")
        parts.append(tag("footer", tag("details", summary, declared)))
    return document(f"{title} ({spelled(past.fetched_at)})", head, *parts)


def _facts(past: PastPage) -> Iterator[tuple[str, str]]:
    yield "Address", link(past.url, past.url)
    fetch = past.archived.fetch if past.archived else None
    if fetch and fetch.final_url and fetch.final_url != past.url:
        yield "Redirected to", link(fetch.final_url, fetch.final_url)
    drawn = ", as a browser drew it" if fetch and fetch.rendered else ""
    yield "Fetched", spelled(past.fetched_at) + drawn
    if past.sha256:
        yield "SHA-256 of the body", tag("code", past.sha256)
    else:
        digest = tag("code", sha256_of("\n".join(past.page.texts)))
        yield "SHA-256 of the text", join(digest, " (that of the body was not kept)")
    if past.confirmed_at:
        yield "Last seen the same", spelled(past.confirmed_at)
    if past.replaced_at:
        yield "Next response" if fetch else "Next version", spelled(past.replaced_at)
    yield "Kept in", past.source


def _pairs(pairs: Iterable[tuple[str, str]]) -> Html:
    return tag("dl", *(join(tag("dt", name), tag("dd", value)) for name, value in pairs))
