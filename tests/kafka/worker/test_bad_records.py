"""No record stops a deployment. One worker, on topics that take 1 MB at most, meets them all."""

import base64
import itertools
import json
import signal
import uuid

import pytest

from pagetide.change.rates.curve import MOST_DIFFERING
from pagetide.engine.state.schema import CONTENT, DRIFT, page_id
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.topics import STATE, TOPICS, delete_topics, ensure_topics, partition_for
from pagetide.kafka.worker.storage import parts
from pagetide.model.limits import MAX_MESSAGE_BYTES, MIB
from pagetide.model.outputs import COMPACTED
from tests.support import heavy
from tests.support.faulty_worker import BREAKS, KILLS, STALLS
from tests.support.kafka import metric, read_topic, wait_until
from tests.support.pages import Watch
from tests.support.worker import (
    KAFKAS_DEFAULT_SIZE,
    SPLITS_STATE,
    applied,
    configure,
    fetch,
    new_worker,
    records,
    send,
)
from tests.support.workload import NOT_UTF8_HEADER

SECRET = "The key is under the mat."


def url_in(partition, name):
    urls = (f"https://example.org/{name}/{n}" for n in itertools.count())
    return next(url for url in urls if partition_for(url, 2) == partition)


def page(url, hour, body, content_type=heavy.TEXT):
    return fetch(url, hour) | {"body": body, "content_type": content_type}


class Deployment:
    def __init__(self, config, worker):
        self.config, self.worker = config, worker

    def serves_a_small_page(self):
        """Behind what has been sent, within 30 s, and with no new process and no rebalance."""
        url = url_in(0, uuid.uuid4().hex)
        send(self.config, "fetches", fetch(url, 0))
        wait_until(lambda: self.worker.check() or self.of("changes", url), "it is served", 30)
        assert self.worker.log.read_text().count("Restoring partitions") == 1

    def of(self, topic, url):
        messages = read_topic(self.config, topic)
        return [m.value() and json.loads(m.value()) for m in messages if m.key() == url.encode()]

    def state(self, kind, url):
        """The records in the changelog of one value."""
        latest = {m.key(): m.value() for m in read_topic(self.config, STATE)}
        key = kind.letter + page_id(url)
        return {k: value for k, value in latest.items() if k.startswith(key) and value is not None}


@pytest.fixture(scope="module")
def deployment(broker, tmp_path_factory):
    """Partition 1 has one page, which is forgotten at once. Nothing else is published there."""
    config = KafkaConfig(broker.bootstrap, f"test-{uuid.uuid4().hex[:8]}.")
    ensure_topics(config, 2)
    configure(config, TOPICS, KAFKAS_DEFAULT_SIZE)
    configure(config, [STATE], SPLITS_STATE)
    configure(config, [*COMPACTED, STATE], {"max.compaction.lag.ms": 4000})
    folder = tmp_path_factory.mktemp("bad-records")
    with new_worker(config, folder, "--session-timeout", "10s") as worker:  # the default
        running, url = Deployment(config, worker), url_in(1, "forgotten")
        send(config, "fetches", fetch(url, 0, SECRET), partition=1)
        wait_until(lambda: SECRET in str(running.of("outlines", url)), "it is published")
        send(config, "fetches", {"url": url, "forget": True}, partition=1)
        yield running
    delete_topics(config)


def test_a_header_that_is_not_utf8_and_a_message_that_unpacks_to_too_much(deployment):
    config, url = deployment.config, url_in(0, "header")
    send(config, "fetches", fetch(url, 0), headers=NOT_UTF8_HEADER)
    deployment.serves_a_small_page()
    assert [change["kind"] for change in deployment.of("changes", url)] == ["new"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pagetide.kafka.config.MAX_RECORD_BYTES", 2 * MAX_MESSAGE_BYTES)
        send(config, "fetches", bytes(MAX_MESSAGE_BYTES + 2 * MIB))
    deployment.serves_a_small_page()
    reject = records(config, "rejects")[-1]
    assert (reject["reason"], reject["source"]["topic"]) == ("too_large", config.topic("fetches"))


def test_a_page_larger_than_the_topics_is_forwarded_stored_restored_and_erased(deployment):
    config, worker, url = deployment.config, deployment.worker, url_in(0, "stock")
    send(config, "fetches", page(url, 0, heavy.stock_list(0), heavy.HTML), partition=1)
    deployment.serves_a_small_page()
    applied(config, worker)
    assert sum(map(parts.is_part, deployment.state(CONTENT, url))) > 1

    # The next version is committed but not written, so its parts come back from the changelog.
    send(
        config,
        "fetches",
        {"url": url_in(0, STALLS), "forget": True},
        page(url, 1, heavy.stock_list(1), heavy.HTML),
    )
    wait_until(worker.order_file.exists, "the engine is held")
    assert worker.get("/healthz")[0] == worker.get("/readyz")[0] == 200
    worker.order_file.unlink()
    wait_until(lambda: deployment.of("outlines", url), "its outline is published")
    worker.order("RAISE", "committed")
    send(config, "fetches", page(url, 2, heavy.stock_list(2), heavy.HTML))
    send(config, "fetches", page(url, 3, heavy.stock_list(3), heavy.HTML))
    deployment.serves_a_small_page()
    assert metric(worker, "pagetide_retries_total", cause="fault") == 1
    edits = [(e["before"], e["after"]) for a in deployment.of("alerts", url) for e in a["elements"]]
    assert edits == [(f"{n} pieces", f"{n + 1} pieces") for n in (5, 6, 7)]
    outline = deployment.of("outlines", url)[-1]
    assert 1000 < len(outline["blocks"]) == 72_001 - outline["blocks_omitted"]

    send(config, "fetches", {"url": url, "forget": True})
    applied(config, worker)
    assert deployment.state(CONTENT, url) == {}


def test_the_state_of_a_page_that_is_always_new_stays_bounded(deployment):
    url = url_in(0, "novel")
    for n, day in enumerate((0, 1, 2, 4, 8, 15, 24, 34)):
        if n == 7:
            applied(deployment.config, deployment.worker)
        body = heavy.new_text(n, 1900).replace("\n", " ")
        send(deployment.config, "fetches", page(url, 24 * day, body))
    deployment.serves_a_small_page()
    assert len(deployment.of("alerts", url)) == 7
    stored, key = deployment.state(DRIFT, url), DRIFT.letter + page_id(url)
    drift = DRIFT.decode(parts.join(key, stored[key], stored.get))
    assert len(drift.words) // 4 <= 4 * MOST_DIFFERING


def test_a_long_price_list_with_every_line_changed_is_told_roughly(deployment):
    url = url_in(0, "prices")
    send(deployment.config, "fetches", page(url, 0, heavy.price_list(0)))
    applied(deployment.config, deployment.worker)
    send(deployment.config, "fetches", page(url, 1, heavy.price_list(1)))
    deployment.serves_a_small_page()
    assert deployment.of("changes", url)[1]["approximate"]
    (alert,) = deployment.of("alerts", url)
    assert len(alert["elements"]) + alert["elements_omitted"] == 280_000


def test_a_limit_that_is_lowered_while_the_worker_runs(deployment):
    config, url = deployment.config, url_in(0, "lowered")
    configure(config, [STATE, "alerts", "changes"], {"max.message.bytes": 70_000})
    bodies, uncut = [heavy.new_text(n, 200) for n in (0, 1)], Watch()
    send(config, "fetches", *(page(url, n, body) for n, body in enumerate(bodies)))
    deployment.serves_a_small_page()
    assert metric(deployment.worker, "pagetide_retries_total", cause="too_large") >= 1
    (alert,) = deployment.of("alerts", url)
    for body in bodies:
        uncut.send(body, content_type=heavy.TEXT)
    shown, omitted = len(alert["elements"]), alert["elements_omitted"]
    assert 0 < shown < shown + omitted == len(uncut.told[0].elements)


def test_a_forgotten_page_leaves_a_quiet_partition(deployment):
    url = url_in(1, "forgotten")

    def is_erased():
        if any(any(deployment.of(topic, url)) for topic in COMPACTED):
            return False
        return not any(
            SECRET.encode() in (m.value() or b"") for m in read_topic(deployment.config, STATE)
        )

    wait_until(is_erased, "Kafka has compacted it away", 60)
    keys = {m.key() for t in COMPACTED for m in read_topic(deployment.config, t) if m.partition()}
    assert keys == {url.encode()}


@pytest.mark.parametrize("marker", [BREAKS, KILLS])
def test_a_message_that_ends_every_run_is_set_aside(kafka, tmp_path, marker):
    """Each new process has an empty folder, as on another machine."""
    url, killer = url_in(0, "terms"), fetch(url_in(0, marker), 0)
    workers = (
        new_worker(kafka, tmp_path, "--session-timeout", "1500ms", name=f"w{n}") for n in range(6)
    )
    ensure_topics(kafka, 2)
    send(kafka, "fetches", *(fetch(url, n) for n in range(70)), killer, fetch(url, 70))
    for worker in workers:
        worker.start()
        try:
            wait_until(
                lambda w=worker: w.process.poll() or "set aside" in w.log.read_text(), "an end"
            )
            if worker.process.poll() != -signal.SIGKILL:
                applied(kafka, worker)
                break
        finally:
            worker.stop()
    assert worker.data.name == ("w4" if marker == KILLS else "w0")
    assert (
        f"{kafka.topic('fetches')} partition 0 offset 70: it was set aside"
        in worker.log.read_text()
    )
    (reject,) = records(kafka, "rejects")
    assert (reject["reason"], reject["source"]["offset"]) == ("internal", 70)
    assert json.loads(base64.b64decode(reject["original_base64"])) == killer
    assert [change["seq"] for change in records(kafka, "changes")] == list(range(1, 72))
