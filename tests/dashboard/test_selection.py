from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide.dashboard.parameters import SelectionQuery
from pagetide.dashboard.queries.selection import select
from pagetide.dashboard.queries.selectors import rule_of, selectors_of
from pagetide.devtools.simulation.prose import blurb
from pagetide.devtools.simulation.site import simulate
from pagetide.model.profiles import Outline, OutlineBlock
from pagetide.model.times import DAY, HOUR
from pagetide.model.urls import canonical_url
from pagetide.rules.files import parse_rules
from tests.support.pages import PROSE, Watch, html
from tests.support.views import DEAL, FEED, NEWS, SHOP, START, analyzed, fetch, read_folder

DEAL_PARTS = ["head > title", "#deal"]
ADVERTISEMENT = "body > main > div > p"


def test_the_news_page_keeps_its_list_as_one_selector(served):
    assert served.api("selection", url=NEWS)["selectors"] == ["#latest"]


@pytest.mark.parametrize("url", [NEWS, DEAL, SHOP])
def test_choosing_the_peak_keeps_what_the_engine_finds_resonant(served, url):
    blocks = served.api("outline", url=url)["blocks"]
    peak_s = served.api("page", url=url)["revisit"]["peak_s"]
    chosen = served.api("selection", url=url, interval_s=peak_s)
    assert chosen["near"] == [n for n, block in enumerate(blocks) if block["resonance"] >= 0.5]
    assert chosen | {"basis": "audience"} == served.api("selection", url=url)


@pytest.mark.parametrize(
    ("query", "selectors"),
    [
        ({}, DEAL_PARTS),
        ({"interval_s": HOUR}, []),
        ({"interval_s": HOUR, "muted": "true"}, [ADVERTISEMENT]),
        # Nothing can be seen to change faster than it is fetched.
        ({"interval_s": 60, "muted": "true"}, [ADVERTISEMENT]),
        ({"interval_s": 7 * DAY, "fixed": "false"}, []),
    ],
)
def test_the_deal_page_at_other_habits(served, query, selectors):
    assert served.api("selection", url=DEAL, **query)["selectors"] == selectors


def test_a_weekly_visitor_to_the_deal_page_gets_its_fixed_parts(served):
    blocks = served.api("outline", url=DEAL)["blocks"]
    selection = served.api("selection", url=DEAL, interval_s=7 * DAY)
    assert selection["fixed"]
    assert selection["kept"] == [n for n, block in enumerate(blocks) if not block["changes"]]


def test_json_with_no_audience_shows_what_changed_and_offers_no_rule(served):
    selection = served.api("selection", url=FEED)
    assert selection["basis"] == "elements"
    assert (selection["selectors"], selection["rule"]) == (["$.tea"], None)


def test_a_copied_rule_makes_the_chosen_elements_alert(served, tmp_path):
    rule = served.api("selection", url=DEAL, interval_s=HOUR, muted="true")["rule"]
    (tmp_path / "rules.toml").write_text(rule)
    page = next(page for page in simulate().pages if page.url == DEAL)
    events = [fetch(DEAL, hour, page.html(hour * HOUR)) for hour in range(30)]
    alerts = read_folder(analyzed(tmp_path, events, "--rules", tmp_path / "rules.toml"), "alerts")
    ruled = [alert["elements"] for alert in alerts if alert["rule"] == "deal.example"]
    assert [[element["path"] for element in elements] for elements in ruled] == [
        [ADVERTISEMENT]
    ] * 29


def test_a_copied_rule_leaves_out_what_is_inside_a_kept_elements_own_text(tmp_path):
    def page(hour):
        own = f"{blurb(Random(hour // 24))}<br>{blurb(Random(-1))}"
        return html(f"{PROSE}<div>{own}<div><p>{blurb(Random(100 + hour // 4))}</p></div></div>")

    watch, url = Watch(), "https://example.org/page"
    watch.alerted(map(page, range(8 * 24)))
    outline = watch.engine.outline(url)
    selection = select(watch.profile, outline, SelectionQuery(url=url, interval_s=DAY))
    # No selector can part two lines of one element, so both are shown as kept.
    assert [outline.blocks[n].path for n in selection.kept] == ["body > div"] * 2
    ruled = Watch(rules=selection.rule)
    ruled.alerted(map(page, range(8 * 24)))
    assert [alert.seq for alert in ruled.alerts if alert.rule] == [24 * n + 1 for n in range(1, 8)]


@given(st.text(max_size=150))
def test_the_rule_for_any_url_parses_and_covers_it(tail):
    url = canonical_url(f"https://example.org/{tail}")
    (rule,) = parse_rules(rule_of(url, ["head > title", r"body > o\:p"]))
    assert rule.covers(url)
    assert (rule.alert, rule.selector) == ("always", (r"head > title, body > o\:p",))


@pytest.mark.parametrize(
    ("kept", "omitted", "selectors"),
    [
        ({0, 1}, 0, ["body > div > ul"]),
        ({0, 2}, 0, ["body > div > ul > li:nth-of-type(1)", "body > ol > li:nth-of-type(1)"]),
        ({0, 1, 2, 3}, 0, ["body"]),
        ({2, 3}, 9, ["body > ol > li:nth-of-type(1)", "body > ol > li:nth-of-type(2)"]),
    ],
)
def test_a_parent_stands_for_its_blocks_only_if_all_are_known_and_kept(kept, omitted, selectors):
    paths = [f"body > {up} > li:nth-of-type({n})" for up in ("div > ul", "ol") for n in (1, 2)]
    blocks = [OutlineBlock(p, "", 0, None, None, None, None, None, "li", "content") for p in paths]
    assert selectors_of(Outline(DEAL, START, None, blocks, omitted), kept) == selectors
