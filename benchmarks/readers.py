"""Does each reader's cost grow in step with the document?

python -m benchmarks.readers

The time is that of a first fetch and of one with an edit, PDFium's process included.
"""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from random import Random

from pagetide import Engine, Fetch
from pagetide.devtools.simulation.prose import blurb, headline
from tests.support.pdfs import pdf

_RUNS = 3
_LINES_OF_A_PAGE = 25

Items = list[tuple[str, str]]


def _joined(opening: str, item: str, closing: str) -> Callable[[Items], str]:
    return lambda items: (
        opening + "".join(item.format(n, *each) for n, each in enumerate(items)) + closing
    )


def _json_feed(items: Items) -> str:
    entries = [{"id": n, "title": a, "content_text": b} for n, (a, b) in enumerate(items)]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": entries})


def _pdf(items: Items) -> bytes:
    pages = (items[at : at + _LINES_OF_A_PAGE] for at in range(0, len(items), _LINES_OF_A_PAGE))
    return pdf(*([(40, 800 - 30 * n, b) for n, (_, b) in enumerate(page)] for page in pages))


# Each with the items of a usual document.
FORMATS: dict[str, tuple[int, Callable[[Items], str | bytes]]] = {
    "RSS": (
        100,
        _joined(
            "<rss><channel>",
            "<item><guid>{}</guid><title>{}</title><description>&lt;p>{}</description></item>",
            "</channel></rss>",
        ),
    ),
    "JSON Feed": (100, _json_feed),
    "sitemap": (
        5000,
        _joined("<urlset>", "<url><loc>https://a.example/{0}/{2}</loc></url>", "</urlset>"),
    ),
    "XML": (
        1000,
        _joined("<?xml version='1.0'?><all>", "<row n='{}'><a>{}</a><b>{}</b></row>", "</all>"),
    ),
    "XHTML": (
        500,
        _joined(
            "<?xml version='1.0'?><html><body>", "<h2 id='{}'>{}</h2><p>{}</p>", "</body></html>"
        ),
    ),
    "microdata": (
        100,
        _joined(
            "<ul>", "<li itemscope><b itemprop=name>{1}</b>{2}<meta itemprop=price content={0}>", ""
        ),
    ),
    "PDF": (500, _pdf),
}


def seconds(write: Callable[[Items], str | bytes], count: int) -> float:
    items = [(headline(Random(n)), blurb(Random(n))) for n in range(count)]
    bodies = write(items), write([*items[:-1], (items[-1][0], "Withdrawn.")])
    times = []
    for _ in range(_RUNS):
        engine, began = Engine(), time.perf_counter()
        for day, body in enumerate(bodies):
            at = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day)
            records = engine.process(Fetch("https://a.example/", at, body))
        times.append(time.perf_counter() - began)
        if len(records) != 2:
            raise SystemExit("the edit raised no alert")
    return min(times)


def main() -> None:
    for name, (count, write) in FORMATS.items():
        usual, large = seconds(write, count), seconds(write, 10 * count)
        cost = f"{count:,} items in {usual * 1000:.0f} ms"
        print(f"{name}: {cost}; ten times as many take {large / usual:.1f} times that")


if __name__ == "__main__":
    main()
