"""`watch` and a deployment with a browser: from an edit to its picture."""

import json
import os
import stat
from io import BytesIO
from urllib.request import ProxyHandler, build_opener

import pytest
from confluent_kafka import Producer
from PIL import Image

from pagetide.archive.folder import ArchiveFolder
from pagetide.archive.warc import read_warc
from pagetide.kafka.topics import ensure_topics
from pagetide.pictures.store import Pictures, Screenshot
from tests.support.apps import REACT, VUE, Shop
from tests.support.browser import fits
from tests.support.kafka import read_topic
from tests.support.programs import pagetide, require
from tests.support.servers import Mailbox, Running, Web
from tests.support.views import Watching

pytestmark = pytest.mark.browser


def image(address):
    with build_opener(ProxyHandler({})).open(address) as answer:
        assert answer.headers["Content-Type"] == "image/jpeg"
        return answer.read()


def marks(jpeg):
    """The middle of the red and of the green frame below the captions, or None."""
    picture = Image.open(BytesIO(jpeg))
    picture = picture.crop((0, 50, *picture.size))
    found = []
    for colour in ((200, 45, 60), (20, 130, 85)):
        bands = [
            band.point(lambda value, wanted=wanted: 255 * (abs(value - wanted) < 25))
            for band, wanted in zip(picture.split(), colour, strict=True)
        ]
        box = Image.merge("RGB", bands).convert("L").point(lambda v: 255 * (v == 255)).getbbox()
        found.append(box and (box[0] + box[2]) / 2 / picture.width)
    return found


def test_an_edit_is_shown_on_the_page_in_the_dashboard_and_in_mail(tmp_path, tab):
    with Shop(REACT) as shop, Mailbox() as box:
        url, options = f"{shop.url}/", ("--no-browser-sandbox", "--notify", f"{box.url}")
        with Watching(tmp_path, url, *options) as watch:
            watch.wait_until(lambda: ", rendered" in watch.said(), "it is rendered")
            shop.goods[1]["price"] = 79
            watch.wait_for("alerts", 1)
            (alert,) = watch.api("alerts")["items"]
            whole = image(f"{watch.address}api/picture?alert={alert['id']}")
            assert marks(whole) == [pytest.approx(0.25, abs=0.02), pytest.approx(0.75, abs=0.02)]
            assert watch.api("screenshots", url=url)["total"] == 2

            for width in (1280, 390):
                tab.set_viewport_size({"width": width, "height": 800})
                tab.goto(f"{watch.address}alert?id={alert['id']}")
                tab.get_by_alt_text("The page after the change").wait_for()
                assert fits(tab)
            watch.wait_until(lambda: "€79" in str(watch.api("outline", url=url)), "it is outlined")
            tab.goto(f"{watch.address}page?url={url}")
            tab.locator(".veiled").wait_for()
            assert [each[:3] for each in tab.locator(".spot").all_text_contents()] == ["€79"]
            tab.get_by_label("Keep what is slower or fixed").check()
            tab.locator(".spot", has_text="Milk pan").wait_for(state="attached")
            tab.get_by_label("Show").first.select_option("rate")
            assert tab.locator(".tinted .spot:not(.never)").count() == 1
            assert fits(tab)
            tab.get_by_label("Show").first.select_option("text")
            tab.locator(".block", has_text="€79").wait_for()
            watch.wait_until(lambda: box.mails, "the mail comes")
    assert [part.get_content() for part in box.mails[0].iter_attachments()] == [whole]
    (picture,) = box.mails[0].iter_attachments()
    assert (
        f'src="cid:{picture["Content-ID"][1:-1]}"' in box.mails[0].get_body(["html"]).get_content()
    )
    assert "Stock pot" in box.text()
    assert stat.S_IMODE((tmp_path / "data" / "pictures").stat().st_mode) == 0o700


@pytest.mark.kafka
def test_a_deployments_event_names_its_picture_and_forgetting_erases_it(tmp_path, kafka):
    require("chromium")
    ensure_topics(kafka, 1)
    pictures, archive = tmp_path / "pictures", ArchiveFolder(tmp_path / "archive")
    with Shop(VUE) as shop:
        url, options = f"{shop.url}/#/prices", ("--pictures", pictures, "--no-browser-sandbox")
        options += "--archive", archive.path
        with Running(tmp_path, "fetch", url, *options, "--data", tmp_path, kafka=kafka) as fetch:
            fetch.wait_until(lambda: ", rendered" in fetch.said(), "it is rendered")
            (event,) = (json.loads(each.value()) for each in read_topic(kafka, "fetches"))
            assert (event["url"], event["rendered"]) == (url, True)
            assert Image.open(pictures / event["picture"]).size == (1280, 800)
            (drawn,) = map(read_warc, archive.files(url))
            assert (drawn.fetch.rendered, "Server" in dict(drawn.headers)) == (True, True)
            # As a worker writes it for a page that it forgets.
            producer = Producer({"bootstrap.servers": kafka.bootstrap})
            producer.produce(kafka.topic("recrawl"), None, url)
            producer.flush()
            fetch.wait_until(lambda: not any(pictures.iterdir()), "the fetcher erases it")
    Pictures(pictures).put(url, 0, Screenshot(b"", b""))
    pagetide("forget", url, "--pictures", pictures, "--archive", archive.path, kafka=kafka)
    assert [*pictures.iterdir(), *archive.path.iterdir()] == []


def test_a_new_export_of_cookies_is_read_while_it_runs(tmp_path):
    export = "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t{}".format
    (cookies := tmp_path / "cookies.txt").write_text(export("old"))
    (sites := tmp_path / "sites.toml").write_text('[[site]]\nhost = "*"\ncookies = "cookies.txt"')
    with Web({"/": "<p>Open"}) as web, Watching(tmp_path, web.url, "--sites", sites) as watch:
        watch.wait_until(lambda: "/" in web.paths(), "it is fetched")
        cookies.write_text(export("new"))
        watch.wait_until(lambda: web.asked[-1].headers["Cookie"] == "session=new", "it is sent")
    assert web.asked[1].headers["Cookie"] == "session=old"


def test_with_no_browser_the_alert_says_how_to_get_one(tmp_path):
    nothing = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    with Web({"/": VUE}) as web, Watching(tmp_path, web.url, env=nothing) as watch:
        watch.wait_for("alerts", 1)
        (alert,) = watch.api("alerts")["items"]
    assert "until scripts draw it, and there is no browser: install Chromium" in alert["summary"]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (("--browser", "no-such-program"), "--browser no-such-program is no executable"),
        (("--browser", "ftp://127.0.0.1/?token=hush"), "--browser must be an address such as"),
        (("--pictures", "gs://bucket"), "--pictures must be a folder, or a URL such as s3://"),
        (("--render", "always", "--browser", "false", "--no-browser-sandbox"), "does not start"),
        pytest.param(
            ("--render", "always", "--browser", "chromium"),
            "sandbox does not work as root; if a container or the like confines it, give "
            "--no-browser-sandbox",
            marks=pytest.mark.skipif(os.geteuid() != 0, reason="only root has no sandbox"),
        ),
    ],
)
def test_a_browser_that_cannot_work_ends_the_start(tmp_path, options, says):
    where = "--data", tmp_path, "--port", 0
    status = 2 if "--pictures" in options else 1
    said = pagetide("watch", "127.0.0.1:9", *where, *options, status=status).stderr
    assert (says in said, "hush" in said) == (True, False), said
