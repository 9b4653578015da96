"""Decoding any batch, and fitting state and messages into any topic."""

import json
from datetime import UTC, datetime
from random import Random

import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide.engine.state.store import MemoryStore
from pagetide.kafka.errors import Refused
from pagetide.kafka.worker.decoding import records_of
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.kafka.worker.sizes import pieces
from pagetide.kafka.worker.sizes.capping import encode_within
from pagetide.kafka.worker.sizes.topic_limits import LEAST_MESSAGE_BYTES, TopicLimits
from pagetide.kafka.worker.storage import parts
from pagetide.kafka.worker.storage.database import StateFolder
from pagetide.model.errors import BadInput
from pagetide.model.records import Change, ElementChange, Reject, Source


def batch_of(messages, codec):
    builder = DefaultRecordBatchBuilder(2, codec, 0, -1, -1, -1, 2**30)
    for offset, (key, value) in enumerate(messages):
        builder.append(offset, 10**12 + offset**5, key, value, [("name", b"value")] * (offset % 3))
    return memoryview(bytes(builder.build()))


@pytest.mark.parametrize("codec", range(5))
def test_each_codec_gives_the_messages_that_went_in(codec):
    rng = Random(codec)
    sizes = [*range(300), 2**20 - 50_000, *range(300), 3 * 2**20, 0]
    messages = [(None, None), *((b"%d" % n, rng.randbytes(n // 2) * 2) for n in sizes)]
    assert list(records_of(batch_of(messages, codec))) == [(n, *m) for n, m in enumerate(messages)]


@pytest.mark.parametrize("codec", range(5))
def test_a_batch_that_breaks_off_has_an_error_for_each_offset_left(codec):
    found = list(records_of(batch_of([(None, b"%d" % n * 50) for n in range(9)], codec)[:-30]))
    assert [record.offset for record in found] == list(range(9))
    assert isinstance(found[-1].value, BadInput)


def test_values_of_any_size_read_back_whole_and_leave_no_parts(tmp_path):
    state, model = StateFolder(tmp_path).open("log", 0, 0), MemoryStore()
    keys = [b"a", b"a\0", b"ab", b"b"]

    @settings(max_examples=100)
    @given(st.dictionaries(st.sampled_from(keys), st.none() | st.binary(max_size=40)))
    def check(writes):
        model.write(writes)
        state.unconfirmed = records = parts.split(writes, state.record, 7)
        assert state.scan(b"a", b"c", 3) == model.scan(b"a", b"c", 3)
        state.write(records, 1)
        assert state.scan(b"a", b"c", 3) == model.scan(b"a", b"c", 3)
        assert list(map(state.get, keys)) == list(map(model.get, keys))

    check()
    state.write(parts.split(dict.fromkeys(keys), state.record), 1)
    assert not any(map(state.record, parts.split(dict.fromkeys(keys, bytes(40)), {}.get, 7)))


def test_a_value_that_lacks_a_part_is_never_used(tmp_path):
    state = StateFolder(tmp_path).open("log", 0, 0)
    state.write(dict(list(parts.split({b"a": b"0123456789"}, {}.get, 4).items())[1:]), 1)
    with pytest.raises(Interrupted, match="not whole"):
        state.get(b"a")


def test_pieces_of_two_senders_are_joined_across_restarts():
    store, messages = MemoryStore(), [Random(n).randbytes(500) for n in (0, 1)]
    sent = [list(pieces.cut(message, 100, n, 7)) for n, message in enumerate(messages)]
    assert max(map(len, sent[0])) == 100
    joined = []
    for piece in (piece for pair in zip(*sent, strict=True) for piece in pair):
        held = pieces.Pieces(store, 2)
        joined += filter(None, [held.add("fetches", piece)])
        store.write(held.drain())
    assert joined == [(messages[0], 0, 7), (messages[1], 1, 7)]
    assert not store.entries
    with pytest.raises(BadInput):
        held.add("fetches", sent[0][1])


def test_a_record_loses_its_noise_first_and_counts_what_it_lost():
    elements = [ElementChange(f"{n}", "added", None, "x" * 500, noise="a clock") for n in range(50)]
    elements[0].path, elements[-1].noise = "p" * 9000, None
    at = datetime(2026, 1, 1, tzinfo=UTC)
    change = Change("id", "url", at, 1, 200, kind="visible", elements=elements, elements_omitted=3)
    encoded = encode_within(change, 5000)
    assert 4000 < len(encoded) <= 5000
    cut = json.loads(encoded)
    assert [element["path"] for element in cut["elements"]] == ["1", "2", "3", "4", "49"]
    assert cut["elements_omitted"] == 48


def test_a_reject_keeps_its_place_where_its_original_does_not_fit():
    reject = Reject("not_json", "why " * 9000, Source("fetches", 1, 2), bytes(9000))
    cut = json.loads(encode_within(reject, 5000))
    assert (cut["source"]["offset"], cut["original_base64"]) == (2, None)


def test_hidden_limits_are_halved_down_to_the_least():
    limits = TopicLimits().halved().halved().halved().halved()
    assert set(limits.sizes.values()) == {LEAST_MESSAGE_BYTES}
    with pytest.raises(Refused, match=r"max\.message\.bytes"):
        limits.halved()
