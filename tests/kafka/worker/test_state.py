import os
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide.engine.state.store import MemoryStore
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import TOMBSTONE_LIFE_S
from pagetide.kafka.worker.partition import Restoring
from pagetide.kafka.worker.record_batches import Interrupted, RecordBatch
from pagetide.kafka.worker.storage.database import StateFolder

KEYS = st.lists(st.sampled_from([b"\x00", b"a", b"\xff"]), max_size=3).map(
    lambda k: b"k" + b"".join(k)
)
WRITES = st.dictionaries(KEYS, st.none() | st.binary(max_size=2), max_size=12)


@pytest.fixture
def folder(tmp_path):
    return StateFolder(tmp_path)


def filled(folder):
    state = folder.open("log", 0, 0)
    state.write({b"key%d" % n: os.urandom(100) for n in range(1000)}, 7)
    state.close()
    return state.path


def test_reads_agree_with_the_engines_own_store(folder):
    state, model = folder.open("log", 0, 0), MemoryStore()

    @settings(max_examples=200)
    @given(WRITES, KEYS, KEYS, st.integers(1, 6))
    def check(writes, start, stop, limit):
        model.write(writes)
        state.unconfirmed = writes
        seen = [(state.scan(start, stop, limit), state.get(start))]
        state.write(writes, 1)
        seen.append((state.scan(start, stop, limit), state.get(start)))
        assert seen == 2 * [(model.scan(start, stop, limit), model.get(start))]

    check()


def test_a_copy_is_kept_with_its_offset(folder):
    filled(folder)
    state = folder.open("log", 0, 7)
    assert (state.restored, len(state.get(b"key1"))) == (7, 100)


def age(path):
    long_ago = time.time() - TOMBSTONE_LIFE_S
    os.utime(path / "pagetide-current", (long_ago, long_ago))


@pytest.mark.parametrize(
    ("changelog", "end", "spoil"),
    [
        ("another", 7, lambda path: None),
        ("log", 6, lambda path: None),
        ("log", 7, age),
        ("log", 7, lambda path: (path / "CURRENT").write_text("junk")),
        ("log", 7, lambda path: (path / "CURRENT").unlink()),
        ("log", 7, lambda path: [file.unlink() for file in path.glob("*.sst")]),
    ],
)
def test_a_copy_that_cant_be_trusted_is_never_half_used(folder, changelog, end, spoil):
    spoil(filled(folder))
    state = folder.open(changelog, 0, end)
    assert (state.restored, state.get(b"key1")) == (0, None)


def test_damage_found_by_a_read_gets_the_copy_replaced(folder):
    (table,) = filled(folder).glob("*.sst")
    with table.open("r+b") as file:
        file.seek(50_000)
        file.write(bytes(100))
    state = folder.open("log", 0, 7)
    with pytest.raises(Interrupted, match="Corruption"):
        state.scan(b"k", b"l", 1000)
    state.close()
    assert folder.open("log", 0, 7).restored == 0


def test_stale_copies_are_swept_away(folder):
    path = filled(folder)
    folder.sweep([])
    age(path)
    folder.sweep([path])
    assert path.exists()
    folder.sweep([])
    assert not path.exists()


def test_two_workers_cant_share_a_folder(folder, tmp_path):
    with pytest.raises(KafkaProblem, match="its own --data"):
        StateFolder(tmp_path)


def test_a_restore_takes_no_step_back_and_no_leap(folder):
    restoring = Restoring(None, folder.open("log", 0, 9), 9)

    def record_batch(start, end, *records):
        return RecordBatch("changelog", 0, 1, start, start, end, list(records))

    restoring.restore(record_batch(0, 3, (0, b"a", b"old"), (1, b"a", b"new")))
    restoring.restore(record_batch(0, 5, (0, b"a", b"old"), (3, b"b", b"1")))
    assert restoring.state.scan(b"a", b"c", 9) == [(b"a", b"new"), (b"b", b"1")]
    with pytest.raises(Interrupted, match="offset 5"):
        restoring.restore(record_batch(6, 9))
