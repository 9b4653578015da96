"""Text that stays the same and comes to belong to something else."""

import json

import pytest

from tests.support.pages import PROSE, html, told_of

ROADS = ["North road", "East road", "Mill lane", "West road", "South road"]


def sections(wrap, item):
    def page(*lists):
        parts = (wrap % "".join(item % road for road in roads) for roads in lists)
        return html(PROSE + "<h2>Open</h2>{}<h2>Closed</h2>{}".format(*parts))

    return page


def as_json(*lists):
    return json.dumps(
        [{"name": n, "roads": r} for n, r in zip(("Open", "Closed"), lists, strict=True)]
    )


def as_xml(*lists):
    parts = ("".join(f"<road>{road}</road>" for road in roads) for roads in lists)
    return "<?xml version='1.0'?><r><Open>{}</Open><Closed>{}</Closed></r>".format(*parts)


def as_text(*lists):
    return "Open\n{}\n\nClosed\n{}".format(*map("\n".join, lists))


PAGES = [
    sections("<ul>%s</ul>", "<li>%s"),
    sections("%s", "<p>%s</p>"),
    sections("<table>%s</table>", "<tr><td>%s"),
    sections("<div>%s</div>", "<div class=card><h3>%s</h3><p>Two lanes</p></div>"),
    as_json,
    as_xml,
    as_text,
]


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("moved", ["North road", "East road", "Mill lane"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_item_that_changes_sections_alerts(page, moved, place):
    still_open, closed = [road for road in ROADS[:3] if road != moved], ROADS[3:]
    now_closed = [*closed[:place], moved, *closed[place:]]
    assert told_of(page(ROADS[:3], closed), page(still_open, now_closed), content_type=None)


@pytest.mark.parametrize("page", PAGES)
def test_another_order_inside_the_sections_is_quiet(page):
    old, new = page(ROADS[:3], ROADS[3:]), page(ROADS[2::-1], ROADS[:2:-1])
    assert told_of(old, new, content_type=None) == []


@pytest.mark.parametrize("page", PAGES)
def test_the_summary_says_from_where_to_where(page):
    old, new = page(ROADS[:3], ROADS[3:]), page(ROADS[1:3], [*ROADS[3:], ROADS[0]])
    (told,) = told_of(old, new, content_type=None)
    assert told.startswith("Moved from “Open” to “Closed”")
    assert "North road" in told


def test_sections_that_trade_their_text():
    page = PROSE + "<h2>Monday</h2><p>{}</p><h2>Tuesday</h2><p>{}</p>"
    assert told_of(page.format("Open all day", "Closed"), page.format("Closed", "Open all day"))


def test_a_tick_that_changes_columns():
    page = PROSE + "<table><tr><th>Feature<th>Free<th>Pro<tr><td>SSO<td>{}<td>{}</table>"
    told = told_of(page.format("✓", ""), page.format("", "✓"))
    assert told == ["Moved from “SSO, Free” to “SSO, Pro”: “✓”"]


@pytest.mark.parametrize("label", ["Sold", "Sold out for today"])
@pytest.mark.parametrize(
    "card",
    ["<div class=card><h3>%s</h3><p>Steel</p>{}</div>", "<table><tr><td>%s<td>Steel<td>{}</table>"],
)
def test_a_label_that_goes_to_another_item(card, label):
    page, badge = PROSE + card % "Kettle" + card % "Toaster", f"<p>{label}</p>"
    assert told_of(page.format(badge, ""), page.format("", badge))
