"""State that is dealt out anew goes on as if it had stayed where it was."""

from collections import Counter, defaultdict
from datetime import timedelta

import pytest

from pagetide import Fetch, Forget, Visit
from pagetide.engine.shard import Shard
from pagetide.engine.state import encoding, schema
from pagetide.engine.state.redistribution import Redistribution
from pagetide.engine.state.store import MemoryStore, NewerFormat
from pagetide.kafka.admin.pacing import event_time
from pagetide.kafka.topics import partition_for
from pagetide.model.outputs import COMPACTED, encode_record
from pagetide.model.settings import Settings
from tests.support import teams
from tests.support.pages import PROSE, at, html
from tests.support.sites import banner_change

DEALS = "https://deals.example/"
SETTINGS = Settings(
    rules=teams.rule(name="calm", url=f"{DEALS}*", cooldown="150m"), horizon_s=6 * 3600
)


class Cluster:
    """Shards on a clock that follows the events."""

    def __init__(self, count):
        self.stores = [MemoryStore() for _ in range(count)]
        self.summaries, self.now = {}, 0.0
        self.sent, self.latest = defaultdict(list), {}
        self.restart()

    def restart(self):
        self.shards = [
            Shard(SETTINGS, store, n, forwards_reports=True) for n, store in enumerate(self.stores)
        ]

    def repartition(self, count):
        dealer = Redistribution(count, lambda name: partition_for(name, count))
        placed = [p for old in self.stores for p in dealer.deal(old.entries.items(), old.get)]
        self.stores = [MemoryStore() for _ in range(count)]
        for number, key, value in [*placed, *dealer.finish()]:
            self.stores[number].write({key: value})
        self.summaries = dict(enumerate(dealer.summaries()))
        self.restart()

    def run(self, events):
        for event in events:
            if (time := event_time(event) or self.now) > self.now:
                self.tick(time)
            self.shards[partition_for(event.url, len(self.shards))].apply(event, self.now)
            self.commit()

    def tick(self, now):
        self.now = now
        for shard in self.shards:
            shard.learn(self.summaries)
            shard.tick(now)
        self.commit()

    def commit(self):
        reports = []
        for number, (shard, store) in enumerate(zip(self.shards, self.stores, strict=True)):
            batch = shard.drain()
            store.write(batch.writes)
            self.summaries |= {number: batch.summary} if batch.summary else {}
            reports += batch.reports
            for topic, key, record in batch.outputs:
                if topic in COMPACTED:
                    self.latest[topic, key] = record and encode_record(record)
                else:
                    self.sent[topic, key].append(encode_record(record))
        for report in reports:
            home = [self.shards[partition_for(report.site, len(self.shards))]]
            for shard in home if report.marks is None else self.shards:
                shard.apply_report(report, self.now)
        if reports:
            self.commit()

    def records(self):
        """Those of pages and sites, wherever they are, without the records that hold epochs."""
        entries = (entry for store in self.stores for entry in store.entries.items())
        return {key: value for key, value in entries if key[:1] not in b"fsrqp"}


def history():
    events = list(banner_change(pages=8))
    for hour in range(6):
        events += [teams.tip(page, hour, f"Tip {hour // 4}, for you") for page in range(6)]
        for page in range(4):
            url, offer = f"{DEALS}{page}", f"<p>Offer {page} costs {9 + min(hour, 3)} euros.</p>"
            events.append(Fetch(url, at(hour), html(PROSE + offer)))
            later = at(hour) + timedelta(minutes=hour * page)
            events += [Visit(url, f"u-{n}", later) for n in range(8)]
    events.append(teams.site_feedback(1))
    events.sort(key=event_time)
    events.insert(60, Forget(f"{DEALS}3"))
    return events


def outcome(events, cut, interrupt):
    cluster = Cluster(4)
    cluster.run(events[:cut])
    kinds = Counter(key[:1] for store in cluster.stores for key in store.entries)
    interrupt(cluster)
    cluster.run(events[cut:])
    held = cluster.records()
    for hours in (6, 7, 8, 9, 13, 14):
        cluster.tick(at(hours).timestamp())
    # A published hint lags the price by up to a tenth, so compare those at the present price.
    for shard in cluster.shards:
        shard.learn(cluster.summaries)
        cluster.latest |= {("recrawl", url): shard.describe(url).hint() for url in shard.urls()}
    return kinds, (cluster.sent, cluster.latest, held, cluster.records())


@pytest.mark.parametrize("count", [12, 3])
def test_further_events_give_the_records_of_an_undisturbed_run(count):
    events = history()
    # In the middle of the banner's change, with alerts held for the site and for a cooldown.
    cut = next(n for n, event in enumerate(events) if event_time(event) == at(3).timestamp()) + 5
    for point in (cut, cut + 20):
        kinds, expected = outcome(events, point, Cluster.restart)
        assert kinds.keys() >= {bytes([letter]) for letter in b"uhctnkpevqwSPCEWsr"}
        assert {topic for topic, _ in expected[0]} == {"changes", "alerts", "notices"}
        assert outcome(events, point, lambda cluster: cluster.repartition(count))[1] == expected


def test_every_kind_of_record_has_its_place():
    values = vars(schema).values()
    letters = {each.letter for each in values if isinstance(each, encoding.RecordType)}
    letters |= {each for each in values if isinstance(each, bytes)}
    dealer = Redistribution(1, lambda _: 0)
    list(dealer.deal([(letter + bytes(20), b"") for letter in letters - {b""}], {}.get))
    with pytest.raises(NewerFormat):
        list(dealer.deal([(b"?", b"")], {}.get))
