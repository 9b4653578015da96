"""Who runs each partition, and who keeps a standby copy of it.

As in Kafka Streams, being served comes before balance. A partition goes to the best copy of its
state. Where balance wants it on a worker with a worse one, that worker first gets a standby, and
asks for another rebalance once that has caught up.
"""

from collections import Counter
from collections.abc import Mapping
from math import ceil

from msgspec import Struct


class StateCopy(Struct, frozen=True, order=True):
    """A worker's copy of a partition. Of two, the greater is better. A warm one is at the end of
    the changelog, or was a moment ago. `offset` is the next one that it needs."""

    is_warm: bool = False
    is_owned: bool = False
    offset: int = 0


class Offer(Struct, frozen=True):
    """What a worker tells the group's leader."""

    replicas: int
    copies: dict[int, StateCopy] = {}


class Share(Struct, frozen=True):
    """A worker's partitions. `awaited` are among its `standbys`, and are to be its own."""

    owned: list[int] = []
    standbys: list[int] = []
    awaited: list[int] = []


def placed(partitions: int, offers: Mapping[str, Offer]) -> dict[str, Share]:
    """
    >>> old = Offer(1, dict.fromkeys(range(2), StateCopy(True, True, 90)))
    >>> placed(2, {"old": old, "new": Offer(1)})["new"]
    Share(owned=[], standbys=[0, 1], awaited=[0])
    """
    workers = sorted(offers)

    def copy(worker: str, number: int) -> StateCopy:
        return offers[worker].copies.get(number, StateCopy())

    def worth(worker: str, number: int) -> tuple[bool, int]:
        """Warm copies are as good as each other."""
        found = copy(worker, number)
        return found.is_warm, 0 if found.is_warm else found.offset

    def claim(worker: str, number: int) -> int:
        """A worker that was cut off still claims a partition, in which its new owner is further."""
        found = copy(worker, number)
        return found.offset if found.is_owned else -1

    # 1. Each partition goes to its best copy. Those that stay where they are count first.
    owners: dict[int, str] = {}
    loads = Counter(dict.fromkeys(workers, 0))
    for n in sorted(
        range(partitions), key=lambda n: max(copy(w, n) for w in workers), reverse=True
    ):
        owners[n] = max(workers, key=lambda w: (worth(w, n), claim(w, n), -loads[w]))
        loads[owners[n]] += 1

    # 2. Even out the loads, by the moves that cost least. One to a worse copy has to wait.
    targets = dict(owners)
    while max(loads.values()) > min(loads.values()) + 1:
        moves = (
            (worth(to, n), loads[of] - loads[to], -n, to)
            for n, of in targets.items()
            for to in workers
            if loads[of] > loads[to] + 1
        )
        *_, negative, to = max(moves)
        loads.update({targets[-negative]: -1, to: 1})
        targets[-negative] = to
    owners |= {n: to for n, to in targets.items() if worth(to, n) >= worth(owners[n], n)}

    # 3. Standbys stay where there is a copy, as far as that leaves them evenly spread.
    shares = {worker: Share() for worker in workers}
    replicas = min(max(offer.replicas for offer in offers.values()), len(workers) - 1)
    most, counts = ceil(partitions * replicas / len(workers)), Counter[str]()
    for n in range(partitions):
        shares[owners[n]].owned.append(n)
        others = [worker for worker in workers if worker != owners[n]]
        others.sort(key=lambda w: (counts[w] < most, worth(w, n), -counts[w]), reverse=True)
        # A warm copy is not given up for the sake of an even spread.
        others.sort(key=lambda w: copy(w, n).is_warm, reverse=True)
        counts.update(others[:replicas])
        for worker in {*others[:replicas], targets[n]} - {owners[n]}:
            shares[worker].standbys.append(n)
        if targets[n] != owners[n]:
            shares[targets[n]].awaited.append(n)
    return shares
