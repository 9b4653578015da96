"""What is read of a page in real Chromium, and when."""

import threading
import time

import pytest

from tests.fetching.rig import PUBLIC
from tests.support.apps import (
    INTRO,
    JSON,
    REACT,
    VUE,
    Shop,
    are_right,
    errors_of,
    texts,
    watch_edits,
)
from tests.support.servers import Web

pytestmark = pytest.mark.browser
ALWAYS = '[[site]]\nhost = "*"\nrender = "always"\n'
ANSWER = "an answer that is long enough to be taken for more than a badge beside a button"


def test_each_edit_gives_one_right_alert_and_20_fetches_without_one_give_none(rig):
    for rounds in watch_edits(rig, quiet_rounds=7):
        assert are_right(rounds), rounds


def test_the_body_is_what_a_reader_sees(rig):
    page = f"""<!doctype html><title>T</title>
    <link rel=stylesheet href=/lib/bootstrap/dist/css/bootstrap.min.css>
    <style>.new::before {{ content: "New: " }} .icon::before {{ content: "\\f101" }}
    .was {{ text-decoration: line-through }} .panel {{ display: none }}</style>
    <p class=d-none>No by a class<p class=invisible>No by visibility<p class=opacity-0>No by opacity
    <div style="height: 0; overflow: hidden">No by height</div>
    <div class=invisible>No here <b class=visible>Yes inside</b></div>
    <p hidden style="display: block !important">Yes in spite of it
    <p class=new>Yes generated<i class=icon></i>
    <p class=was>€80<p><input id=typed value=No>
    <div id=closed></div><script>closed_ = document.getElementById("closed")
      .attachShadow({{mode: "closed"}}).innerHTML = "<p>Yes in a shadow"</script>
    <iframe src="http://www.shop.test:PORT/frame"></iframe>
    <iframe src="http://cdn.test:PORT/ad"></iframe>
    <iframe srcdoc="<p>Yes in a document"></iframe>
    <details><summary>Yes a summary</summary>Yes in details</details>
    <button data-bs-toggle=collapse data-bs-target=.more>More</button>
    <div class="collapse more">Yes collapsed<p class=d-none>No within it</div>
    <div><button>Buy</button><span class=d-none>No sold out</span></div>
    <div><button>Q</button><p class=panel>Yes {ANSWER}</div>
    <div><button>R</button><p class=panel>Yes another {ANSWER}</div>
    <div class=modal id=offer>No in a dialog</div><button data-bs-target=#offer>Offer</button>
    <div style="height: 3000px"></div><p id=lazy>No yet</p>
    <script>new IntersectionObserver(async ([seen]) => {{
      if (seen.isIntersecting) lazy.textContent = await (await fetch("/lazy")).text();
    }}).observe(lazy)</script><p>&lt;b&gt;Yes as text"""
    rig.configure(ALWAYS)
    with Shop("", address=PUBLIC) as web:
        web.answers |= {"/frame": "<p>Yes in a frame", "/ad": "<p>No ad", "/lazy": "Yes lazily"}
        web.answers["/"] = page.replace("PORT", str(web.port))
        fetch = rig.fetch(f"http://shop.test:{web.port}/")
    assert [text for text in texts(fetch) if "Yes" in text or "No" in text] == [
        "Yes inside",
        "Yes in spite of it",
        "New: Yes generated",
        "Yes in a shadow",
        "Yes in a frame",
        "Yes in a document",
        "Yes a summary",
        "Yes in details",
        "Yes collapsed",
        f"Yes {ANSWER}",
        f"Yes another {ANSWER}",
        "Yes lazily",
        "<b>Yes as text",
    ]
    assert b'style="text-decoration:line-through">\xe2\x82\xac80' in fetch.body
    assert b"value=" not in fetch.body


def test_a_page_is_waited_for_and_a_half_drawn_one_is_a_failure_and_no_removal(rig):
    never = threading.Event()
    with Shop(REACT) as shop, Shop(REACT.replace("fetch(", "late(")) as other:
        url, goods = f"{shop.url}/", shop.answers["/api/goods"]
        late = "<script>late = (u) => new Promise((go) => setTimeout(go, 2500)).then(_ => fetch(u))"
        other.answers["/"] = other.answers["/"].replace(
            "<div id=root>", f"{late}</script><div id=root>"
        )
        shop.answers["/api/goods"] = lambda headers: (time.sleep(2), goods(headers))[1]
        assert "Milk pan" in texts(rig.fetch(url, f"{other.url}/"))
        assert "Milk pan" in texts(rig.fetches[[each.url for each in rig.fetches].index(url)])

        shop.answers["/api/goods"] = 503, {}, ""
        assert rig.fetch(url).error == f"its request for {shop.host}/api/goods failed: status 503"
        rig.configure('[[site]]\nhost = "*"\ntimeout = "1.5s"')
        shop.answers["/api/goods"] = lambda _: (never.wait(90), "[]")[1]
        assert rig.fetch(url).error.endswith("did not end (see skip_requests)")
        never.set()
        rig.configure("")
        shop.answers["/api/goods"] = goods
        del shop.goods[2]
        rig.fetch(url)
    told = rig.alerts(url)
    assert [alert.type for alert in told] == ["failing", "recovered", "content"]
    assert [(e.op, e.before[:8]) for e in told[2].elements] == [("removed", "Milk pan")]


def test_another_sites_data_counts_and_its_tracker_does_not(rig):
    with Web(address=PUBLIC) as web:
        cdn, url = f"http://cdn.test:{web.port}", f"http://shop.test:{web.port}/"
        cors = JSON | {"Access-Control-Allow-Origin": "*"}
        web.answers["/track"] = 500, cors, ""
        web.answers["/"] = f"""<div id=app></div><script>fetch("{cdn}/track"); fetch("/api/me");
          app.innerHTML = "<h1>Jobs</h1>{INTRO}";
          fetch("{cdn}/jobs").then((answer) => answer.json()).then((jobs) =>
            app.innerHTML += `<ul><li>${{jobs.join("<li>")}}</ul>`)</script>"""
        found = []
        for status, jobs in ((200, '["Cook", "Mate"]'), (502, ""), (200, '["Cook"]')):
            web.answers["/jobs"] = status, cors, jobs
            fetch = rig.fetch(url)
            found.append(fetch.error or texts(fetch)[2:])
    failure = f"its request for cdn.test:{web.port}/jobs failed: status 502"
    assert found == [["Cook", "Mate"], failure, ["Cook"]]


def test_a_page_that_is_never_drawn_says_why_and_the_site_can_help(rig):
    ready = "<script>fetch('/poll'); document.write('<h1>Open</h1><p id=ready>Yes')</script>"
    cases = {
        "<div id=app>Loading…</div><script>1</script>": ("", "it stayed blank"),
        "<h1>Jobs</h1><p aria-busy=true>One moment<script>1</script>": ("", "is loading"),
        ready: ('wait_for = "#missing"\nskip_requests = "*/poll"', "does not show “#missing”"),
        f"{ready} ": ('wait_for = "p[["', "“p[[” in --sites is no selector"),
        f"{ready}  ": ('skip_requests = "*/poll"', None),
    }
    sites = {page: f"timeout = {3 if why else 60}\n{keys}" for page, (keys, why) in cases.items()}
    errors = errors_of(rig, sites, {"/poll": (500, {}, "")})
    for error, (_, why) in zip(errors, cases.values(), strict=True):
        assert why in error if why else error is None


def test_auto_renders_only_shells_and_asks_for_them_whole(rig):
    with Shop(VUE) as shop:
        shop.answers["/plain"] = f"<h1>Plain</h1>{INTRO}<script src=/never.js></script>"
        shop.answers["/"] = 200, {"ETag": '"shell"'}, VUE
        pages = [f"{shop.url}/{path}" for path in ("plain", "#/terms", "#/prices")]
        plain, terms, prices = map(rig.fetch, pages)
        again = rig.fetch(pages[1])
    assert [each.rendered for each in (plain, terms, prices, again)] == [False, True, True, True]
    assert (texts(terms)[1], texts(prices)[1]) == ("Terms", "Prices")
    assert "/never.js" not in shop.paths()
    assert (shop.paths().count("/"), any(a.headers["If-None-Match"] for a in shop.asked)) == (
        3,
        False,
    )
    assert again.picture == terms.picture != prices.picture
    assert [rig.alerts(url) for url in pages] == [[], [], []]


def test_a_switch_raises_no_alert_and_loses_no_change(rig):
    page = f"<h1>Fares</h1>{INTRO}<p>A day costs €{{}}<script>document.write('<p>Drawn')</script>"
    with Web({"/": page.format(5), "/data": (200, JSON, "[1]")}) as web:
        url = f"{web.url}/"
        rig.fetch(url)
        rig.configure(ALWAYS)
        web.answers["/"] = page.format(6)
        assert "Drawn" in texts(rig.fetch(url))
        assert rig.fetch(f"{web.url}/data").body == b"[1]"
        rig.configure("")
        assert "Drawn" not in texts(rig.fetch(url))
    assert [[e.after for e in alert.elements] for alert in rig.alerts(url)] == [["A day costs €6"]]
