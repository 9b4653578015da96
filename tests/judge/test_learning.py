"""Noise is learned from a page's history, whatever it looks like, and news is not."""

import json
import string
from contextlib import nullcontext
from random import Random

import pytest

from benchmarks.accuracy.looks import without_looks
from pagetide import Fetch
from pagetide.devtools.simulation.prose import blurb, headline, town
from pagetide.judge.evidence import FEATURES
from tests.support.pages import PROSE, Watch, at, html

FETCHES = 90
MOST_ALERTS = 5


def word(random, length=7):
    return "".join(random.choice(pair) for pair in ["bdgklmnrstv", "aeiou"] * (length // 2))


def code(random):
    """Makes strings of one generated shape."""
    alphabet = random.choice([string.hexdigits[:16], string.ascii_letters + string.digits * 3])
    groups, joint = random.choices(range(4, 12), k=random.randint(2, 4)), random.choice("-_.:/~")
    return lambda r: joint.join("".join(r.choices(alphabet, k=size)) for size in groups)


def stamp(random):
    fields = ["%Y", "%m", "%d", "%H", "%M", "%S"][random.randrange(2) :]
    form = "".join(field + random.choice(["", "", ".", "_", "T", "x", ","]) for field in fields)
    label = word(random)
    return lambda value, when, r: f"<p>{label} {when:{form}}Z INSIDE"


def token(random):
    make, label = code(random), word(random)
    return lambda value, when, r: f"<p>{label}: {make(r)} INSIDE"


def counter(random):
    label, step = word(random), random.randint(3, 900)
    return lambda value, when, r: f"<p>{label} {1000 + value * step + r.randrange(step)} INSIDE"


def signed_picture(random):
    make, name = code(random), word(random, 4)
    return lambda value, when, r: f"<img src='//c{r.randrange(3)}.cdn.test/a.jpg?{name}={make(r)}'>"


def signed_link(random):
    make = code(random)
    return lambda value, when, r: f"<p><a href='/{make(r)}/fares.pdf'>Fares</a> apply INSIDE"


def pool(random):
    texts = [random.choice([headline, town])(random) for _ in range(random.randint(2, 4))]
    order = [0]
    for _ in range(FETCHES):
        order.append(random.choice([n for n in range(len(texts)) if n != order[-1]]))
    return lambda value, when, r: f"<p>{texts[order[value]]}"


def box(random):
    shown = f"<div><p>{word(random)} {word(random)}?</p><p>{headline(random)}</p></div>"
    return lambda value, when, r: shown * (value % 2)


def flipping_dates(random):
    dates = [(random.randint(2, 28), word(random, 4)) for _ in range(4)]
    return lambda value, when, r: "".join(f"<h6>{d - value % 2} {m} 2021</h6>" for d, m in dates)


def row_numbers(random):
    rows, name = [town(random) + word(random) for _ in range(4)], word(random)
    return lambda value, when, r: (
        f"<table><tr><th>Place<th>Note<th>{name}"
        + "".join(
            f"<tr><td>{row}<td>Ask at {row}<td>{100 + 7 * value + n}" for n, row in enumerate(rows)
        )
        + "</table>"
    )


SHAPES = [
    stamp,
    token,
    counter,
    signed_picture,
    signed_link,
    pool,
    box,
    flipping_dates,
    row_numbers,
]


def rhythm(random):
    """The fetches at which noise takes its next value."""
    if random.random() < 0.5:
        return set(range(0, FETCHES, random.choice([1, 1, 2, 3, 5, 8, 13])))
    chance = random.choice([0.25, 0.5, 0.8])
    return {n for n in range(FETCHES) if random.random() < chance}


@pytest.mark.parametrize("looks", [nullcontext, without_looks])
@pytest.mark.parametrize("shape", SHAPES)
def test_noise_of_any_shape_and_rhythm_costs_a_few_alerts_and_hides_no_edit(shape, looks):
    for seed in range(12):
        random = Random(f"{shape.__name__} {seed}")
        noise, beats, every = shape(random), rhythm(random), random.choice([0.25, 1, 6])
        paragraphs = [f"{blurb(random)} {blurb(random)}" for _ in range(9)]
        edits = {n: word(random, 8) for n in random.sample(range(1, FETCHES), 4)}
        place, inside, value, when, false = random.randint(4, 9), "today", 0, at(0), []
        watch = Watch(every)
        with looks():
            for n in range(FETCHES):
                if n in beats and n:
                    value, when = value + 1, at(n * every - random.random() / 9)
                shown = noise(value, when, Random(f"{seed} {value}"))
                if n in edits and "INSIDE" in shown and random.random() < 0.5:
                    inside = edits[n]
                elif n in edits:
                    paragraphs[random.randrange(9)] += f" {edits[n]}"
                parts = [f"<p>{paragraph}</p>" for paragraph in paragraphs]
                parts.insert(place, f"<div>{shown.replace('INSIDE', inside)}</div>")
                watch.show(f"<main><h1>Terms</h1>{''.join(parts)}</main>")
                told = " ".join(e.after or "" for alert in watch.told for e in alert.elements)
                assert edits.get(n, "") in told, (seed, n)
                false += [n] if watch.told and n not in edits else []
        assert len(false) <= MOST_ALERTS, (seed, false)


def test_without_looks_no_look_is_evidence():
    def page(n):
        random = Random(n)
        return (
            f"{PROSE}<p>At {at(n):%H:%M}<p>{n + 11} views<p>{random.getrandbits(64):016x}"
            f"<div class=ad-slot>{town(random)}</div>"
            f"<p><a href=/a?s={random.getrandbits(64):x}>A</a>"
        )

    def reasons():
        watch = Watch()
        watch.alerted(map(page, range(2)))
        return [element.noise for element in watch.changes[-1].elements]

    assert all(reasons())
    with without_looks():
        assert reasons() == [None] * 5


LONG = "<h1>Harbour</h1>" + "".join(
    f"<p>{blurb(Random(n))} {blurb(Random(n + 50))}" for n in range(12)
)
STATIONS = ["Oban", "Leith", "Wick", "Ayr", "Skye"]


def walk(seed, start=50, most=3):
    random, values = Random(seed), [start]
    for _ in range(60):
        values.append(values[-1] + random.choice([-1, 1]) * random.randint(1, most))
    return values


NEWS = {
    "a gauge": lambda n: f"{LONG}<p>Level: {walk(1)[n] / 10} m",
    "a count of outages": lambda n: f"{LONG}<p>Outages: {walk(2)[n]}",
    "a price": lambda n: f"{LONG}<p>${10 + n % 2}",
    "a price beside the content": lambda n: (
        f"<main>{LONG}</main><aside>Fare: {walk(3)[n]} €</aside>"
    ),
    "a running total": lambda n: f"<h1>Cases</h1><p>Confirmed: {n * n}",
    "a total in a long sentence": lambda n: (
        f"{LONG}<p>As of 9am on {n % 28 + 1} April, {n * n + 900:,} people have been tested in the "
        "country, in its hospitals and at home."
    ),
    "a gauge beside a clock": lambda n: f"{PROSE}<p>Level {walk(4)[n]} cm at 7x{n:02}Q",
    "an edition": lambda n: f"{LONG}<p>Edition {n // 5 + 1}",
    "a score": lambda n: f"{PROSE}<p>Home {n // 2}:{(n + 1) // 2 % 10}",
    "a table of gauges": lambda n: (
        "<table><tr><th>Place<th>Level"
        + "".join(f"<tr><td>{name}<td>{walk(name, most=9)[n]}" for name in STATIONS)
    ),
    "gauges as JSON": lambda n: json.dumps(
        [{"station": name, "level": walk(name, most=9)[n] / 10} for name in STATIONS]
    ),
    "gauges as CSV": lambda n: (
        "place,level,river\n"
        + "".join(f"{name},{walk(name, most=9)[n]},Tay\n" for name in STATIONS)
    ),
    "stock": lambda n: f"{LONG}<p>{['In stock', 'Sold out'][n % 2]}",
    "stock in another language": lambda n: f"{LONG}<p>9 €<p>{['Varastossa', 'Loppu'][n // 5 % 2]}",
    "a size in stock": lambda n: f"{PROSE}<select><option>S{'<option>M' * (n // 4 % 2)}</select>",
    "a stream": lambda n: f"<h1>Harbour camera</h1>{'<p>LIVE' * (n // 3 % 2)}{LONG[16:]}",
    "a notice that gives way to the usual text": lambda n: (
        f"{LONG}<p>{headline(Random(n // 4)) if n // 4 % 2 else 'There is nothing to report today'}"
    ),
    "a front page": lambda n: "".join(
        f"<section class=s{k}><h2>{town(Random(k))}</h2>"
        + "".join(
            f"<article class=a{k}><h3><a href=/{m}>{headline(Random(m))}</a></h3>"
            f"<p>{blurb(Random(m))}</article>"
            for m in range(k * 99 + n * (k == 3), k * 99 + n * (k == 3) + 2)
        )
        + "</section>"
        for k in range(9)
    ),
    "jobs under a long text": lambda n: (
        f"{LONG}<ul>"
        + "".join(
            f"<li><a href=/{m}>{town(Random(m))} cook</a>"
            for m in range(n // 2, n // 2 + 3 + n % 2)
        )
    ),
    "a deadline": lambda n: f"{LONG}<p>Apply by {at(9000 + n // 2 * n * 24):%d %B %Y}",
    "classifieds": lambda n: (
        f"{PROSE}<ul id=ad-list>"
        + "".join(
            f"<li class=ad><a href=/{m}>{headline(Random(m))}</a>"
            for m in range(n // 3, n // 3 + 5)
        )
    ),
}


@pytest.mark.parametrize("make", NEWS.values(), ids=NEWS)
def test_news_alerts_at_every_change(make):
    watch, bodies = Watch(), list(map(make, range(40)))
    told = [
        n for n, body in enumerate(bodies) if watch.send(body, content_type=None) and watch.told
    ]
    assert told == [n for n in range(1, 40) if bodies[n] != bodies[n - 1]]


def teasers(n, size=4):
    items = (f"<li><a href=/{m}>{headline(Random(m))}</a>" for m in range(n + size, n, -1))
    return f"<h3>Latest</h3><ul>{''.join(items)}</ul>"


def feed(entry, n):
    items = (
        f"<item><title>{headline(Random(k))}</title><guid>{k}</guid>{entry(k, n)}</item>"
        for k in range(4)
    )
    return f"<rss><channel><title>News</title>{''.join(items)}</channel></rss>"


NOISE = {
    "teasers beside a document": lambda n: f"<div>{LONG}</div><div>{teasers(n // 3)}</div>",
    "teasers at a document's end": lambda n: LONG + teasers(n // 3),
    "related articles": lambda n: (
        f"{LONG}<ul>"
        + "".join(
            f"<li><a href=/{m}>{headline(Random(m))}</a>"
            for m in Random(n // 4).sample(range(12), 3)
        )
    ),
    "rank scores": lambda n: json.dumps(
        [{"title": headline(Random(k)), "w": Random(9 * n + k).random()} for k in range(5)]
    ),
    "sibling counts": lambda n: json.dumps([{"name": name, "of": walk(5)[n]} for name in STATIONS]),
    "a stamp in an attribute": lambda n: (
        f"<a made='{at(n // 3):%Y%m%dT%H%M19,24Z}'><b>Oban</b></a>"
    ),
    "points in a feed": lambda n: feed(
        lambda k, n: f"<description>Kudos: {(k + 2) * n * n + k}</description>", n
    ),
    "badges": lambda n: (
        "<h1>Jobs</h1><ul>"
        + "".join(
            f"<li><h3>{town(Random(k))} cook</h3><p>Day shift</p>{'<p>Nytt</p>' * (k >= n // 3)}"
            for k in range(16)
        )
    ),
    "a title's suffix": lambda n: html(PROSE, f"Fares | {town(Random(n // 13))}"),
    "a menu with no landmark": lambda n: (
        LONG + "".join(f"<p><a href=/{name}>{name}</a>" for name in STATIONS[: 4 + n // 5 % 2])
    ),
}


@pytest.mark.parametrize("make", NOISE.values(), ids=NOISE)
def test_noise_costs_a_few_alerts(make):
    watch = Watch()
    told = [n for n in range(48) if watch.send(make(n), content_type=None) and watch.told]
    assert len(told) <= MOST_ALERTS
    assert watch.changes[-1].kind != "failed"


def stamped(n, said="open"):
    return f"{PROSE}<p>The gate is {said}. Build {n}T0{n}19,24Z"


def notices_of(watch, bodies):
    for body in bodies:
        watch.send(body, content_type=None)
    return watch.engine.notices()


def test_muting_what_used_to_alert_gives_one_notice():
    (notice,) = notices_of(Watch(), map(stamped, range(30)))
    assert (notice.type, notice.urls) == ("element_muted", ["https://example.org/page"])
    assert (notice.fetched_at, notice.elements[0].noise) == (at(3), FEATURES["stamp"].words)
    assert notice.summary.startswith("Now muted on https://example.org/page (a code that keeps")


def test_what_never_alerted_gives_no_notice():
    assert notices_of(Watch(), (f"{PROSE}<p>{n + 11} views" for n in range(30))) == []


@pytest.mark.parametrize("alert", ["always", "never"])
def test_what_a_rule_decides_gives_no_notice(alert):
    watch = Watch(rules=f"[[rule]]\nname = 'gate'\nalert = '{alert}'\ntext = 'gate'")
    assert notices_of(watch, map(stamped, range(12))) == []


def test_the_notice_of_a_field_names_its_list():
    rows = (json.dumps([{"name": x, "of": walk(5)[n]} for x in STATIONS]) for n in range(9))
    (notice,) = notices_of(Watch(), rows)
    assert (notice.items[0].list, notice.elements[0].field) == ("$[*]", "of")


def test_a_muted_value_that_lasts_far_longer_than_its_forerunners_is_followed_up():
    watch = Watch()
    told = watch.alerted(stamped(min(n // 4, 9)) for n in range(70))
    assert told == [4, 8, 12, 48]
    assert "muted at first" in watch.alerts[-1].reason


def test_what_one_page_learns_of_the_template_spares_the_others():
    def bodies(page):
        return (f"<div>{LONG}<p>{page}</div><div>{teasers(n + 50 * page)}</div>" for n in range(9))

    watch = Watch()
    fetches = [
        Fetch(f"https://example.org/{page}", at(n + 10 * page), html(body))
        for page in range(3)
        for n, body in enumerate(bodies(page))
    ]
    records = [r for fetch in fetches for r in watch.engine.process(fetch) if hasattr(r, "type")]
    assert [record.type for record in records] == ["content", "content"]
    assert [notice.type for notice in watch.engine.notices()] == ["element_muted"]


def test_two_values_that_swap_as_a_flat_list_is_sorted_anew():
    def page(*pairs):
        return "<h1>Prices</h1>" + "".join(
            f"<h3>{name}</h3><p>{price}</p>" for name, price in pairs
        )

    old = page(("Kettle", "$10"), ("Toaster", "$20"), ("Iron", "$30"), ("Radio", "$40"))
    new = page(("Kettle", "$10"), ("Iron", "$20"), ("Toaster", "$30"), ("Radio", "$40"))
    assert Watch().alerted([old, new]) == [1]


@pytest.mark.parametrize("heading", ["Sorry", "Down for maintenance"])
def test_a_maintenance_page_that_stays_is_a_failure(heading):
    menu = "<nav><a href=/>Home</a></nav>"
    away = f"{menu}<h1>{heading}</h1><p>{blurb(Random(1))}<p>{blurb(Random(2))} Check back soon."
    watch = Watch()
    watch.alerted([menu + PROSE] * 3 + [away] * 30 + [menu + PROSE])
    assert [alert.type for alert in watch.alerts] == ["failing", "recovered"]
