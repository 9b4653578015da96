"""Content in places and forms that are easy to pass over. Each document is given two values."""

import base64
import gzip
import json

import pytest

from pagetide import Fetch
from pagetide.judge import soft_errors
from pagetide.page import body as bodies
from pagetide.page.body import Body
from tests.support.pages import PROSE, URL, Driver, Watch, at, html, told_of
from tests.support.teams import rule

HTML, XML, JSON = "text/html", "application/xml", "application/json"


def shell(script):
    return html(f"<div id=app></div>{script}<script src=/app.js></script>")


def rss(item, end=""):
    other = "<item><guid>1</guid><title>The pier is open</title></item>"
    return f"<rss><channel><title>Harbour</title>{item}{other}</channel></rss>{end}"


def atom(entry):
    head = '<feed xmlns="http://www.w3.org/2005/Atom"><title>Harbour</title>'
    return f"{head}<entry><id>1</id><title>Ferry</title>{entry}</entry></feed>"


def declared(thing):
    return html(f'{PROSE}<script type="application/ld+json">{json.dumps(thing)}</script>')


def offer(**fields):
    return declared({"@type": "Product", "name": "Kettle", "offers": {"@type": "Offer", **fields}})


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


DOCUMENTS = {
    "data of Next.js": (
        HTML,
        lambda n: shell(
            f'<script id=__NEXT_DATA__ type=application/json>{{"props": {{"fee": {n}}}}}</script>'
        ),
    ),
    "an assigned object": (
        HTML,
        lambda n: shell(f'<script>window.STATE = {{"ferry": {{"fee": {n}}}}};</script>'),
    ),
    "an accordion": (
        HTML,
        lambda n: html(f"{PROSE}<button aria-expanded=false>Fees</button><p hidden>{n} euros"),
    ),
    "a tab": (
        HTML,
        lambda n: html(f"{PROSE}<div role=tabpanel style='display:none'>It costs {n} euros</div>"),
    ),
    "junk after a feed": (
        XML,
        lambda n: rss(f"<item><guid>2</guid><title>Gate {n} shut</title></item>", "<b>Warning"),
    ),
    "a bad tag in a feed": (
        XML,
        lambda n: rss(f"<item><guid>2</guid><title>Gate <b>{n} shut</title></item>"),
    ),
    "an item with only a permalink": (
        XML,
        lambda n: rss(f"<item><guid>https://example.org/notices/{n}</guid></item>"),
    ),
    "Base64 in Atom": (
        XML,
        lambda n: atom(f'<content type="application/text">{in_base64(f"Fee: {n} €")}</content>'),
    ),
    "plain text in Atom": (XML, lambda n: atom(f"<content>Use &lt;gate{n}&gt; now</content>")),
    "inline XML in Atom": (
        XML,
        lambda n: atom(f'<content type="application/xml"><fee xmlns="">{n}</fee></content>'),
    ),
    "an attribute": (XML, lambda n: f'<lifts><lift name="East" wait="{n}"/></lifts>'),
    "a renamed parent": (XML, lambda n: f"<lifts><zone{n}><lift>East</lift></zone{n}></lifts>"),
    "JSON Lines": ("application/x-ndjson", lambda n: f'{{"id": 1, "fee": {n}}}\n{{"id": 2}}\n'),
    "JSONP": ("text/javascript", lambda n: f'/**/ show({{"fee": {n}}});'),
    "HTML in JSON": (JSON, lambda n: json.dumps({"body": f"<p>It costs <b>{n}</b> euros</p>"})),
    "CSV as a download": (
        "application/octet-stream",
        lambda n: f"pier,fee,open\nEast,{n},yes\nWest,3,yes\nNorth,4,no\n",
    ),
    "a value object": (HTML, lambda n: offer(price={"@value": n})),
    "a list of one": (HTML, lambda n: offer(price=[n])),
    "a prefix": (HTML, lambda n: offer(**{"schema:price": n})),
    "a data element": (
        HTML,
        lambda n: html(f"{PROSE}<p itemscope><data itemprop=price value={n}>See cart</data>"),
    ),
    "a job posting": (
        HTML,
        lambda n: declared({"@type": "JobPosting", "title": "Pilot", "baseSalary": {"value": n}}),
    ),
    "an event": (
        HTML,
        lambda n: declared({"@type": "Event", "name": "Regatta", "startDate": f"2031-05-{n}"}),
    ),
}


@pytest.mark.parametrize(("content_type", "document"), DOCUMENTS.values(), ids=DOCUMENTS)
def test_an_edit_is_told_with_its_value(content_type, document):
    watch = Watch()
    for n in (17, 17, 29):
        watch.send(document(n), content_type=content_type)
    (alert,) = watch.alerts
    assert alert.type == "content"
    assert any("29" in f"{alert.summary} {element.after}" for element in alert.elements)
    watch.engine.flush()
    assert watch.engine.notices() == []


@pytest.mark.parametrize(("content_type", "document"), DOCUMENTS.values(), ids=DOCUMENTS)
def test_the_new_reading_of_a_stored_page_raises_no_alert(content_type, document, monkeypatch):
    driver = Driver()

    def fetch(hour, n):
        event = Fetch(URL, at(hour), document(n), content_type=content_type)
        driver.apply(event, at(hour).timestamp())
        return [alert for alert in driver.records("alerts") if alert.type == "content"]

    with monkeypatch.context() as patch:
        earlier = tuple(2 if v == bodies.PARSER_VERSION else v for v in Body.__init__.__defaults__)
        patch.setattr(Body.__init__, "__defaults__", earlier)
        patch.setattr(soft_errors, "unwatchable", lambda *_: None)
        fetch(0, 17)
    assert fetch(1, 17) + fetch(2, 17) == []
    assert len(fetch(3, 29)) == 1


@pytest.mark.parametrize(
    "part",
    [
        "<p hidden>Build {}",
        "<button aria-controls=m aria-haspopup=true>Menu</button><p id=m hidden>Entry {}",
        "<button aria-controls=d>Sign up</button><div id=d role=dialog hidden>Offer {}</div>",
        '<script type=application/json>{{"build": {}}}</script>',
    ],
)
def test_other_hidden_text_stays_invisible(part):
    assert told_of(*(html(PROSE + part.format(n)) for n in (17, 29))) == []


@pytest.mark.parametrize(
    ("selector", "page"),
    [
        ("$..fee", lambda n: html(f'{PROSE}<script>window.S = {{"a": {{"fee": {n}}}}}</script>')),
        (
            "$.offers[?@.price < 50].price",
            lambda n: declared({"@type": "Product", "offers": [{"price": n}, {"price": 99 + n}]}),
        ),
    ],
)
def test_a_json_path_reaches_the_data_of_any_page(selector, page):
    watch = Watch(rules=rule(name="fee", selector=selector, below=20))
    for n in (29, 17):
        watch.send(page(n))
    assert [alert.rule for alert in watch.alerts if alert.rule] == ["fee"]


def test_a_sitemap_may_be_larger_than_a_page():
    def sitemap(count):
        note = f"<!--{'x' * 40_000}-->"
        urls = (f"<url><loc>https://example.org/{n}</loc>{note}</url>" for n in range(count))
        return gzip.compress(f"<urlset>{''.join(urls)}</urlset>".encode(), 1)

    (summary,) = told_of(sitemap(600), sitemap(601), content_type="application/gzip")
    assert "example.org/600" in summary
