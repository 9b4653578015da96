from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide.kafka.worker.standby.placement import Offer, StateCopy, placed

OWNED, WARM = StateCopy(True, True, 100), StateCopy(True, False, 99)


def caught_up(shares, replicas):
    return {
        worker: Offer(replicas, dict.fromkeys(s.standbys, WARM) | dict.fromkeys(s.owned, OWNED))
        for worker, s in shares.items()
    }


def settled(partitions, offers, replicas):
    """Rebalance until no worker waits for a partition."""
    for _ in range(3):
        shares = placed(partitions, offers)
        if not any(share.awaited for share in shares.values()):
            return shares
        offers = caught_up(shares, replicas)
    raise AssertionError("the rebalances do not end")


@settings(max_examples=60)
@given(st.integers(1, 24), st.integers(1, 3), st.lists(st.integers(0, 6), min_size=1, max_size=14))
def test_as_workers_come_and_go_no_partition_moves_to_a_cold_copy(partitions, replicas, toggled):
    shares = {}
    for worker in map(str, toggled):
        offers = caught_up(shares, replicas)
        if offers.pop(worker, None) is None or not offers:
            offers[worker] = Offer(replicas)
        first = placed(partitions, offers)
        warm = {n for offer in offers.values() for n in offer.copies}
        for name, share in first.items():
            assert warm & set(share.owned) <= offers[name].copies.keys()
        shares = settled(partitions, offers, replicas)
        loads = [len(share.owned) for share in shares.values()]
        assert max(loads) <= min(loads) + 1
        assert sorted(n for s in shares.values() for n in s.owned) == list(range(partitions))
        for n in range(partitions):
            keepers = [share for share in shares.values() if n in share.standbys]
            assert len(keepers) == min(replicas, len(shares) - 1)
            assert all(n not in share.owned for share in keepers)
        assert placed(partitions, caught_up(shares, replicas)) == shares


def test_with_no_warm_copy_the_furthest_is_taken():
    offers = {
        name: Offer(1, {0: StateCopy(offset=at)})
        for name, at in zip("abc", (5, 90, 40), strict=True)
    }
    assert placed(1, offers)["b"].owned == [0]


def test_a_worker_that_was_cut_off_does_not_take_its_partition_back():
    offers = {"new": Offer(1, {0: StateCopy(True, True, 200)}), "cut off": Offer(1, {0: OWNED})}
    assert placed(1, offers)["new"].owned == [0]
