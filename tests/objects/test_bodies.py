import os

import pytest

from pagetide import BadInput, Fetch, Producer, canonical_url
from pagetide.devtools.processes import LOOPBACK, free_port
from pagetide.model.codec import encode_event, split_message, to_event
from pagetide.model.limits import MAX_BODY_BYTES
from pagetide.objects.bodies import INLINE_BYTES, Bodies, BodyStoreDown
from pagetide.objects.store import ObjectStore
from tests.support.kafka import metric, read_topic, wait_until
from tests.support.pages import PROSE, URL, at
from tests.support.views import analyzed, read_folder, run
from tests.support.worker import applied, new_worker, records, send

EVENT = {"url": URL, "fetched_at": "2026-03-02T08:00:00Z"}


def put(place, **objects):
    with ObjectStore(place, "objects", OSError).using(may_create=True) as store:
        for name, data in objects.items():
            store.put(name, data)


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    """A prefix, with a secret beside it and another in a prefix that begins alike."""
    root = request.getfixturevalue("s3") if request.param == "s3" else str(tmp_path)
    put(root, **{"secret": b"no", "bodies-2/secret": b"no", "bodies/a/page 1%.html": b"<p>Yes"})
    return f"{root}/bodies"


def test_an_object_is_named_under_the_prefix_or_in_full(place):
    for reference in ("a/page 1%.html", f"{place}/a/page 1%.html"):
        assert Bodies(place).read(reference) == Bodies(f"{place}/").read(reference) == b"<p>Yes"


def test_nothing_outside_the_prefix_is_read_and_a_missing_object_is_bad_input(place):
    root = place.removesuffix("/bodies")
    outside = ["../secret", "a/../../secret", "%2e%2e/secret", "..\\secret", "/secret", "a//b"]
    outside += [f"{root}/secret", f"{place}-2/secret", f"{place}/../secret"]
    for reference in (*outside, "missing", "a/page 1%.html/b", "a\0", "x" * 2000):
        with pytest.raises(BadInput, match="body_ref"):
            Bodies(place).read(reference)


def test_a_link_out_of_the_folder_a_pipe_and_a_huge_file_are_not_read(tmp_path):
    put(tmp_path, **{"secret": b"no", "bodies/huge": bytes(MAX_BODY_BYTES + 1)})
    (tmp_path / "bodies" / "link").symlink_to(tmp_path / "secret")
    (tmp_path / "bodies" / "a").mkdir()
    os.mkfifo(tmp_path / "bodies" / "pipe")
    for name, reason in (
        ("link", "bad_field"),
        ("pipe", "bad_field"),
        ("a", "bad_field"),
        ("huge", "too_large"),
    ):
        with pytest.raises(BadInput) as caught:
            Bodies(tmp_path / "bodies").read(name)
        assert caught.value.reason == reason


def test_a_store_that_is_not_there_is_no_missing_object(s3, tmp_path, monkeypatch):
    put(s3, page=b"<p>Yes")
    with pytest.raises(BodyStoreDown, match="no such bucket"):
        Bodies("s3://no-such-bucket/bodies").read("page")
    with pytest.raises(BodyStoreDown):
        Bodies(tmp_path / "not-mounted").read("page")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(BodyStoreDown):
        Bodies(s3).read("page")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{free_port()}")
    with pytest.raises(BodyStoreDown):
        Bodies(s3).read("page")


@pytest.mark.parametrize("body", ["<meta charset=latin1>é", b"\xe9"], ids=["text", "bytes"])
def test_a_large_body_comes_back_as_it_was_given(place, body):
    bodies, small = Bodies(place), Fetch(URL, at(0), body)
    assert bodies.by_reference(small) == small
    sent = encode_event(bodies.by_reference(Fetch(URL, at(0), body * (INLINE_BYTES + 1))))
    assert len(sent) < 300
    assert bodies.read(to_event(*split_message(sent)).body_ref) == body * (INLINE_BYTES + 1)


@pytest.mark.parametrize(
    "own",
    [
        {"body": "<p>Here", "body_ref": "elsewhere"},
        {"body": "<p>Here", "body_ref": {"bucket": 7}},
        {"status": 404, "body_ref": "elsewhere"},
        {"body": "<p>Here", "backfill": True},
    ],
)
def test_a_field_of_the_senders_own_is_passed_over(own):
    fetch = to_event(EVENT | own)
    assert (fetch.body_ref, fetch.backfill) == (None, None)


def test_analyze_reads_the_store_and_says_when_it_needs_one(tmp_path):
    put(tmp_path / "bodies", page=PROSE.encode())
    events = [EVENT | {"body_ref": "page"}, EVENT | {"url": f"{URL}/2", "body_ref": "missing"}]
    out = analyzed(tmp_path, events, "--body-store", tmp_path / "bodies")
    assert [change["kind"] for change in read_folder(out, "changes")] == ["new"]
    assert "no object 'missing'" in read_folder(out, "rejects")[0]["message"]
    assert "needs --body-store" in run("analyze", tmp_path / "in.jsonl", "--out", out).output


def test_a_worker_waits_for_a_store_that_is_down(kafka, s3, s3_server, tmp_path):
    store, padding = f"{s3}/{kafka.prefix}", f"<!--{' ' * INLINE_BYTES}-->"
    with new_worker(kafka, tmp_path, "--body-store", store) as worker:
        with Producer(kafka, body_store=store) as producer:
            producer.send(Fetch(URL, at(0), PROSE + padding))
        send(kafka, "fetches", EVENT | {"url": f"{URL}/2", "body_ref": "missing"})
        applied(kafka, worker)
        put(store, second=PROSE.replace("Bicycles", "Prams").encode())
        s3_server.kill()
        try:
            send(kafka, "fetches", EVENT | {"fetched_at": at(1).isoformat(), "body_ref": "second"})
            wait_until(
                lambda: metric(worker, "pagetide_retries_total", cause="body_store"), "it waits"
            )
        finally:
            s3_server.log.unlink()
            s3_server.start()
            s3_server.wait_ready()
        applied(kafka, worker)
    assert "waiting for the store" in worker.log.read_text()
    assert max(len(message.value()) for message in read_topic(kafka, "fetches")) < 300
    assert [change["kind"] for change in records(kafka, "changes")] == ["new", "visible"]
    assert [alert["url"] for alert in records(kafka, "alerts")] == [canonical_url(URL)]
    (reject,) = records(kafka, "rejects")
    assert "no object 'missing'" in reject["message"]
