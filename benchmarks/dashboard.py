"""How the dashboard's memory and answers grow with the number of pages, on a real broker.

python -m benchmarks.dashboard
"""

import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from statistics import median

import msgspec
import psutil
from confluent_kafka import Producer

from pagetide import Engine
from pagetide.devtools.broker import LocalBroker
from pagetide.devtools.simulation.site import simulate
from pagetide.kafka.config import KafkaConfig, producer_settings
from pagetide.kafka.topics import ensure_topics
from pagetide.model.outputs import RECORD_TYPES, OutputTopic
from tests.support.views import DEAL, Served

_SIZES = (10_000, 100_000)
_REPEATS = 5
_TOPICS = {kind: topic for topic, kind in RECORD_TYPES.items()}


def _records() -> dict[OutputTopic, list[dict]]:
    """All that a simulated site gives over time. Copies of one would compress too well."""
    engine, records = Engine(), defaultdict(list)
    for event in simulate().events():
        if produced := engine.process(event):
            for record in (*produced, engine.profile(event.url), engine.outline(event.url)):
                if record:
                    records[_TOPICS[type(record)]].append(msgspec.to_builtins(record))
    return records


def _fill(config: KafkaConfig, pages: int) -> None:
    """Each page has a profile, an outline, an alert and a change record."""
    ensure_topics(config)
    producer = Producer(producer_settings(config))
    for topic, records in _records().items():
        for number, record in zip(range(pages), cycle(records)):
            url = f"{DEAL}{number}/"
            own = {"url": url, "id": f"{number:032x}"}
            producer.produce(config.topic(topic), msgspec.json.encode(record | own), url)
            if number % 5000 == 0:
                producer.flush()
    producer.flush()


def _measure(config: KafkaConfig, scratch: Path, pages: int) -> dict[str, float]:
    served = Served(scratch, "--bootstrap", config.bootstrap, "--prefix", config.prefix)
    try:
        served.start()
        process, memory = psutil.Process(served.process.pid), 0
        while not served.ready():
            served.check()
            memory = max(memory, process.memory_info().rss)
            time.sleep(0.1)
        assert served.api("pages")["total"] == served.api("alerts")["total"] == pages
        figures = {
            "CPU to start, s": sum(process.cpu_times()[:2]),
            "Peak memory, MB": memory / 1e6,
            "Disk, MB": sum(file.stat().st_size for file in scratch.rglob("copy-*")) / 1e6,
        }
        for name, (route, query) in {
            "First pages": ("pages", {}),
            "Last pages, by knot": ("pages", {"sort": "knot", "offset": pages - 50}),
            "Search": ("pages", {"q": "/4711/"}),
            "Alerts": ("alerts", {}),
            "Inbox, by text": ("inbox", {"q": "/4711/"}),
            "One page": ("page", {"url": f"{DEAL}4711/"}),
        }.items():
            times = []
            for _ in range(_REPEATS):
                start = time.perf_counter()
                served.api(route, **query)
                times.append(time.perf_counter() - start)
            figures[f"{name}, ms"] = 1000 * median(times)
        return figures
    finally:
        served.stop()


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as scratch, LocalBroker(Path(scratch, "kafka")) as broker:
        for pages in _SIZES:
            config = KafkaConfig(broker.bootstrap, f"pages-{pages}.")
            _fill(config, pages)
            results.append(_measure(config, Path(tempfile.mkdtemp(dir=scratch)), pages))
    few, many = results
    print(f"{'Pages':26}{_SIZES[0]:10,}{_SIZES[1]:10,}     Ratio")
    for name in few:
        print(f"{name:26}{few[name]:10.1f}{many[name]:10.1f}{many[name] / few[name]:10.1f}")


if __name__ == "__main__":
    main()
