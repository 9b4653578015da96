"""A page that goes from served to rendered, and back."""

from datetime import timedelta

import pytest

from pagetide import Alert, Engine, Fetch
from tests.support.apps import INTRO
from tests.support.views import START, analyzed, fetch, read_folder

SERVED = f"<h1>Fares</h1>{INTRO}<p>A day costs €5<p class=d-none>Sold out"
DRAWN = f"<h1>Fares</h1>{INTRO}<p>A day costs €{{}}<ul><li>Drawn by a script<li>And this too</ul>"
DATA = '<div id=app></div><script type=application/json>{"fares": [{"day": 5}]}</script>'


def told(*fetches):
    """Each is a body, and whether a browser drew it."""
    engine, records = Engine(), []
    for hour, (body, rendered) in enumerate(fetches):
        at = START + timedelta(hours=hour)
        records += engine.process(Fetch("https://example.org/", at, body, rendered=rendered))
    alerts = (each for each in records if isinstance(each, Alert))
    return [[e.after for e in alert.elements] or alert.type for alert in alerts]


@pytest.mark.parametrize("served", [SERVED, DATA], ids=["html", "data"])
def test_a_switch_raises_no_alert_and_the_next_change_does(served):
    drawn = [(DRAWN.format(price), True) for price in (5, 5, 6)]
    assert told((served, False), *drawn, (served, False), (served, False)) == [["A day costs €6"]]


def test_a_file_of_events_says_which_were_rendered(tmp_path):
    url = "https://example.org/"
    out = analyzed(tmp_path, [fetch(url, 0, SERVED), fetch(url, 1, DRAWN, rendered=True)])
    assert [change["kind"] for change in read_folder(out, "changes")] == ["new", "invisible"]


@pytest.mark.parametrize(
    "other", ["<div id=app></div><script src=a.js></script>", "<h1>Access denied</h1>", "Try later"]
)
def test_a_served_error_between_two_renderings_hides_no_change(other):
    fetches = (DRAWN.format(5), True), (other, False), (DRAWN.format(6), True)
    assert "A day costs €6" in str(told(*fetches)[-1])
