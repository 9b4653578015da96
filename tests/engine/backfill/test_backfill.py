from random import Random

import pytest
from msgspec.structs import replace

from pagetide import Fetch, Forget
from pagetide.devtools.simulation.prose import blurb, headline
from pagetide.engine.state.redistribution import Redistribution
from pagetide.engine.state.schema import page_id
from tests.support.pages import DAY, PROSE, URL, Driver, at, html

NOW = at(1000).timestamp()
END = Fetch(URL, at(0), status=0, backfill="end_of_archive")
TOLD = ("changes", "alerts", "notices", "items", "passages")


def fetch(hour, slipway="open"):
    """A tip that is new at each fetch, and a notice that changes every 25 hours."""
    tip, notice = headline(Random(hour)), blurb(Random(hour // 25))
    body = f"<main>{PROSE * 3}<p>The slipway is {slipway}.<p>{notice}<h4>{tip}</h4></main>"
    return Fetch(URL, at(hour), html(body))


class Deployment(Driver):
    def live(self, *events):
        told = len(self.outputs)
        for event in events:
            self.apply(event, NOW)
        return [output.record for output in self.outputs[told:] if output.topic == "alerts"]

    def archive(self, fetches, ends=True):
        told = len(self.outputs)
        self.live(*(replace(each, backfill="archived") for each in fetches), *[END] * ends)
        self.shard.release(NOW)
        self.commit()
        assert [output for output in self.outputs[told:] if output.topic in TOLD] == []

    @property
    def profile(self):
        self.restart()
        return self.shard.describe(URL).profile()


def watched(hours):
    deployment = Deployment(emit=("items", "passages"))
    deployment.live(*map(fetch, hours))
    return deployment


def test_without_its_past_a_page_alerts_on_its_noise():
    assert watched([135]).live(fetch(136))


@pytest.mark.parametrize("live", [0, 1, 3, 40])
def test_a_page_knows_what_it_would_if_it_had_been_watched_all_along(live):
    deployment, all_along = watched(range(135, 135 + live)), watched(range(135 + live))
    deployment.archive(map(fetch, range(135)))
    found, expected = deployment.profile, all_along.profile
    for name in ("fetches", "first_fetch_at", "last_fetch_at", "fetch_interval_s"):
        assert getattr(found, name) == getattr(expected, name)
    # The first live version is gone once it has changed, so one change can be in doubt.
    assert expected.change.count - (live > 1) <= found.change.count <= expected.change.count
    assert (found.verdicts["new"], sum(found.verdicts.values())) == (1, 135 + live)
    assert found.change.rate_per_day == pytest.approx(expected.change.rate_per_day, rel=0.15)
    rates = [{e.text: e.mean_interval_s for e in each.elements} for each in (found, expected)]
    assert rates[0] == pytest.approx(rates[1], rel=0.05)

    assert deployment.live(fetch(135 + live)) == [] or (135 + live) % 25 == 0
    (alert,) = deployment.live(fetch(136 + live, "closed"))
    assert [(e.before, e.after) for e in alert.elements] == [
        ("The slipway is open.", "The slipway is closed.")
    ]
    assert [change.seq for change in deployment.records("changes")] == [*range(1, live + 3)]
    assert alert.seq == live + 2


def test_the_latest_version_stays_the_baseline_and_a_newer_archive_hides_no_change():
    deployment = Deployment()
    deployment.live(fetch(135, "closed"))
    deployment.archive(fetch(hour, "flooded" if hour > 135 else "open") for hour in range(140))
    assert deployment.profile.fetches == 136
    (alert,) = deployment.live(fetch(141, "flooded"))
    assert "closed" in alert.elements[0].before


@pytest.mark.parametrize("live", [[], [60, 61]])
def test_it_can_be_killed_and_be_run_twice(live):
    once, again = watched(live), watched(live)
    archive = list(map(fetch, range(60)))
    once.archive(archive)
    again.archive(archive[:25], ends=False)
    again.restart()
    again.archive(archive)
    again.archive(archive)
    assert again.profile == once.profile
    assert again.store.entries.keys() == once.store.entries.keys()


def test_a_live_fetch_in_the_middle_is_neither_late_nor_compared_with_the_archive():
    deployment = Deployment()
    deployment.archive(map(fetch, range(30)), ends=False)
    assert deployment.live(fetch(100, "closed")) == []
    deployment.archive(map(fetch, range(30, 60)))
    assert [change.kind for change in deployment.records("changes")] == ["new"]
    assert deployment.profile.fetches == 61


def test_archives_can_come_one_after_the_other_in_either_order():
    deployment = Deployment()
    for hours in (range(20, 40), range(40, 60), range(20)):
        deployment.archive(map(fetch, hours))
    assert deployment.profile.fetches == 60
    assert deployment.live(fetch(60)) == []
    assert deployment.records("changes")[0].seq == 1


def test_nothing_of_the_archive_is_told_later():
    deployment = Deployment()
    stays = [replace(fetch(12), fetched_at=at(hour)) for hour in range(13, 30)]
    deployment.archive([*map(fetch, range(13)), Fetch(URL, at(12.5), status=503)])
    assert deployment.live(*stays) == []


def test_a_page_that_has_only_failed_gets_its_baseline_and_stays_failing():
    deployment = Deployment()
    deployment.live(Fetch(URL, at(50), status=503))
    deployment.archive(map(fetch, range(20)))
    assert (deployment.profile.health, deployment.profile.fetches) == ("failing", 21)
    assert [a.type for a in deployment.live(fetch(51, "closed"))] == ["recovered", "content"]


@pytest.mark.parametrize("how", ["order", "expiry"])
def test_an_unfinished_archive_moves_and_is_erased_with_its_page(how):
    def own():
        return {key for key in deployment.store.entries if page_id(URL) in key}

    deployment = Deployment()
    deployment.archive(map(fetch, range(5)), ends=False)
    deployment.tick(NOW + 60)
    entries = deployment.store.entries
    moved = Redistribution(3, lambda url: 2).deal(entries.items(), entries.get)
    assert set() < own() <= {each.key for each in moved if each.partition == 2}
    assert deployment.records("pages") == []
    deployment.live(Forget(URL)) if how == "order" else deployment.tick(NOW + 400 * DAY)
    assert own() == set()
