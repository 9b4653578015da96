"""The rules, the dashboard, the docs and the compose file name only what exists."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from pagetide.cli.main import main
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.worker.monitoring.metrics import Metrics
from pagetide.services.monitoring import FetcherMonitor, NotifierMonitor
from tests.support.programs import require

ROOT = Path(__file__).parents[2]
SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_count", "_sum"]}
SOURCES = Metrics(lambda: True), FetcherMonitor(KafkaConfig()), NotifierMonitor(KafkaConfig())
FAMILIES = [
    f for each in SOURCES for f in each.registry.collect() if f.name.startswith("pagetide_")
]
SERIES = {family.name + suffix for family in FAMILIES for suffix in SUFFIXES[family.type]}


def queries():
    rules = yaml.safe_load((ROOT / "infra/prometheus/rules.yml").read_text())
    dashboard = json.loads((ROOT / "infra/grafana/dashboard.json").read_text())
    asked = [rule for group in rules["groups"] for rule in group["rules"]]
    asked += [target for panel in dashboard["panels"] for target in panel["targets"]]
    return " ".join(each["expr"] for each in asked)


def test_queries_use_every_metric_and_no_other():
    used = set(re.findall(r"pagetide_\w+", queries()))
    assert used <= SERIES
    assert all(any(name.startswith(family.name) for name in used) for family in FAMILIES)


def test_queries_use_only_labels_that_exist():
    labels = {name for f in FAMILIES for sample in f.samples for name in sample.labels}
    grouped = {
        name for names in re.findall(r"by \((.*?)\)", queries()) for name in names.split(", ")
    }
    assert grouped <= labels | {"instance"}


def test_each_rule_fires_when_it_should():
    cases = Path(__file__).with_name("prometheus_rules.yml")
    done = subprocess.run(
        [require("promtool"), "test", "rules", cases], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    alerts = re.findall(r"- alert: (\w+)", (ROOT / "infra/prometheus/rules.yml").read_text())
    assert set(alerts) == set(re.findall(r'alertname="(\w+)"', cases.read_text()))


def test_the_docs_list_the_metrics():
    rows = re.findall(r"^\| `(pagetide_\w+)`", (ROOT / "docs/operations.md").read_text(), re.M)
    assert {row.removesuffix("_total") for row in rows} == {family.name for family in FAMILIES}


SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.mark.parametrize("service", sorted(SERVICES.keys() - {"browser", "kafka"}))
def test_compose_passes_only_options_that_exist(service):
    name, *arguments = shlex.split(SERVICES[service]["command"])
    command = main.get_command(None, name)
    command.make_context(name, arguments)
    assert set(SERVICES[service]["environment"]) <= {option.envvar for option in command.params}


def test_composes_browser_can_reach_only_the_fetcher():
    networks = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["networks"]
    beside = {name for name, each in SERVICES.items() if "browser" in each.get("networks", ())}
    assert (SERVICES["browser"]["networks"], beside) == (["browser"], {"browser", "fetch"})
    assert networks["browser"]["internal"]


def test_compose_publishes_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)
