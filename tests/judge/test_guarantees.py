"""What holds whatever the weights are. Each property runs with the shipped weights, and with
weights that would mute all they can."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide.devtools.simulation.prose import advertisement, blurb, headline
from pagetide.engine import page
from pagetide.judge.decision import BIAS, Model, shipped_model
from pagetide.judge.evidence import FEATURES
from tests.support.pages import PROSE, Watch, html

MENU = "<nav><a href=/>Home</a> <a href=/shop>Shop</a></nav>"
FOOTER = "<footer><a href=/terms>Terms</a></footer>"
FRAMES = st.sampled_from(
    [
        (PROSE + "{}<p>Thank you for sailing with us, and for reading to the end.</p>").format,
        (f"{MENU}<main>{PROSE}{{}}</main>{FOOTER}").format,
        (f"{MENU}<div><article>{PROSE}{{}}{PROSE[22:]}</article></div>{FOOTER}").format,
    ]
)
CLASSES = "plan|plan recommended|sidebar|ad|related|counter|modal|footer|share|views".split("|")
SEEDS = st.integers(0, 10**6)
FLIPS = st.lists(st.integers(1, 2), min_size=12, max_size=30)
quick = settings(max_examples=40)


@pytest.fixture(scope="module", autouse=True, params=["shipped", "hostile"])
def weights(request):
    hostile = {name: -50.0 * feature.is_against for name, feature in FEATURES.items()} | {BIAS: 0.1}
    model = shipped_model() if request.param == "shipped" else Model(hostile)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "shipped_model", lambda: model)
        yield


def texts(alert):
    return " ".join(element.after or "" for element in alert.elements)


LOOKS_LIKE_NOISE = [
    ("Refunds apply to orders placed less than {} days ago.", 30, 14),
    ("Refunds apply to orders placed less than {} days ago.", 30, 31),
    ("Rückgabe für Käufe vor {} Tagen", 30, 14),
    ("Take {} times daily", 2, 4),
    ("{} views", 1203, 1219),
    ("{} downloads", 5, 3),
    ("Request ID: {}", "9f3a1b7c", "77aa4d0b"),
    ("Doors open at {}", "13:00", "14:00"),
    ("Answers in {} seconds", 0.5, 0.9),
    ("Valid until {}", "2026-03-20", "2026-04-11"),
    ("{} seats", "Unlimited", "Five"),
    ("<a href=/fees-{}.pdf>Fees</a>", "2f9a1c", "8e7b3d"),
    ("<img src=/menu-{}.png>", "a1b2", "c3d4"),
    ("<select><option>{}</select>", "Small", "Large"),
]


@settings(max_examples=150)
@given(
    FRAMES,
    st.sampled_from(LOOKS_LIKE_NOISE),
    st.sampled_from(CLASSES),
    st.sampled_from([(1, 13), (1, 40), (24, 8), (24, 21), (168, 3)]),
    st.sampled_from([None, 1, 24, 400]),
)
def test_an_edit_to_content_that_has_long_stood_still_alerts(frame, edit, name, still, gap):
    (text, *values), (every, fetches) = edit, still
    before, after = (frame(f"<div class='{name}'><p>{text.format(v)}</p></div>") for v in values)
    watch = Watch(every)
    if gap:
        watch.crowd(gap)
    assert watch.alerted([before] * fetches + [after]) == [fetches]
    assert watch.told[0].elements[0].evidence[0] == "it had long stood still"


NOISE = st.sampled_from(
    [
        lambda n, seed: advertisement(Random(seed + n)),
        lambda n, seed: ["Book now", "Reserve your seat"][n % 2],
        lambda n, seed: f"{1203 + 17 * n:,} views",
        lambda n, seed: f"Request ID: {Random(seed + n).getrandbits(64):016x}",
        lambda n, seed: f"Leaves at {8 + n % 12}:{Random(seed + n).randrange(10, 60)}",
    ]
)


@quick
@given(FRAMES, NOISE, st.integers(2, 30), SEEDS, st.booleans(), st.sampled_from([None, 48]))
def test_what_was_last_told_does_not_stay_false(frame, noise, fetches, seed, is_news, gap):
    values = [noise(n, seed) for n in range(fetches)]
    values += ["All sailings are cancelled" if is_news else values[-1]] * 8
    watch, told = Watch(), values[0]
    if gap:
        watch.crowd(gap)
    for value in values:
        change = watch.show(frame(f"<p>{value}</p>"))
        for alert in watch.told:
            if not change.elements:
                assert "muted at first" in alert.reason
                assert alert.elements[0].before == told
            told = alert.elements[0].after
    assert told == values[-1]
    assert watch.alerted([frame(f"<p>{values[-1]}</p>")] * 20) == []


@quick
@given(FRAMES, st.integers(6, 20), SEEDS)
def test_a_muted_slot_that_empties_for_good_is_told(frame, fetches, seed):
    slots = [f"<p>{advertisement(Random(seed + n))}</p>" for n in range(fetches)]
    watch = Watch()
    watch.alerted(map(frame, slots + [""] * 8))
    assert [element.op for element in watch.alerts[-1].elements] == ["removed"]


FAST_PAGES = st.sampled_from(
    [
        lambda r: f"<h1>Now</h1><p>{blurb(r)}</p>",
        lambda r: f"<h1>Incidents</h1><ul>{''.join(f'<li>{headline(r)}' for _ in range(4))}</ul>",
        lambda r: (
            "<table>"
            + "".join(
                f"<tr><td>F{r.randrange(9999)}<td>{r.choice(['Aid', 'Fire'])}<td>{headline(r)}"
                for _ in range(r.randint(1, 5))
            )
        ),
        lambda r: f"{MENU}<main><h1>Poll</h1><p>{r.randrange(10**5)}1 votes</p></main>{FOOTER}",
    ]
)


@quick
@given(FAST_PAGES, SEEDS, st.sampled_from([0.1, 1, 24]), st.sampled_from([None, 400]))
def test_a_page_is_never_muted_whole(make, seed, every, gap):
    watch, random = Watch(every), Random(seed)
    if gap:
        watch.crowd(gap)
    assert watch.alerted(make(random) for _ in range(16)) == list(range(1, 16))


STATES = st.sampled_from(
    [
        ("<p>API: Operational</p>", "<p>API: Major outage</p>"),
        ("<p>Sold out</p>", "<p>In stock</p>"),
        ("<p>0 slots</p>", "<p>2 slots</p>"),
        ("", "<div class=ad><p>Appointments are available</p></div>"),
    ]
)


@quick
@given(
    FRAMES,
    STATES,
    st.lists(st.tuples(st.integers(3, 12), st.integers(1, 6)), min_size=2, max_size=7),
    st.sampled_from([0.1, 1, 24]),
    st.sampled_from([None, 400]),
)
def test_a_state_that_returns_now_and_then_alerts_each_time(frame, states, spans, every, gap):
    shown = [state for usual, other in spans for state in [0] * usual + [1] * other] + [0]
    watch = Watch(every)
    if gap:
        watch.crowd(gap)
    alerted = watch.alerted(frame(states[state]) for state in shown)
    changes = [n for n in range(1, len(shown)) if shown[n] != shown[n - 1]]
    # Until it has returned once, it is no such state.
    assert [n for n in alerted if n >= changes[2]] == changes[2:]


@quick
@given(FRAMES, STATES.filter(lambda pair: "slots" not in pair[0]), FLIPS)
def test_a_state_in_known_words_alerts_however_fast_it_flips(frame, states, spans):
    shown = [n % 2 for n, span in enumerate(spans) for _ in range(span)]
    changes = [n for n in range(1, len(shown)) if shown[n] != shown[n - 1]]
    assert Watch().alerted(frame(states[s]) for s in shown)[2 - len(changes) :] == changes[2:]


@quick
@given(
    FRAMES,
    st.sampled_from([("Book now", "Get a ticket"), ("Node 1", "Node 2"), ("", "Help")]),
    FLIPS,
)
def test_what_else_keeps_flipping_goes_quiet(frame, texts, spans):
    shown = [f"<p>{texts[n % 2]}" for n, span in enumerate(spans) for _ in range(span)]
    assert max(Watch().alerted(map(frame, shown)), default=0) < sum(spans[:4])


WORDS = st.sampled_from(["Vahvista", "Jatka tästä", "請繼續", "Продолжить", "Devam et"])
WALLS = st.sampled_from(
    [
        "<h2>{0}</h2><form><input name=u><input type=password><button>{0}</button></form>",
        "<h2>{0}</h2><form><img src=/c.jpg><input name=t><button>{0}</button></form>",
        "<h2>{0}</h2><p>{1}</p><p>{1}</p><form><div class=h-captcha></div></form>",
        "<div id=cf-turnstile></div><p>{0}</p>",
        "<h1>Down for maintenance</h1><p>{0}</p>",
        "<h1>Wartungsarbeiten</h1><p>{0}</p>",
    ]
)


@quick
@given(FRAMES, WALLS, WORDS, st.booleans(), st.integers(7, 40), st.sampled_from([1, 24]))
def test_time_alone_never_ends_a_wall(frame, wall, word, is_framed, fetches, every):
    wall = wall.format(word, " ".join([word] * 12))
    wall = html(f"{MENU}<main>{wall}</main>{FOOTER}" if is_framed else wall, word)
    watch = Watch(every)
    for body in [html(frame(""))] * 3 + [wall] * fetches + [html(frame(""))]:
        watch.send(body)
    assert [(a.seq, a.type) for a in watch.alerts] == [(4, "failing"), (fetches + 4, "recovered")]
    assert word in watch.alerts[0].reason


@quick
@given(
    FRAMES, SEEDS, st.sampled_from([1, 24]), st.integers(0, 8), st.sampled_from(["Notices", "Bye"])
)
def test_a_page_that_has_closed_or_been_rewritten_is_told_once(frame, seed, every, size, title):
    prose = "".join(f"<p>{blurb(Random(seed + n))}</p>" for n in range(size))
    watch = Watch(every)
    watch.alerted([frame(PROSE * 2)] * 3)
    for _ in range(20):
        watch.show(f"<h1>The ferry has stopped for good</h1>{prose}", title)
    assert [a.type for a in watch.alerts] in (["content"], ["failing", "content"])
    assert "stopped for good" in texts(watch.alerts[-1])
    assert watch.profile.health == "ok"


@quick
@given(st.integers(1, 30), SEEDS, st.sampled_from(["", "<p>No open posts.</p>"]))
def test_a_list_that_empties_is_no_outage(count, seed, message):
    def jobs(numbers):
        items = "".join(f"<li><p>{blurb(Random(seed + n))}</p></li>" for n in numbers)
        return f"{MENU}<main><h1>Posts</h1>{f'<ul>{items}</ul>' if items else message}</main>"

    watch = Watch()
    assert watch.alerted([jobs(range(count)), jobs([]), jobs([]), jobs([99])]) == [1, 3]
    assert {alert.type for alert in watch.alerts} == {"content"}
