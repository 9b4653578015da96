"""Small steps that the worker's tests share."""

import json
from datetime import UTC, datetime, timedelta

from confluent_kafka import Producer
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from pagetide.cli.commands.deployment.worker import command
from pagetide.kafka.admin.progress import WorkerProgress
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import producer_settings
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.model.settings import Settings
from tests.support.faulty_worker import FaultyWorker
from tests.support.kafka import read_topic, wait_until

START = datetime(2024, 3, 1, tzinfo=UTC)
KAFKAS_DEFAULT_SIZE = {"max.message.bytes": 1_048_588}
# For the changelog: state is smaller than its page, which has to fit the input topic.
SPLITS_STATE = {"max.message.bytes": 250_000}


def new_worker(config, folder, *options, name="worker", **env):
    quick = ["--partitions", "2", "--session-timeout", "4s"]
    return FaultyWorker(config, folder / name, [*quick, *options], env)


def options(config, **given):
    """The options of `pagetide worker` with no arguments."""
    defaults = command.make_context("worker", []).params
    known = {name: defaults.get(name) for name in WorkerOptions.__annotations__}
    known["inputs"] = ()
    return WorkerOptions(**known | {"kafka": config, "settings": Settings()} | given)


def fetch(url, hour, text="A paragraph that says little."):
    body = f"<title>Terms</title><main><h1>Terms</h1><p>{text}</p></main>"
    return {"url": url, "fetched_at": (START + timedelta(hours=hour)).isoformat(), "body": body}


def visit(url, visitor, hour=0):
    at = (START + timedelta(hours=hour)).isoformat()
    return {"url": url, "visitor": visitor, "visited_at": at}


def configure(config, names, settings):
    """Change settings of these topics, as an operator would."""
    entries = [
        ConfigEntry(k, str(v), incremental_operation=AlterConfigOpType.SET)
        for k, v in settings.items()
    ]
    topics = [ConfigResource("topic", config.topic(n), incremental_configs=entries) for n in names]
    admin = connect(config)
    for changed in admin.incremental_alter_configs(topics).values():
        changed.result()

    def has_arrived():
        found = (answer.result() for answer in admin.describe_configs(topics).values())
        return all(each[k].value == str(v) for each in found for k, v in settings.items())

    wait_until(has_arrived, "the settings have changed")


def send(config, topic, *values, partition=0, headers=None):
    """Bytes and None go as they are, and anything else as JSON."""
    producer, errors = Producer(producer_settings(config)), []
    for value in values:
        raw = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
        producer.produce(
            config.topic(topic),
            raw,
            partition=partition,
            headers=headers,
            on_delivery=lambda error, _: errors.append(error),
        )
    assert producer.flush(60) == 0
    assert not any(errors)


def applied(config, *workers):
    WorkerProgress(config).wait(watch=lambda _: [worker.check() for worker in workers])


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
