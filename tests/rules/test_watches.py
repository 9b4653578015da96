"""What the settings of a watch do in the engine."""

import json

import pytest

from pagetide import Alert, Engine, Fetch, Notice, Settings
from tests.support.pages import PROSE, URL, Watch, at, html

TOWNS = "Oban Leith Wick Ayr Skye Mull Perth Troon Largs Nairn Elgin Banff".split()


def told(watch, *bodies, content_type="text/html", **settings):
    """For each body but the first, the new texts of its alerts, and its notices' types."""
    engine, found = Engine(Settings(**settings)), []
    for hour, body in enumerate(bodies):
        records = engine.process(Fetch(URL, at(hour), body, 200, content_type, watch=watch))
        records += engine.flush() + engine.notices()
        alerts = (each for each in records if isinstance(each, Alert))
        texts = [element.after or element.before for each in alerts for element in each.elements]
        found.append(texts + [each.type for each in records if isinstance(each, Notice)])
    return found[1:]


def terms(days=30, news="Open as usual", more=""):
    return html(f"<p>{news}</p><div id=terms>{PROSE}<p>We refund within {days} days{more}</div>")


@pytest.mark.parametrize(
    "only", ["#terms", "//div[@id='terms']", ["h6", "xpath://*[@id]/p/text()"]]
)
def test_only_narrows_a_page(only):
    pages = terms(), terms(news="Closed today"), terms(14, "Open again"), terms(14)
    assert told({"only": only}, *pages) == [[], ["We refund within 14 days"], []]


def test_only_keeps_the_learning_of_noise():
    def page(n):
        return terms(30 if n < 11 else 14, TOWNS[n], f"<p>Built 9f3a{n * 7919:x}c2d04e11<p>{n}:05")

    found = told({"only": "#terms"}, *map(page, range(12)))
    assert found[-1] == ["We refund within 14 days"]
    assert not any(text for texts in found[4:-1] for text in texts if text != "element_muted")


def test_what_only_finds_is_content_wherever_it_stands():
    def page(name):
        return html(f"{PROSE}<footer><nav><a id=latest href=/x>{name}</a></nav></footer>")

    assert told({}, page("Oban"), page("Wick")) == [[]]
    # It is new at every fetch, and all that is watched.
    assert told({"only": "#latest"}, *map(page, TOWNS)) == [[name] for name in TOWNS[1:]]


def test_where_only_finds_nothing_the_whole_page_is_watched_and_that_is_told():
    renamed = terms(14).replace("id=terms", "id=legal")
    assert told({"only": "#terms"}, terms(), renamed) == [
        ["We refund within 14 days", "rule_unmatched"]
    ]
    assert told({"only": "#trems"}, terms(), terms(14)) == [
        ["We refund within 14 days", "rule_unmatched"]
    ]


def test_a_removal_is_told_at_the_first_fetch_with_a_new_only():
    page = Watch()
    page.send(terms(more="<p>Dogs travel free"))
    page.send(terms(), watch={"only": "//*[@id='terms']"})
    assert page.told[0].elements[0].before == "Dogs travel free"


def test_json_and_xml_are_narrowed_too():
    plans = [json.dumps({"note": note, "pro": {"price": n}}) for note, n in ("a1", "b1", "c2")]
    found = told({"only": "$.pro"}, *plans, content_type="application/json")
    assert found == [[], ["pro.price: 2"]]
    xml = '<r xmlns:g="urn:g"><p sku="a"><g:Price>{}</g:Price></p><p sku="b"><q>{}</q></p></r>'
    shops = [xml.format(*pair) for pair in ((5, "in"), (5, "out"), (4, "in"))]
    found = told({"only": "//p[@sku='a']/Price"}, *shops, content_type="text/xml")
    assert found == [[], ["g:Price: 4"]]


def test_what_is_ignored_raises_nothing_but_other_words_in_its_place_do():
    news = "Deal: boots", "Deal: tents", "We have closed for good"
    pages = [terms(news=text) for text in news]
    assert told({"ignore_text": "^Deal:", "ignore": ".ad"}, *pages) == [[], [news[-1]]]
    assert told({"ignore": "body > p"}, *pages) == [[], []]


def test_a_rule_of_a_watch_looks_only_where_the_watch_does():
    watch = {"only": "#terms", "rule": [{"appears": "closed"}, {"alert": "never"}]}
    pages = terms(), terms(14, "Closed today"), terms(14, more=", unless closed")
    assert told(watch, *pages) == [[], ["We refund within 14 days, unless closed"]]


def test_name_and_tags_are_on_all_records_and_stay_until_they_are_given_anew():
    page = Watch(rules='[[rule]]\nname = "slow"\ncooldown = "2h"')
    page.send(terms(), watch={"name": "Terms", "tags": "legal, eu", "theirs": 1})
    for days in (14, 7, 7, 7):
        page.send(terms(days))
    page.send(status=500)
    assert [(each.name, each.tags) for each in page.alerts] == [("Terms", ["legal", "eu"])] * 3
    assert (page.profile.name, page.profile.tags) == ("Terms", ["legal", "eu"])
    page.send(terms(7), watch={})
    assert (page.alerts[-1].type, page.alerts[-1].name) == ("recovered", None)


def test_a_setting_with_a_mistake_is_told_once_and_loses_no_fetch():
    engine, watch = Engine(), {"name": "Terms", "only": "p["}
    records = [r for n in (1, 2) for r in engine.process(Fetch(URL, at(n), terms(n), watch=watch))]
    assert (records[-1].type, records[-1].name, engine.flush()) == ("content", "Terms", [])
    (notice,) = engine.notices()
    assert (notice.type, "only: " in notice.summary) == ("watch_invalid", True)


def test_an_address_that_never_answered_is_to_be_checked():
    page = Watch()
    page.send(status=0, error="the name was not found")
    page.send(terms())
    page.send(status=0, error="the name was not found")
    assert ["check its address" in each.reason for each in page.alerts] == [True, False, False]
