"""Reading stored bodies before the engine needs them, so that it seldom waits for the store."""

import re
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from pagetide.kafka.worker.decoding import Record
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.model.records import Source
from pagetide.objects.bodies import Bodies, BodyStoreDown

_Wanted = tuple[int | None, int | None, str]

_AHEAD = 8
_MOST_HELD = 4 * _AHEAD
# A reference that this misses is read when its turn comes.
_SEARCHED_BYTES = 32_768
_REFERENCE = re.compile(rb'"body_ref"\s*:\s*"([ !#-\[\]-~]+)"')


class ReadAhead:
    """For the engine's thread alone."""

    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._pool = ThreadPoolExecutor(_AHEAD, "bodies")
        # By partition and offset, so that no event gets what was read for an earlier one.
        self._reading: OrderedDict[_Wanted, Future[str | bytes]] = OrderedDict()

    def expect(self, partition: int, records: Iterable[Record]) -> None:
        for offset, _, value in islice(records, _AHEAD):
            found = isinstance(value, bytes) and _REFERENCE.search(value, 0, _SEARCHED_BYTES)
            if found and (wanted := (partition, offset, found[1].decode())) not in self._reading:
                self._reading[wanted] = self._pool.submit(self._bodies.read, wanted[2])
        while len(self._reading) > _MOST_HELD:
            self._reading.popitem(last=False)[1].cancel()

    def read(self, source: Source, reference: str) -> str | bytes:
        """Raises BadInput. While the store is down, the partition goes back and tries again."""
        reading = self._reading.pop((source.partition, source.offset, reference), None)
        try:
            # What failed earlier may work now.
            is_read = reading and not (reading.done() and reading.exception())
            return reading.result() if reading and is_read else self._bodies.read(reference)
        except BodyStoreDown as problem:
            raise Interrupted("body_store", f"waiting for the store: {problem}") from None
