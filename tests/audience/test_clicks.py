"""Clicks from referrers: which count, where they go, and what they change."""

import json
from random import Random

import pytest
from msgspec.structs import replace

from pagetide import Alert, Engine, Fetch, Forget, Settings, Visit, to_json
from pagetide.audience import clicks, links
from pagetide.engine.state import schema
from pagetide.model.codec import encode_event
from tests.support import front_page
from tests.support.front_page import CLICKS, FRONT, fetches, in_order, shares, story, visits
from tests.support.pages import DAY, PROSE, Driver, at, html
from tests.support.programs import pagetide
from tests.support.views import read_folder


def engine_after(events, **settings):
    engine = Engine(Settings(**settings))
    engine.alerts = [r for event in events for r in engine.process(event) if isinstance(r, Alert)]
    return engine


def clicks_on(path, count, hour, referrer=FRONT, **more):
    url = path if "://" in path else f"{FRONT}{path}"
    return [Visit(url, f"v{n}", at(hour + n / 1000), referrer, **more) for n in range(count)]


def by_text(engine):
    return {block.text: block.click_share for block in engine.outline(FRONT).blocks}


def test_the_headlines_have_the_clicks_although_the_daily_item_resonates():
    engine = engine_after(in_order(fetches(), visits()))
    assert shares(json.loads(to_json(engine.outline(FRONT)))) == ({1.0}, 0.0)
    profile = engine.profile(FRONT)
    assert profile.clicks.count == CLICKS
    assert [(part.path, part.click_share, part.resonance) for part in profile.clicks.parts] == [
        ("body > main > ul", 1.0, pytest.approx(0.08, abs=0.005)),
        ("body > main > p", 0.0, 1.0),
    ]
    assert {e.click_share for e in profile.elements if e.has_list_rate} == {1.0}


def test_the_papers_measures_do_not_depend_on_clicks():
    plain = [replace(visit, referrer=None) for visit in visits()]
    one, other = (engine_after(in_order(fetches(), v)).profile(FRONT) for v in (visits(), plain))
    assert (one.resonance, one.revisit, one.change) == (
        other.resonance,
        other.revisit,
        other.change,
    )
    assert [e.resonance for e in one.elements] == [e.resonance for e in other.elements]
    assert (other.clicks.count, {e.click_share for e in other.elements}) == (0, {None})


def with_lead(hour):
    """A story leads for three hours, and then goes down the list."""
    first = hour // 3
    items = "".join(
        f"<li><a href=/story/{n}>{story(n)}</a>" for n in range(first - 1, first - 5, -1)
    )
    return html(f"<h1>The Paper</h1><h2><a href=/story/{first}>{story(first)}</a></h2><ul>{items}")


@pytest.mark.parametrize("order", ["time", "visits first", "fetches first", 1, 2])
def test_a_click_goes_to_where_its_link_then_stood_whenever_it_arrives(order, monkeypatch):
    monkeypatch.setattr("pagetide.engine.clicks._SETTLED_EVERY", 4)
    pages = [Fetch(FRONT, at(hour), with_lead(hour)) for hour in range(60)]
    clicked = [v for n in range(18) for v in clicks_on(f"story/{n}", 3, 3 * n + 1)]
    clicked += [
        replace(v, visitor="late") for n in range(18) for v in clicks_on(f"story/{n}", 1, 3 * n + 5)
    ]
    events = {"visits first": clicked + pages, "fetches first": pages + clicked}.get(order)
    if isinstance(order, int):
        rng, queues = Random(order), [iter(pages), iter(Random(order).sample(clicked, 72))]
        events = [next(queues[n]) for n in rng.sample([0] * 60 + [1] * 72, 132)]
    engine = engine_after(events or in_order(pages, clicked))
    found = by_text(engine)
    assert (engine.profile(FRONT).clicks.count, found[story(19)], found[story(18)]) == (
        72,
        0.75,
        0.25,
    )


STILL = html(
    '<p><a href="guide/?utm_source=front#top">Guide</a></p>'
    f'{PROSE}<div><a href="https://shop.paper.example/cart">Cart</a></div>'
    '<h2><a href="https://other.example/">Elsewhere</a></h2><h3><a href="/#top">Top</a></h3>'
).replace("<head>", '<head><base href="/docs/">')


@pytest.mark.parametrize(
    ("clicked", "count"),
    [
        (clicks_on("docs/guide", 3, 1), 3),
        (clicks_on("http://www.paper.example/docs/guide/", 3, 1, f"{FRONT}?gclid=1#x"), 3),
        (clicks_on("https://shop.paper.example/cart", 3, 1), 3),
        (clicks_on("docs/guide", 3, 1) * 2, 3),
        (clicks_on("docs/guide", 3, 1, user_agent="Googlebot/2.1"), 0),
        (clicks_on("docs/guide", 3, 1, f"{FRONT}unknown"), 0),
        (clicks_on("docs/guide", 3, 1, "android-app://mail"), 0),
        (clicks_on("docs/unlinked", 3, 1), 0),
        (clicks_on("https://other.example/", 3, 1), 0),
        (clicks_on("", 3, 1), 0),
    ],
)
def test_only_a_persons_visit_by_a_link_within_the_site_is_a_click(clicked, count):
    engine = engine_after([Fetch(FRONT, at(0), STILL), *clicked])
    assert engine.profile(FRONT).clicks.count == count
    assert engine.profile(f"{FRONT}unknown") is None
    assert set(by_text(engine).values()) == {None}


def test_a_link_in_two_places_shares_its_clicks():
    page = html(
        f"<h2><a href=/a>One</a></h2>{PROSE}<div><a href=/a>Two</a> or <a href=/b>b</a></div>"
    )
    engine = engine_after(
        [Fetch(FRONT, at(0), page), *clicks_on("a", 20, 1), *clicks_on("b", 5, 1)]
    )
    assert {text: share for text, share in by_text(engine).items() if share} == {
        "One": 0.4,
        "Two or b": 0.6,
    }


def test_a_link_keeps_its_clicks_while_its_block_is_edited():
    pages = [
        Fetch(FRONT, at(24 * day), html(f"{PROSE}<h2><a href=/jobs>Jobs ({day})</a></h2>"))
        for day in range(20)
    ]
    engine = engine_after(in_order(pages, clicks_on("jobs", 20, 1)))
    assert by_text(engine)["Jobs (19)"] == 1.0


def test_headings_with_teasers_keep_their_clicks_as_they_turn_over():
    def page(hour):
        numbers = range(hour + 4, hour, -1)
        teasers = (f"<h2><a href=/{n}>{story(n)}</a></h2><p>{story(-n - 99)}" for n in numbers)
        return html(f"<h1>The Paper</h1><div>{''.join(teasers)}</div>")

    pages = [Fetch(FRONT, at(hour), page(hour)) for hour in range(10)]
    found = by_text(engine_after(in_order(pages, clicks_on("2", 10, 0), clicks_on("6", 10, 2))))
    assert [found[story(n)] for n in range(10, 14)] == [1.0] * 4


def test_clicks_leave_with_the_horizon():
    engine = engine_after(in_order(fetches(), visits()), horizon_s=2 * DAY)
    assert 2 * front_page.READERS <= engine.profile(FRONT).clicks.count < 3 * front_page.READERS
    engine.process(Fetch(FRONT, at(24 * 10), "", 304))
    assert engine.profile(FRONT).clicks.count == 0


def test_the_state_is_bounded_and_keeps_what_is_clicked_most(monkeypatch):
    monkeypatch.setattr(clicks, "MOST_COUNTS", 300)
    monkeypatch.setattr(links, "MOST_PAST_LINKS", 10)
    driver = Driver()
    junk = [visit for n in range(2000) for visit in clicks_on(f"junk/{n}", 1, n / 50)]
    for event in in_order(fetches(), visits(), clicks_on("about", 12, 9), junk):
        driver.shard.apply(event, at(200).timestamp())
    driver.commit()
    id_ = schema.page_id(FRONT)
    assert len(driver.shard._records.get(schema.CLICKS, id_).links) <= 300 + 256
    assert len(driver.shard._records.get(schema.CONTENT, id_).past_links) == 10
    parts = driver.shard.describe(FRONT).profile().clicks.parts
    assert [part.click_share for part in parts] == [0.8, 0.2, 0.0]


@pytest.mark.parametrize("in_a_block", [1, 10, 400])
def test_only_so_many_of_the_links_that_left_are_read(monkeypatch, in_a_block):
    read, driver = [], Driver()
    monkeypatch.setattr(links, "_MOST_LINKS", 20)
    monkeypatch.setattr(links, "target_of", lambda address, site: read.append(address))
    for day in range(2):
        body = "".join(
            f'{"" if n % in_a_block else "<p>"}<a href="//other.example/{day}/{n}">Page {n}</a> '
            for n in range(400)
        )
        driver.apply(Fetch(FRONT, at(24 * day), body), at(24 * day).timestamp())
    assert len(read) == 20


def test_no_visitor_is_in_a_click_and_forgetting_the_page_erases_them():
    driver, now = Driver(), at(200).timestamp()
    driver.apply(fetches()[0], now)
    for visit in clicks_on("story/0", 25, 0.5):
        driver.apply(visit, now)
    driver.tick(now + 60)
    id_ = schema.page_id(FRONT)
    assert list(schema.CLICKS.decode(driver.store.get(b"l" + id_)).links.values()) == [25]
    assert not [key for key in driver.store.entries if key.startswith(schema.VISITOR + id_)]
    driver.apply(Forget(FRONT), now)
    assert not [key for key in driver.store.entries if id_ in key]


def test_clicks_alone_have_the_profile_and_a_moved_outline_published():
    driver, now = Driver(), at(200).timestamp()
    driver.apply(fetches()[0], now)
    for turn, path in enumerate(["story/0", "story/0", "about"], 1):
        for visit in clicks_on(path, 20, turn / 10):
            driver.apply(visit, now + 100 * turn)
        driver.tick(now + 100 * turn + 60)
    assert [p.clicks.count for p in driver.records("pages") if p.url == FRONT] == [20, 40, 60]
    found = [shares(json.loads(to_json(outline))) for outline in driver.records("outlines")]
    assert found == [({1.0}, 0.0), ({0.67}, 0.0)]


def beside_prose(length, every):
    def page(hour):
        body = front_page.front_page(hour, every, length)
        return body.replace("</main>", f"{PROSE * 3}</main>")

    return fetches(page)


@pytest.mark.parametrize(("length", "muted"), [(2, "visitors return after"), (1, "")])
def test_what_people_click_is_not_muted_by_the_audience(length, muted):
    def outcome(log):
        engine = engine_after(in_order(beside_prose(length, 1), log))
        last_day = [alert for alert in engine.alerts if alert.fetched_at > at(120)]
        return len(last_day), next(b.muted for b in engine.outline(FRONT).blocks if b.tag == "li")

    alerts, reason = outcome([replace(visit, referrer=None) for visit in visits(1)])
    assert (alerts, muted in reason) == (0, True)
    assert outcome(visits(1)) == (23, None)


def test_analyze_gives_the_same_with_any_jobs_and_in_two_runs(tmp_path):
    log = visits(1)
    log += [
        *log[1::4],
        *(replace(visit, user_agent="curl/8") for visit in clicks_on("about", 9, 3)),
    ]
    events = in_order(beside_prose(2, 1), log)
    for name, some in (("early", events[:150]), ("all", events)):
        (tmp_path / f"{name}.jsonl").write_bytes(b"\n".join(map(encode_event, some)))

    def analyze(out, *turns):
        for name, *options in turns:
            # Jobs are forked, which a process that has used RocksDB can't do.
            pagetide("analyze", tmp_path / f"{name}.jsonl", "--out", tmp_path / out, *options)
        return [read_folder(tmp_path / out, name) for name in ("alerts", "pages", "outlines")]

    alone = analyze("one", ("all", "--jobs", 1))
    assert [page["clicks"]["count"] for page in alone[1] if page["url"] == FRONT] == [CLICKS]
    assert analyze("three", ("all", "--jobs", 3)) == alone
    assert analyze("twice", ("early", "--jobs", 2), ("all", "--jobs", 3, "--resume")) == alone
