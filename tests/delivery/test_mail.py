"""Mail, as an SMTP server gets it."""

import re

import lxml.html
import pytest

from pagetide.delivery.courier import send
from pagetide.delivery.mail import compose_mail
from pagetide.delivery.messages import Style
from pagetide.delivery.queues import QueuedRecord
from pagetide.delivery.receivers import Service
from pagetide.delivery.routes import Route
from pagetide.model.outputs import encode_record
from pagetide.model.records import Alert, AlertElement, ItemChange, ItemField
from tests.support.listings import ItemWatch, card, listing
from tests.support.pages import html
from tests.support.records import alert, notice
from tests.support.servers import Mailbox

HOSTILE = '<b>bold</b> <img src="http://127.0.0.1:9/x"> "><script>go()</script> &amp;'


@pytest.fixture(scope="module")
def mailbox():
    with Mailbox() as running:
        yield running


def mailed(mailbox, *records, more=""):
    """Gives the HTML part's tree."""
    mailbox.mails.clear()
    entries = [
        QueuedRecord(0, "alerts" if isinstance(r, Alert) else "notices", encode_record(r), "")
        for r in records
    ]
    assert send(Route(Service(mailbox.url + more)), entries, None) == len(records)
    body = mailbox.mails[0].get_body(["html"])
    return body and lxml.html.document_fromstring(body.get_content())


def marks(tree, name):
    return tree.xpath(f"//{name}/text()")


def changes(count):
    return [AlertElement("p", "changed", f"Fee {n} is low", f"Fee {n} is high") for n in count]


def test_words_are_marked_and_the_plain_part_says_the_same(mailbox):
    pages = (html(f"<main><p>Refunds take {days} days at most.</p></main>") for days in (14, 30))
    tree = mailed(mailbox, *ItemWatch().after(*pages).told)
    assert mailbox.mails[0].get_content_type() == "multipart/alternative"
    assert (marks(tree, "del"), marks(tree, "ins")) == (["14"], ["30"])
    lines = "Before: Refunds take 14 days at most.", "After: Refunds take 30 days at most."
    assert set(lines) < set(mailbox.text().splitlines())


@pytest.mark.parametrize("more", ["", "&format=text", "&overflow=truncate"])
def test_each_change_of_each_alert_is_there(mailbox, more):
    first, second = changes(range(200)), changes(range(200, 400))
    mailed(
        mailbox, alert(1, elements=first), alert(2, elements=second, elements_omitted=7), more=more
    )
    assert re.findall(r"After: Fee (\d+) is high", mailbox.text()) == [*map(str, range(400))]
    assert "7 more changes" in mailbox.text()
    assert mailbox.mails[0].is_multipart() == ("text" not in more)


def test_alerts_that_do_not_fit_are_left_for_the_next_mail_and_none_is_cut():
    alerts = [alert(n, elements=changes(range(50 * n, 50 * n + 50))) for n in range(9)]
    for room, expected in ((100, 1), (40_000, 2)):
        message, count = compose_mail(alerts, Style(room, is_mail=True))
        assert (count, message.body.count("</ins>")) == (expected, 50 * expected)


def test_an_item_has_its_link_and_its_changed_fields(mailbox):
    old, new = listing(card("Kettle"), card("Iron")), listing(card("Kettle", 18), card("Iron"))
    tree = mailed(mailbox, *ItemWatch().after(old, new).told)
    assert (
        "Changed: Kettle\nprice: $20 → $18\nhttps://example.org/kettle"
        in mailbox.text().replace("\r", "")
    )
    assert "https://example.org/kettle" in tree.xpath("//a/@href")


def test_a_link_or_a_format_that_changed_is_shown(mailbox):
    same = "p", "changed", "Read the terms", "Read the terms"
    targets = {"target_before": "/v1/terms", "target_after": "/v2/terms"}
    elements = [
        AlertElement(*same, aspect="link", part="terms", **targets),
        AlertElement(*same, aspect="format", part="Read", format_after="struck out"),
    ]
    tree = mailed(mailbox, alert(elements=elements))
    assert [marks(tree, name) for name in ("mark", "del", "ins")] == [
        ["terms", "Read"],
        ["v1", "plain"],
        ["v2", "struck out"],
    ]


def test_page_text_stays_text_and_adds_no_header(mailbox):
    fields = [ItemField(HOSTILE, None, HOSTILE)]
    told = alert(
        summary=f"Hi\r\nBcc: x@example.org =?utf-8?q?=0ABcc?= {HOSTILE}",
        name=HOSTILE,
        tags=[HOSTILE],
        elements=[
            AlertElement(
                "p", "added", None, HOSTILE, context=HOSTILE, target_after="javascript:go()"
            )
        ],
        items=[ItemChange("added", 1, "ul", HOSTILE, 'https://example.org/"><script>', 1, fields)],
    )
    tree = mailed(mailbox, told)
    (mail,) = mailbox.mails
    assert (mail["Bcc"], "\n" in mail["Subject"]) == (None, False)
    assert tree.xpath("//script | //img | //b[text() = 'bold'] | //*[@src]") == []
    assert all(href.startswith("https://example.org/") for href in tree.xpath("//a/@href"))
    assert tree.body.text_content().count(HOSTILE) == mailbox.text().count(HOSTILE) == 8


def test_a_new_page_is_told_with_its_watch_its_address_and_its_first_words(mailbox):
    url, words = "https://shop.example/guides/tax", AlertElement("", "added", None, "From May on")
    fields = {"pages": 1, "urls": [url], "name": "Guides", "tags": ["law"], "elements": [words]}
    mailed(mailbox, notice(type="page_added", summary="New page “Tax”: From May on", **fields))
    assert mailbox.mails[0]["Subject"] == "Guides: New page “Tax”"
    assert all(text in mailbox.text() for text in (url, "From May on", "tagged law"))
