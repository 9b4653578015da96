"""A worker's way with each fetch of a file, when the page is not in memory and its profile and
outline are published. Prints the CPU seconds of each fetch's stages as JSON.

It runs on the release's code too, so it uses only what both have.
"""

import gc
import json
import sys
import time
from itertools import pairwise

from pagetide.engine.embedded import MemoryStore
from pagetide.engine.shard import Shard
from pagetide.model.codec import load_json, to_event
from pagetide.model.outputs import encode_record
from pagetide.model.settings import Settings

STAGES = ("decode", "apply", "commit", "publish")


def main(path: str) -> None:
    store, now, seconds, sizes = MemoryStore(), time.time(), [], {"changelog": 0, "outputs": 0}
    shard = Shard(Settings(), store, forwards_reports=True)

    def commit() -> None:
        batch = shard.drain()
        store.write(batch.writes)
        sizes["changelog"] += sum(
            len(key) + len(value or b"") for key, value in batch.writes.items()
        )
        sizes["outputs"] += sum(len(encode_record(record)) for _, _, record in batch.outputs)

    gc.freeze()
    gc.set_threshold(100_000, 20, 100)  # as the worker does
    with open(path, "rb") as lines:
        for line in lines:
            times = [time.process_time()]
            fetch = to_event(load_json(line))
            times.append(time.process_time())
            shard.apply(fetch, now)
            times.append(time.process_time())
            commit()
            times.append(time.process_time())
            shard.settle(now)
            commit()
            shard._records._cache.clear()
            shard._records._cached_bytes = 0
            del fetch
            seconds.append([b - a for a, b in pairwise([*times, time.process_time()])])
    state = sum(len(key) + len(value) for key, value in store.scan(b"", b"\xff", sys.maxsize))
    print(json.dumps({"seconds": seconds, "bytes": sizes | {"state": state}}))


if __name__ == "__main__":
    main(sys.argv[1])
