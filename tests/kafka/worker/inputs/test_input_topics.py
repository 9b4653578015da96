"""Another program's topic, read as it is."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewPartitions, NewTopic

from pagetide import BadInput
from pagetide.kafka.cluster import connect, log_offsets
from pagetide.kafka.config import producer_settings
from pagetide.kafka.input_topics import input_topics
from pagetide.kafka.topics import delete_topics
from tests.support.kafka import metric, wait_until
from tests.support.programs import pagetide
from tests.support.worker import applied, last_words, new_worker, records

FIELDS = {
    "url": "$.page.href",
    "fetched_at": "$.t",
    "body": "$.page['raw html']",
    "status": "",
    "meta.at": "$.t",
}
OPTIONS = [f"--field={name}={path}" for name, path in FIELDS.items()]
PAGES = 10


def crawled(page, hour):
    body = f"<h1>Page {page}</h1><p>Deal number {hour} is here"
    where = {"href": f"https://example.org/{page}", "raw html": body}
    return {"page": where, "t": 1_772_352_000 + 3600 * hour, "status": "done"}


def test_a_field_is_read_from_its_path_or_by_its_name_and_a_topics_own_path_wins():
    fields = [*FIELDS.items(), ("b:url", "$.link")]
    a, b = input_topics(["a", "b"], fields)
    value = crawled(1, 0) | {"category": "shop", "link": "https://example.org/b"}
    assert (a.event(value).url, a.event(value).category) == ("https://example.org/1", "shop")
    assert (b.event(value).url, b.event(value).status) == ("https://example.org/b", 200)
    with pytest.raises(BadInput, match=r"url is missing; it has no url at \$.*link"):
        b.event(crawled(1, 0))


@pytest.mark.parametrize(
    ("names", "field", "cause"),
    [
        ([], ("url", "$.a"), "needs --input"),
        (["a"], ("b:url", "$.a"), "needs --input b"),
        (["a,b"], ("url", "$.a"), "no topic's name"),
        (["a"], ("link", "$.a"), "the fields are url"),
        (["a"], ("url", "page.href"), "no JSONPath"),
        (["a"], ("url", "$.pages[*]"), "one value"),
    ],
)
def test_a_mistake_in_the_options_is_named(names, field, cause):
    with pytest.raises(ValueError, match=cause):
        input_topics(names, [field])


class Crawler:
    def __init__(self, config):
        self.topic, self.sent = f"{config.prefix}theirs", Counter()
        self._admin, self._settings = connect(config), producer_settings(config)

    def create(self, partitions):
        self._admin.create_topics([NewTopic(self.topic, partitions)])[self.topic].result()
        self._wait_for(partitions)

    def grow(self, partitions):
        self._admin.create_partitions([NewPartitions(self.topic, partitions)])[self.topic].result()
        self._wait_for(partitions)

    def delete(self):
        self._admin.delete_topics([self.topic])[self.topic].result()

    def send(self, partition, *values):
        for value in values:
            raw = value if value is None or isinstance(value, bytes) else json.dumps(value)
            self._producer.produce(self.topic, raw, "key", partition)
            self.sent[partition] += 1
        assert self._producer.flush(60) == 0

    def crawl(self, hours):
        for page in range(PAGES):
            self.send(page % 5, *(crawled(page, hour) for hour in hours))

    def is_untouched(self):
        return self._ends(self.sent) == self.sent

    def _wait_for(self, partitions):
        def are_listed():
            topic = self._admin.list_topics(timeout=30).topics.get(self.topic)
            return topic and len(topic.partitions) == partitions

        wait_until(are_listed, "the partitions are listed")
        self._ends(range(partitions))
        self._producer = Producer(self._settings)

    def _ends(self, partitions):
        ends = log_offsets(self._admin, [(self.topic, n) for n in partitions], "latest")
        return {number: end for (_, number), end in ends.items()}


def test_each_event_is_taken_once_through_kills_growth_and_a_repartition(kafka, tmp_path):
    crawler, more = Crawler(kafka), replace(kafka, prefix=f"{kafka.prefix}more.")
    crawler.create(5)
    reading = "--input", crawler.topic, *OPTIONS

    def has_changes(config, worker, count):
        wait_until(lambda: worker.check() or len(records(config, "changes")) >= count, "all is in")
        applied(config, worker)

    with new_worker(kafka, tmp_path, *reading, "--session-timeout", "2s") as worker:
        applied(kafka, worker)
        for hours, point in ((range(3), "sent"), (range(3, 6), "committed")):
            worker.order("SIGKILL", point)
            crawler.crawl(hours)
            assert worker.process.wait(60) == -9
            worker.start()
            has_changes(kafka, worker, PAGES * hours.stop)
        crawler.grow(7)
        misplaced = {"page": {"link": "https://example.org/new", "raw html": "Hello"}, "t": 1}
        crawler.send(6, None, b"{", misplaced, [crawled(PAGES, 0), crawled(PAGES, 1)])
        has_changes(kafka, worker, PAGES * 6 + 2)
        assert metric(worker, "pagetide_forwarded_total", topic=crawler.topic) >= 2
        places = [(reject["reason"], reject["source"]) for reject in records(kafka, "rejects")]
        source = {"topic": crawler.topic, "partition": 6}
        assert places == [
            ("not_json", source | {"offset": 1}),
            ("missing_field", source | {"offset": 2}),
        ]
        done = pagetide("resend", *reading, "--field=url=$.page.link", kafka=kafka)
        assert done.stderr == "Sent again: 1 missing_field\nStill not readable: 1 not_json\n"
        has_changes(kafka, worker, PAGES * 6 + 3)
    assert records(kafka, "alerts")[0]["meta"].keys() == {"at"}
    # A second copy of a fetch would be late, or be counted in the profile.
    assert {change["kind"] for change in records(kafka, "changes")} == {"new", "visible"}
    assert len(records(kafka, "fetches")) == len(records(kafka, "changes")) == PAGES * 6 + 3

    pagetide("repartition", "--to-prefix", more.prefix, "--partitions", 3, kafka=kafka)
    crawler.crawl([6])
    with new_worker(more, tmp_path, *reading, "--partitions", "3", name="more") as worker:
        has_changes(more, worker, PAGES)
        assert [change["seq"] for change in records(more, "changes")] == [7] * PAGES
        assert crawler.is_untouched()
        crawler.delete()
        assert crawler.topic in last_words(worker)
    delete_topics(more)
