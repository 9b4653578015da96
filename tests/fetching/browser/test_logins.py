"""Steps that log in or close a banner, in real Chromium."""

import json
import secrets

import pytest

from tests.support.apps import INTRO, JSON, texts
from tests.support.pdfs import pdf
from tests.support.servers import Web

pytestmark = pytest.mark.browser
FORM = """<h1>Sign in</h1><form method=post action=/session><input id=user name=user>
<input id=password name=password type=password><button>Sign in</button></form>"""
BANNER = """<dialog id=banner><button id=agree
onclick="document.cookie = 'agreed=1'; banner.remove()">We use cookies</button></dialog>
<script>/agreed/.test(document.cookie) || banner.showModal()</script>"""
STEPS = """[[site]]
host = "127.0.0.1"
steps = [
  { click = "#agree", optional = true },
  { fill = "#user", value = "ann" },
  { fill = "#password", value = "${CLUB_PASSWORD}" },
  { click = "form button" },
]"""


class Club(Web):
    """Its pages lead to a login form without a session, and a login leads to its home page."""

    def __init__(self, **pages):
        self.sessions, self.password = set(), "s3cret"
        answers = {f"/{path}": self._behind_login(page) for path, page in pages.items()}
        answers |= {"/login": FORM + BANNER, "/session": self._log_in, "/home": "<h1>Welcome"}
        super().__init__(answers | {"/robots.txt": "User-agent: *\nDisallow: /login"})

    def _behind_login(self, page):
        def answer(headers):
            is_in = any(each in headers.get("Cookie", "") for each in self.sessions)
            return page() if is_in else (302, {"Location": "/login"}, "")

        return answer

    def _log_in(self, headers):
        if int(headers["Content-Length"]) != len(f"user=ann&password={self.password}"):
            return FORM
        self.sessions.add(session := secrets.token_hex(8))
        return 303, {"Location": "/home", "Set-Cookie": f"session={session}; HttpOnly"}, ""

    def logins(self):
        return [asked.body for asked in self.asked if asked.path == "/session"]


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("CLUB_PASSWORD", "s3cret")


def test_a_login_that_expires_is_renewed_and_serves_plain_fetches_too(rig):
    fee, rules = [40], (200, {"Content-Type": "application/pdf"}, pdf([(72, 700, "Rules")]))
    with Club(
        fees=lambda: f"<h1>Fees</h1>{INTRO}<p>A year is €{fee[0]}", rules=lambda: rules
    ) as club:
        url = f"{club.url}/fees"
        rig.configure(STEPS)
        assert texts(rig.fetch(url))[-1] == "A year is €40"
        assert rig.fetch(f"{club.url}/rules").body == rules[2]
        assert club.logins() == [b"user=ann&password=s3cret"]
        club.sessions.clear()
        fee[0] = 45
        rig.fetch(url)
    assert len(club.logins()) == 2
    assert [(a.type, a.elements[0].after) for a in rig.alerts(url)] == [
        ("content", "A year is €45")
    ]


def test_a_wrong_password_is_told_and_not_tried_without_end(rig):
    with Club(fees=lambda: INTRO) as club:
        club.password = "another one"
        rig.configure(STEPS)
        errors = [rig.fetch(f"{club.url}/fees").error for _ in range(3)]
    assert errors[0] == "its login form is still there after the site's steps"
    assert errors[2] == "the site's steps have not logged in 2 times, and rest for 5 min"
    assert (len(club.logins()), [a.type for a in rig.alerts(f"{club.url}/fees")]) == (
        2,
        ["failing"],
    )


def test_a_token_in_local_storage_lasts_and_no_password_is_typed_on_another_host(rig):
    app = """<div id=app></div><script>
    async function draw() {
      const answer = await fetch("/api", { headers: { Token: localStorage.token } });
      app.innerHTML = answer.ok ? await answer.json() : `<input id=pin type=password>
        <button onclick="localStorage.token = pin.value; fetch('/typed'); draw()">Go</button>`;
    }
    draw()</script>"""

    def api(headers):
        is_in = headers["Token"] == "s3cret"
        return (200, JSON, json.dumps(f"<h1>Orders</h1>{INTRO}")) if is_in else (401, {}, "")

    with Web({"/": app, "/api": api}, "127.0.0.3") as web, Web({"/": app}, "127.0.0.3") as other:
        web.answers["/away"] = 302, {"Location": f"{other.url}/"}, ""
        steps = 'steps = [{ fill = "#pin", value = "${CLUB_PASSWORD}" }, { click = "text=Go" }]'
        rig.configure(f'[[site]]\nhost = "{web.host}"\n{steps}')
        assert [texts(rig.fetch(f"{web.url}/"))[0] for _ in range(2)] == ["Orders", "Orders"]
        rig.fetch(f"{other.url}/listed")
        rig.fetch(f"{web.url}/away")
    assert (web.paths().count("/typed"), other.paths().count("/typed")) == (1, 0)
    assert "/api" in other.paths()
