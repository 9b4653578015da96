"""The care that follows a death ends, however often the partition changes hands."""

from pagetide.engine.state.store import MemoryStore
from pagetide.kafka.worker.crashes import STEP, Crashes


def steps_of_short_runs(deaths, backlog):
    """The step at each message, where every owner applies ten and more input keeps coming."""
    store, steps = MemoryStore(), []
    for owner in range(deaths):
        store.write(Crashes(store, f"dead-{owner}", {"fetches": backlog}).drain({"fetches": 0}))
    for start in range(0, 2 * STEP, 10):
        crashes = Crashes(store, f"owner-{start}", {"fetches": backlog + start})
        for offset in range(start, start + 10):
            steps.append(crashes.step("fetches", offset))
            crashes.passed("fetches")
        store.write(crashes.drain({"fetches": start + 10}) | crashes.leave())
    return steps


def test_rebalances_do_not_prolong_a_search():
    assert steps_of_short_runs(deaths=2, backlog=1000) == [1] * STEP + [None] * STEP


def test_input_that_came_after_a_death_is_not_suspected():
    assert steps_of_short_runs(deaths=1, backlog=30) == [STEP] * 30 + [None] * (2 * STEP - 30)
