"""Every release must go on from the folders that `watch` and `analyze` have written.

A file in formats/ is never rewritten. A new format adds one: python -m tests.services.test_formats
"""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pagetide import Fetch, Settings, to_json
from pagetide.delivery.queues import QueuedRecord, Queues
from pagetide.engine.shard import Shard
from pagetide.fetching.schedule import LISTED, Schedule, ScheduledPage
from pagetide.model.outputs import encode_record
from pagetide.services.local_store import LocalStore
from tests.support.servers import Running, Web
from tests.support.views import START, read_folder, run

FORMATS = Path(__file__).with_name("formats")
LATEST = 1
# It is asked for through a proxy of the test's own, so that its port can stay the same.
URL = "http://127.0.0.1:9/kettle"
PAGE = "<main><p>The kettle costs {} euros.</p></main>"
FETCHES = [Fetch(URL, START.replace(2024, hour=n), PAGE.format(24 - 5 * n)) for n in range(3)]


def analyze(folder, fetches):
    (folder / "in.jsonl").write_text("\n".join(map(to_json, fetches)))
    result = run("analyze", folder / "in.jsonl", "--out", folder / "out", "--jobs", 1, "--resume")
    assert result.exit_code == 0, result.output
    (folder / "in.jsonl").unlink()


def write_watched(data):
    """Two fetches, whose alert is still to be delivered."""
    data.mkdir()
    now = FETCHES[1].fetched_at.timestamp()
    with closing(LocalStore(data / "engine.sqlite")) as store:
        shard = Shard(Settings(), store)
        for fetch in FETCHES[:2]:
            shard.apply(fetch, now)
        store.commit(batch := shard.drain())
    with closing(Queues(data / "deliveries.sqlite")) as queues:
        entry = QueuedRecord(0, "alerts", encode_record(batch.outputs[-1].record), "127.0.0.1:9")
        queues.add([("a receiver", entry)], {}, {"local alerts notices": len(batch.outputs)}, now)
    with closing(Schedule(data / "schedule.sqlite")) as schedule:
        schedule.put(ScheduledPage(URL, "127.0.0.1:9", LISTED, now, may_list=True))


@pytest.fixture(params=range(1, LATEST + 1))
def stored(request, tmp_path):
    shutil.unpack_archive(FORMATS / f"{request.param}.zip", tmp_path)
    return tmp_path


def test_analyze_goes_on(stored):
    analyze(stored, FETCHES)
    told = [alert["elements"][0]["after"] for alert in read_folder(stored / "out", "alerts")]
    assert told == ["The kettle costs 19 euros.", "The kettle costs 14 euros."]


def test_watch_delivers_what_waited_and_goes_on(stored):
    with Web({URL: PAGE.format(14)}) as proxy, Web(otherwise="") as hook:
        options = "--proxy", proxy.url, "--webhook", hook.url, "--forget-after", "36500d"
        arguments = URL, "--data", stored / "data", "--port", 0, "--delay", "0s", *options
        with Running(stored, "watch", *arguments) as watch:
            watch.wait_until(lambda: len(hook.taken()) >= 2, "both alerts are posted")
    assert [alert["seq"] for alert in hook.taken()] == [2, 3]


if __name__ == "__main__":
    assert not (FORMATS / f"{LATEST}.zip").exists()
    with TemporaryDirectory() as scratch:
        analyze(Path(scratch), FETCHES[:2])
        write_watched(Path(scratch, "data"))
        shutil.make_archive(str(FORMATS / str(LATEST)), "zip", scratch)
