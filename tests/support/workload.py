"""Input sent with a plain producer, and the workers' outputs compared with `pagetide analyze`."""

import base64
import json
import subprocess
import sys
import zlib
from collections import Counter, defaultdict
from typing import NamedTuple

from confluent_kafka import Producer

from pagetide.model.codec import encode_event
from pagetide.model.events import Fetch
from pagetide.model.limits import MAX_ORIGINAL_BYTES
from tests.support.kafka import read_topic

VISITS_PER_PACK = 20
BANNER_SITE = "https://banner.example/"
NOT_UTF8_HEADER = [(b"caf\xe9", b"1")]


class Verdict(NamedTuple):
    """Records, notices and rejects that were compared, and the numbers that must be 0."""

    records: int
    notices: int
    rejects: int
    lost: int
    doubled: int
    differing: int
    pages_miscounted: int

    @property
    def exact(self):
        return self.records > 0 and not any(self[3:])


class Workload:
    """Knows nothing of our partitions, so most of what it sends must be forwarded.

    Fetches are keyed by URL with librdkafka's default partitioner. Visits go in three lanes of
    packs that mix pages.
    """

    def __init__(self, config, folder, *options):
        """`options` are those of the workers that `analyze` needs too."""
        self._config, self._folder, self._options = config, folder, options
        self._log = (folder / "sent.jsonl").open("wb")
        self._lanes = defaultdict(list)
        self._visited = set()
        self._bad = []
        self._failures = []
        self._producer = Producer(
            {
                "bootstrap.servers": config.bootstrap,
                "enable.idempotence": True,
                "compression.type": "zstd",
                "message.max.bytes": 100_000_000,
                "reconnect.backoff.max.ms": 500,
                "log_level": 0,
            }
        )

    def send(self, event, headers=None):
        encoded = encode_event(event)
        self._log.write(encoded + b"\n")
        if isinstance(event, Fetch):
            self._produce("fetches", event.url, encoded, headers)
            return
        self._visited.add(event.url)
        lane = zlib.crc32(event.url.encode()) % 3
        self._lanes[lane].append(encoded)
        if len(self._lanes[lane]) == VISITS_PER_PACK:
            self._send_pack(lane)

    def send_bad(self, value, headers=None):
        """A message that must be in exactly one reject."""
        is_kept = len(value) <= MAX_ORIGINAL_BYTES
        self._bad.append(base64.b64encode(value).decode() if is_kept else None)
        self._produce("fetches", None, value, headers)

    def flush(self):
        for lane in list(self._lanes):
            self._send_pack(lane)
        assert self._producer.flush(120) == 0
        assert not self._failures

    def verdict(self):
        """Call this once the workers have applied all, and have stopped."""
        self._log.close()
        out = self._folder / "analyzed"
        command = [sys.executable, "-m", "pagetide", "analyze", self._log.name, "--out", out]
        subprocess.run([*command, *self._options], check=True, capture_output=True)

        def both(name):
            found = [message.value() for message in read_topic(self._config, name)]
            # For whoever looks into a failure.
            (self._folder / f"published-{name}.jsonl").write_bytes(b"\n".join(found))
            with (out / f"{name}.jsonl").open() as lines:
                return list(map(json.loads, lines)), list(map(json.loads, found))

        tally = _compare(*both("changes"))
        if "items" in self._options:
            expected, found = both("items")
            assert {item["op"] for item in expected} >= {"present", "added", "removed"}
            tally += _compare(expected, found)
        if "passages" in self._options:
            tally += self._compare_passages(out / "passages.jsonl")
        # An audience can mute an alert or not, depending on the visits that were in by then.
        expected, found = both("alerts")
        # The first page to show a new banner alerts if the others' partitions stall for a minute.
        timed = self._visited | {a["url"] for a in found if a["url"].startswith(BANNER_SITE)}
        unvisited = [[a for a in each if a["url"] not in timed] for each in (expected, found)]
        # An alert that waited for its site may come after later ones of its page.
        tally += _compare(*(sorted(each, key=lambda alert: alert["seq"]) for each in unvisited))
        # How many pages a notice has seen when it is sent depends on timing. Its edits do not.
        told = both("notices")
        notices = [Counter(_edits(n) for n in each if not self._is_timed(n)) for each in told]
        tally["notices"] = notices[0].total()
        tally["lost"] += (notices[0] - notices[1]).total()
        tally["doubled"] += (notices[1] - notices[0]).total()
        ids = [alert["id"] for alert in found if alert["url"] in timed]
        ids += [notice["id"] for notice in told[1] if self._is_timed(notice)]
        tally["doubled"] += len(ids) - len(set(ids))
        rejects = [json.loads(m.value()) for m in read_topic(self._config, "rejects")]
        originals = Counter(reject["original_base64"] for reject in rejects)
        tally["rejects"] = len(self._bad)
        tally["doubled"] += (originals - Counter(self._bad)).total()
        tally["lost"] += (Counter(self._bad) - originals).total()
        wanted, published = ({p["url"]: _counts(p) for p in pages} for pages in both("pages"))
        tally["pages_miscounted"] = sum(
            wanted.get(u) != published.get(u) for u in wanted | published
        )
        return Verdict(*(tally[name] for name in Verdict._fields))

    def _compare_passages(self, file):
        """Each passage's whole history must be the same, and so what compaction leaves of it."""
        expected, found = defaultdict(list), defaultdict(list)
        for record in map(json.loads, file.read_bytes().splitlines()):
            expected[record["id"]].append(None if record.get("deleted") else record)
        for message in read_topic(self._config, "passages"):
            found[message.key().decode()].append(message.value() and json.loads(message.value()))
        assert any(len(history) > 1 for history in expected.values())
        tally = Counter()
        for id_ in {*expected, *found}:
            more = len(found[id_]) - len(expected[id_])
            tally.update(records=len(expected[id_]), lost=max(-more, 0), doubled=max(more, 0))
            tally["differing"] += found[id_] != expected[id_]
        return tally

    def _is_timed(self, notice):
        return notice["type"] == "element_muted" and notice["urls"][0] in self._visited

    def _send_pack(self, lane):
        self._produce("visits", f"lane-{lane}", b"[%b]" % b",".join(self._lanes.pop(lane)))

    def _produce(self, topic, key, value, headers=None):
        def delivered(error, _):
            if error:
                self._failures.append(error)

        while len(self._producer) > 200:
            self._producer.poll(0.05)
        self._producer.produce(
            self._config.topic(topic), value, key, headers=headers, on_delivery=delivered
        )
        self._producer.poll(0)


def _compare(expected, found):
    """`differing` counts the pages whose records are not the same, in the same order."""
    wanted, got = (Counter(record["id"] for record in each) for each in (expected, found))
    by_page = [defaultdict(list), defaultdict(list)]
    for pages, records in zip(by_page, (expected, found), strict=True):
        for record in records:
            pages[record["url"]].append(record)
    urls = {*by_page[0], *by_page[1]}
    return Counter(
        records=len(expected),
        lost=(wanted - got).total(),
        doubled=(got - wanted).total(),
        differing=sum(by_page[0][url] != by_page[1][url] for url in urls),
    )


def _edits(notice):
    return notice["site"], *((edit["before"], edit["after"]) for edit in notice["elements"])


def _counts(profile):
    revisit = profile["revisit"]
    return (
        profile["fetches"],
        profile["verdicts"],
        profile["change"]["count"],
        [revisit[name] for name in ("visits", "visitors", "robots", "gaps")],
        [gaps["count"] for gaps in revisit["curve"]],
        profile["clicks"]["count"],
        {part["path"]: part["click_share"] for part in profile["clicks"]["parts"]},
    )
