"""Keeping versions, and erasing them."""

import json
from random import Random

import msgspec
import pytest

from pagetide import Fetch, Forget
from pagetide.devtools.simulation.prose import blurb
from pagetide.engine.state.packing import pack, unpack
from pagetide.kafka.worker.sizes.topic_limits import LEAST_MESSAGE_BYTES, TopicLimits
from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.outputs import encode_record
from pagetide.page.body import Body
from tests.support.pages import DAY, HOUR, URL, Driver, at, html
from tests.support.programs import pagetide
from tests.support.views import fetch, read_folder

TERMS = "".join(f"<p>{blurb(Random(n))}</p>" for n in range(300))


def terms(edition):
    return html(f"<h1>Terms</h1><p>This is edition {edition}.</p>{TERMS}")


def show(driver, hour, body, url=URL, **more):
    return driver.apply(Fetch(url, at(hour), body, **more), at(hour).timestamp())


def compacted(driver):
    latest = {key: part for topic, key, part in driver.outputs if topic == "versions"}
    return [part for part in latest.values() if part]


def kept(driver):
    """By the hour of its fetch, each version that the compacted topic has."""
    packed, parts = {}, compacted(driver)
    for part in parts:
        packed[part.first] = packed.get(part.first, b"") + part.data
    return {
        (part.fetched_at - at(0)).total_seconds() / HOUR: unpack(
            packed[part.first], None if part.base is None else packed[part.base]
        )
        for part in parts
    }


def test_each_distinct_version_is_kept_once_and_reads_as_it_was():
    driver = Driver(keep_versions_s=30 * DAY)
    bodies = [terms(1), terms(1), terms(1) + "<!-- -->", terms(2), "", terms(2), terms(1)]
    for hour, body in enumerate(bodies):
        show(driver, hour, body)
    driver.apply(Fetch(URL, at(2), terms("late")), at(7).timestamp())
    assert kept(driver) == {hour: Body(bodies[hour], None).snapshot for hour in (0, 3, 6)}


def test_a_small_edit_takes_few_bytes_on_the_topic_and_in_the_state():
    driver, without = Driver(keep_versions_s=30 * DAY), Driver()
    for hour in range(20):
        batches = [show(each, hour, terms(hour)) for each in (driver, without)]
    whole, *edits = (len(part.data) for part in compacted(driver))
    assert max(edits) < whole / 20
    more, less = (sum(map(len, batch.writes.values())) for batch in batches)
    assert more - less < 60
    assert compacted(without) == []


def test_a_version_is_kept_for_its_time_after_the_next_came():
    driver = Driver(keep_versions_s=DAY)
    for hour in range(100):
        show(driver, hour, terms(min(hour, 60)))
        hours = sorted(kept(driver))
        assert set(range(min(max(hour - 24, 0), 60), min(hour, 60) + 1)) <= set(hours)
        assert hours[0] >= min(hour - 48, 60)
    assert hours == [60]


def test_a_change_while_nothing_was_kept_is_taken_in_at_the_next_fetch():
    driver = Driver(keep_versions_s=DAY)
    show(driver, 0, terms(1))
    show(Driver(driver.store), 1, terms(2))
    driver.restart()
    show(driver, 2, terms(2))
    assert kept(driver)[2].texts[2] == "This is edition 2."


def test_forgetting_erases_them_also_when_no_more_are_kept():
    driver = Driver(keep_versions_s=DAY)
    for hour in range(15):
        show(driver, hour, terms(hour))
    later = Driver(driver.store)
    later.outputs = driver.outputs
    later.apply(Forget(URL), 0)
    assert compacted(later) == []
    assert later.size < 200


def test_a_large_version_comes_in_parts_that_fit_the_smallest_topic():
    driver, random = Driver(keep_versions_s=DAY), Random(1)
    url = URL.ljust(MAX_URL_LENGTH, "x")
    text = "\n".join(random.randbytes(50).hex() for _ in range(3000))
    show(driver, 0, text, url, content_type="text/plain")
    assert kept(driver)[0].texts == text.split()
    limits = TopicLimits({"versions": LEAST_MESSAGE_BYTES})
    sent = [output for output in driver.outputs if output.topic == "versions"]
    assert len(sent) > 3
    assert all(len(encode_record(part)) < limits.room(t, key.encode()) for t, key, part in sent)


def test_a_version_is_not_read_against_the_wrong_base():
    one, two, other = (Body(body, None).snapshot for body in (terms(1), terms(2), TERMS))
    with pytest.raises(ValueError, match="decompression error"):
        unpack(pack(two, pack(one)), pack(other))


def test_analyze_keeps_them_through_a_resumed_run_and_erases_them(tmp_path):
    def run(*events, options=("--resume", "--keep-versions", "1d")):
        (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, events)))
        pagetide("analyze", tmp_path / "in.jsonl", "--out", out, "--jobs", 2, *options)

    out, other = tmp_path / "out", f"{URL}/other"
    run(*(fetch(url, hour, terms(hour)) for hour in (0, 1) for url in (URL, other)))
    run(fetch(URL, 2, terms(2)), msgspec.to_builtins(Forget(other)) | {"forget": True})
    parts = read_folder(out, "versions")
    assert [(part["url"], part["seq"]) for part in parts] == [(URL, 1), (URL, 2), (URL, 3)]
    run(fetch(URL, 3, terms(3)), options=())
    assert not (out / "versions.jsonl").exists()
