"""Whose price it is: an element's context, and how summaries use it."""

import json

import pytest

from pagetide import compare
from tests.support.pages import PROSE, told_of

PLANS = (
    "<table><tr><th>Plan<th>Monthly<th>Yearly"
    "<tr><td>Deckhand<td>$9<td>$90<tr><td>Captain<td>{}<td>$490</table>"
)


@pytest.mark.parametrize(
    ("page", "context"),
    [
        (PLANS, "Captain, Monthly"),
        ("<table><thead><tr><td><td>Fee</thead><tr><th>2026<td>{}</table>", "2026, Fee"),
        ("<table><tr><td>1<td>Mooring<td>{}<tr><td>2<td>Crane<td>$5</table>", "Mooring"),
        ("<dl><dt>Crane<dd>$5<dt>Mooring<dd>{}</dl>", "Mooring"),
        ("<div><h3>Deckhand</h3><p>$9</div><div><h3>Captain</h3><p>{}</div>", "Captain"),
        ("<ul><li><p>$9<h3>Deckhand</h3><li><p>{}<h3>Captain</h3></ul>", "Captain"),
        ("<div class=c><p>Deckhand<p>$9</div><div class=c><p>Captain<p>{}</div>", "Captain"),
        ("<h2>Cranes</h2><p>$5<h2>Moorings</h2><p>By the night<p>{}", "Moorings"),
        ("<h2>Moorings</h2><aside><h3>See also</h3><p>Cranes</aside><p>{}", "Moorings"),
        ("<p>{}", "Ferry notices"),
    ],
)
def test_a_price_is_named_by_its_row_card_or_section(page, context):
    old, new = (PROSE + page.format(price) for price in ("$49", "$39"))
    assert [element.context for element in compare(old, new).elements] == [context]
    assert told_of(old, new) == [f"{context}: $49 → $39"]


def test_a_json_value_is_named_by_its_item():
    def plans(price):
        items = [{"id": 1, "name": "Deckhand"}, {"id": 2, "name": "Captain", "fee": {"usd": price}}]
        return json.dumps({"plans": items})

    summaries = told_of(plans(49), plans(39), content_type="application/json")
    assert summaries == ["Captain, usd: 49 → 39"]


@pytest.mark.parametrize(
    ("old", "new", "summary", "fields"),
    [
        (
            "<p>See <a href=/a>the rules</a> and <a href=/2024/01/fees.pdf>the <b>fees</b></a>.",
            "<p>See <a href=/a>the rules</a> and <a href=/2024/03/fees.pdf>the <b>fees</b></a>.",
            "“the fees” now links to https://example.org/2024/[01 → 03]/fees.pdf",
            {"part": "the fees"},
        ),
        (
            "<h2>Allowed</h2><ul><li>Dogs<li>Kites</ul><h2>Banned</h2><ul><li>Fires<li>Tents</ul>",
            "<h2>Allowed</h2><ul><li>Dogs</ul><h2>Banned</h2><ul><li>Fires<li>Tents<li>Kites</ul>",
            "Moved from “Allowed” to “Banned”: “Kites”",
            {"context_before": "Allowed", "context": "Banned"},
        ),
        (
            "<h2>Extras</h2><p>Tea is <b>free of charge</b> on board",
            "<h2>Extras</h2><p>Tea is <s>free of charge</s> on board",
            "Extras: “free of charge” is now struck out, and no longer bold",
            {"part": "free of charge", "format_before": "bold", "format_after": "struck out"},
        ),
        (
            "<h2>Closures</h2><ul><li>North quay</ul>",
            "<h2>Closures</h2><ul><li>North quay<li>Slipway</ul>",
            "New under “Closures”: “Slipway”",
            {"context": "Closures"},
        ),
    ],
)
def test_links_moves_formats_and_new_items_say_what_and_where(old, new, summary, fields):
    assert told_of(PROSE + old, PROSE + new) == [summary]
    (element,) = compare(PROSE + old, PROSE + new).elements
    assert {name: getattr(element, name) for name in fields} == fields


def test_a_paragraph_that_became_a_heading():
    (element,) = compare("<p>Fees</p>", "<h2>Fees</h2>").elements
    assert (element.format_before, element.format_after) == ("paragraph", "heading 2")
