"""What a page declares, or shows without words."""

import json

import pytest
import turbohtml

from pagetide import compare
from pagetide.page.body import Body
from tests.support.pages import PROSE, Watch, html, told_of


def json_ld(**offer):
    offer = {"@type": "Offer", "price": "34.00", "priceCurrency": "USD"} | offer
    product = {"@graph": [{"@type": "Product", "name": "Lantern", "offers": [offer]}]}
    return f'<script type="application/ld+json">/*<![CDATA[*/{json.dumps(product)}/*]]>*/</script>'


MICRODATA = "<div itemscope><b itemprop=name>Lantern</b>{}</div>".format
STOCK = "https://schema.org/{}Stock".format
CHANGES = {
    "price": (json_ld(), json_ld(price=27.5), "script", "Lantern, price: 34.00 USD → 27.5 USD"),
    "currency": (
        json_ld(),
        json_ld(priceCurrency="EUR"),
        "script",
        "Lantern, price: 34.00 USD → 34.00 EUR",
    ),
    "availability": (
        json_ld(availability=STOCK("OutOf")),
        json_ld(availability=STOCK("In")),
        "script",
        "Lantern, availability: “OutOfStock” → “InStock”",
    ),
    "version": (
        json_ld(softwareVersion="1.9"),
        json_ld(softwareVersion="2.0"),
        "script",
        "Lantern, softwareVersion: 1.9 → 2.0",
    ),
    "microdata": (
        MICRODATA("<meta itemprop=price content=34>"),
        MICRODATA("<meta itemprop=price content=27>"),
        "[itemscope]",
        "Lantern, price: 34 → 27",
    ),
    "microdata link": (
        MICRODATA(f"<link itemprop=availability href={STOCK('In')}>"),
        MICRODATA(f"<link itemprop=availability href={STOCK('OutOf')}>"),
        "link",
        "Lantern, availability: “InStock” → “OutOfStock”",
    ),
    "button": (
        "<button disabled>Add to basket</button>",
        "<button>Add to basket</button>",
        "button",
        "“Add to basket” is no longer disabled",
    ),
    "input in a buy box": (
        "<aside><input type=submit value=Buy></aside>",
        "<aside><input type=submit value=Buy aria-disabled=true></aside>",
        "input",
        "“Buy” is now disabled",
    ),
    "option": (
        "<select><option>Small<option disabled>Large</select>",
        "<select><option>Small<option>Large</select>",
        "select",
        "“Large” is no longer disabled",
    ),
    "frame": (
        "<iframe src=/results-february.html></iframe>",
        "<iframe src=/results-march.html></iframe>",
        "iframe",
        "An image or frame now links to https://example.org/results-[february → march].html",
    ),
    "refresh": (
        "<meta http-equiv=Refresh content='5; url=/spring'>",
        "<meta http-equiv=Refresh content='5;URL=/autumn'>",
        "meta",
        "“redirects to: /spring” → “redirects to: /autumn”",
    ),
    "struck out": (
        "<p>Fare: <span>4 euros</span> a head",
        "<p>Fare: <span style='color:red; text-decoration: line-through'>4 euros</span> a head",
        "p:last-of-type",
        "“4 euros” is now struck out",
    ),
}
EACH = pytest.mark.parametrize(("old", "new", "selector", "summary"), CHANGES.values(), ids=CHANGES)


@EACH
def test_it_alerts_and_leaves_the_measures_of_words_alone(old, new, selector, summary):
    old, new = html(PROSE + old), html(PROSE + new)
    assert told_of(old, old, new) == [summary]
    result = compare(old, new)
    assert (result.kind, result.distance, result.dice) == ("visible", 0, 1)
    assert turbohtml.parse(new).select_one(result.elements[0].path) is not None


@EACH
@pytest.mark.parametrize("alert", ["always", "never"])
def test_a_rules_selector_reaches_it(old, new, selector, summary, alert):
    watch = Watch(rules=f"[[rule]]\nname = 'it'\nalert = '{alert}'\nselector = '{selector}'")
    watch.alerted([PROSE + old, PROSE + new])
    assert [each.rule for each in watch.alerts] == ["it"] * (alert == "always")


def test_a_declared_fact_is_no_word_and_no_change_of_the_body():
    result = compare(PROSE + json_ld(), PROSE + json_ld(price="1"))
    assert result.words == compare(PROSE, PROSE).words
    assert (result.body_changed, result.elements[0].declared) == (False, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (json_ld(priceValidUntil="2026-03-02"), json_ld(priceValidUntil="2026-03-03")),
        ("<iframe src=/a width=1></iframe>", "<iframe src=/b width=1></iframe>"),
        ("<iframe src=/a style='visibility:hidden'></iframe>", "<iframe src=about:blank></iframe>"),
        ("<meta http-equiv=refresh content=60>", "<meta http-equiv=refresh content=30>"),
        ("<script type=application/ld+json>{price", "<script type=application/ld+json>[price"),
    ],
)
def test_what_says_nothing_stays_invisible(old, new):
    assert compare(PROSE + old, PROSE + new).kind == "invisible"


def variants(key, small, medium):
    offers = [{key: "S", "price": small}, {key: "M", "price": medium}]
    shirt = json.dumps({"name": "Shirt", "offers": offers})
    return f"<script type=application/ld+json>{shirt}</script>"


@pytest.mark.parametrize("key", ["name", "sku"])
def test_variants_that_trade_their_prices(key):
    (told,) = told_of(PROSE + variants(key, 10, 20), PROSE + variants(key, 20, 10))
    assert "S, price: 10 → 20 (and 1 more)" in told


@pytest.mark.parametrize(
    "markup",
    [
        '<script type=application/ld+json>{"availability": ["https://schema.org/%s"]}</script>',
        '<script type=application/ld+json>{"availability": {"@id": "schema:%s"}}</script>',
        '<script type=application/ld+json>{"offers": [{"availability": "%s",},],}</script>',
        "<span itemprop=availability content=%s>Availability</span>",
    ],
)
def test_ways_to_declare_availability(markup):
    (told,) = told_of(PROSE + markup % "InStock", PROSE + markup % "SoldOut")
    assert "InStock" in told
    assert "SoldOut" in told


@pytest.mark.parametrize(
    "markup", ["<label><input type=radio %s> M</label>", "<input id=m %s><label for=m>M</label>"]
)
def test_an_inputs_state_is_its_labels(markup):
    told = told_of(PROSE + markup % "disabled", PROSE + markup % "")
    assert told == ["“M” is no longer disabled"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<a href=/1>home</a><a href=/2>models</a><b><a href=/3>images</a></b>",
            "home models images",
        ),
        ("<label>Small</label><label>Large</label>", "Small Large"),
        ("<a href=/1>Pri</a><a href=/1>vacy</a>", "Privacy"),
        ("<b>H</b><i>arbour</i> (<a href=/1>map</a>)", "Harbour (map)"),
    ],
)
def test_separate_links_and_controls_are_separate_words(markup, text):
    assert Body(f"<p>{markup}", "text/html").snapshot.texts == [text]
