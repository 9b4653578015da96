"""Pages of several kinds, and the state that a release stored after watching them.

The files in tests/engine/state/formats are never rewritten. Each was written by its own release:

    python -m tests.support.stored
"""

import base64
import json
from pathlib import Path
from random import Random

from pagetide import Fetch
from pagetide.devtools.simulation.prose import advertisement, blurb
from pagetide.engine.state import encoding
from pagetide.engine.state.store import MemoryStore
from tests.support.pages import PROSE, Driver, at, html

FORMATS = Path(__file__).parents[1] / "engine" / "state" / "formats"
HOURS = 24
LONG = "".join(f"<p>{blurb(Random(n))}</p>" for n in range(20))
SHOP = (
    '<script type="application/ld+json">{"@type": "Offer", "price": "34.00"}</script>'
    "<p><a href=/a>home</a><a href=/b>models</a></p><button disabled>Buy</button>"
    "<iframe src=/map></iframe>"
)
FEED = (
    "<?xml version='1.0'?><rss version='2.0'><channel><title>Ferry</title>\n"
    "<item><guid>1</guid><title>The slipway is {}</title></item>\n</channel></rss>"
)
XHTML = (
    '<html xmlns="http://www.w3.org/1999/xhtml"><head><title>Ferry</title></head>'
    "<body><p>The slipway is {}</p></body></html>"
)


def _html(extra):
    return lambda hour, word: html(f"{PROSE}<p>The slipway is {word}.</p>{extra(hour)}")


# By name: the content type, and the body for an hour and a word that stands in its content.
PAGES = {
    "still": ("text/html", _html(lambda hour: "")),
    "advertisement": ("text/html", _html(lambda h: f"<div>{advertisement(Random(h))}</div>")),
    "two-variants": ("text/html", _html(lambda h: f"<h2>{['Book now', 'Reserve it'][h % 2]}</h2>")),
    "clock": ("text/html", _html(lambda h: f"<p>Cached at {at(h - Random(h).random()):%H:%M}")),
    "counter": ("text/html", _html(lambda h: f"<footer>Caller {1000 + h * h + h}</footer>")),
    "shop": ("text/html", _html(lambda hour: SHOP)),
    "cut-down": ("text/html", _html(lambda hour: LONG * (hour < HOURS - 2))),
    "json": ("application/json", lambda _, word: json.dumps({"slipway": word, "berths": [1, 2]})),
    "text": ("text/plain", lambda _, word: f"Notices\nThe slipway is {word}\n"),
    "xhtml": ("application/xhtml+xml", lambda _, word: XHTML.format(word)),
    "feed": ("application/rss+xml", lambda _, word: FEED.format(word)),
    "feed-as-text": ("text/xml", lambda _, word: FEED.format(word)),
    "file": ("application/zip", lambda _, word: b"PK\x03\x04" + word.encode()),
}


def fetch_of(name, hour, word="open"):
    content_type, body = PAGES[name]
    return Fetch(f"https://{name}.example/", at(hour), body(hour, word), content_type=content_type)


def load(name):
    store = MemoryStore()
    stored = json.loads((FORMATS / f"{name}.json").read_text())
    store.write({bytes.fromhex(key): base64.b64decode(value) for key, value in stored.items()})
    return store


def save(name, store):
    entries = {key.hex(): base64.b64encode(value).decode() for key, value in store.entries.items()}
    with (FORMATS / f"{name}.json").open("x") as file:
        file.write(json.dumps(entries, indent=1) + "\n")


if __name__ == "__main__":
    driver = Driver()
    for hour in range(HOURS):
        for name in PAGES:
            driver.apply(fetch_of(name, hour), at(hour).timestamp())
        driver.tick(at(hour).timestamp() + 60)
    save(f"{encoding.FORMAT}-pages", driver.store)
