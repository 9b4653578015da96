from datetime import UTC, datetime

import pytest

from pagetide import BadInput, Fetch, Forget, Settings, Visit
from pagetide.model import limits
from pagetide.model.codec import encode_event, load_json, split_message, to_event

WHEN = datetime(2026, 3, 1, 8, tzinfo=UTC)
FETCH = {"url": "https://example.org/", "fetched_at": "2026-03-01T08:00:00Z", "body": "x"}
VISIT = {"url": "https://example.org/", "visited_at": "2026-03-01T08:00:00Z", "visitor": "v"}


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-01T08:00:00Z",
        "2026-03-01t08:00:00.000z",
        "2026-03-01 09:30:00+01:30",
        "2026-03-01T08:00:00",
        1772352000,
        1772352000.0,
        1772352000000,
        "1772352000",
    ],
)
def test_spellings_of_a_time(spelling):
    assert to_event(FETCH | {"fetched_at": spelling}).fetched_at == WHEN


@pytest.mark.parametrize(
    ("fields", "reason", "names"),
    [
        ([], "not_an_event", "object"),
        ({"url": "https://example.org/"}, "missing_field", "fetched_at"),
        (FETCH | {"url": None}, "missing_field", "url"),
        (FETCH | {"url": 7}, "bad_field", "url"),
        (FETCH | {"url": "https://example.org/" + "é" * 3000}, "too_large", "url"),
        (FETCH | {"body": None}, "missing_field", "body"),
        (FETCH | {"body": {"a": 1}}, "bad_field", "body"),
        (FETCH | {"body_base64": "eA=="}, "bad_field", "not both"),
        (FETCH | {"body": None, "body_base64": "<p>"}, "bad_field", "base64"),
        (FETCH | {"status": 42}, "bad_field", "status"),
        (FETCH | {"status": True}, "bad_field", "status"),
        (FETCH | {"truncated": "yes"}, "bad_field", "truncated"),
        (FETCH | {"fetched_at": "2026"}, "bad_time", "fetched_at"),
        (FETCH | {"fetched_at": 1e300}, "bad_time", "fetched_at"),
        (FETCH | {"fetched_at": -5}, "bad_time", "fetched_at"),
        (VISIT | {"visitor": ""}, "missing_field", "visitor"),
        (VISIT | {"visitor": "v" * 3000}, "too_large", "visitor"),
    ],
)
def test_a_bad_event_names_its_cause(fields, reason, names):
    with pytest.raises(BadInput, match=names) as caught:
        to_event(fields)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    "event",
    [
        Fetch("https://example.org/", WHEN, "é", 200, "text/html", True, "news"),
        Fetch("https://example.org/", WHEN, b"\xff\x00"),
        Fetch("https://example.org/", WHEN, status=0),
        Visit("https://example.org/", "v", WHEN, "https://example.org/a", "Firefox"),
        Forget("https://example.org/"),
        Forget("https://example.org/", "v"),
    ],
)
def test_events_survive_json(event):
    assert to_event(load_json(encode_event(event))) == event


def test_unknown_fields_are_ignored():
    assert to_event(FETCH | {"crawler": {"name": "x"}}) == to_event(FETCH)


def test_half_a_surrogate_pair_does_not_lose_the_event():
    assert load_json(rb'{"body": "cut \ud83c here"}') == {"body": "cut \ufffd here"}


def test_a_message_holds_a_bounded_number_of_visits():
    most = limits.MAX_VISITS_PER_MESSAGE
    assert len(split_message(b"[%b]" % b",".join([b"{}"] * most))) == most
    with pytest.raises(BadInput, match="at most"):
        split_message(b"[%b]" % b",".join([b"{}"] * (most + 1)))


def test_settings_keep_their_key_to_themselves():
    assert "hush" not in repr(Settings(visitor_key="hush"))
