import copy
import json

import msgspec
import pytest
import yaml
from jsonschema import Draft7Validator

from pagetide.kafka.topics import INPUTS, OUTPUTS, RULES
from pagetide.model.codec import split_message, to_event
from pagetide.model.errors import BadInput
from pagetide.model.outputs import RECORD_TYPES
from pagetide.rules.rule import Rule, checked_rule
from schemas.compatibility import breaking_changes
from schemas.generate import BASELINE, FOLDER, generated
from schemas.interface import vector
from schemas.shapes import EVENT_NAMES, RECORD_NAMES, all_schemas

SCHEMAS = all_schemas()
FROZEN = json.loads(BASELINE.read_bytes())


def example(name):
    return (FOLDER / "examples" / f"{name}.json").read_bytes()


@pytest.mark.parametrize(("name", "text"), generated().items(), ids=generated())
def test_the_files_are_current(name, text):
    assert (FOLDER / name).read_text("utf-8") == text, "run: python -m schemas.generate"


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_example_fits_its_schema(name):
    Draft7Validator.check_schema(SCHEMAS[name])
    Draft7Validator(SCHEMAS[name]).validate(json.loads(example(name)))


@pytest.mark.parametrize("name", EVENT_NAMES)
def test_each_example_event_is_accepted(name):
    kinds = {type(to_event(value)).__name__.lower() for value in split_message(example(name))}
    assert kinds == {name.removesuffix("s")}


@pytest.mark.parametrize("topic", OUTPUTS)
def test_each_example_record_has_just_the_models_fields(topic):
    text = example(RECORD_NAMES[topic])
    record = msgspec.json.decode(text, type=RECORD_TYPES[topic])
    assert json.loads(msgspec.json.encode(record)) == json.loads(text)


@pytest.mark.parametrize(
    ("name", "change", "valid"),
    [
        ("fetch", {"unknown": 1}, True),
        ("fetch", {"fetched_at": 1772352000000}, True),
        ("fetch", {"body": None, "body_base64": "aGk="}, True),
        ("fetch", {"body": None, "status": 304}, True),
        ("fetch", {"body": None, "status": 0}, True),
        ("fetch", {"body": None}, False),
        ("fetch", {"body": {}}, False),
        ("fetch", {"status": 42}, False),
        ("fetch", {"url": "/deals"}, False),
        ("fetch", {"category": "x" * 3000}, False),
        ("visit", {"visitor": 7}, True),
        ("visit", {"visitor": ""}, False),
        ("visit", {"visited_at": None}, False),
        ("forget", {"visitor": "u-1"}, True),
        ("forget", {"visitor": None}, True),
        ("forget", {"forget": False}, False),
        ("feedback", {"team": "sales", "scope": "site", "element_id": 3, "text": "a"}, True),
        ("feedback", {"verdict": "wrong"}, False),
        ("feedback", {"path": ""}, False),
        ("feedback", {"scope": "world"}, False),
    ],
)
def test_schema_and_worker_agree_on_an_event(name, change, valid):
    fields = json.loads(example(name)) | change
    assert Draft7Validator(SCHEMAS[name]).is_valid(fields) == valid
    if valid:
        to_event(fields)
    else:
        with pytest.raises(BadInput):
            to_event(fields)


def test_the_rule_schema_has_every_key_of_a_rule():
    assert set(SCHEMAS["rule"]["properties"]) == set(Rule._fields) - {"of_watch"}
    assert checked_rule(json.loads(example("rule"))).key == "bargain@sales"


def test_asyncapi_has_every_topic_and_schema():
    channels = yaml.safe_load((FOLDER / "asyncapi.yaml").read_bytes())["channels"]
    assert set(channels) == {*INPUTS, RULES, *OUTPUTS}
    files = {m["payload"]["$ref"] for c in channels.values() for m in c["messages"].values()}
    assert {FOLDER / file for file in files} == set(FOLDER.glob("*.schema.json"))


def test_nothing_breaks_the_baseline():
    baseline = {item["schema"]: item["value"] for item in FROZEN if "schema" in item}
    assert baseline
    assert breaking_changes(baseline, SCHEMAS) == []


def test_no_url_is_renamed_or_moved():
    frozen = [item["vector"] for item in FROZEN if "vector" in item]
    assert frozen
    assert [vector(item["url"]) for item in frozen] == frozen


def changed(path, change):
    schemas = copy.deepcopy(SCHEMAS)
    name, *steps = path.split()
    node = schemas[name]
    for step in steps:
        node = node["items"] if step == "[]" else node["properties"][step]
    change(node)
    return breaking_changes(SCHEMAS, schemas)


def nullable(node):
    inner = dict(node)
    node.clear()
    node["anyOf"] = [inner, {"type": "null"}]


@pytest.mark.parametrize(
    ("path", "change", "found"),
    [
        ("alert", lambda s: s["properties"].pop("score"), "alert.score: removed"),
        ("alert", lambda s: s["required"].remove("score"), "alert.score: may be missing"),
        ("alert score", lambda s: s.update(type="string"), "alert.score: type changed"),
        ("alert score", nullable, "alert.score: type changed"),
        ("alert type", lambda s: s["enum"].append("odd"), "alert.type: values changed"),
        ("alert fetched_at", lambda s: s.pop("format"), "alert.fetched_at: format changed"),
        ("alert elements []", lambda s: s["properties"].pop("op"), "alert.elements[].op: removed"),
        (
            "change words",
            lambda s: next(c for c in s["anyOf"] if "properties" in c)["properties"].pop("old"),
            "change.words.old: removed",
        ),
        ("visit", lambda s: s["required"].append("referrer"), "visit.referrer: now required"),
        ("fetch", lambda s: s["properties"].pop("category"), "fetch.category: removed"),
        ("fetch", lambda s: s["anyOf"].pop(), "fetch: anyOf changed"),
        ("fetch url", lambda s: s.update(maxLength=100), "fetch.url: maxLength changed"),
        ("fetch fetched_at", lambda s: s.update(type="string"), "fetch.fetched_at: type changed"),
    ],
)
def test_a_breaking_change_is_found(path, change, found):
    assert found in changed(path, change)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("alert", lambda s: s["properties"].update(extra={"type": "string"})),
        ("alert", lambda s: s.update(description="Other words.")),
        ("fetch", lambda s: s["properties"].update(extra={"type": "string"})),
        ("fetch url", lambda s: s.update(maxLength=100_000)),
        ("visit", lambda s: s["required"].remove("visitor")),
    ],
)
def test_a_safe_change_passes(path, change):
    assert changed(path, change) == []
