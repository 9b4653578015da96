"""The folders that a release wrote with its own commands, and the events that it was given.

Each zip in releases/ is named by the commit that wrote it, and is never rewritten. To add one:

    python -m tests.support.released CHECKOUT
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from pagetide import Feedback, Fetch, KafkaConfig, Producer, Visit, to_json
from pagetide.devtools.broker import LocalBroker
from pagetide.devtools.processes import free_port
from pagetide.devtools.simulation.prose import blurb
from pagetide.kafka.topics import ensure_topics
from tests.support.pages import PROSE, at, html, shop
from tests.support.programs import pagetide
from tests.support.servers import Running, Web
from tests.support.sites import NEW, OLD, site_fetch
from tests.support.views import Watching

ARCHIVES = sorted(Path(__file__).with_name("releases").glob("*.zip"))

# What `analyze` is given. The release reads the first HOURS.
HOURS = 40
SHOP, TERMS, WALL = (f"https://{name}.example/" for name in ("shop", "terms", "wall"))
RULES = f"""
[[rule]]
name = "slow"
url = "{SHOP}"
cooldown = "30h"

[[rule]]
name = "cheaper"
team = "sales"
url = "{SHOP}"
selector = ".price"
drops_by = "12%"

[[rule]]
name = "stock"
url = "{TERMS}"
selector = "#stock"
"""


def events(hours):
    """At HOURS they leave a cooldown, a pending follow-up, a wall, feedback, a held alert and a
    rule that has stopped matching."""
    clauses = "".join(f"<p>{blurb(Random(n))}</p>" for n in range(40))
    for hour in range(hours):
        stock = "<p id=stock>In stock</p>" * (hour < HOURS - 1)
        extras = f"<p id=tip>Tip {hour}</p>{stock}<p>{min(hour, HOURS - 1)} views</p>"
        yield Fetch(SHOP, at(hour), html(shop(hour)))
        yield Fetch(TERMS, at(hour), html(f"{PROSE}<p>Edition {hour // 9}</p>{clauses}{extras}"))
        yield Fetch(WALL, at(hour), html("<h1>Access denied</h1>" if hour == HOURS - 1 else PROSE))
        yield from (Visit(SHOP, f"v{n}", at(hour)) for n in range(hour % 2, 6, 2))
        if hour == 1:
            yield Feedback(TERMS, "#tip", "noise", at(hour), scope="site")
        for page in range(4):
            yield site_fetch(page, hour, NEW if hour >= HOURS - (page == 0) else OLD)


def analyze(folder, hours, out, *options, **more):
    (folder / "in.jsonl").write_text("\n".join(map(to_json, events(hours))))
    (folder / "rules.toml").write_text(RULES)
    options += "--rules", folder / "rules.toml", "--keep-versions", "90d", "--jobs", 1
    return pagetide("analyze", folder / "in.jsonl", "--out", out, *options, **more)


# What `watch` and `fetch` are given. They ask a proxy of the test's own, so the port can stay.
SITE = "http://127.0.0.1:9"
KETTLE, SITEMAP, MAPPED, ADDED, REMOVED = (
    f"{SITE}/{name}" for name in ("kettle", "sitemap.xml", "mapped", "added", "removed")
)
LISTED = KETTLE, SITEMAP, REMOVED
WEBHOOK = f"{SITE}/hook"
LOG_LINE = '10.0.0.{} - - [02/Mar/2026:08:00:00 +0000] "GET /kettle HTTP/1.1" 200 5 "-" "Firefox"\n'


def kettle(euros):
    return f"<main><p>The kettle costs {euros} euros.</p></main>"


def site(euros):
    """The proxy. It refuses the webhook's posts, so they stay in their queue."""
    sitemap = f"<urlset><url><loc>{MAPPED}</loc></url></urlset>"
    answers = {
        f"{SITE}/robots.txt": "User-agent: *\nDisallow: /private",
        KETTLE: (200, {"ETag": f'"{euros}"'}, kettle(euros)),
        SITEMAP: (200, {"Content-Type": "application/xml"}, sitemap),
        WEBHOOK: (503, {}, ""),
    }
    return Web(answers, otherwise=PROSE)


def _write_watched(folder, env):
    (folder / "access.log").write_text(LOG_LINE.format(1) + LOG_LINE.format(2))
    with site(24) as proxy:
        options = "--proxy", proxy.url, "--webhook", WEBHOOK, "--follow", folder / "access.log"
        env = env | {"http_proxy": proxy.url, "no_proxy": ""}
        with Watching(folder, *LISTED, *options, "--site", SITE, env=env) as watch:
            watch.post("watch", {"url": ADDED})
            watch.wait_for("pages", 5)
            watch.post("unwatch", {"url": REMOVED})
            proxy.answers[KETTLE] = kettle(19)
            watch.wait_until(lambda: WEBHOOK in proxy.paths(), "the alert is refused")
            watch.wait_until(lambda: list(folder.glob("data/position-*")), "the log is read")
    return folder / "data"


def _write_on_kafka(folder, env, kafka):
    ensure_topics(kafka, 1)
    with site(24) as proxy:
        options = "--proxy", proxy.url, "--delay", "0s", "--data", folder / "fetch"
        with Running(folder, "fetch", *LISTED, *options, kafka=kafka, env=env) as fetch:
            fetch.wait_until(lambda: f"{MAPPED}: status 200" in fetch.said(), "all are fetched")
        with Producer(kafka) as producer:
            for hour, euros in enumerate((24, 19)):
                producer.send(Fetch(f"{SITE}/earlier", at(hour), kettle(euros)))
        worker = Running(
            folder,
            "worker",
            "--port",
            free_port(),
            says="Ready",
            kafka=kafka,
            env=env | {"PAGETIDE_DATA": str(folder / "worker")},
        )
        options = "--webhook", WEBHOOK, "--data", folder / "notify"
        env = env | {"http_proxy": proxy.url, "no_proxy": ""}
        with worker, Running(folder, "notify", *options, kafka=kafka, env=env) as notify:
            notify.wait_until(lambda: WEBHOOK in proxy.paths(), "the alert is refused")
    return folder / "fetch", folder / "notify"


def _write(checkout, folder):
    env = os.environ | {"PYTHONPATH": str(checkout / "streams")}
    where = [sys.executable, "-c", "import pagetide; print(pagetide.__file__)"]
    assert subprocess.check_output(where, env=env, text=True).startswith(str(checkout))
    analyze(folder, HOURS, folder / "analyze", env=env)
    written = {"analyze": folder / "analyze", "watch": _write_watched(folder, env)}
    with LocalBroker(folder / "broker") as broker:
        written["fetch"], written["notify"] = _write_on_kafka(
            folder, env, KafkaConfig(broker.bootstrap)
        )
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short=7", "HEAD"])
    path = Path(__file__).with_name("releases") / f"{commit.decode().strip()}.zip"
    with zipfile.ZipFile(path, "x", zipfile.ZIP_LZMA) as archive:
        for name, data in written.items():
            for file in sorted(data.iterdir()):
                archive.write(file, f"{name}/{file.name}")


def unpacked(archive, folder):
    shutil.unpack_archive(archive, folder)
    return folder


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        _write(Path(sys.argv[1]).resolve(), Path(scratch))
