"""Pages that are no version of the page, and alerts about failing."""

from random import Random

import pytest

from pagetide.devtools.simulation.prose import blurb
from tests.support.pages import PROSE, Watch, html

MENU = "<nav><a href=/>Home</a></nav>"
PARAGRAPHS = [f"<p>{blurb(Random(n))}</p>" for n in range(20)]
WHOLE = html(MENU + "".join(PARAGRAPHS))
IMPOSTORS = {
    "challenge": (
        html("<h1>Checking your browser</h1><p>Ray 12ab", "Just a moment..."),
        "block_page",
    ),
    "error in the site's frame": (html(f"{MENU}<h1>Something went wrong</h1>"), "block_page"),
    "consent": (
        html("<p>We use cookies to serve you.</p><button>OK</button>", "Consent"),
        "block_page",
    ),
    "unknown language": (html("<p>Palvelu ei ole käytettävissä.</p>", "Virhe"), "cut_down"),
    "empty shell": (html(f"{MENU}<div id=app></div>"), "cut_down"),
    "half loaded": (html(MENU + "".join(PARAGRAPHS[:9])), "cut_down"),
    "broken off": (WHOLE[:-300], "cut_down"),
    "nothing": (" \n", "empty_body"),
}


@pytest.mark.parametrize(("body", "reason"), IMPOSTORS.values(), ids=IMPOSTORS)
def test_an_impostor_raises_no_content_alert_and_is_no_baseline(body, reason):
    watch = Watch()
    changes = [watch.send(page) for page in (WHOLE, body, body, body, WHOLE)]
    assert [c.kind for c in changes] == ["new", "failed", "failed", "failed", "unchanged"]
    assert changes[1].reason == reason
    assert [alert.type for alert in watch.alerts] == ["failing", "recovered"]


def test_a_block_page_is_no_baseline_even_when_it_comes_first_and_stays():
    watch = Watch()
    kinds = [watch.send(page).kind for page in [IMPOSTORS["challenge"][0]] * 40 + [WHOLE]]
    assert kinds == ["failed"] * 40 + ["new"]


@pytest.mark.parametrize(("every", "accepted_at"), [(1, 6), (24, 3)])
def test_a_page_that_stays_cut_down_is_accepted(every, accepted_at):
    watch = Watch(every)
    assert watch.alerted(["".join(PARAGRAPHS)] + [PARAGRAPHS[0]] * 9) == [accepted_at]
    assert watch.changes[-1].kind == "unchanged"


def test_a_page_that_only_speaks_of_errors_is_a_page():
    article = html(f"<h1>What to do when a server says access denied to you</h1>{PROSE}")
    assert Watch().send(article).kind == "new"


def test_a_shorter_rewrite_alerts_at_once():
    watch = Watch()
    assert watch.alerted(
        [PROSE + "".join(PARAGRAPHS), f"{PROSE}<p>{blurb(Random(98))} {blurb(Random(99))}"]
    ) == [1]


def told(statuses):
    watch = Watch()
    for status in statuses:
        watch.send(WHOLE, status=status)
    return [(alert.seq, alert.type) for alert in watch.alerts]


def test_one_alert_each_for_failing_gone_and_recovered():
    assert told([200, 500, 503, 0, 200, 404, 410, 200, 200]) == [
        (2, "failing"),
        (5, "recovered"),
        (6, "gone"),
        (8, "recovered"),
    ]


def test_flapping_does_not_flood_and_a_real_outage_after_it_is_told():
    random = Random(1)
    flapping = [200, 500] * 30 + [random.choice((200, 500)) for _ in range(200)]
    assert len(told(flapping)) == 4
    assert [kind for _, kind in told([*flapping, *[500] * 12, *[200] * 12])[4:]] == [
        "failing",
        "recovered",
    ]


def test_outages_far_apart_are_each_told_at_once():
    assert len(told(([200] * 60 + [500]) * 5 + [200])) == 10


def test_an_address_that_has_only_ever_redirected_is_not_failing():
    assert told([301, 301, 200, 301]) == [(4, "failing")]


def test_different_faults_in_a_row_do_not_add_up_to_a_new_version():
    faults = ["".join(PARAGRAPHS[:n]) for n in (9, 2)] * 5
    assert Watch(24).alerted(["".join(PARAGRAPHS), *faults]) == []


def test_a_consent_wall_is_never_accepted():
    watch = Watch()
    assert [watch.send(page).kind for page in [WHOLE] + [IMPOSTORS["consent"][0]] * 30][
        -1
    ] == "failed"


def test_a_new_deal_with_far_less_to_say_is_no_cut_down_page():
    watch, deal = Watch(), "<h1>{}</h1><p>{}</p><p>{}</p>".format
    watch.show(deal("Kettle", " ".join(map(blurb, map(Random, range(9)))), "$9"), "Kettle")
    assert watch.show(deal("Tent", "Sleeps two.", "$80"), "Tent").kind == "visible"


def test_a_page_about_an_error_gets_a_baseline():
    watch = Watch()
    assert watch.show(f"{PROSE}<h2>Access denied</h2>{PARAGRAPHS[0]}").kind == "new"


def test_a_page_that_keeps_its_heading_and_says_why_it_is_short_alerts_at_once():
    versions = [PROSE] + ["<h1>Ferry notices</h1><h2>The service has ended</h2>"] * 8
    assert Watch().alerted(versions) == [1]


def test_a_list_that_empties_may_count_itself_in_its_heading():
    jobs = "".join(f"<li>{blurb(Random(n))}</li>" for n in range(6))
    watch = Watch()
    watch.show(f"<h1>Jobs (6)</h1><ul>{jobs}</ul>", "Jobs (6)")
    watch.show("<h1>Jobs (0)</h1><p>No open positions.</p>", "Jobs (0)")
    assert [alert.type for alert in watch.alerts] == ["content"]


def test_a_status_page_whose_heading_is_an_error_is_followed_again():
    watch, page = Watch(), "<nav><a href=/>Home</a></nav><h1>{}</h1><p>Card payments are {}.</p>"
    watch.show(page.format("All systems operational", "working"), "All systems operational")
    for state in ["down in Europe"] * 8 + ["down everywhere"]:
        watch.show(page.format("Service unavailable", state), "Service unavailable")
    assert [alert.type for alert in watch.alerts] == ["failing", "content", "content"]


def test_json_that_breaks_off_is_no_baseline():
    watch = Watch()
    bodies = ('{"a": [1, 2]}', '{"a": [1', '{"a": [1, 2]}')
    kinds = [watch.send(body, content_type="application/json").kind for body in bodies]
    assert kinds == ["new", "failed", "unchanged"]
