import pytest

from pagetide import Engine, Fetch, Settings
from tests.support.pages import HOUR, PROSE, URL, Driver, Watch, at, html


def rule(**keys):
    return "[[rule]]\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


def heard(rules, before, after):
    watch = Watch(rules=rules)
    watch.alerted([PROSE + before, PROSE + after])
    return {alert.rule: [e.after or e.before for e in alert.elements] for alert in watch.told}


PAGE = "<nav><a href=/>{}</a></nav><p class=price>{}</p><div id=reviews><p>{}</p></div>".format
BEFORE, AFTER = PAGE("Home", "$4", "Lovely trip"), PAGE("Start", "$5", "Too windy")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("", {None: ["$5", "Too windy"]}),
        (
            rule(name="menu", alert="always", selector="nav"),
            {"menu": ["Start"], None: ["$5", "Too windy"]},
        ),
        (rule(name="quiet", alert="never", selector=["#reviews", "nav"]), {None: ["$5"]}),
        (rule(name="quiet", alert="never", text="(?i)WINDY"), {None: ["$5"]}),
        (rule(name="team", url="https://example.org/*"), {"team": ["$5", "Too windy"]}),
        (
            rule(name="other", url="https://example.com/*", alert="never"),
            {None: ["$5", "Too windy"]},
        ),
        (rule(name="big", min_words=4), {}),
        (rule(name="big", min_words=3), {"big": ["$5", "Too windy"]}),
        (
            rule(name="hush", alert="never") + rule(name="fares", alert="always", text="[$]"),
            {"fares": ["$5"]},
        ),
        (
            rule(name="a", selector=".price") + rule(name="b"),
            {"a": ["$5"], "b": ["$5", "Too windy"]},
        ),
    ],
)
def test_who_hears_of_what(rules, expected):
    assert heard(rules, BEFORE, AFTER) == expected


def test_a_selector_finds_a_removed_element_in_the_old_version():
    rules = rule(name="quiet", alert="never", selector="#reviews")
    assert heard(rules, BEFORE, PAGE("Home", "$4", "")) == {}
    assert heard("", BEFORE, PAGE("Home", "$4", "")) == {None: ["Lovely trip"]}


def test_a_selector_for_part_of_a_paragraph_mutes_only_that_part():
    rules, line = (
        rule(name="quiet", alert="never", selector=".left"),
        "<p>{}, <b class=left>{} left</b>".format,
    )
    assert heard(rules, line("Red", 5), line("Red", 4)) == {}
    assert heard(rules, line("Red", 5), line("Blue", 4)) == {None: ["Blue, 4 left"]}


def test_rules_change_alerts_and_muted_but_no_change_record():
    plain, ruled = Watch(), Watch(rules=rule(name="quiet", alert="never", selector="#reviews"))
    for watch in (plain, ruled):
        watch.alerted([BEFORE, AFTER])
    assert plain.changes == ruled.changes
    assert (plain.element("windy").muted, ruled.element("windy").muted) == (
        None,
        "the rule “quiet”",
    )


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({}, [(5, "it")]),
        ({"alert": "always"}, [(2, "it")]),
        ({"alert": "never"}, []),
        ({"min_words": 5}, []),
    ],
)
def test_a_follow_up_goes_to_those_who_would_have_had_the_alert(keys, told):
    watch = Watch(rules=rule(name="it", **keys))
    watch.alerted([f"{PROSE}<p>12 views"] + [f"{PROSE}<p>13 views"] * 8)
    assert [(alert.seq, alert.rule) for alert in watch.alerts] == told


def test_a_rule_outranks_the_audience():
    watch = Watch(rules=rule(name="fares", alert="always", selector="p:last-of-type"))
    watch.crowd(48)
    assert len(watch.alerted(f"{PROSE}<p>${n}" for n in range(20))) == 19


def test_a_cooldown_gathers_changes_and_drops_none():
    watch = Watch(rules=rule(name="slow", cooldown="4h"))
    assert watch.alerted(f"{PROSE}<p>${n}" for n in range(12)) == [1, 5, 9]
    alerts = watch.alerts + watch.engine.flush()
    assert [alert.gathered for alert in alerts] == [1, 4, 4, 2]
    assert sorted(int(e.after[1:]) for alert in alerts for e in alert.elements) == list(
        range(1, 12)
    )
    assert len({alert.id for alert in alerts}) == 4


def test_a_cooldown_ends_by_the_clock_when_no_fetch_comes_even_after_a_restart():
    driver, now = Driver(rules=rule(name="slow", cooldown="4h")), at(100).timestamp()
    for n in range(3):
        driver.apply(Fetch(URL, at(n), html(f"<p>${n}")), now)
    driver.restart()
    driver.tick(now + 4 * HOUR - 1)
    assert len(driver.records("alerts")) == 1
    for hours in (4, 8, 12):
        driver.tick(now + hours * HOUR)
    assert [alert.elements[0].after for alert in driver.records("alerts")] == ["$1", "$2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[rule]]\nname = \n", "line 2"),
        ("[rule]\nname = 'a'", r"line 1: each rule begins with \[\[rule\]\]"),
        ("\n[[rules]]\nname = 'a'", "line 2: unknown key 'rules'"),
        (rule(name="a") + rule(url="*"), "line 3: the rule needs a name"),
        (rule(name="a") + rule(name="a"), "line 4: name: another rule"),
        (rule(name="a", selctor="p"), "line 3: selctor: unknown key; did you mean selector"),
        (rule(name="a", selector="p") + rule(name="b", selector="p["), "line 6: selector"),
        (rule(name="a", text="("), "line 3: text"),
        (rule(name="a", url="example.org/*"), "line 3: url: .* matches no URL"),
        (rule(name="a", alert="sometimes"), "line 3: alert"),
        (rule(name="a", cooldown="soon"), "line 3: cooldown"),
        (rule(name="a", min_words=-1), "line 3: min_words"),
        ('[[rule]]\nname = "a\\nb"', "line 2: name"),
    ],
)
def test_a_mistake_is_reported_with_its_line(text, message):
    with pytest.raises(ValueError, match=message):
        Engine(Settings(rules=text))


def test_own_text_leaves_out_the_blocks_inside_also_for_a_rule_that_is_new():
    def page(own, inner):
        return html(f"{PROSE}<div>{own}<p>{inner}</p></div>")

    rules = "[[rule]]\nname = 'own'\nalert = 'always'\nselector = ['h1', 'div::text']"
    driver = Driver()
    driver.apply(Fetch(URL, at(0), page("Ferry at nine", "Buy socks")), at(0).timestamp())
    driver = Driver(driver.store, rules=rules)
    for hour, body in enumerate((page("", "Buy socks"), page("", "Buy hats")), 1):
        driver.apply(Fetch(URL, at(hour), body), at(hour).timestamp())
    assert [alert.seq for alert in driver.records("alerts") if alert.rule] == [2]
    with pytest.raises(ValueError, match="by itself"):
        Driver(rules=rules.replace("'h1', 'div", "'h1, div"))
