import json
import re

import pytest

from pagetide.rules import patterns
from pagetide.rules.files import parse_rules
from pagetide.rules.index import RuleIndex
from pagetide.values.numbers import read_numbers
from tests.support.pages import PROSE, URL, Driver, Watch, at, html
from tests.support.programs import doc_blocks
from tests.support.teams import kettle, rule


def fired(texts, page="<p class=price>{}</p>", **keys):
    """The texts at which the rule alerts."""
    watch = Watch(rules=rule(**{"name": "it", "selector": ".price"} | keys))
    return [
        text
        for text in texts
        if watch.show(PROSE + page.replace("{}", str(text)))
        and any(alert.rule == "it" for alert in watch.told)
    ]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.299,00 €", [1299]),
        ("$1,299.00", [1299]),
        ("1 299", [1299]),
        ("₹1,29,900", [129900]),
        ("CHF 1'299.50", [1299.5]),
        ("39,9 kr", [39.9]),
        ("−4.5 °C", [-4.5]),
        ("१२९९", [1299]),
        ("１，２９９円", [1299]),
        ("10-20", [10, 20]),
        ("version 1.2.3", []),
        ("Sold out", []),
    ],
)
def test_numbers_are_read_as_pages_write_them(text, values):
    assert [number.value for number in read_numbers(text)] == values


@pytest.mark.parametrize(
    ("condition", "texts", "expected"),
    [
        ({"below": 40}, [45, 40, 39, 38, 41, 37], [39, 37]),
        ({"below": 40}, [30, 29], []),
        ({"below": 40}, ["$50.00", "$50.00 Save $5.00", "$55.00 (10% off)"], []),
        ({"below": 40}, ["$50.00", "Sold out", "Sold out, back in 3 weeks"], []),
        ({"below": 3.5}, ["$3.559/gal", "$3.459/gal"], ["$3.459/gal"]),
        ({"below": 1.7}, ["1,719 €/l", "1,689 €/l"], ["1,689 €/l"]),
        ({"below": 12}, ["KWD 12.250", "KWD 11.750"], ["KWD 11.750"]),
        ({"below": 0}, ["R$ 1,00", "-R$ 2,00"], ["-R$ 2,00"]),
        ({"below": 40}, [45, "Sold out", 35], [35]),
        ({"above": 1300}, ["1&nbsp;299 €", "1&#8239;301 €", "1.302,00 €"], ["1&#8239;301 €"]),
        ({"below": 40}, ["2 for $45", "3 for $44", "3 for $39"], ["3 for $39"]),
        ({"below": 40}, ["$45", "<s>$45</s> $35"], ["<s>$45</s> $35"]),
        ({"below": 40}, ["$45<sup>99</sup>", "$39<sup>99</sup>"], ["$39<sup>99</sup>"]),
        ({"drops_by": "10%"}, [100, 97, 94, 90, 88, 81], [90, 81]),
        ({"below": 400}, ["450 kr", "<s>450</s> 399 kr"], ["<s>450</s> 399 kr"]),
        ({"above": 1000}, ["450 kr", "<s>450</s> 399 kr"], []),
        ({"below": 40}, ["45,00", "<s>45,00</s>39,00"], ["<s>45,00</s>39,00"]),
        ({"above": 50}, ["45€99", "55€10"], ["55€10"]),
        ({"below": 40}, ["$45 ($4.50/kg)", "$39"], ["$39"]),
        ({"below": 40}, ["$35 or $45", "$42 or $39"], ["$42 or $39"]),
        ({"drops_by": "10%"}, ["$35 or $60", "$36 or $57", "$36 or $53"], ["$36 or $53"]),
        ({"drops_by": "10%"}, ["$50", "Was $50, now $30"], ["Was $50, now $30"]),
        ({"appears": "we're open"}, ["Closed", "We’re open"], ["We’re open"]),
        ({"drops_by": 5}, [50, 60, 56, 55], [55]),
        ({"drops_by": 5}, [50, "Sold out", 44], [44]),
        ({"rises_by": 0.3}, [1.1, 1.2, 1.4, 1.0, 1.2], [1.4]),
        ({"below": 10, "above": 20}, [15, 9, 21, 15], [9, 21]),
        ({"appears": "in stock"}, ["Gone", "In stock", "In stock now"], ["In stock"]),
        ({"disappears": "sold out"}, ["Sold out", "Sold out today", "Buy"], ["Buy"]),
    ],
)
def test_when_a_condition_fires(condition, texts, expected):
    assert fired(texts, **condition) == expected


@pytest.mark.parametrize(
    ("page", "selector"),
    [
        ("<p>Now <span class=price>${}</span>, with 2 cups</p>", ".price"),
        ("<footer><p class=price>{} views</p></footer>", ".price"),
        ('<script type=application/ld+json>{"@type":"Offer","price":{}}</script>', "$..price"),
        ("<div itemscope><meta itemprop=price content={}></div>", "[itemprop=price]"),
    ],
)
def test_a_met_condition_alerts_wherever_its_element_is(page, selector):
    assert fired([50, 49, 48, 47, 46, 45, 39, 38], page, selector=selector, below=40) == [39]


def test_an_element_that_comes_or_goes_meets_a_condition():
    badge = "<p class=price>Sold out</p>"
    assert fired(["", badge, "", "<p>Hello</p>"], "{}", appears="sold out") == [badge]
    assert fired([badge, "", badge], "{}", disappears="sold out") == [""]


@pytest.mark.parametrize(
    "item", ["<li><h3>{}</h3><p class=price>${}</li>", "<tr><td>{}<td class=price>${}</tr>"]
)
@pytest.mark.parametrize("condition", [{"drops_by": "10%"}, {"below": 25}])
def test_a_figure_is_followed_when_its_list_is_sorted_anew(item, condition):
    def shop(**prices):
        items = "".join(item.format(*pair) for pair in prices.items())
        return f"<table>{items}</table>" if "<tr>" in item else f"<ul>{items}</ul>"

    shops = [
        shop(Kettle=30, Toaster=45, Mixer=60),
        shop(Mixer=60, Toaster=45, Kettle=30),
        shop(Kettle=30, Toaster=45, Mixer=58),
        shop(Mixer=20, Kettle=30, Toaster=45),
    ]
    assert fired(shops, "{}", **condition) == shops[3:]


def test_a_json_path_by_name_survives_a_reordering():
    watch = Watch(rules=rule(name="it", selector="$[?@.name == 'Pro'].price", drops_by="10%"))
    for plans in ({"Pro": 50, "Basic": 10}, {"Basic": 10, "Pro": 48}, {"Pro": 44, "Basic": 10}):
        listed = [{"name": name, "price": price} for name, price in plans.items()]
        watch.send(json.dumps(listed), content_type="application/json")
    (alert,) = (alert for alert in watch.alerts if alert.rule)
    assert "down 12% from 50" in alert.summary


@pytest.mark.parametrize(
    "between", [["<p>Back soon</p>"], ["<p>Back soon</p>", "<p>Back tomorrow</p>"], []]
)
def test_a_figure_that_leaves_and_returns_in_other_markup(between):
    sale = "<div><s>$50</s></div><div class=sale><b class=price>$30</b></div>"
    pages = ["<div><b class=price>$50</b></div>", *between, sale]
    assert fired(pages, "{}", drops_by="10%") == [sale]


def test_a_phrase_is_found_in_a_declared_term():
    page = '<script type=application/ld+json>{"availability": "{}"}</script>'
    keys = {"selector": "$..availability", "appears": "in stock"}
    assert fired(["OutOfStock", "InStock"], page, **keys) == ["InStock"]


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize(
    "source",
    [r"\d{4} \d{4} \d{4}|[a-f]{32}|[a-f]{40}|(?:e{1,2}){2}", "Fee{e}", "[[:alpha:]]", "e{,2}$"],
)
@pytest.mark.parametrize("text", ["Fee", "Fee{e}", "a]", "1234 5678 9012"])
def test_an_expression_means_what_it_does_to_pythons_own_module(source, text):
    assert patterns.Pattern(source).finds(text) == bool(re.search(source, text))


def test_nested_counts_that_would_fill_the_memory_are_refused():
    with pytest.raises(ValueError, match="too large"):
        patterns.Pattern("((a{200}b){200}c){200}")


def test_what_a_condition_tells_is_not_told_again_without_a_rule():
    watch = Watch(rules=rule(name="it", team="a", appears="recall"))
    watch.alerted([PROSE, PROSE + "<p>Product recall</p>"])
    assert [(alert.team, alert.rule) for alert in watch.told] == [(None, None), ("a", "it")]


def test_the_path_in_a_json_alert_works_as_a_selector():
    def alerts(rules):
        watch = Watch(rules=rules)
        for price in (20, 25):
            body = json.dumps({"plans": [{"price": price - 10}, {"price": price}]})
            watch.send(body, content_type="application/json")
        return {alert.rule: [element.path for element in alert.elements] for alert in watch.told}

    assert "$.plans[1].price" in alerts("")[None]
    assert alerts(rule(name="pro", selector="$.plans[1].price")) == {
        "pro": ["$.plans[1].price"],
        None: ["$.plans[0].price"],
    }


@pytest.mark.parametrize("prices", [(45, 39), (39, 38), (39, 39, 38)])
def test_a_new_rule_compares_with_the_version_from_before_it(prices):
    driver = Driver()
    for hour, price in enumerate(prices):
        driver.apply(kettle(hour, price), at(hour).timestamp())
        driver.shard.use_rules(RuleIndex(parse_rules(rule(name="it", selector=".price", below=40))))
    assert [alert.rule for alert in driver.records("alerts")] == ["it"] * (prices[0] > 40)


def test_deleting_a_rule_loses_nothing_that_its_cooldown_holds():
    driver = Driver(rules=rule(name="it", team="sales", selector=".price", cooldown="1d"))
    for hour, price in enumerate((45, 44, 43)):
        driver.apply(kettle(hour, price), at(hour).timestamp())
    driver.shard.use_rules(RuleIndex())
    driver.tick(at(30).timestamp())
    told = [alert.elements[0].after for alert in driver.records("alerts") if alert.team == "sales"]
    assert told == ["$44.00", "$43.00"]


def test_a_slow_expression_is_cut_off_loses_no_change_and_is_told():
    slow = rule(name="slow", team="a", alert="never", text="^(a|aa)+$")
    watch = Watch(rules=slow + rule(name="all", team="b"))
    watch.alerted([f"{PROSE}<p>{'a' * 80}{end}</p>" for end in ("!", "? Closed")])
    assert {(alert.team, alert.rule) for alert in watch.told} == {
        (None, None),
        ("a", None),
        ("b", "all"),
    }
    watch.engine.flush()
    assert [(n.type, n.team, n.rule) for n in watch.engine.notices()] == [
        ("rule_too_slow", "a", "slow")
    ]


def test_an_expression_that_is_slow_time_after_time_is_paused(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 60)
    monkeypatch.setattr(patterns, "_QUICK_S", 0)
    monkeypatch.setattr(patterns, "_QUICK_CHARACTER_S", 1e-7)
    pattern = patterns.Pattern("^(a|aa)+$")
    found = [pattern.finds("a" * 20 + "!") for _ in range(30)]
    assert found == [False] * 20 + [None] * 10


def test_each_team_with_a_rule_for_a_page_hears_that_it_is_gone():
    watch = Watch(rules=rule(name="a", team="sales") + rule(name="b", team="hr", url=URL + "/x"))
    watch.send(html(PROSE))
    watch.send(status=404)
    assert [(a.type, a.team) for a in watch.alerts] == [("gone", None), ("gone", "sales")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [('name =\u00a0"a"', "no-break space"), ("name = “a”", "curly"), (r'text = "\d"', "single")],
)
def test_a_slip_that_is_hard_to_see_is_named(line, cause):
    with pytest.raises(ValueError, match=f"line 2.*{cause}"):
        parse_rules(f"[[rule]]\n{line}\n")


def test_the_manuals_rules_for_two_teams_are_valid():
    _, text = doc_blocks("rules.md", "toml")
    assert [each.team for each in parse_rules(text)] == ["sales", "sales", "legal"]


def test_names_are_one_in_any_unicode_form():
    assert parse_rules(rule(name="価格", team="le\u0301gal"))[0].key == "価格@légal"
    with pytest.raises(ValueError, match="line 4: name: another rule"):
        parse_rules(rule(name="café") + rule(name="cafe\u0301"))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"below": 40}, "below: needs a selector or a text"),
        ({"selector": "p", "below": "1.299"}, "can be read in two ways"),
        ({"selector": "p", "drops_by": 0}, "drops_by: must be an amount above 0"),
        ({"selector": "$.a[", "below": 1}, "line 3: selector: not a JSONPath"),
        ({"selector": "$[?match(@, 'a')]"}, "not a JSONPath that pagetide takes"),
        ({"alert": "never", "appears": "x"}, "never alerts has no"),
        ({"team": "a@b"}, "team: must be"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(keys, cause):
    with pytest.raises(ValueError, match=cause):
        parse_rules(rule(name="it", **keys))
