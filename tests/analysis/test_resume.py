import gzip
import zipfile
from datetime import timedelta

import pytest

from pagetide import Fetch, Forget, Visit, to_json
from pagetide.devtools.simulation.site import simulate
from pagetide.kafka.admin.pacing import event_time
from tests.support.pages import URL, at
from tests.support.programs import pagetide
from tests.support.sites import NEW, OLD, site_fetch
from tests.support.views import read_folder, run

TOLD = ("changes", "alerts", "notices", "rejects")


def write(path, events):
    path.write_text("".join(f"{e if isinstance(e, str) else to_json(e)}\n" for e in events))
    return path


def analyze(*arguments, status=0):
    result = run("analyze", *arguments)
    assert result.exit_code == status, result.output
    return result.output


def files(out, topics=TOLD):
    return {topic: (out / f"{topic}.jsonl").read_bytes() for topic in topics}


def price(hours, euros):
    return Fetch(URL, at(hours), f"<main><p>The kettle costs {euros} euros.</p></main>")


def test_six_days_give_the_records_of_one_run(tmp_path):
    events = list(simulate(pages=5, days=6).events())
    start = min(event.fetched_at for event in events if isinstance(event, Fetch))
    # A site's banner changes around a midnight, and a cooldown holds alerts over each.
    for hour in range(20, 28):
        for page in range(12):
            fetch = site_fetch(page, 0, NEW if hour + page / 6 >= 24.5 else OLD)
            when = start + timedelta(hours=hour + page / 6)
            events.append(Fetch(fetch.url, when, fetch.body))
    events += (Fetch(URL, start + timedelta(hours=7 * n), f"<p>${n}") for n in range(20))
    events.sort(key=event_time)
    rules = tmp_path / "rules.toml"
    rules.write_text(f"[[rule]]\nname = 'slow'\nurl = '{URL}'\ncooldown = '30h'\n")
    days = [[] for _ in range(6)]
    for event in events:
        days[min(max(int((event_time(event) - start.timestamp()) // 86400), 0), 5)].append(event)
    inputs = [write(tmp_path / f"day{n}.jsonl", day) for n, day in enumerate(days)]

    analyze(*inputs, "--out", tmp_path / "one", "--rules", rules, "--jobs", 1)
    for file, jobs in zip(inputs, (1, 3, 2, 1, 2, 1), strict=True):
        # In a process of its own: one that has used RocksDB can't fork jobs.
        pagetide(
            "analyze", file, "--out", tmp_path / "six", "--rules", rules, "--jobs", jobs, "--resume"
        )

    everything = (*TOLD, "pages", "outlines", "recrawl")
    assert files(tmp_path / "six", everything) == files(tmp_path / "one", everything)
    notices = [notice["type"] for notice in read_folder(tmp_path / "six", "notices")]
    assert notices.count("site_change") == 1
    assert "element_muted" in notices
    assert max(alert["gathered"] for alert in read_folder(tmp_path / "six", "alerts")) > 1


def test_reading_again_adds_only_what_is_new(tmp_path):
    first = [price(0, 24), Visit(URL, "a", at(1)), "{oops", Visit(URL, "a", at(2)), price(3, 24)]
    log, out = write(tmp_path / "events.jsonl", first), tmp_path / "out"
    analyze(log, "--out", out)
    before = files(out, (*TOLD, "pages"))
    assert "skipped 5: read by an earlier run" in analyze(log, "--out", out, "--resume")
    assert files(out, (*TOLD, "pages")) == before

    grown = write(log, [*first, price(4, 19)]).read_bytes()
    (tmp_path / "events.1.gz").write_bytes(gzip.compress(grown))
    analyze(tmp_path / "events.1.gz", "--out", out, "--resume")
    assert [c["kind"] for c in read_folder(out, "changes")] == ["new", "unchanged", "visible"]
    assert [len(read_folder(out, topic)) for topic in ("alerts", "rejects")] == [1, 1]
    assert read_folder(out, "pages")[0]["revisit"]["visits"] == 2


def test_an_order_to_forget_is_obeyed_once_for_each_file(tmp_path):
    out = tmp_path / "out"
    old = write(tmp_path / "a.jsonl", [price(0, 24), Forget(URL), price(1, 24)])
    analyze(old, "--out", out)
    analyze(old, "--out", out, "--resume")
    assert len(read_folder(out, "pages")) == 1
    analyze(write(tmp_path / "b.jsonl", [price(2, 24), Forget(URL)]), "--out", out, "--resume")
    assert read_folder(out, "pages") == []


def test_without_the_flag_it_says_that_it_starts_anew(tmp_path):
    out = tmp_path / "out"
    assert "--resume" not in analyze(write(tmp_path / "a", [price(0, 24)]), "--out", out)
    assert "--resume" in analyze(write(tmp_path / "b", [price(1, 19)]), "--out", out)
    assert [change["kind"] for change in read_folder(out, "changes")] == ["new"]


def newer(out):
    with zipfile.ZipFile(out / ".state.zip", "w") as archive:
        archive.writestr("about.json", '{"format": 99}')


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda out: (out / ".state.zip").unlink(), [], "no state to go on from"),
        (lambda out: (out / ".state.zip").write_bytes(b"PK"), [], "is damaged"),
        (lambda out: (out / "changes.jsonl").write_text("{}\n"), [], "changes.jsonl was changed"),
        (newer, [], "upgrade pagetide"),
        (lambda out: None, ["--visitor-key", "other"], "another --visitor-key"),
    ],
)
def test_a_folder_that_cannot_go_on_is_refused_and_left_alone(tmp_path, spoil, options, cause):
    out = tmp_path / "out"
    analyze(write(tmp_path / "a", [price(0, 24)]), "--out", out)
    spoil(out)
    before = files(out)
    later = write(tmp_path / "b", [price(1, 19)])
    assert cause in analyze(later, "--out", out, "--resume", *options, status=1)
    assert files(out) == before
