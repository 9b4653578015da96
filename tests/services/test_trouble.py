"""`watch` shows what is wrong."""

from tests.support.pages import PROSE, html
from tests.support.servers import Web
from tests.support.views import Watching


def test_a_failing_receiver_and_a_failing_page_are_shown(tmp_path):
    answers = {"/a": html(f"{PROSE}<p>$4"), "/hook": (500, {}, "")}
    # As Kubernetes sets it for a service with this name.
    env = {"PAGETIDE_PORT": "tcp://10.0.0.7:80"}
    with Web(answers) as web:
        url, hook = f"{web.url}/a", ("--webhook", f"{web.url}/hook", "--webhook-secret", "plain")
        with Watching(tmp_path, url, *hook, env=env) as watch:
            watch.wait_for("pages", 1, health="ok")
            answers["/a"] = html(f"{PROSE}<p>$5")
            watch.wait_for_warning("status 500")
            (backlog,) = watch.api("status")["failing_receivers"]
            assert "$5" in backlog["records"][0]["summary"]
            assert "does not begin with whsec_" in watch.said()

            answers["/a"] = 503, {}, ""

            def warnings():
                return watch.api("version", url=url, at="2999-01-01T00:00:00Z")["warnings"]

            watch.wait_until(warnings, "a warning on the version")
            assert "failing" in warnings()[0]
