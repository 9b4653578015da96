"""A labelled folder, and running the engine on one of its sites.

`labels.json` maps each page's name to its `url`, `site` and `group`, and to the `fetched_at` of the
fetches that `must` raise a content alert and of those that may go `either` way. An alert at any
other fetch is false. `pages/NAME.jsonl`, compressed or not, has the page's fetch events.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pagetide.engine.shard import Shard
from pagetide.engine.state.store import MemoryStore
from pagetide.judge.decision import Decision, Model
from pagetide.judge.evidence import Evidence
from pagetide.model.events import Fetch
from pagetide.model.records import Alert, Notice
from pagetide.model.settings import Settings
from pagetide.model.urls import canonical_url
from pagetide.sources.inputs import open_inputs

# An alert this soon after a missed change is late: it is not false, and the change stays missed.
LATE_FETCHES = 6


class Page(NamedTuple):
    name: str
    url: str
    group: str
    must: frozenset[datetime]
    either: frozenset[datetime]
    file: Path


class Outcome(NamedTuple):
    """Of one fetch. `evidence` has each distinct record of its edits."""

    at: datetime
    evidence: frozenset[Evidence]
    alerted: bool
    in_notice: bool


Run = dict[Page, list[Outcome]]


def read_sites(folder: Path) -> dict[str, list[Page]]:
    sites = defaultdict(list)
    for name, label in json.loads((folder / "labels.json").read_bytes()).items():
        file = next((folder / "pages").glob(f"{name}.jsonl*"), None)
        if file is None:
            raise FileNotFoundError(f"{folder / 'pages'} has no {name}.jsonl")
        must, either = (
            frozenset(map(datetime.fromisoformat, label[k])) for k in ("must", "either")
        )
        url = canonical_url(label["url"])
        sites[label["site"]].append(Page(name, url, label["group"], must, either, file))
    return dict(sorted(sites.items()))


def fetches_of(pages: list[Page]) -> Iterator[Fetch]:
    with open_inputs([page.file for page in pages]) as inputs:
        yield from (event for event, _, _ in inputs.events() if isinstance(event, Fetch))


class _Recording(Model):
    def __init__(self, weights: Mapping[str, float]) -> None:
        super().__init__(weights)
        self.seen: set[Evidence] = set()

    def decide(self, evidence: Evidence) -> Decision:
        self.seen.add(evidence)
        return super().decide(evidence)


def run_site(pages: list[Page], weights: Mapping[str, float]) -> Run:
    """Both stages, as `pagetide analyze` runs them."""
    model, now = _Recording(weights), 0.0
    shard = Shard(Settings(), MemoryStore(), publishes=False, model=model)
    evidence = defaultdict(dict)
    for fetch in fetches_of(pages):
        now, model.seen = fetch.fetched_at.timestamp(), set()
        shard.tick_sites(now)
        shard.apply(fetch, now)
        evidence[fetch.url].setdefault(fetch.fetched_at, frozenset(model.seen))
    shard.release(now)
    records = [output.record for output in shard.take_outputs()]
    alerted = {
        (r.url, r.fetched_at) for r in records if isinstance(r, Alert) and r.type == "content"
    }
    notices = [
        record for record in records if isinstance(record, Notice) and record.type == "site_change"
    ]

    def outcomes(url: str) -> list[Outcome]:
        starts = (notice.fetched_at for notice in notices if url in notice.urls)
        noticed = {
            min((at for at in evidence[url] if at >= start), default=None) for start in starts
        }
        return [
            Outcome(at, seen, (url, at) in alerted, at in noticed)
            for at, seen in evidence[url].items()
        ]

    return {page: outcomes(page.url) for page in pages}


def errors(page: Page, outcomes: list[Outcome]) -> tuple[list[datetime], list[datetime]]:
    """The times of the missed changes, and of the false alerts."""
    false, owed_until = [], -1
    for n, (at, _, alerted, _) in enumerate(outcomes):
        if alerted and at not in page.must | page.either and n > owed_until:
            false.append(at)
        if alerted or at in page.must:
            owed_until = -1 if alerted else n + LATE_FETCHES
    return sorted(page.must - {outcome.at for outcome in outcomes if outcome.alerted}), false


def tally(run: Run) -> dict[str, Counter[str]]:
    """By group, and for `all`: the changes that were `due` and `caught`, and the `false` alerts."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for page, outcomes in run.items():
        missed, false = errors(page, outcomes)
        for group in (page.group, "all"):
            due = len(page.must)
            groups[group].update(due=due, caught=due - len(missed), false=len(false))
    return dict(sorted(groups.items()))
