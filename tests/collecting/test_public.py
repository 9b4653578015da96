"""What /since and /new tell, and all that they don't."""

import asyncio
import json
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from aiohttp.test_utils import TestClient, TestServer

from pagetide import Fetch, Forget, Visit
from pagetide.collecting.app import collector
from pagetide.collecting.news import PublicNews
from pagetide.collecting.options import CollectOptions, public_patterns
from pagetide.model.codec import checked
from pagetide.model.outputs import encode_record
from tests.support import front_page
from tests.support.pages import PROSE, Driver, at, html
from tests.support.views import SCRIPTS

SITE, NOW = "https://paper.example", at(500).timestamp()
ORIGINS = frozenset({SITE, "https://shop.example"})
ATOM = {"": "http://www.w3.org/2005/Atom"}


class Message(NamedTuple):
    topic: str
    url: str
    value: bytes | None


class Answer(NamedTuple):
    status: int
    headers: dict
    text: str


class Collector:
    """The routes, with what an engine has published."""

    def __init__(self, *public, **limits):
        patterns = public_patterns(public or ["*"], ORIGINS)
        self.options = CollectOptions(ORIGINS, public=patterns, **limits)
        self.news, self.driver = PublicNews(self.options), Driver()

    def apply(self, *events):
        for event in events:
            self.driver.shard.apply(checked(event), NOW)
        self.driver.shard.settle(NOW)
        self.driver.commit()
        outputs, self.driver.outputs = self.driver.outputs, []
        self.news.take(
            Message(topic, url, record and encode_record(record))
            for topic, url, record in outputs
            if topic in ("outlines", "pages")
        )
        self.news.is_current = True
        return self

    def ask(self, *requests, **headers):
        async def ask():
            app = collector(self.options, None, self.news)
            async with TestClient(TestServer(app, host="127.0.0.1")) as client:
                answers = [
                    await client.get(path, params=q, headers=headers) for path, q in requests
                ]
                return [Answer(a.status, a.headers, await a.text()) for a in answers]

        return asyncio.run(ask())

    def get(self, path, headers=None, **query):
        return self.ask((path, query), **headers or {})[0]

    def told(self, path, **query):
        return [each["text"] for each in json.loads(self.get(path, **query).text)["news"]]

    def all_that_it_tells(self, url):
        asked = ("/since", {"url": url}), ("/new", {}), ("/new", {"format": "atom"})
        return "".join(answer.text for answer in self.ask(*asked))


def edited(url, *words, first=0, **fields):
    return [
        Fetch(url, at(hour), html(f"{PROSE}<p>The boat {word}</p>"), **fields)
        for hour, word in enumerate(words or ("runs", "stops"), first)
    ]


def test_since_has_these_fields_of_what_came_after_the_time():
    public = Collector().apply(*edited(f"{SITE}/a"))
    assert json.loads(public.get("/since", url=f"{SITE}/a?utm_source=x#top").text) == {
        "news": [
            {
                "at": "2026-03-02T09:00:00Z",
                "op": "changed",
                "path": "body > p:nth-of-type(5)",
                "title": None,
                "text": "The boat stops",
            }
        ]
    }
    earlier = at(0.9).timestamp()
    for t in (earlier, int(earlier * 1000), "2026-03-02T09:59:00 01:00", "2026-03-02", 0):
        assert public.told("/since", url=f"{SITE}/a", t=str(t)) == ["The boat stops"]
    assert public.told("/since", url=f"{SITE}/a", t=at(1).isoformat()) == []
    assert public.told("/new", t=at(1).isoformat()) == []
    (entry,) = json.loads(public.get("/new").text)["news"]
    assert list(entry) == "at op title text link url page_title".split()


@pytest.mark.parametrize(
    "events",
    [
        edited(f"{SITE}/staff/a"),
        edited(f"{SITE}/news/../staff/a"),
        edited(f"{SITE}/news/a?token=1"),
        edited("http://paper.example/news/a"),
        edited("https://paper.example.other.example/news/a"),
        edited("https://me:secret@paper.example/news/a"),
        edited(f"{SITE}/news/a", authenticated=True),
        [
            *edited(f"{SITE}/news/a"),
            *edited(f"{SITE}/news/a", "stops", first=2, authenticated=True),
        ],
        [*edited(f"{SITE}/news/a"), Fetch(f"{SITE}/news/a", at(2), "", 410)],
        [*edited(f"{SITE}/news/a"), Fetch(f"{SITE}/news/a", at(2), "", 401)],
        [*edited(f"{SITE}/news/a"), Forget(f"{SITE}/news/a")],
    ],
)
def test_any_other_page_reads_as_one_that_is_not_watched(events):
    public, url = Collector("*/news/*").apply(*edited(f"{SITE}/news/open", "runs", "is late")), ""
    usual = public.all_that_it_tells(f"{SITE}/news/unknown")
    assert "is late" in usual
    for event in events:
        url = event.url
        public.apply(event).get("/new")
    assert public.all_that_it_tells(url) == usual


def test_a_pattern_with_a_query_covers_such_pages():
    public = Collector("/list?page=*").apply(*edited(url := f"{SITE}/list?page=2"))
    assert public.told("/since", url=url) == ["The boat stops"]


def test_no_removed_text_no_noise_and_nothing_of_visitors_or_watches_is_told():
    def page(hour, *items):
        listed = "".join(f"<li>{item} sails from the quay</li>" for item in items)
        return html(f"{PROSE}<ul>{listed}</ul><p>Updated at {at(hour):%H:%M}<p hidden>Draft {hour}")

    url, own = f"{SITE}/", {"watch": {"name": "Watchname"}, "meta": {"key": "Metavalue"}}
    public = Collector().apply(Fetch(url, at(0), page(0, "Anna", "Berta"), **own))
    public.apply(Fetch(url, at(1), page(1, "Secret", "Anna", "Berta"), **own))
    assert "Secret" in public.all_that_it_tells(url)
    public.apply(Fetch(url, at(2), page(2, "Clara", "Anna"), **own), Visit(url, "Visitorid", at(2)))
    told = public.all_that_it_tells(url)
    assert "Clara" in told
    hidden = "Secret Berta Anna Updated Draft Watchname Metavalue Visitorid resonance click".split()
    assert [word for word in hidden if word in told] == []


def test_new_ranks_by_what_the_audience_comes_back_for():
    late = edited(f"{SITE}/unread", first=150), edited("https://shop.example/", "a", "b", first=140)
    events = front_page.in_order(front_page.fetches(), front_page.visits(), *late)
    public = Collector().apply(*events)
    told = public.told("/new")
    assert told[:5] == [front_page.story(n) for n in range(71, 66, -1)]
    assert [text[:14] for text in told[5:]] == ["Word of the da", "The boat stops", "The boat b"]
    assert public.told("/new", origin="https://shop.example") == ["The boat b"]
    assert public.told("/new", t=at(141).isoformat()) == [front_page.story(71), "The boat stops"]


def test_new_tells_a_new_section_as_one_entry():
    added = "<h2>Winter times</h2><p>The first boat leaves at nine.<p><a href=/winter>Read more</a>"
    pages = [html(f"{PROSE}<h2>Fares</h2><p>They stay as they are.{more}") for more in ("", added)]
    public = Collector().apply(*(Fetch(f"{SITE}/", at(n), page) for n, page in enumerate(pages)))
    assert len(public.told("/since", url=SITE)) == 3
    assert [
        (e["title"], e["text"], e["link"]) for e in json.loads(public.get("/new").text)["news"]
    ] == [("Winter times", "The first boat leaves at nine. Read more", f"{SITE}/winter")]


def test_the_feed_is_atom_with_text_as_text_and_web_links_only():
    text = SCRIPTS.replace("<", "&lt;") + "\x0b\uffff"
    listed = "<ul><li>One of the ferries<li>Another ferry"
    pages = [f"{PROSE}{listed}", f'{PROSE}{listed}<li><a href="javascript:x()">{text}</a>']
    public = Collector().apply(*(Fetch(f"{SITE}/", at(n), html(p)) for n, p in enumerate(pages)))
    answer = public.get("/new", {"Accept": "application/atom+xml"})
    assert answer.text == public.get("/new", format="atom").text
    assert answer.headers["Content-Type"] == "application/atom+xml"
    feed = ElementTree.fromstring(answer.text)
    assert all(
        feed.findtext(name, None, ATOM) for name in ("id", "title", "updated", "author/name")
    )
    (entry,) = feed.findall("entry", ATOM)
    assert entry.findtext("title", None, ATOM).strip() == SCRIPTS
    assert {link.get("href") for link in entry.findall("link", ATOM)} == {f"{SITE}/"}


def test_answers_are_cacheable_and_readable_only_from_the_origins():
    public, url = Collector().apply(*edited(f"{SITE}/")), f"{SITE}/"
    headers = public.get("/since", {"Origin": SITE}, url=url).headers
    assert (headers["Cache-Control"], headers["Vary"]) == ("public, max-age=60", "Origin")
    assert headers["Access-Control-Allow-Origin"] == SITE
    assert "Access-Control-Allow-Origin" not in public.get("/new", {"Origin": "null"}).headers
    assert public.get("/since", {"If-None-Match": headers["ETag"]}, url=url).status == 304
    public.apply(*edited(url, "sinks", first=2))
    assert public.get("/since", {"If-None-Match": headers["ETag"]}, url=url).status == 200


def test_bad_early_and_too_many_requests_are_refused():
    public = Collector(client_rate=5)
    assert public.get("/since", url=f"{SITE}/").status == 503
    public.apply(*edited(f"{SITE}/"))
    bad = [{}, {"url": "/"}, {"url": f"{SITE}/", "t": "noon"}, {"url": f"{SITE}/", "t": "1e999"}]
    answers = public.ask(
        *(("/since", query) for query in [*bad, {"url": SITE}, {"url": SITE}]),
        ("/new", {"format": "rss"}),
        ("/new", {"origin": "https://other.example"}),
    )
    assert [answer.status for answer in answers] == [400] * 4 + [200, 429, 400, 404]
    assert answers[2].text.startswith("t must be a time")


@pytest.mark.parametrize(
    ("pattern", "origins", "why"),
    [
        ("*", frozenset(), "needs --origin"),
        ("news/*", ORIGINS, "must begin with"),
        ("https://other.example/*", ORIGINS, "matches no page"),
    ],
)
def test_a_pattern_that_can_match_nothing_is_refused(pattern, origins, why):
    with pytest.raises(ValueError, match=why):
        public_patterns([pattern], origins)
