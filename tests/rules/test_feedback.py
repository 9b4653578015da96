import pytest

from pagetide import Alert, BadInput, Engine, Feedback, Fetch, Forget
from tests.support.listings import ItemWatch, card, listing
from tests.support.pages import PROSE, URL, Watch, at
from tests.support.teams import rule, site_feedback, tip

TIPS = ("Bring a warm coat", "Bring a warm hat", "Bring a warm scarf", "Bring a warm drink")


def page(tip=0, fare=4, above=""):
    return f"{PROSE}{above}<p>{TIPS[tip]}</p><p>A ticket costs {fare} euros.</p>"


def told(watch, body):
    watch.show(body)
    return {a.team: sorted(e.after or e.before for e in a.elements) for a in watch.told}


def give(watch, path, verdict="noise", **fields):
    watch.engine.process(Feedback(URL, path, verdict, at(watch.hours), **fields))


def marked(**fields):
    """A page whose tip has changed once, and has been marked for it."""
    watch = Watch(rules=rule(name="all", team="sales") if fields else "")
    watch.alerted([page(0), page(1)])
    give(watch, watch.told[0].elements[0].path, **fields)
    return watch


def test_noise_mutes_its_element_and_no_other_and_shows_as_the_reason():
    watch = marked()
    assert told(watch, page(2, 5)) == {None: ["A ticket costs 5 euros."]}
    assert [element.noise for element in watch.changes[-1].elements] == ["marked as noise", None]
    assert watch.element(TIPS[2]).muted == "marked as noise"
    assert watch.alerted([page(2, 5)] * 20) == []


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("<p id=promo>{}</p>", "<p id=recall>{}</p>", "#promo"),
        ("<p class=promo>{}</p>", "<p class=recall>{}</p>", ".promo"),
        ("<ul><li>{}<li>Older news</ul>", "<ul><li>{}<li>Older news</ul>", "li:first-child"),
    ],
)
def test_noise_does_not_pass_to_another_element_in_its_place(old, new, path):
    watch = Watch()
    watch.show(PROSE + old.format("Free shipping this week"))
    give(watch, path)
    assert told(watch, PROSE + new.format("Kettle recalled")) == {None: ["Kettle recalled"]}


def test_a_mark_on_an_element_outranks_a_later_one_on_its_container():
    watch, box = Watch(), PROSE + "<div id=a><p>Tip {}</p><p id=b>Fee ${}</p></div>"
    watch.show(box.format(1, 5))
    give(watch, "#b", "matters")
    give(watch, "#a")
    assert told(watch, box.format(2, 9)) == {None: ["Fee $9"]}


@pytest.mark.parametrize(("name", "alerts"), [("alert-info", 0), ("alert-danger", 1)])
def test_a_sites_mark_tells_elements_apart_by_all_their_classes(name, alerts):
    engine, body = Engine(), PROSE + "<p class='alert {}'>Fee ${}</p>"
    engine.process(Fetch(URL, at(0), body.format("alert-info", 1)))
    engine.process(Feedback(URL, ".alert", "noise", at(0), scope="site"))
    engine.process(Fetch(URL + "2", at(1), body.format(name, 45)))
    records = engine.process(Fetch(URL + "2", at(2), body.format(name, 99)))
    assert sum(isinstance(record, Alert) for record in records) == alerts


def test_it_follows_the_element_and_not_its_position():
    watch, above = marked(), "<p>The pier is {} this week.</p>".format
    assert told(watch, page(1, above=above("shut"))) == {None: ["The pier is shut this week."]}
    assert told(watch, page(2, above=above("open"))) == {None: ["The pier is open this week."]}
    (listed,) = watch.profile.feedback
    assert (listed.path, listed.is_present) == (watch.element(TIPS[2]).path, True)


def test_feedback_on_an_old_alert_finds_the_element_where_it_is_now():
    watch, above = Watch(), "<p>The pier is {} this week.</p>".format
    watch.alerted([page(0), page(1)])
    (element,) = watch.told[0].elements
    watch.show(page(2, above=above("shut")))
    give(watch, element.path, element_id=element.element_id, text=element.after)
    assert told(watch, page(3, above=above("open"))) == {None: ["The pier is open this week."]}


def test_what_comes_in_the_place_of_a_removed_element_is_not_muted():
    watch, without = marked(), page().replace(f"<p>{TIPS[0]}</p>", "")
    assert watch.alerted([without, page(1), without]) == []
    news = "The ferry has sunk"
    assert told(watch, page().replace(TIPS[0], news)) == {None: [news]}


def test_another_box_in_the_same_nameless_place_is_not_muted():
    watch, box = Watch(), (PROSE + "<div><h3>{}</h3><p>{}</p></div>").format
    watch.show(box("Sale", "All is cheap today"))
    give(watch, "div")
    assert watch.alerted([PROSE, box("Recall", "The kettle burns")]) == [1]


def test_a_named_element_is_known_when_it_returns_with_other_words():
    watch, box = Watch(), (PROSE + "<div id=tip>{}</div>").format
    watch.show(box(TIPS[0]))
    give(watch, "#tip")
    assert watch.alerted([PROSE, box("Try our new sandwiches")]) == []


@pytest.mark.parametrize(("team", "follow_ups"), [(None, 0), ("sales", 1)])
def test_noise_ends_the_wait_for_a_follow_up(team, follow_ups):
    watch, counter = Watch(), (PROSE + "<p id=n>{} views</p>").format
    assert watch.alerted(map(counter, (100, 101))) == []
    give(watch, "#n", team=team)
    assert len(watch.alerted([counter(101)] * 6)) == follow_ups


def test_a_mark_on_one_item_does_not_mute_its_list():
    def news(last):
        items = "".join(
            f"<li>Sailing {n} to pier {n * 7} is full" for n in range(last, last - 4, -1)
        )
        return f"{PROSE}<ul>{items}</ul>"

    watch = Watch()
    watch.alerted([news(10), news(11)])
    added = next(element for element in watch.told[0].elements if element.op == "added")
    give(watch, added.path, text=added.after)
    assert watch.alerted(map(news, range(12, 20))) == list(range(8))


def test_a_teams_feedback_is_its_own_and_so_is_that_with_no_team():
    assert told(marked(team="sales"), page(2)) == {None: [TIPS[2]]}
    assert told(marked(team=None), page(2)) == {"sales": [TIPS[2]]}


def test_it_can_be_taken_back():
    watch = marked()
    give(watch, watch.profile.feedback[0].path, "withdrawn")
    assert watch.profile.feedback == []
    assert told(watch, page(2)) == {None: [TIPS[2]]}


def test_what_matters_alerts_against_the_decision():
    watch, counter = Watch(), (PROSE + "<p id=n>{} views</p>").format
    assert watch.alerted(map(counter, range(100, 106))) == []
    give(watch, "#n", "matters")
    assert watch.alerted(map(counter, range(106, 109))) == [0, 1, 2]
    assert "marked as mattering" in watch.told[0].reason.lower()


def test_a_rule_outranks_feedback():
    watch = Watch(rules=rule(name="tips", alert="always", text="Bring"))
    watch.alerted([page(0), page(1)])
    give(watch, watch.told[0].elements[0].path)
    assert told(watch, page(2)) == {None: [TIPS[2]]}


@pytest.mark.parametrize(
    ("path", "verdict", "cause"),
    [
        ("#none", "noise", "has no element #none"),
        ("p", "noise", "must name one element"),
        ("p[", "noise", "has no element"),
        ("h1", "withdrawn", "no such feedback"),
        ("h1", "wrong", "verdict must be one of"),
    ],
)
def test_bad_feedback_is_refused_with_its_cause(path, verdict, cause):
    watch = Watch()
    with pytest.raises(BadInput, match=r"has been fetched"):
        give(watch, "h1")
    watch.show(page())
    with pytest.raises(BadInput, match=cause):
        give(watch, path, verdict)
    assert watch.profile.feedback == []


def test_feedback_for_a_site_ends_when_its_page_is_forgotten():
    engine = Engine()
    for event in (tip(0, 0, TIPS[0]), tip(1, 0, TIPS[0]), site_feedback(1)):
        engine.process(event)
    assert len(engine.process(tip(1, 2, TIPS[1]))) == 1
    engine.process(Forget(site_feedback(1).url))
    _, alert = engine.process(tip(1, 3, TIPS[2]))
    assert alert.elements[0].after == TIPS[2]


def shelf(watchers, *names, price=20):
    extra = f"<p class=state>{watchers}</p>"
    return listing(*(card(name, price, extra) for name in ("Kettle", "Iron", *names)))


def test_feedback_on_a_field_covers_it_in_every_item_and_nothing_else():
    watch = ItemWatch().after(shelf("calm"))
    mark = {"list": watch.items[-1].list, "field": "state"}
    watch.engine.process(Feedback(URL, "", "noise", at(0), **mark))
    assert watch.after(shelf("calm", "Lamp")).summary == "New: Lamp ($20)"
    assert watch.after(shelf("busy", "Lamp")).told == []
    assert {item.matters for item in watch.items} == {0}
    (alert,) = watch.after(shelf("quiet", "Lamp", price=9)).told
    assert {field.name for item in alert.items for field in item.fields} == {"price"}
    assert [(each.list, each.field) for each in watch.profile.feedback] == [tuple(mark.values())]
    watch.engine.process(Feedback(URL, "", "withdrawn", at(4), **mark))
    assert watch.profile.feedback == []


def test_feedback_on_a_list_covers_what_comes_and_goes():
    watch = ItemWatch().after(shelf("calm", "Fan"))
    watch.engine.process(Feedback(URL, "", "noise", at(0), list=watch.items[-1].list))
    assert watch.after(shelf("calm", "Lamp")).told == []
    assert watch.ops == [("added", "Lamp"), ("removed", "Fan")]


@pytest.mark.parametrize(
    ("named", "problem"),
    [
        ({"list": "ol > li"}, "has no list ol > li"),
        ({"list": "ul.goods > li", "field": "size"}, "has the field size"),
        ({"field": "price"}, "feedback needs list"),
    ],
)
def test_feedback_on_an_unknown_list_or_field_is_refused(named, problem):
    with pytest.raises(BadInput, match=problem):
        ItemWatch().after(shelf("calm")).engine.process(Feedback(URL, "", "noise", at(0), **named))


def test_noise_on_an_older_alert_does_not_mark_what_has_taken_its_place():
    watch, page = Watch(), PROSE + "<div><p>{}</p></div>"
    watch.alerted(map(page.format, ["Two people are looking", "Nine people are looking"]))
    (element,) = watch.told[0].elements
    watch.show(page.format("In stock"))
    give(watch, element.path, text=element.after)
    assert told(watch, page.format("Sold out")) == {None: ["Sold out"]}


def test_noise_on_an_item_of_a_side_list_mutes_those_that_come_after_it():
    names = ["Red kettle", "Steel toaster", "Reading lamp", "Desk fan", "Pocket radio", "Hand iron"]
    pages = [
        f"<main>{PROSE * 2}<h2>Picks</h2><ul>{''.join(map(card, names[n : n + 3]))}</ul></main>"
        for n in range(4)
    ]
    watch = Watch()
    assert watch.alerted(pages[:2]) == [1]
    element = next(element for element in watch.told[0].elements if element.op == "added")
    give(watch, element.path, text=element.after)
    assert watch.alerted(pages[2:]) == []
