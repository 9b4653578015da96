"""The two kinds of receiver: a webhook, and a service that Apprise knows. Their calls block.

Their URLs hold secrets, so a receiver is known by a `name` in logs and by a hashed `key` on disk.
"""

import base64
import hashlib
import hmac
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import apprise
import requests
from apprise.attachment.memory import AttachMemory

from pagetide.delivery.messages import Message, Style, Unit
from pagetide.model.times import retry_after_s

_TIMEOUT_S = 30
_LONGEST_BODY = 30_000
# With its plain part and in Base64, that is about a megabyte, which any mail server takes.
_LONGEST_MAIL = 500_000
_LONGEST_RETRY_AFTER_S = 3600
_MOST_OVERDUE = 8
_OF_THE_RECORD = (400, 413, 415, 422)
# Where Apprise's limit is not the service's: the size of a message, and how that is counted.
_LIMITS: dict[str, tuple[int, Unit]] = {"ntfy": (4096, "bytes"), "slack": (8000, "escaped")}
_NEEDS_BLANK_LINES = ("workflow", "msteams")
# What Apprise's services call their recipients.
_TARGETS = ("targets", "channels", "topics")
_MAIL = ("mailto", "mailtos")
# Apprise's own lines may quote a URL. We report each failure ourselves.
logging.getLogger("apprise").propagate = False


class Undelivered(Exception):
    """With `is_of_the_record`, the receiver says that it is this record that it won't take."""

    def __init__(
        self, why: str, retry_after_s: float = 0.0, is_of_the_record: bool = False
    ) -> None:
        super().__init__(why)
        self.retry_after_s, self.is_of_the_record = retry_after_s, is_of_the_record


class _Deadline:
    """Libraries limit each read, so a receiver that drips its answer would be waited for without
    end. A call that is overdue is left to its thread."""

    def __init__(self) -> None:
        self._overdue: list[threading.Thread] = []

    def call(self, work: Callable[[], None]) -> None:
        self._overdue = [thread for thread in self._overdue if thread.is_alive()]
        if len(self._overdue) >= _MOST_OVERDUE:
            raise Undelivered("it has not finished answering earlier requests")
        errors: list[Exception] = []

        def run() -> None:
            try:
                work()
            except Exception as error:
                errors.append(error)

        (thread := threading.Thread(target=run, daemon=True)).start()
        thread.join(_TIMEOUT_S)
        if thread.is_alive():
            self._overdue.append(thread)
            raise Undelivered(f"no answer in {_TIMEOUT_S} s")
        if errors:
            raise errors[0]


class Webhook:
    """Signs as the Standard Webhooks specification says. Raises ValueError."""

    def __init__(self, url: str, secret: str | None = None, name: str | None = None) -> None:
        try:
            parts = urlsplit(url)
            requests.Request("POST", url).prepare()
            if parts.scheme not in ("http", "https"):
                raise ValueError
        except ValueError:
            raise ValueError("a webhook must be an http or https URL") from None
        self.name = _named(name, f"the webhook at {parts.netloc.rpartition('@')[2]}")
        self.key = _hashed(f"webhook {url}")
        self._url, self._secret = url, _secret_bytes(secret) if secret else None
        self._session, self._deadline = requests.Session(), _Deadline()
        self.has_plain_secret = bool(secret) and not str(secret).startswith("whsec_")

    def post(self, id_: str, kind: str, body: bytes) -> None:
        """Raises Undelivered."""
        self._deadline.call(lambda: self._post(id_, kind, body))

    def _post(self, id_: str, kind: str, body: bytes) -> None:
        at = str(int(time.time()))
        headers = {"Content-Type": "application/json", "User-Agent": "pagetide"}
        headers |= {"Pagetide-Record": kind, "Webhook-Id": id_, "Webhook-Timestamp": at}
        if self._secret:
            digest = hmac.digest(self._secret, f"{id_}.{at}.".encode() + body, "sha256")
            headers["Webhook-Signature"] = f"v1,{base64.b64encode(digest).decode()}"
        try:
            # A redirect would turn the request into a GET, whose 200 delivers nothing.
            with self._session.post(
                self._url,
                body,
                headers=headers,
                timeout=_TIMEOUT_S,
                allow_redirects=False,
                stream=True,
            ) as answer:
                status, wait = answer.status_code, answer.headers.get("Retry-After", "")
        except requests.Timeout:
            raise Undelivered(f"no answer in {_TIMEOUT_S} s") from None
        except requests.exceptions.SSLError:
            raise Undelivered("TLS failed; check its certificate") from None
        except (requests.RequestException, ValueError):
            raise Undelivered("it could not be reached") from None
        if not 200 <= status < 300:
            wait_s = min(retry_after_s(wait, time.time()) or 0, _LONGEST_RETRY_AFTER_S)
            raise Undelivered(f"status {status}", wait_s, status in _OF_THE_RECORD)


class Service:
    """`target` is the number of one of the URL's recipients. Raises ValueError."""

    def __init__(self, url: str, name: str | None = None, target: int | None = None) -> None:
        scheme = url.partition("://")[0] if "://" in url else ""
        plugin = apprise.Apprise.instantiate(url, apprise.AppriseAsset(async_mode=False))
        if plugin is None:
            what = f"the {scheme:.20}:// URL" if scheme.isalnum() else "the URL"
            raise ValueError(
                f"{what} is not one that Apprise can use, such as mailto:// or slack://"
            )
        lists = (each for each in _TARGETS if isinstance(getattr(plugin, each, None), list))
        listed = next((each for each in lists if len(getattr(plugin, each)) == len(plugin)), None)
        self.targets, own, which = len(plugin) if listed else 1, "", ""
        if listed and target is not None:
            setattr(plugin, listed, chosen := [getattr(plugin, listed)[target]])
            own, which = f" {chosen}", f", recipient {target + 1}"
        self.name = _named(name, f"{plugin.service_name or scheme} ({scheme}://{which})")
        self.key = _hashed(f"service {url}{own}")
        kind = type(plugin).__module__.split(".")[2]
        room, unit = _LIMITS.get(kind, (min(plugin.body_maxlen, _LONGEST_BODY), "units"))
        if is_mail := scheme.lower() in _MAIL:
            # Apprise would cut or split a long mail in the middle of its markup.
            room, unit, plugin.overflow_mode = _LONGEST_MAIL, "bytes", apprise.OverflowMode.UPSTREAM
            # Unless the URL says format=text.
            is_html = plugin.resolve_format("html") == "html"
            plugin.inline = is_html  # type: ignore[attr-defined]
        self.style = Style(
            room,
            is_mail,
            unit=unit,
            # A service with no title of its own gets it at the top of the body.
            counts_title=plugin.title_maxlen <= 0 or plugin.overflow_amalgamate_title,
            has_blank_lines=kind.startswith(_NEEDS_BLANK_LINES),
            is_html=is_mail and is_html,
        )
        self._apprise, self._deadline = apprise.Apprise(plugin), _Deadline()

    def tell(self, message: Message) -> None:
        """Raises Undelivered."""
        self._deadline.call(lambda: self._tell(message))

    def _tell(self, message: Message) -> None:
        images = [
            AttachMemory(data, name, "image/jpeg")  # type: ignore[no-untyped-call]
            for name, data in message.images.items()
        ]
        form = "html" if message.is_html else "text"
        result = self._apprise.notify(
            message.body, message.title, body_format=form, attach=[*images] or None
        )
        if not result:
            lines = [str(entry.message) for entry in result.logs()]
            raise Undelivered(lines[0] if lines else "it did not take the message")


def services(url: str, name: str | None = None) -> list[Service]:
    """One for each recipient, so that each has a queue of its own. Raises ValueError."""
    whole = Service(url, name)
    return [Service(url, name, n) for n in range(whole.targets)] if whole.targets > 1 else [whole]


Receiver = Webhook | Service


def _named(route: str | None, receiver: str) -> str:
    return f"{receiver} of route {route}" if route else receiver


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _secret_bytes(secret: str) -> bytes:
    """The specification's own form is whsec_ and then Base64."""
    if secret.startswith("whsec_"):
        with suppress(ValueError):
            return base64.b64decode(secret.removeprefix("whsec_") + "==")
    return secret.encode(errors="replace")
