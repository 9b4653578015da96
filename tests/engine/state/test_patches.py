"""A page's large records, stored as a base and a patch."""

from random import Random
from statistics import median

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from pagetide import Fetch, Forget, Visit
from pagetide.change.rates.trend import Trend
from pagetide.devtools.simulation.prose import blurb
from pagetide.engine.state import encoding, patches, schema
from pagetide.engine.state.keys import page_of_key
from pagetide.engine.state.store import MemoryStore
from tests.support.pages import URL, Driver, at, html

KEY = schema.CONTENT.letter + schema.page_id(URL)
EDITS = st.lists(st.tuples(st.integers(0, 9000), st.integers(0, 9000), st.integers(0, 3000)))


def news(hour):
    """Each hour an item comes at the top, which gives every later node a new number."""
    items = range(400 + hour, 0, -1)
    return html("".join(f"<li><a href=/{n}>{n}</a><p>{blurb(Random(n))}</li>" for n in items))


def apply(driver, hour):
    return driver.apply(Fetch(URL, at(hour), news(hour)), at(hour).timestamp()).writes


@given(EDITS)
def test_what_is_read_is_what_was_last_written(edits):
    store, record, rng = MemoryStore(), Random(0).randbytes(6000), Random(1)
    for start, removed, added in edits:
        record = record[:start] + rng.randbytes(added) + record[start + removed :]
        store.write(patches.write(KEY, record, store.get))
        assert patches.read(KEY, store.get) == (encoding.FORMAT, record)
    store.write(patches.write(KEY, None, store.get))
    assert store.entries == {}


def test_a_patch_never_applies_to_another_base():
    store, record = MemoryStore(), Random(0).randbytes(6000)
    for each in (record, record + b"more"):
        store.write(patches.write(KEY, each, store.get))
    store.write({KEY: encoding.framed(record[::-1])})
    with pytest.raises(zstandard.ZstdError):
        patches.read(KEY, store.get)


def test_an_edit_writes_a_fraction_of_the_page_and_a_restart_changes_no_record():
    steady, restarted = Driver(), Driver()
    sizes, bases = [], 0
    for hour in range(40):
        writes = apply(steady, hour)
        sizes.append(sum(len(value or b"") for value in writes.values()))
        bases += KEY in writes
        restarted.restart()
        apply(restarted, hour)
    assert median(sizes) < sizes[0] / 3
    assert 1 < bases < 8
    assert restarted.outputs == steady.outputs


def test_a_patch_goes_with_its_page():
    driver = Driver()
    apply(driver, 0)
    assert schema.PATCH + KEY in apply(driver, 1)
    assert page_of_key(schema.PATCH + KEY) == schema.page_id(URL)
    driver.apply(Forget(URL), at(2).timestamp())
    assert not any(map(page_of_key, driver.store.entries))


def test_a_visit_fits_no_trend_and_a_fetch_does(monkeypatch):
    driver, fitted = Driver(), Trend.fitted
    fits = []
    monkeypatch.setattr(Trend, "fitted", lambda *given: fits.append(1) or fitted(*given))
    for hour in range(3):
        apply(driver, hour)
        for visitor in "abc":
            driver.restart()
            driver.apply(Visit(URL, visitor, at(hour)), at(hour).timestamp())
            driver.tick(at(hour + 0.5).timestamp())
    profile = driver.records("pages")[-1]
    assert (len(fits), profile.revisit.visits, profile.change.count) == (3, 9, 2)
