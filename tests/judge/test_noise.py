"""What alerts and what does not, with no rules."""

from random import Random

import pytest

from pagetide.devtools.simulation.prose import advertisement, blurb, headline, price, town
from tests.support.pages import PROSE, Watch, at

STEADY = 30


def noise_of(make, fetches=12, every=1.1):
    watch = Watch(every)
    alerted = watch.alerted(PROSE + make(n, at(n * every)) for n in range(fetches))
    assert any(change.elements for change in watch.changes), "the change record keeps everything"
    return alerted, {element.muted for element in watch.profile.elements}


def token(n):
    return f"{Random(n).getrandbits(64):016x}"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda n, t: f"<p>Page made at {t:%Y-%m-%d %H:%M:%S} UTC", "a clock"),
        (lambda n, t: f"<p>It is {at(n * 1.1 - 5.5):%I:%M %p on %A, %B %d}", "a clock"),
        (lambda n, t: f"<p>更新时间：{t:%Y年%m月%d日 %H:%M}", "a clock"),
        (
            lambda n, t: f"<p>Posted {n + 1} hour{'s' * bool(n)} ago by the office",
            "a relative time",
        ),
        (lambda n, t: f"<p>Aktualisiert vor {7 * n + 2} Minuten", "a relative time"),
        (lambda n, t: f"<p>Request ID: {token(n)}", "a token"),
        (lambda n, t: f"<p>{1203 + 17 * n:,} views", "a counter"),
        (lambda n, t: f"<p>{Random(n).randrange(99)} people are viewing this", "a counter"),
        (lambda n, t: f"<p>Generated in 0.0{n + 11} seconds", "a timer"),
        (lambda n, t: f"<p><a href='/terms?sig={token(n)}'>Terms</a> apply", "a token in a link"),
        (lambda n, t: f"<p>© 2019–{2020 + n} The Ferry Company", "a copyright year"),
        (lambda n, t: f"<p>It{chr(39 + n % 2 * 8178)}s free", "spacing or typography"),
        (lambda n, t: f"<nav><a href=/{n}>{headline(Random(n))}</a></nav>", "navigation"),
        (lambda n, t: f"<div class=ad-slot>{advertisement(Random(n))}</div>", "an advertisement"),
        (lambda n, t: f"<aside><p>{blurb(Random(n))}</aside>", "a sidebar"),
    ],
)
def test_noise_that_needs_no_learning(make, reason):
    alerted, reasons = noise_of(make)
    assert alerted == []
    assert reason in reasons


def test_todays_date_follows_the_fetch():
    assert noise_of(lambda n, t: f"<p>{t:%A, %d %B %Y}", fetches=60) == ([], {"a clock"})


@pytest.mark.parametrize(
    ("make", "reason", "learned_by"),
    [
        (lambda n, t: f"<p>{advertisement(Random(n))}", "new at every fetch", 4),
        (
            lambda n, t: f"<div><p>{advertisement(Random(n))}<p>{price(Random(n))}</div>",
            "new at every fetch",
            4,
        ),
        (
            lambda n, t: f"<p>{['Book now', 'Reserve your seat'][n % 2]}",
            "values that keep coming back",
            3,
        ),
        (lambda n, t: f"<p>{blurb(Random(n // 2 % 3))}", "values that keep coming back", 7),
        (lambda n, t: "<div>Join our club today</div>" * (n % 3 == 1), None, 5),
        (lambda n, t: f"<p>Cached at {at(n * 1.1 - Random(n).random()):%H:%M}", "a clock", 3),
        (lambda n, t: f"<p>Sale ends in {4000 - 66 * n} minutes", "a timer", 2),
        (lambda n, t: f"<footer>You are caller {1000 + n * n + n}</footer>", None, 3),
    ],
)
def test_noise_that_is_learned(make, reason, learned_by):
    alerted, reasons = noise_of(make, fetches=40)
    assert alerted
    assert max(alerted) < learned_by
    assert reason is None or reason in reasons


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>Refunds take 14 days", "<p>Refunds take 30 days"),
        ("<p>Links expire in 24 hours", "<p>Links expire in 12 hours"),
        ("<p>Bins go out on Monday", "<p>Bins go out on Tuesday"),
        ("<p>Doors open at 13:00", "<p>Doors open at 14:00"),
        ("<p>Last updated: 4 January 2026", "<p>Last updated: 3 March 2026"),
        ("<p>Price online: 49.99", "<p>Price online: 59.99"),
        ("<p>Failed payments are retried 3 times.", "<p>Failed payments are retried 5 times."),
        ("<p>キャンセルは3日前まで無料です", "<p>キャンセルは7日前まで無料です"),
        ("<p>Delivery: today", "<p>Delivery: 14 June"),
        (
            "<p><a href=//bank.example/pay>Pay here</a>",
            "<p><a href=//other.example/pay>Pay here</a>",
        ),
        ("<aside><p>In stock</aside>", "<aside><p>Out of stock</aside>"),
        (
            "<table><tr><td>API<td>Down<tr><td>Search<td>Up</table>",
            "<table><tr><td>API<td>Up<tr><td>Search<td>Down</table>",
        ),
        (
            "<h2>Allowed</h2><ul><li>Dogs<li>Kites</ul><h2>Banned</h2><ul><li>Fires<li>Tents</ul>",
            "<h2>Allowed</h2><ul><li>Dogs</ul><h2>Banned</h2><ul><li>Fires<li>Tents<li>Kites</ul>",
        ),
        ("<p>Up to 10,000 views a month", "<p>Up to 20,000 views a month"),
        (f"<p>The checksum is {token(1)}", f"<p>The checksum is {token(2)}"),
        ("<p>The balance is -5.0", "<p>The balance is 50"),
        ("<p>Let's eat, children", "<p>Let's eat children"),
        ("<p>Fare: $4", "<p>Fare: <s>$4</s>"),
        ("<p>Read the <a href=/spring.pdf>fees</a>", "<p>Read the <a href=/autumn.pdf>fees</a>"),
        ("<img src=/soup.png>", "<img src=/salad.png>"),
        ("<button>Add to cart</button>", "<button>Sold out</button>"),
        ("<aside><p>$19.99</aside>", "<aside><p>$17.99</aside>"),
        ("<select><option>Large, $9</select>", "<select><option>Large, $11</select>"),
        ("<ul class=menu><li>Pea soup</ul>", "<ul class=menu><li>Pea soup<li>Crab cakes</ul>"),
        ("<div class='has-sidebar'><p>Open</div>", "<div class='has-sidebar'><p>Shut</div>"),
        ("<article><header>Open</header></article>", "<article><header>Shut</header></article>"),
        (
            "<footer><p>Disputes go to the courts of Ireland alone.</footer>",
            "<footer><p>Disputes go to the courts of Texas alone.</footer>",
        ),
    ],
)
def test_a_small_edit_to_stable_content_always_alerts(before, after):
    assert Watch().alerted([PROSE + before] * STEADY + [PROSE + after]) == [STEADY]


LONG = "".join(f"<p>{blurb(Random(n))} {blurb(Random(n + 50))}</p>" for n in range(14))
BESIDE = f"<div><div><h1>Tool</h1>{LONG}</div><div>{{}}</div></div>"
LINKS = "<ul><li><a href=/1>Cook</a><li><a href=/2>Pilot</a><li><a href=/3>Driver</a>{}</ul>"
RECALL = "<p>Product recall: stop using the lantern at once and return it.</p>"


@pytest.mark.parametrize(
    ("page", "before", "after"),
    [
        (f"<nav><a href=/>Home</a></nav>{{}}<main>{PROSE}</main>", "", f"<div>{RECALL}</div>"),
        (f"<header><a href=/>Home</a>{{}}</header><main>{PROSE}</main>", "", RECALL),
        (
            f"<main>{PROSE}</main><aside><p>{{}}</aside>",
            "Open 9 to 17",
            "Shut until the repairs end",
        ),
        (f"<main>{PROSE}</main><aside><a href=/buy>Buy for {{}}</a></aside>", "$19", "$15"),
        (BESIDE.format(LINKS), "", "<li><a href=/4>Welder</a>"),
        (BESIDE.format("<a href=/tool-{}.zip>Download</a>"), "1.2", "1.3"),
        (BESIDE.format("<p>$5</p>{}"), "", "<button>Add to cart</button>"),
        (f"<main>{PROSE}<div class=menu>{LINKS}</div></main>", "", "<li><a href=/4>Eel pie</a>"),
        (PROSE + "<p>We refund orders placed less than {} ago.", "1 month", "2 months"),
        (PROSE + "<p>Deadline: {}", f"{at(0):%d %B %Y}", f"{at(21 * 24):%d %B %Y}"),
        (PROSE + "<p>Copyright claims must be filed by {}.", "2026", "2027"),
        (PROSE + "<p><a href='/get?id={}'>Fees</a>", "3f2b8c1e77aa", "9c550e1d2a6b"),
        (PROSE + "<p><a href='/app#/{}'>Form</a>", "spring", "autumn"),
        (PROSE + "<p>{}", "Register here", "<a href=/register>Register here</a>"),
        (PROSE + "<p>Run by {} Ltd", "Harbour Master", "HarbourMaster"),
    ],
    ids=range(15),
)
def test_after_three_quiet_weeks_neither_wording_nor_place_hides_an_edit(page, before, after):
    assert Watch(24).alerted([page.format(before)] * 21 + [page.format(after)] * 9) == [21]


@pytest.mark.parametrize(
    ("make", "every", "learned_by"),
    [
        (lambda n: f"<p>منذ {Random(n).randrange(3, 11)} دقائق", 1, 0),
        (lambda n: f"<p>{Random(n).randrange(2, 59)} phút trước", 1, 0),
        (lambda n: f"<p>{n + 1}時間前に更新", 1, 0),
        (lambda n: f"<p>{['an hour', f'{n + 1} hours'][n > 0]} ago", 1, 0),
        (lambda n: f"<p>Dziś jest {n + 2} marca 2026", 24, 0),
        (lambda n: f"<p>Valid until {at(24 * n + 96):%Y-%m-%d}", 24, 1),
        (lambda n: f"<p>Delivery by {at(6 * n + 72):%A, %B %d}", 6, 3),
        (lambda n: f"<p>Ends in {90 - n}:{Random(n).randrange(10, 60)}:07", 1, 2),
        (lambda n: f"<p>Bewertung: 4,{n % 3} von 5 ({31 + 3 * n} Stimmen)", 1, 2),
        (
            lambda n: f"<table><tr><th>File<th>Downloads<tr><td>a<td>{Random(n).random()}</table>",
            24,
            2,
        ),
        (
            lambda n: (
                f"<footer>Made</footer><div>za 0.{Random(n).randrange(999)} s, {n} dotazů</div>"
            ),
            1,
            2,
        ),
        (lambda n: f"<img src=/photos/{Random(n).randrange(9999)}.jpg>", 1, 2),
        (lambda n: f"<img src=/slides/{'abcde'[n // 3 % 5]}.jpg>", 1, 9),
        (lambda n: f"<img src=/static/0.2.{n // 13}/logo.png>", 24, 0),
    ],
    ids=range(14),
)
def test_what_rolls_with_time_goes_quiet_in_any_language(make, every, learned_by):
    watch = Watch(every)
    assert max(watch.alerted(PROSE + make(n) for n in range(24)), default=0) <= learned_by
    assert any(change.elements for change in watch.changes)


def test_shuffled_cards_are_quiet_although_their_ages_differ():
    def cards(n, lowest="24.90"):
        shops = [("Tidal Goods", "26.40"), ("Reed and Rope", lowest), ("Quay Traders", "27.50")]
        Random(n).shuffle(shops)
        ages = (f"{Random(9 * n + k).randrange(2, 59)} minutes ago" for k in range(3))
        return "".join(f"<div><h5>{s}</h5><p>{p} €<p>Seen {next(ages)}</div>" for s, p in shops)

    assert Watch().alerted([*map(cards, range(8)), cards(8, "19.90")]) == [8]


def test_a_badge_that_comes_and_goes_all_over_a_list_goes_quiet():
    def body(n):
        badges = (
            "<span class=on>Seller is in</span>" * (Random(9 * n + k).random() < 0.5)
            for k in range(5)
        )
        return "<ul>" + "".join(f"<li><h2>{blurb(Random(k))}</h2>{b}" for k, b in enumerate(badges))

    assert len(Watch().alerted(map(body, range(40)))) <= 5


def test_such_a_badge_stays_quiet_when_it_is_seen_to_move():
    def body(shown):
        cards = (
            f"<h2>{blurb(Random(k))}</h2>" + "<p>Seller is in</p>" * (k in shown) for k in range(4)
        )
        return "".join(f"<article>{card}</article>" for card in cards)

    assert max(Watch().alerted(map(body, [(0,), (), (1,), ()] * 3 + [(0,), (3,)]))) < 8


def test_each_element_says_how_much_it_matters_and_why():
    watch, page = Watch(24), f"<nav><a href=/>{{}}</a></nav>{PROSE}<p>Fare: {{}}".format
    watch.alerted([page("Home", "$4")] * 8 + [page("Start", "$5")])
    menu, fare = watch.changes[-1].elements
    assert (menu.matters < 0.5, menu.evidence[0], menu.noise) == (True, "navigation", "navigation")
    assert fare.matters > 0.9
    assert fare.evidence == ["it had long stood still", "in the page's own content"]


def test_a_one_word_edit_alerts_beside_a_clock_even_with_a_daily_audience():
    watch = Watch()
    watch.crowd(24)
    bodies = (
        f"{PROSE}<p>As of {at(n):%H:%M} the bridge is {'open' if n < 20 else 'shut'}"
        for n in range(30)
    )
    assert watch.alerted(bodies) == [20]


def test_a_new_price_alerts_however_often_it_changes():
    prices = [f"{PROSE}<p>{price(Random(n))}" for n in range(40)]
    assert Watch().alerted(prices) == list(range(1, 40))


def test_a_state_that_comes_back_slowly_alerts_each_time_and_is_labelled():
    watch = Watch()
    bodies = [f"{PROSE}<p>{['In stock', 'Sold out'][n // 10 % 2]}" for n in range(60)]
    assert watch.alerted(bodies) == [10, 20, 30, 40, 50]
    assert [alert.label for alert in watch.alerts] == [None, *["reverted"] * 4]
    assert watch.changes[20].label == "reverted"


def test_reordering_and_splitting_are_no_news():
    first, second = "<p>Gates close at dusk.</p>", "<p>No fires on the beach.</p>"
    watch = Watch()
    joined = "<p>No fires on the beach. Gates close at dusk.</p>"
    assert watch.alerted([first + second + PROSE, second + first + PROSE, joined + PROSE]) == []
    assert [change.label for change in watch.changes] == [None, "reordered", None]


@pytest.mark.parametrize("every", [1, 24])
def test_what_keeps_changing_is_the_news_when_it_is_most_of_the_page(every):
    bodies = [f"<h1>Today</h1><p>{blurb(Random(n))}" for n in range(20)]
    assert Watch(every).alerted(bodies) == list(range(1, 20))


def test_a_daily_deal_fetched_daily_is_not_an_advertisement():
    assert len(Watch(24).alerted(f"{PROSE}<p>{blurb(Random(n))}" for n in range(20))) == 19


def test_the_audience_mutes_what_it_never_meets_but_not_a_list_whose_items_stay():
    def body(n):
        items = "".join(f"<li>{headline(Random(item))}" for item in range(n + 24, n, -1))
        return f"<ul>{items}</ul><p>{price(Random(n // 2))}"

    watch = Watch()
    watch.crowd(24)
    assert watch.alerted(map(body, range(61))) == list(range(1, 61))
    assert [element.op for element in watch.told[0].elements] == ["added", "removed"]
    assert watch.element("$").muted == "lasts 2 h, and visitors return after 24 h"
    assert watch.profile.elements[-1].text.startswith("$")


def test_an_audience_that_keeps_pace_with_a_slot_of_high_churn_hears_of_it():
    watch = Watch()
    watch.crowd(1)
    assert len(watch.alerted(f"{PROSE}<p>{headline(Random(n))}" for n in range(20))) == 19


def test_an_alert_holds_only_what_matters_most_important_first():
    watch = Watch()
    watch.show(f"<nav><a href=/>Home</a></nav>{PROSE}<p>Fare: $4</p>")
    change = watch.show(
        f"<nav><a href=/>Start</a></nav>{PROSE.replace('three', 'six')}<p>Fare: $5</p>"
    )
    (alert,) = watch.told
    assert [element.noise for element in change.elements] == ["navigation", None, None]
    assert [element.after[:4] for element in alert.elements] == ["Fare", "Lost"]
    assert alert.summary == "“Fare: $4” → “Fare: $5” (and 1 more)"
    assert 0 < alert.score <= 1


def test_a_resonant_change_scores_higher():
    def score(gap_hours):
        watch = Watch()
        watch.crowd(gap_hours)
        watch.alerted(f"{PROSE}<p>{blurb(Random(n // 12))}" for n in range(49))
        return watch.told[0].score, watch.told[0].elements[0].resonance

    (in_step, resonance), (out_of_step, less) = score(12), score(2)
    assert (resonance, less) == (1, pytest.approx(1 / 6, abs=1e-3))
    assert in_step > out_of_step


def test_a_consent_banner_with_no_markup_is_known_by_its_button():
    banner = "<div><p>This site stores cookies.</p><button>Accept all</button></div>"
    assert Watch().alerted([PROSE, banner + PROSE, PROSE, f"{PROSE}<p>We store cookies.</p>"]) == [
        3
    ]


def test_a_running_total_in_the_content_is_a_figure_and_not_a_counter():
    assert len(Watch().alerted(f"{PROSE}<p>Confirmed cases: {n * n}" for n in range(30))) == 29


def test_short_links_outside_main_are_a_menu_until_they_keep_coming():
    def body(n):
        links = "".join(f"<li><a href=/{i}>{town(Random(i))}</a>" for i in range(n + 4, 0, -1))
        return f"<ul>{links}</ul>"

    outside = (f"{body(n)}<main>{PROSE}</main>" for n in range(12))
    assert Watch().alerted(outside) == list(range(5, 12))
    assert Watch().alerted(PROSE + body(n) for n in range(12)) == list(range(1, 12))


def test_a_short_outage_that_recurs_alerts_each_time():
    bodies = [f"{PROSE}<p>API: {state}" for state in (["working"] * 24 + ["down"]) * 4]
    assert Watch().alerted(bodies) == [24, 25, 49, 50, 74, 75, 99]


def test_a_clock_beside_a_price_does_not_make_the_price_fleeting():
    watch = Watch()
    watch.crowd(24)
    bodies = (f"{PROSE}<p>Fare: ${n // 8} (as of {at(n):%H:%M})" for n in range(60))
    assert watch.alerted(bodies) == list(range(8, 60, 8))


def test_a_notice_before_the_main_element_is_content():
    page = f"<div class=alert>{{}}</div><main>{PROSE}</main>".format
    assert Watch().alerted([page(""), page("All sailings are cancelled")]) == [1]


def test_an_advertisement_among_the_items_of_a_list_is_learned():
    def body(n):
        items = [headline(Random(item)) for item in range(n // 6 + 20, n // 6, -1)]
        items.insert(2, advertisement(Random(n)))
        return f"<ul><li>{'<li>'.join(items)}</ul>"

    assert [n for n in Watch().alerted(map(body, range(90))) if n > 24] == list(range(30, 90, 6))


def test_a_date_that_fits_the_clock_is_told_if_it_stays():
    watch = Watch()
    told = watch.alerted(
        f"{PROSE}<p>Last outage: {2 if hour < 30 else 3} March 2026</p>" for hour in range(130)
    )
    assert len(told) == 1
    assert "3 March" in watch.alerts[0].summary


def test_todays_date_stays_quiet():
    days = (f"{PROSE}<p>{2 + (hour + 8) // 24} March 2026</p>" for hour in range(150))
    assert Watch().alerted(days) == []


@pytest.mark.parametrize(
    ("markup", "old", "new"),
    [
        ("<a href=/get?x=%s>Price list</a>", "prices2025q4.pdf", "prices2026q1.pdf"),
        ("<a href=/open?key=%s>Price list</a>", "a1b2c3d4", "z9y8x7w6"),
        ("<img src=/menu-%s.jpg>", "20260302", "20260401"),
        ("<img src=/uploads/%s.jpg>", "5f3a9b1c22", "77aa01bc9d"),
    ],
)
def test_another_file_with_a_name_like_a_token(markup, old, new):
    pages = [f"<h1>Menu</h1>{markup % name}" for name in (old, new)]
    assert Watch(every=24).alerted([pages[0]] * 10 + [pages[1]]) == [10]


@pytest.mark.parametrize("name", ["", "modal"])
def test_a_notice_below_the_footer_of_a_settled_page(name):
    page = f"<main>{PROSE}</main><footer>Ferry Ltd</footer>"
    notice = f"<div class='{name}'><p>We have recalled all batches sold since May.</p></div>"
    assert Watch(every=24).alerted([page] * 10 + [page + notice]) == [10]


def test_a_token_that_is_longer_than_the_content_is_not_the_news():
    watch, random = Watch(), Random(1)
    for _ in range(20):
        watch.send(f'{{"ok": true, "request": "{random.randbytes(16).hex()}"}}', content_type=None)
    assert watch.alerts == []


def test_a_counter_in_the_footer_that_keeps_rising_has_not_stayed():
    pages = (f"{PROSE}<footer><p id=n>{101 + n} views</p></footer>" for n in range(20))
    assert Watch().alerted(pages) == []
