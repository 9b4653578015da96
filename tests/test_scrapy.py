import subprocess
import sys
from unittest.mock import Mock

from pagetide import scrapy
from pagetide.kafka.topics import ensure_topics
from pagetide.model.codec import load_json, to_event
from pagetide.scrapy import SendFetches
from tests.support.kafka import read_topic
from tests.support.programs import doc_blocks
from tests.support.servers import Web

SPIDER = """
import scrapy

class Shop(scrapy.Spider):
    name, start_urls = "shop", [{url!r}]
    custom_settings = dict(
        EXTENSIONS=EXTENSIONS, PAGETIDE_BOOTSTRAP={bootstrap!r}, PAGETIDE_PREFIX={prefix!r},
        ROBOTSTXT_OBEY=True, TELNETCONSOLE_ENABLED=False, HTTPPROXY_ENABLED=False,
    )

    def parse(self, response):
        for link in response.css("a::attr(href)").getall():
            meta = dict(pagetide_category="shop", pagetide_skip="cart" in link)
            yield response.follow(link, meta=meta)
"""


def test_a_crawl_feeds_the_topic_with_the_documented_settings(tmp_path, kafka):
    ensure_topics(kafka, 1, None)
    (settings,) = (block for block in doc_blocks("fetching.md", "python") if "EXTENSIONS" in block)
    latin = "<p>Café".encode("latin-1")
    answers = {"/": "".join(f"<a href=/{name}>.</a>" for name in ("old", "gone", "cart"))}
    answers |= {"/old": (301, {"Location": "/new"}, ""), "/new": latin, "/cart": "<p>Cart"}
    with Web(answers) as web:
        given = {"url": f"{web.url}/", "bootstrap": kafka.bootstrap, "prefix": kafka.prefix}
        (spider := tmp_path / "shop.py").write_text(settings + SPIDER.format(**given))
        command = [sys.executable, "-m", "scrapy", "runspider", spider]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "'pagetide/sent': 3" in done.stderr, done.stderr
    fetches = [to_event(load_json(message.value())) for message in read_topic(kafka, "fetches")]
    found = {f.url.removeprefix(web.url): (f.status, f.category) for f in fetches}
    assert found == {"/": (200, None), "/old": (200, "shop"), "/gone": (404, "shop")}
    assert latin in [fetch.body for fetch in fetches]


def test_variables_are_read_as_the_commands_read_them(monkeypatch):
    monkeypatch.setenv("PAGETIDE_BOOTSTRAP", "127.0.0.1:9")
    monkeypatch.setenv("PAGETIDE_TLS", "yes")
    monkeypatch.setenv("PAGETIDE_CLIENT_SETTING", "linger.ms=5 client.id='my crawler'")
    monkeypatch.setattr(scrapy, "Producer", Mock())
    SendFetches.from_crawler(Mock(settings={}))
    config = scrapy.Producer.call_args.args[0]
    assert config.tls
    assert config.client_settings == {"linger.ms": "5", "client.id": "my crawler"}
