"""All that the worker and Faust know of each other."""

from collections.abc import AsyncIterator, Awaitable, Iterable, Mapping
from typing import Protocol

from pagetide.kafka.cluster import Place
from pagetide.kafka.worker.record_batches import RecordBatch
from pagetide.kafka.worker.standby.placement import Offer, Share


class Owner(Protocol):
    """The worker, as Faust sees it. Only `revoked` may raise."""

    def offer(self) -> Offer | None:
        """Its copies of the state, if it keeps standbys. This is called on another thread."""

    async def assigned(self, epoch: int, places: Iterable[Place], share: Share) -> bool:
        """Fence and open the partitions, and tell whether that worked."""

    def restored_to(self, partition: int) -> int:
        """The next changelog offset that a partition needs."""

    def restore(self, record_batch: RecordBatch) -> None: ...

    async def restored(self) -> Mapping[Place, int]:
        """Where the inputs go on."""

    def resumed(self) -> None: ...

    async def revoked(self) -> None: ...

    def fail(self, error: BaseException) -> None: ...


class Membership(Protocol):
    """Faust, as the worker sees it: its place in the consumer group, and what it reads there.

    Faust restores and positions partitions only in a rebalance. `halt`, `read` and `seek` let one
    partition start again without.
    """

    rebalancing_count: int

    async def start(self) -> None: ...

    async def stop(self) -> None: ...

    def rejoin(self) -> None:
        """Go through a rebalance, as if the group had asked for one."""

    async def group_offsets(self, places: Iterable[Place]) -> dict[Place, int]: ...

    def report(self, offsets: Mapping[Place, int]) -> Awaitable[None]:
        """Commit offsets to the group."""

    def halt(self, places: Iterable[Place]) -> Awaitable[None]:
        """Stop reading these until the next `seek`."""

    def seek(self, offsets: Mapping[Place, int], attempt: int) -> Awaitable[None]: ...

    def read(self, place: Place, start: int, end: int) -> AsyncIterator[RecordBatch]:
        """Of a changelog, which Faust has paused."""
