"""What does the costliest input within the limits take?

python -m benchmarks.limits [NAME ...]

Each page is fetched three times, in a new version. The time is the CPU's, for a fetch and the
encoding of its state and records, with the state read back from the store as after a restart.
"""

import gc
import sys
import time

from pagetide import BadInput, Fetch
from pagetide.model.outputs import encode_record
from tests.support.heavy import PAGES
from tests.support.pages import URL, Driver, at

_VERSIONS = 3
_MOST_S = 5


def slowest(name: str) -> tuple[float, str]:
    """The seconds of a page's slowest fetch, and what became of its last."""
    (content_type, write), driver, times = PAGES[name], Driver(), []
    for version in range(_VERSIONS):
        when = at(24 * version)
        fetch = Fetch(URL, when, write(version), content_type=content_type)
        driver.restart()
        began = time.process_time()
        try:
            outputs = driver.apply(fetch, when.timestamp()).outputs
            for _, _, record in outputs:
                encode_record(record)
            outcome = "approximate" if driver.records("changes")[-1].approximate else "exact"
            outcome += ", alerted" if any(each.topic == "alerts" for each in outputs) else ", quiet"
        except BadInput as refusal:
            outcome = f"{refusal.reason}{' when compared' * bool(driver.records('changes'))}"
        times.append(time.process_time() - began)
    return max(times), outcome


def _first_fetch_s(name: str) -> float:
    content_type, write = PAGES[name]
    fetch, began = Fetch(URL, at(0), write(0), content_type=content_type), time.process_time()
    Driver().apply(fetch, at(0).timestamp())
    return time.process_time() - began


def main() -> None:
    gc.set_threshold(100_000, 20, 100)  # as the worker and `analyze` do
    over = []
    for name in sys.argv[1:] or PAGES:
        seconds, outcome = slowest(name)
        print(f"{name}: {seconds:.1f} s, {outcome}", flush=True)
        if name == "table":
            times = seconds / _first_fetch_s(name)
            print(f"  50,000 rows, all changed: {times:.1f} times its first fetch (wanted: 5 s)")
        over += [name] * (seconds > _MOST_S)
    if over:
        raise SystemExit(f"over {_MOST_S} s: {', '.join(over)}")


if __name__ == "__main__":
    main()
