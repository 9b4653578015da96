"""A list that is brought along, under `watch`."""

import json
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise

from tests.support.pages import PROSE, html
from tests.support.servers import Web
from tests.support.views import Watching, run

INTERVALS_S = (2, 5, 3600, None)


def test_300_imported_watches_run_each_at_its_own_interval_beside_a_crawl(tmp_path):
    def exported(n):
        seconds, url = INTERVALS_S[n % 4], f"{sites[n % 5].url}/{n}"
        own = {"time_between_check": {"seconds": seconds}, "time_between_check_use_default": False}
        return {"url": url, "title": f"Watch {n}", "paused": seconds is None} | own

    def times(n):
        return [each.at for each in sites[n % 5].asked if each.path == f"/{n}"]

    with ExitStack() as stack:
        sites = [stack.enter_context(Web(otherwise=html(PROSE, "Ferry"))) for _ in range(5)]
        source = {"watching": {f"id-{n}": exported(n) for n in range(300)}, "settings": {}}
        (tmp_path / "url-watches.json").write_text(json.dumps(source))
        imported = run("import", tmp_path / "url-watches.json")
        section = f'\n[[watch]]\nurl = "{sites[0].url}/g/"\ncrawl = "/g/*"\n'
        (file := tmp_path / "watches.toml").write_text(imported.stdout + section)
        hook = stack.enter_context(Web(otherwise=""))
        watching = stack.enter_context(Watching(tmp_path, file, "--webhook", hook.url))

        watching.wait_until(lambda: "/g/" in sites[0].paths(), "the section has had a round")
        sites[0].answers["/g/"] = html(f"{PROSE}<a href=new>New rules</a>", "Ferry")
        watching.wait_until(
            lambda: all(len(times(n)) >= 3 - n % 4 for n in range(300)) and len(hook.taken()) > 1,
            "each has had its fetches",
        )
        assert watching.api("pages", q="Watch 299")["items"][0]["paused"]
    for n in range(300):
        assert all(b - a >= INTERVALS_S[n % 4] for a, b in pairwise(times(n)))
    assert Counter(len(times(n)) for n in range(300) if n % 4 > 1) == {1: 75, 0: 75}
    assert sorted(each["type"] for each in hook.taken()) == ["content", "page_added"]
