"""The examples in the docs, against a real worker."""

import subprocess
import sys

import pytest

from pagetide.devtools.launch import LocalWorker
from pagetide.kafka.admin.progress import WorkerProgress
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.topics import partition_for
from tests.support.kafka import read_topic
from tests.support.programs import doc_blocks, json_lines, require, shell


@pytest.fixture
def examples(kafka, tmp_path):
    def blocks(language):
        default = KafkaConfig()
        for block in doc_blocks("python.md", language):
            yield block.replace(default.bootstrap, kafka.bootstrap).replace(
                "pagetide.", kafka.prefix
            )

    with LocalWorker(kafka, tmp_path / "worker", ["--partitions", "3"]):
        yield blocks


def test_the_producer_and_the_subscriber(kafka, examples):
    produce, subscribe, archive, *_ = examples("python")
    subprocess.run([sys.executable, "-c", produce], check=True, timeout=120)
    WorkerProgress(kafka).wait()
    assert len(read_topic(kafka, "alerts")) == 1
    # The example runs for ever.
    bounded = f"import signal; signal.alarm(120)\n{subscribe}"
    with subprocess.Popen(
        [sys.executable, "-c", bounded], stdout=subprocess.PIPE, text=True
    ) as child:
        heading, element = child.stdout.readline(), child.stdout.readline()
        child.terminate()
    assert heading.startswith("https://example.org/deals ")
    assert element == "  Kettle: 24 euros -> Kettle: 19 euros\n"
    archived = subprocess.check_output([sys.executable, "-c", archive], text=True, timeout=120)
    assert archived.encode().splitlines() == [m.value() for m in read_topic(kafka, "changes")]


def test_kcat_as_producer_and_subscriber(kafka, examples):
    require("kcat")
    _, produce, subscribe = examples("sh")
    shell(produce)
    WorkerProgress(kafka).wait()
    read_topic(kafka, "alerts")  # the commit's markers may still be on their way
    (alert,) = json_lines(shell(subscribe))
    assert [element["after"] for element in alert["elements"]] == ["Sencha: 9 euros"]
    partitions = [message.partition() for message in read_topic(kafka, "fetches")]
    assert partitions == [partition_for(alert["url"], 3)] * 2
