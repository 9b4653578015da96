"""Routes: which alerts and notices go to which receiver."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec import Struct

from pagetide.delivery.contents import GroupBy
from pagetide.delivery.digest_times import WEEK, DigestTime, parse_digest_time
from pagetide.delivery.receivers import Receiver, Webhook, services
from pagetide.kafka.client.filters import UrlPatterns
from pagetide.local.settings_files import read_settings, several
from pagetide.model.names import composed
from pagetide.model.records import NOTICE_TYPES, Alert, AlertType, Notice
from pagetide.model.times import DAY, parse_duration
from pagetide.model.toml_tables import BadField

Deliverable = Alert | Notice
_TYPES = (*get_args(AlertType), *NOTICE_TYPES)
DEFAULT_WAIT_S = 5.0


class Choice(NamedTuple):
    """A record must pass each test that is given, by matching any one of its values."""

    teams: frozenset[str] = frozenset()
    rules: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()
    urls: tuple[str, ...] = ()
    patterns: UrlPatterns | None = None
    min_score: float = 0.0
    tags: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()

    def passes(self, record: Deliverable) -> bool:
        # What is muted is of interest to whoever looks after the watches, so a route must name it.
        is_chosen = record.type in self.types if self.types else record.type != "element_muted"
        if not is_chosen or (self.rules and record.rule not in self.rules):
            return False
        if not self._is_of_its_watches(record):
            return False
        if isinstance(record, Alert):
            is_teams = not self.teams or (record.team or "") in self.teams
            return is_teams and record.score >= self.min_score and self.covers(record.url)
        # A notice with no team is for all of them, and it names only some of its pages.
        is_teams = not self.teams or record.team is None or record.team in self.teams
        may_cover = record.pages > len(record.urls) and any(
            record.site in url or url.startswith("*") for url in self.urls
        )
        return is_teams and (may_cover or not self.urls or any(map(self.covers, record.urls)))

    def covers(self, url: str) -> bool:
        return self.patterns is None or self.patterns.match(url)

    def _is_of_its_watches(self, record: Deliverable) -> bool:
        has_tag = not self.tags or not self.tags.isdisjoint(map(_folded, record.tags or [""]))
        return has_tag and (not self.names or _folded(record.name or "") in self.names)


class Route(NamedTuple):
    """With `digest_s` there is one message in each such period, counted from `at`. Otherwise a
    site's records wait until none has come for `wait_s`."""

    receiver: Receiver
    choices: tuple[Choice, ...] = (Choice(),)
    wait_s: float = DEFAULT_WAIT_S
    digest_s: float | None = None
    at: DigestTime = DigestTime()
    group_by: GroupBy = "tag"

    @property
    def key(self) -> str:
        """The name of its queue. It stays the same when its choices are edited."""
        at = "" if self.at == DigestTime() else f" {self.at.offset_s:g} {self.at.zone}"
        return f"{self.receiver.key} {self.digest_s or 0:g}{at}"

    @property
    def tells_muted(self) -> bool:
        """A change record has no name or tags, so a route that chooses by those can't count."""
        return bool(self.digest_s) and not any(each.tags or each.names for each in self.choices)

    def passes(self, record: Deliverable) -> bool:
        return any(choice.passes(record) for choice in self.choices)


class _RouteTable(Struct, forbid_unknown_fields=True):
    name: str | None = None
    webhook: str | list[str] = []
    secret: str | None = None
    notify: str | list[str] = []
    team: str | list[str] = []
    rule: str | list[str] = []
    type: str | list[str] = []
    url: str | list[str] = []
    tag: str | list[str] = []
    page: str | list[str] = []
    min_score: float = 0.0
    wait: str | float = DEFAULT_WAIT_S
    digest: str | float | None = None
    at: str | None = None
    group_by: str | None = None


def read_routes(file: Path) -> list[Route]:
    """Raises ValueError, with the line of the mistake."""
    return [
        route for routes in read_settings(file, "route", _RouteTable, _routes) for route in routes
    ]


def merged(routes: Iterable[Route]) -> dict[str, Route]:
    """By key, so that a receiver gets a record once, however many of its routes choose it."""
    found: dict[str, Route] = {}
    for route in routes:
        first = found.get(route.key)
        found[route.key] = first._replace(choices=first.choices + route.choices) if first else route
    return found


def _routes(table: _RouteTable) -> list[Route]:
    field = "type"
    try:
        if unknown := set(several(table.type)).difference(_TYPES):
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(_TYPES)}")
        field = "min_score"
        if not 0 <= table.min_score <= 1:
            raise ValueError("must be from 0 to 1")
        field, urls = "url", tuple(several(table.url))
        choice = Choice(
            frozenset(map(composed, several(table.team))),
            frozenset(map(composed, several(table.rule))),
            frozenset(several(table.type)),
            urls,
            UrlPatterns(urls) if urls else None,
            table.min_score,
            frozenset(map(_folded, several(table.tag))),
            frozenset(map(_folded, several(table.page))),
        )
        field = "wait"
        wait_s = parse_duration(str(table.wait))
        field = "at"
        at = DigestTime() if table.at is None else parse_digest_time(table.at)
        digest_s = None if table.at is None else WEEK if at.has_weekday else DAY
        field = "at" if table.digest is None else "digest"
        digest_s = digest_s if table.digest is None else parse_duration(str(table.digest))
        if digest_s is not None and (digest_s < 1 or table.webhook):
            raise ValueError("must be 1s or more, and is for notify: a webhook gets each alert")
        if table.at and digest_s and not at.comes_round(digest_s):
            whole = "whole weeks" if at.has_weekday else "whole days, or a part of one such as 6h"
            raise ValueError(f"must be {whole}, or it would drift from {table.at}")
        field = "group_by"
        if table.group_by is not None and (table.group_by not in get_args(GroupBy) or not digest_s):
            raise ValueError('must be "tag" or "site", and needs digest or at')
        field = "webhook"
        receivers: list[Receiver] = [
            Webhook(url, table.secret, table.name) for url in several(table.webhook)
        ]
        field = "notify"
        receivers += (each for url in several(table.notify) for each in services(url, table.name))
    except ValueError as error:
        raise BadField(field, str(error)) from None
    if not receivers:
        raise BadField(None, "a route needs webhook or notify")
    group_by: GroupBy = "site" if table.group_by == "site" else "tag"
    return [Route(each, (choice,), wait_s, digest_s, at, group_by) for each in receivers]


def _folded(name: str) -> str:
    """A route that missed "Legal" for "legal" would lose its alerts in silence."""
    return composed(name).strip().casefold()
