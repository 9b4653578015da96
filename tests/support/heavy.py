"""Pages within the limits on input that cost the most, each as a function of its version."""

import json
from random import Random


def _words(seed, count):
    rng = Random(seed)
    return [f"{rng.getrandbits(24):06x}" for _ in range(count)]


def price_list(n, lines=280_000):
    return "".join(
        f"Article {i:06} of the spring catalogue, {10 + (i * 7 + n) % 89}.{i % 100:02} EUR\n"
        for i in range(lines)
    )


def new_text(n, lines=23_000):
    words = _words(n, 100 * lines)
    return "\n".join(" ".join(words[at : at + 100]) for at in range(0, len(words), 100))


def products(n, items=50_000):
    return json.dumps(
        [
            {"id": i, "name": f"Part {i}", "price": 100 + i % 900 + n, "stock": (i + n) % 50}
            for i in range(items)
        ]
    )


def sitemap(n, items=50_000):
    urls = (
        f"<url><loc>https://example.org/{i}</loc><lastmod>2026-02-{n + 1:02}</lastmod></url>"
        for i in range(items)
    )
    return f"<urlset>{''.join(urls)}</urlset>"


def table(n, rows=50_000):
    cells = zip(_words(0, rows), _words(n + 1, rows), strict=True)
    body = "".join(f"<tr><td>{a}<td>{b}<td>{i + n}" for i, (a, b) in enumerate(cells))
    return f"<h1>Stock</h1><table>{body}</table>"


def stock_list(n, rows=24_000):
    """3 MB, which compress to a fifth. A version has one edit."""
    body = "".join(
        f'<tr class="row row-of-the-stock-list"><td class="code">{code}<td class="lot">{lot}'
        f'<td class="count of-the-stock">{i % 7 + n * (i == 5)} pieces'
        for i, (code, lot) in enumerate(zip(_words(0, rows), _codes(rows), strict=True))
    )
    return f"<h1>Stock</h1><table>{body}</table>"


def _codes(count):
    rng = Random(1)
    return [rng.randbytes(16).hex() for _ in range(count)]


def _shuffled(n):
    lines = price_list(0).splitlines()
    Random(n).shuffle(lines)
    return "\n".join(lines)


def _long_paragraphs(n, words=2500, count=900):
    fresh = _words(n, words * count)
    return "".join(
        f"<h2>Chapter {p} of the collected reports</h2><p>{' '.join(fresh[p::count])}"
        for p in range(count)
    )


def _feed(description, items):
    body = "".join(
        f"<item><guid>{i}</guid><description><![CDATA[{description(i)}]]></description></item>"
        for i in range(items)
    )
    return f"<rss><channel><title>News</title>{body}</channel></rss>"


def _sorted_shop(n):
    items = [
        f"<li><h3>Lamp number {i}</h3><p>{i % 90 + n} EUR<p>{i % 9} days ago" for i in range(70_000)
    ]
    Random(n).shuffle(items)
    return f"<h1>Lamps</h1><ul>{''.join(items)}</ul>"


def _small_gaps(n):
    words = _words(n, 280_000)
    return "\n".join(
        f"A heading that stays, number {i}" if i % 60 == 0 else f"{w} {w[::-1]} " * 3
        for i, w in enumerate(words)
    )


TEXT, HTML, JSON, XML = "text/plain", "text/html", "application/json", "application/xml"
PAGES = {
    "price list": (TEXT, price_list),
    "new text": (TEXT, new_text),
    "shuffled lines": (TEXT, _shuffled),
    "every other line": (
        TEXT,
        lambda n: "".join(f"Line {i} of the list, {i % 2 * n}\n" for i in range(290_000)),
    ),
    "small gaps": (TEXT, _small_gaps),
    "one line": (TEXT, lambda n: " ".join(_words(n, 2_300_000))),
    "unspaced": (
        TEXT,
        lambda n: "".join(map(chr, Random(n).choices(range(0x4E00, 0x9000), k=5_500_000))),
    ),
    "products": (JSON, products),
    "CSV": (
        TEXT,
        lambda n: "Part,Price\n" + "".join(f"P{i},{i % 2 * n}\n" for i in range(290_000)),
    ),
    "deep JSON": (
        JSON,
        lambda n: "[" * 400 + json.dumps([i + n for i in range(0, 580_000, 2)]) + "]" * 400,
    ),
    "sitemap": (XML, sitemap),
    "largest sitemap": (XML, lambda n: sitemap(n, 99_000)),
    "deep XML": (XML, lambda n: "<a>" * 190 + "<b>x</b>" * (290_000 + n) + "</a>" * 190),
    "feed of HTML": (XML, lambda n: _feed(lambda i: f"<p>Story {i}, <b>take {n}</b></p>", 95_000)),
    "feed of nests": (
        XML,
        lambda n: _feed(lambda i: "<div>" * 19_000 + f"{n}" + "</p>" * 19_000, 90),
    ),
    "other sitemap": (XML, lambda n: sitemap(n, 99_000).replace("org/", f"org/{n}/")),
    "long item": (XML, lambda n: _feed(lambda _: f"<p>{n}" * 70_000, 20)),
    "stray tags": (HTML, lambda n: "<div>" * 2000 + f"{n}" + "</p>" * 4_000_000),
    "empty paragraphs": (HTML, lambda n: f"{n}" + "</p>" * 1_400_000),
    "one block of links": (
        HTML,
        lambda n: "".join(f"<a href=/{i}/{n}>Page</a> " for i in range(290_000)),
    ),
    "two words": (TEXT, lambda n: " ".join(Random(n).choices("ab", k=8_000_000))),
    "dates": (
        TEXT,
        lambda n: "".join(
            f"{i}: " + f"{n + 1} March 2026 10:{i % 60:02}, " * 60 + "\n" for i in range(12_000)
        ),
    ),
    "sorted shop": (HTML, _sorted_shop),
    "microdata": (
        HTML,
        lambda n: "<div itemscope>" + f"<p>x<meta itemprop=price content={n}>" * 140_000,
    ),
    "long keys": (
        JSON,
        lambda n: json.dumps({"k" * 8_000_000: [n + i for i in range(0, 200_000, 2)]}),
    ),
    "long link": (HTML, lambda n: f"<a href={'x' * 8_000_000}>" + f"<p>{n}" * 100_000),
    "long tag": (HTML, lambda n: f"<{'x' * 8_000_000}>" + f"<p>{n}" * 100_000),
    "long XML tag": (XML, lambda n: "<{0}>{1}</{0}>".format("x" * 4_000_000, f"{n}<b/>" * 100_000)),
    "keys on every value": (
        JSON,
        lambda n: json.dumps({"key " * 30: [f"{i} is now {n} " * 3 for i in range(290_000)]}),
    ),
    "table": (HTML, table),
    "largest table": (HTML, lambda n: table(n, 70_000)),
    "wide row": (
        HTML,
        lambda n: "<table><tr>" + "<td>" * n + "<td>x<td>" * 100_000 + "<td>" * (9 - n),
    ),
    "links": (HTML, lambda n: "".join(f"<p><a href=/{i}/{n}>Page {i}</a>" for i in range(145_000))),
    "deep list": (
        HTML,
        lambda n: "<div>" * 500 + "".join(f"<p>Item {i} at {n}" for i in range(290_000)),
    ),
    "paragraphs": (HTML, _long_paragraphs),
    "chapters": (HTML, lambda n: _long_paragraphs(n, 30_000, 75)),
    "grows": (
        HTML,
        lambda n: "<h1>All</h1>" + "".join(f"<div>Item {i}</div>" for i in range(n % 2 * 290_000)),
    ),
    "many lists": (
        HTML,
        lambda n: "".join(
            f"<ul><li>Shelf {i} of the store" + f"<li>new {i}" * (n % 2) + "</ul>"
            for i in range(95_000)
        ),
    ),
    "breaks": (HTML, lambda n: "<p>" + "".join(f"Line {i} at {n}<br>" for i in range(290_000))),
}
