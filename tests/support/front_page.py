"""A front page whose readers come once a day, and always open a headline. Its item of the day
changes at their rate, and nobody opens that."""

from random import Random

from pagetide import Fetch, Visit
from pagetide.devtools.simulation.prose import headline
from tests.support.pages import at, html

FRONT = "https://paper.example/"
READERS, DAYS = 8, 6
CLICKS = READERS * DAYS


def story(number):
    return headline(Random(number))


def front_page(hour, every=2, length=5):
    numbers = range(hour // every, hour // every - length, -1)
    items = "".join(f'<li><a href="/story/{n}">{story(n)}</a></li>' for n in numbers)
    daily = f'<a href="/word/{hour // 24}">Word of the day: {story(1000 + hour // 24)}</a>'
    return html(
        '<nav><a href="/">Home</a> <a href="/about">About us</a></nav>'
        f"<main><h1>The Paper</h1><ul>{items}</ul><p id=daily>{daily}</p></main>"
    )


def fetches(page=front_page):
    return [Fetch(FRONT, at(hour), page(hour)) for hour in range(DAYS * 24)]


def visits(every=2):
    """Each click is on the newest headline."""
    found = []
    for day in range(DAYS):
        for reader in range(READERS):
            hour, name = day * 24 + reader * 2, f"reader-{reader}"
            found.append(Visit(FRONT, name, at(hour + 0.2)))
            found.append(Visit(f"{FRONT}story/{hour // every}", name, at(hour + 0.3), FRONT))
    return found


def in_order(*events):
    every = (event for some in events for event in some)
    return sorted(every, key=lambda e: e.fetched_at if isinstance(e, Fetch) else e.visited_at)


def shares(outline):
    """Those of the headlines, and that of the item of the day. `outline` is JSON."""
    blocks = outline["blocks"]
    (daily,) = (block["click_share"] for block in blocks if "Word of" in block["text"])
    return {block["click_share"] for block in blocks if block["tag"] == "li"}, daily
