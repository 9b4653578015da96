"""What a managed cluster asks for: its limits on topics, tokens, and narrow ACLs."""

import base64
import json
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner
from confluent_kafka.admin import ConfigResource

from pagetide import Rules
from pagetide.cli.main import main
from pagetide.devtools.processes import LOOPBACK
from pagetide.kafka.cluster import connect
from pagetide.kafka.errors import KafkaProblem, Unreachable
from pagetide.kafka.reading import TopicReader
from pagetide.kafka.tokens import Tokens
from pagetide.kafka.topics import STATE, ensure_topics
from pagetide.model.limits import MIB
from pagetide.model.outputs import RECORD_TYPES
from tests.support.inputs import URL, fetch_line
from tests.support.secured import EXTENSIONS, PASSWORD, allow, token_for
from tests.support.worker import applied, fetch, new_worker, records, send


def settings_of(config, name):
    """Those that were set on the topic itself."""
    admin = connect(config)
    (answer,) = admin.describe_configs([ConfigResource("topic", config.topic(name))]).values()
    return {key: entry.value for key, entry in answer.result().items() if entry.source == 1}


def run(config, *arguments, **variables):
    where = {
        "PAGETIDE_BOOTSTRAP": config.bootstrap,
        "PAGETIDE_PREFIX": config.prefix,
        "PAGETIDE_TLS_CA": str(config.tls_ca),
        "PAGETIDE_SASL_USERNAME": config.sasl_username,
        "PAGETIDE_SASL_PASSWORD": config.sasl_password,
    }
    return CliRunner().invoke(main, list(map(str, arguments)), env=where | variables)


def test_refused_topic_settings_give_way_to_the_nearest_that_are_allowed(secured, caplog):
    config = replace(secured, prefix="cloud.limits.")
    ensure_topics(config, 1)
    state, rules = settings_of(config, STATE), settings_of(config, "rules")
    assert (state["max.message.bytes"], state["segment.bytes"]) == (str(8 * MIB), str(128 * MIB))
    assert (rules["max.message.bytes"], rules["segment.bytes"]) == (str(MIB), str(50 * MIB))
    assert state["cleanup.policy"] == "compact"
    assert state["delete.retention.ms"] == state["max.compaction.lag.ms"] == "604800000"
    assert sorted(message.split()[3] for message in caplog.messages) == [
        "max.compaction.lag.ms=518400000.",
        f"max.message.bytes={65 * MIB}.",
        f"segment.bytes={4 * MIB}.",
    ]


def test_a_setting_that_state_depends_on_is_dropped_only_by_the_user(secured, tmp_path):
    config = replace(secured, prefix="serverless.")
    (tmp_path / "events").write_text(fetch_line(0, "<p>Open"))
    replay = ["replay", tmp_path / "events", "--partitions", 1]
    refused = run(config, *replay)
    assert "delete.retention.ms is not editable. See --topic-setting" in refused.stderr
    assert not any(name.startswith(config.prefix) for name in connect(config).list_topics().topics)

    given = "delete.retention.ms= retention.ms=3600000 visits:retention.ms=60000"
    assert run(config, *replay, PAGETIDE_TOPIC_SETTING=given).exit_code == 0
    assert settings_of(config, STATE) == {
        "cleanup.policy": "compact",
        "max.message.bytes": str(8 * MIB),
        "retention.ms": "3600000",
    }
    assert settings_of(config, "visits")["retention.ms"] == "60000"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("max.message.bytes", "max.message.bytes is out of bounds"),
        ("fetchs:retention.ms", "must be one of fetches"),
        ("cleanup.policy", "can't be set"),
    ],
)
def test_the_users_own_topic_setting_is_never_replaced(secured, setting, message):
    config = replace(secured, prefix="cloud.own.", topic_settings={setting: str(9 * MIB)})
    with pytest.raises(KafkaProblem, match=message):
        ensure_topics(config)


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        basic = "Basic " + base64.b64encode(f"cat:{PASSWORD}".encode()).decode()
        wanted = (basic, b"grant_type=client_credentials&scope=kafka")
        if (self.headers["Authorization"], form) != wanted:
            self.send_error(401)
            return
        self.server.tokens.append(token_for("cat", life_s=3)[0])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps({"access_token": self.server.tokens[-1], "expires_in": 3}).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer((LOOPBACK, 0), TokenEndpoint) as server:
        server.tokens = []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def with_tokens(config, endpoint, **more):
    url = f"http://{LOOPBACK}:{endpoint.server_port}/token"
    oauth = {"sasl_token_url": url, "sasl_scope": "kafka", "sasl_extensions": EXTENSIONS}
    return replace(config, sasl_username="cat", **oauth | more)


def test_a_worker_with_the_documented_acls_outlives_its_tokens(secured, endpoint, tmp_path):
    own = replace(secured, prefix="cloud.oauth.")
    for resource, operations in {
        "TOPIC": ("READ", "WRITE", "DESCRIBE", "DESCRIBE_CONFIGS", "CREATE"),
        "GROUP": ("READ", "DESCRIBE"),
        "TRANSACTIONAL_ID": ("WRITE", "DESCRIBE"),
    }.items():
        allow(own, "cat", resource, own.prefix, *operations, pattern="PREFIXED")
    config = with_tokens(own, endpoint, client_settings={"client.id": "shop watch"})
    with new_worker(config, tmp_path, "--log-level", "debug") as worker:
        send(own, "fetches", fetch(URL, 0))
        applied(own, worker)
        admin = connect(own)
        (group,) = admin.describe_consumer_groups([own.prefix + "workers"]).values()
        assert [member.client_id for member in group.result().members] == ["shop watch"]
        time.sleep(3)  # until every token so far has expired
        send(own, "fetches", fetch(URL, 1, "Another paragraph."))
        applied(own, worker)
    assert [change["kind"] for change in records(own, "changes")] == ["new", "visible"]
    assert not any(secret in worker.log.read_text() for secret in (PASSWORD, *endpoint.tokens))


def test_a_refused_client_secret_or_a_missing_extension_gives_one_line(secured, endpoint):
    with pytest.raises(Unreachable, match=r"^could not get a token .* answered 401\. Check"):
        connect(with_tokens(secured, endpoint, sasl_password="wrong"))
    with pytest.raises(Unreachable, match="logicalCluster"):
        connect(with_tokens(secured, endpoint, sasl_extensions={}))


def token_in_milliseconds():
    token, expires_at = token_for()
    return token, int(expires_at * 1000)


def test_a_token_provider_may_be_a_function_or_its_name(secured):
    config = replace(secured, sasl_username=None, sasl_password=None)
    for provider in (token_in_milliseconds, "tests.support.secured:token_for"):
        connect(replace(config, sasl_token_provider=provider, sasl_extensions=EXTENSIONS))
    with pytest.raises(Unreachable, match=r"^the token provider failed with KeyError$"):
        connect(replace(config, sasl_token_provider=lambda: {}[PASSWORD]))


def test_a_token_serves_until_it_expires_if_no_new_one_can_be_had(monkeypatch):
    def at(seconds):
        monkeypatch.setattr(time, "time", lambda: seconds)
        return tokens.current()[0]

    tokens = Tokens([("second", 200), ("first", 100)].pop)
    assert [at(seconds) for seconds in (0, 49, 51, 199)] == ["first", "first", "second", "second"]
    with pytest.raises(Unreachable):
        at(200)


def test_readers_need_no_group(secured, tmp_path):
    own = replace(secured, prefix="readers.")
    ensure_topics(own, 1)
    send(own, "alerts", {"id": "one"})
    reader = replace(own, sasl_username="bob")
    assert "check the prefix and the ACLs" in run(reader, "tail", "alerts").stderr
    allow(own, "bob", "TOPIC", own.topic("alerts"), "DESCRIBE")
    assert "authorization failed" in run(reader, "tail", "alerts").stderr

    for name in ("alerts", "changes", "pages", "rules"):
        allow(own, "bob", "TOPIC", own.topic(name), "READ")
    assert run(reader, "tail", "alerts").stdout == '{"id": "one"}\n'
    assert run(reader, "report", "--out", tmp_path / "report.html").exit_code == 0
    assert Rules(reader).list() == []

    allow(own, "bob", "TOPIC", own.prefix, "READ", pattern="PREFIXED")
    with TopicReader(reader, RECORD_TYPES, "end") as following:  # as `serve` and `tail -f` do
        assert following.poll(0.6) == []
        send(own, "alerts", {"id": "two"})
        assert next(following.follow()).value == b'{"id": "two"}'
