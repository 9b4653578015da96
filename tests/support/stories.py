"""Pages that each show one thing which the dashboard must get right."""

from random import Random

from pagetide.devtools.simulation.prose import blurb
from pagetide.model.codec import encode_event
from tests.support.pages import PROSE, html, shop
from tests.support.sites import banner_change
from tests.support.views import fetch

PRICES, BUSY, TERMS, LINKED, POGO = (
    f"https://{name}.example/" for name in ("prices", "busy", "terms", "linked", "pogo")
)
RULES = f"""
[[rule]]
name = "kettle"
team = "sales"
url = "{PRICES}"
alert = "always"
selector = "li:first-child .price"
"""


def _busy():
    """Fetched hourly, with pauses, and new at nearly every fetch. Its footer changes twice."""
    hours = [*range(30), *range(30, 24 * 40, 48), *range(24 * 40, 24 * 40 + 30)]
    for hour in hours:
        news = f"<main>{PROSE}<p>{blurb(Random(hour - (hour == hours[-3])))}</p></main>"
        yield fetch(BUSY, hour, html(f"{news}<footer>Imprint {min(hour, 2)}</footer>", "Busy"))


def _terms():
    def edition(stop=".", pets="Dogs travel free", moved=False):
        mail = f'<a href="mailto:office@terms.example{stop}">the office</a>'
        item = "<li>Folding bicycles of any size</li>"
        return html(
            f"<main>{PROSE}<p>Write to {mail} if you want your money back.</p>"
            f"<p>Cats need a ticket. {pets} on all sailings.</p>"
            f"<h2>Allowed</h2><ul><li>Prams and pushchairs</li>{item * (not moved)}</ul>"
            f"<h2>Forbidden</h2><ul><li>Fireworks of all kinds</li>{item * moved}</ul></main>",
            "Terms of travel",
        )

    struck = "<s>Dogs travel free</s>"
    editions = edition(), edition(""), edition("", struck), edition("", struck, moved=True)
    earlier = [fetch(TERMS, -24 * day, edition()) for day in (9, 6, 3)]
    return [*earlier, *(fetch(TERMS, 24 * day, body) for day, body in enumerate(editions))]


def _pogo():
    """People come daily, and each time hop back from another page of the site, twice."""
    yield fetch(POGO, 0, html(PROSE, "Pogo"))
    for day in range(10):
        for visitor in "abcd":
            for minutes in (0, 3, 6):
                at = fetch(POGO, 24 * day + minutes / 60)["fetched_at"]
                referrer = f"{POGO}other" if minutes else None
                yield {"url": POGO, "visitor": visitor, "visited_at": at, "referrer": referrer}


def events():
    link = '<p>See the <a href="/{}">timetable</a> for all sailings.</p>'
    return [
        *(fetch(PRICES, 24 * day, html(shop(day), "Hardware shop")) for day in range(40)),
        *_busy(),
        *_terms(),
        *(fetch(LINKED, n, html(PROSE + link.format(to), "Linked")) for n, to in enumerate("aabb")),
        *_pogo(),
        *(encode_event(event).decode() for event in banner_change(pages=4)),
        *(fetch(f"nowhere-{n}", 0, "<p>Lost") for n in range(7)),
    ]
