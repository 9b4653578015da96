"""Small steps that the worker's tests share."""

import json
from datetime import UTC, datetime, timedelta

from confluent_kafka import Producer

from pagetide.cli.commands.worker import command
from pagetide.kafka.config import producer_settings
from pagetide.kafka.progress import Progress
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.model.settings import Settings
from tests.support.faulty_worker import FaultyWorker
from tests.support.kafka import read_topic

START = datetime(2024, 3, 1, tzinfo=UTC)


def new_worker(config, folder, *options, name="worker", **env):
    quick = ["--partitions", "2", "--session-timeout", "4s"]
    return FaultyWorker(config, folder / name, [*quick, *options], env)


def options(config, **given):
    """The options of `pagetide worker` with no arguments."""
    defaults = command.make_context("worker", []).params
    known = {name: defaults.get(name) for name in WorkerOptions.__annotations__}
    return WorkerOptions(**known | {"kafka": config, "settings": Settings()} | given)


def fetch(url, hour, text="A paragraph that says little."):
    body = f"<title>Terms</title><main><h1>Terms</h1><p>{text}</p></main>"
    return {"url": url, "fetched_at": (START + timedelta(hours=hour)).isoformat(), "body": body}


def visit(url, visitor, hour=0):
    at = (START + timedelta(hours=hour)).isoformat()
    return {"url": url, "visitor": visitor, "visited_at": at}


def send(config, topic, *values):
    """Bytes and None go as they are, and anything else as JSON. All go to partition 0."""
    producer = Producer(producer_settings(config))
    for value in values:
        raw = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
        producer.produce(config.topic(topic), raw, partition=0)
    assert producer.flush(60) == 0


def applied(config, *workers):
    Progress(config).wait(watch=lambda _: [worker.check() for worker in workers])


def records(config, topic):
    return [
        message.value() and json.loads(message.value()) for message in read_topic(config, topic)
    ]


def profiles(config):
    """Each page's last profile, or None if it was forgotten."""
    messages = read_topic(config, "pages")
    return {m.key().decode(): m.value() and json.loads(m.value()) for m in messages}


def last_words(worker):
    """The line with which a worker refuses to go on."""
    assert worker.process.wait(90) == 1
    log = worker.log.read_text()
    assert log.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in log
    return log.splitlines()[-1]
