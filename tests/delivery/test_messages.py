import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide import Alert, Engine, Fetch
from pagetide.delivery.messages import Style, compose
from pagetide.delivery.receivers import Service
from tests.support.listings import ItemWatch, card, listing
from tests.support.pages import URL, at
from tests.support.records import alert
from tests.support.servers import Web

HOSTILE = "<!channel> @here <b>*bold*</b> [click](http://evil.example) `x` _y_ =?utf-8?q?Bcc?="


def edit(before, after, url=URL):
    engine = Engine()
    for hour, text in enumerate((before, after)):
        body = f"<title>Kettles</title><main><h2>Steel kettle</h2><p>{text}</p></main>"
        records = engine.process(Fetch(url, at(hour), body))
    assert isinstance(records[-1], Alert)
    return records[-1]


def test_a_message_shows_before_and_after_and_links_to_the_dashboard():
    told = edit("It costs 24 euros.", "It costs 19 euros.")
    message, _ = compose([told], Style(2000, dashboard="https://tide.example/"))
    assert told.summary in message.title
    assert "  Before: It costs 24 euros.\n  After: It costs 19 euros." in message.body
    assert message.body.endswith(f"https://tide.example/alert?id={told.id}")


def test_a_long_text_is_shown_from_where_it_differs():
    words = " ".join(f"word{n}" for n in range(70))
    message, _ = compose([edit(f"{words} thirty days", f"{words} fourteen days")], Style(2000))
    assert re.search(r"Before: ….* thirty days\n  After: ….* fourteen days", message.body)


def test_pages_that_fail_together_share_a_block():
    urls = [f"https://shop.example/{n}" for n in range(10)]
    failing = [alert(n, url, type="failing", summary="Status 503") for n, url in enumerate(urls)]
    message, count = compose(failing, Style(2000))
    assert (count, message.title) == (10, "shop.example: 10 alerts (failing)")
    assert message.body.startswith("\n".join(["Status 503", *urls]))


@given(st.integers(140, 3000), st.integers(1, 40))
def test_a_message_fits_and_counts_only_the_alerts_that_it_holds(room, number):
    alerts = [alert(n, summary=f"Change {n}.") for n in range(number)]
    message, count = compose(alerts, Style(room))
    assert len(message.body) <= room
    assert re.findall(r"Change (\d+)\.", message.body) == [str(n) for n in range(count)] != []


@pytest.mark.parametrize("url", ["json://{}/", "mmost://{}/token", "ntfy://{}/topic?mode=private"])
def test_no_markup_or_mention_reaches_a_chat(url):
    told = edit("Nothing yet.", HOSTILE.replace("<", "&lt;"), f"{URL}/@channel/*a*")
    with Web(otherwise="{}") as chat:
        Service(url.format(chat.host)).tell(compose([told], Style(2000))[0])
    sent = json.loads(chat.asked[0].body)
    text = " ".join(sent.get(key, "") for key in ("title", "message", "text"))
    assert "channel" in text
    assert not re.search(r"[<>*`\[\]@]|\b_y", text)


def test_a_message_has_the_name_and_the_tags_of_its_watch():
    message, _ = compose([alert(name="Kettle", tags=["shop", "home"])], Style(2000))
    assert message.title == message.body.splitlines()[0] == "Kettle: A new price"
    assert message.body.endswith("UTC, tagged shop, home)")


def test_an_item_is_its_title_its_link_and_its_changed_fields():
    pages = (
        listing(card("Kettle"), card("Iron")),
        listing(card("Kettle", 18), card("Iron"), card("Fan")),
    )
    message, _ = compose(ItemWatch().after(*pages).told, Style(2000))
    assert message.body.splitlines()[2:8] == [
        "  Added: Fan",
        "    https://example.org/fan",
        "    price: $20",
        "  Changed: Kettle",
        "    https://example.org/kettle",
        "    price: $20 → $18",
    ]
