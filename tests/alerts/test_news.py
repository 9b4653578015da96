"""An outline's news: what has come or changed, without the noise."""

from random import Random

import pytest

from pagetide import Feedback
from pagetide.devtools.simulation.prose import advertisement
from pagetide.engine.publish.news import MOST_NEWS
from tests.support.front_page import story
from tests.support.pages import PROSE, URL, Watch, at, html, shop


def news(watch, after=-1):
    found = watch.engine.outline(URL).news
    return [(each.op, each.title or each.text) for each in found if each.at > at(after)]


def watched(bodies, **settings):
    watch = Watch(**settings)
    for body in bodies:
        watch.show(body)
    return watch


def test_a_first_fetch_has_none_and_noise_never_is():
    def page(hour):
        price, lead = 20 - hour // 11, f"<li>{story(9)}" * (hour >= 10)
        return (
            f"<main>{PROSE}<ul>{lead}<li>{story(1)}<li>{story(2)}</ul><p>Fare: ${price}</p>"
            f"<p>Updated at {at(hour):%H:%M}</p><div><p>{advertisement(Random(hour))}</div></main>"
        )

    assert news(watched([page(0)])) == []
    watch = watched(map(page, range(13)))
    assert news(watch) == [("changed", "Fare: $19"), ("added", story(9))]
    assert news(watch, after=10) == [("changed", "Fare: $19")]


def test_a_new_item_is_one_entry_and_a_field_names_its_item():
    watch = watched(map(shop, range(3, 5)))
    found = {each.path.rpartition("ul > ")[2]: each for each in watch.engine.outline(URL).news}
    assert {path: (e.op, e.title, e.context, e.text) for path, e in found.items()} == {
        "li:nth-of-type(2) > p": ("changed", None, "Toaster", "$89.00"),
        "li:nth-of-type(8)": ("added", "Reading lamp", None, "Reading lamp $12.00 Details"),
    }


def test_news_moves_with_its_block_and_goes_with_it():
    def page(*numbers):
        return f"{PROSE}<ul>{''.join(f'<li>{story(n)}' for n in numbers)}</ul>"

    watch = watched([page(2, 1), page(3, 2, 1), page(4, 3, 2, 1)])
    assert [each.path[-3:] for each in watch.engine.outline(URL).news] == ["(1)", "(2)"]
    watch.show(page(4, 2, 1))
    assert news(watch) == [("added", story(4))]


def test_a_headline_stays_news_while_its_age_ticks():
    def page(hour):
        items = (f"<li>{story(n)}, {hour - n + 2} hours ago" for n in range(min(hour, 1), -3, -1))
        return f"{PROSE}<ul>{''.join(items)}</ul>"

    watch = watched(map(page, range(5)))
    assert [(e.at, e.text) for e in watch.engine.outline(URL).news] == [
        (at(1), f"{story(1)}, 5 hours ago")
    ]


def test_a_muted_change_is_news_once_it_has_been_told_after_all():
    watch = watched(f"{PROSE * 4}<div><p>{advertisement(Random(n))}</div>" for n in range(12))
    closed = f"{PROSE * 4}<div><p>The harbour is closed</div>"
    watch.show(closed)
    assert news(watch) == []
    assert len(watch.alerted([closed] * 6)) == 1
    assert (news(watch, after=11), news(watch, after=12)) == (
        [("changed", "The harbour is closed")],
        [],
    )


def test_feedback_and_rules_on_an_element_make_it_noise_but_not_a_silenced_page():
    pages = [
        f"{PROSE}<p id=a>Boat {word}</p><div id=b>Bus {word}</div>" for word in ("runs", "stops")
    ]
    both, rule = [("changed", "Boat stops"), ("changed", "Bus stops")], "[[rule]]\nname = 'x'\n"
    assert news(watched(pages, rules=f"{rule}alert = 'never'")) == both
    assert news(watched(pages, rules=f"{rule}alert = 'never'\nselector = '#a'")) == both[1:]
    (watch := watched(pages)).engine.process(Feedback(URL, "#b", "noise", at(2)))
    assert news(watch) == both[:1]


@pytest.mark.parametrize(
    "fetch",
    [
        {"status": 404},
        {"status": 403},
        {"body": html(f"{PROSE}<p>Boat stops"), "authenticated": True},
        {"status": 304, "authenticated": True},
        {"body": '{"boat": "stops"}', "content_type": "application/json"},
    ],
)
def test_a_page_that_is_not_open_to_all_or_is_no_html_has_null(fetch):
    watch = watched(f"{PROSE}<p>Boat {word}" for word in ("runs", "stops"))
    assert news(watch) == [("changed", "Boat stops")]
    for _ in range(4):
        watch.send(**fetch)
    assert watch.engine.outline(URL).news is None


def test_content_stays_authenticated_until_a_fetch_without_credentials_has_brought_it():
    watch = Watch()
    watch.send(html(PROSE), authenticated=True)
    watch.send(status=304)
    assert watch.engine.outline(URL).news is None
    watch.show(PROSE)
    assert news(watch) == []


def test_the_latest_are_kept():
    def page(count):
        return f"<h1>Log</h1><ul>{''.join(f'<li>{story(n)}, no. {n}' for n in range(count))}</ul>"

    found = news(watched(map(page, (300, 300 + MOST_NEWS, 301 + MOST_NEWS))))
    assert (len(found), found[0][1].rpartition(" ")[2]) == (MOST_NEWS, str(300 + MOST_NEWS))
