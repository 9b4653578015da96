"""What one fetch does to its page. This file owns the verdicts, in this order:

late       older than the page's latest fetch; nothing is written
(a copy)   the time and content of the latest; counted, with no record
gone       status 404 or 410
failed     any other status but 2xx and 304, an empty body, or a 304 with no baseline
unchanged  status 304
probe      truncated
unchanged  the baseline's bytes; never parsed
invisible  the baseline's fingerprint; parsed, but its blocks are not read
failed     a block page, or one that is cut down and has not stayed so
new, invisible or visible, by comparing blocks
"""

from msgspec.structs import asdict, replace
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.elements import with_measures
from pagetide.change.measures import no_change
from pagetide.decide.alerts import Occasion, health_alert, record_id
from pagetide.decide.suspects import Doubt, Suspect, doubt_change, doubt_first
from pagetide.engine import cooldowns
from pagetide.engine.page import Page
from pagetide.engine.state import CONTENT, HEAD, TREND, URL, Baseline, Content, Head
from pagetide.engine.versions import Versions
from pagetide.model.events import Fetch
from pagetide.model.profiles import Health
from pagetide.model.records import Alert, Change, Comparison, Failure, Kind
from pagetide.page.body import Body, probed_title
from pagetide.page.roles import Roles
from pagetide.page.snapshot import PARSER_VERSION

# The trend is rewritten after this many quiet fetches, rather than after each.
_MOST_QUIET = 12
_PACES_KEPT = 16
# After so many visible changes in a row, a fingerprint is not worth taking.
_ALWAYS_CHANGING = 3
_HEALTH: dict[Kind, Health] = {"failed": "failing", "gone": "gone"}


def apply_fetch(page: Page, fetch: Fetch, now: float) -> tuple[Change | None, list[Alert]]:
    """The fetch's change record, or None for a copy, and its alerts."""
    return _Fetching(page, fetch, now).run()


class _Fetching:
    def __init__(self, page: Page, fetch: Fetch, now: float) -> None:
        self._page, self._fetch, self._now = page, fetch, now
        self._at = fetch.fetched_at.timestamp()
        selectors = {rule.selector for rule in page.rules if rule.selector}
        self._body = Body(fetch.body, fetch.content_type, selectors)
        self._head = page.records.copy(HEAD, page.id) or Head(self._at)
        self._versions = Versions(page, self._head, self._body, self._at)
        self._reason: Failure | None = None
        self._title_end: int | None = None

    def run(self) -> tuple[Change | None, list[Alert]]:
        page, fetch, head = self._page, self._fetch, self._head
        digest = xxh3_64_intdigest(b"%d %d %d" % (fetch.status, fetch.truncated, self._body.digest))
        if self._at < head.latest_at:
            return self._record(Comparison(kind="late"), digest, None), []
        page.records.put(HEAD, page.id, head)
        if (self._at, digest) == (head.latest_at, head.latest_digest):
            head.verdicts["copy"] = head.verdicts.get("copy", 0) + 1
            return None, []
        if not head.seq:
            page.records.put(URL, page.id, page.url)
        elif not fetch.truncated:
            head.paces = min(head.paces + 1, _PACES_KEPT)
            head.pace_s += (self._at - head.latest_at - head.pace_s) / head.paces
        head.seq, head.latest_at, head.latest_digest = head.seq + 1, self._at, digest
        head.category = fetch.category or head.category

        change = self._record(self._verdict(), digest, head.seq)
        head.verdicts[change.kind] = head.verdicts.get(change.kind, 0) + 1
        if change.body_changed:
            head.body_changes += 1
            head.revealed += bool(change.title_4k_changed)
        content_alerts = self._versions.alerts(change)
        alerts = cooldowns.pass_alerts(page, head, content_alerts, self._at, self._now)
        return change, self._health_alerts(change) + alerts

    def _record(self, comparison: Comparison, digest: int, seq: int | None) -> Change:
        fetch = self._fetch
        return Change(
            record_id(fetch.url, fetch.fetched_at, digest),
            fetch.url,
            fetch.fetched_at,
            seq,
            fetch.status,
            self._reason,
            fetch.category or self._head.category,
            self._title_end,
            **asdict(comparison),
        )

    def _verdict(self) -> Comparison:
        status, body, baseline = self._fetch.status, self._body, self._head.baseline
        if status in (404, 410):
            return Comparison(kind="gone")
        if status == 304:
            return (
                self._quiet(Comparison(kind="unchanged"))
                if baseline
                else self._failed("no_baseline")
            )
        if not 200 <= status < 300:
            return self._failed(
                "redirect" if 300 <= status < 400 else "error_status" if status else "network_error"
            )
        if body.is_empty:
            return self._failed("empty_body")
        if self._fetch.truncated:
            return self._probe(baseline)
        if baseline is None:
            return self._first()
        is_current = baseline.parser == PARSER_VERSION
        if body.digest == baseline.digest:
            if not is_current:
                self._versions.read_again(self._content())
                self._accept()
            return self._quiet(Comparison(kind="unchanged"))
        if self._is_still_suspect():
            return self._failed(
                self._head.suspect.doubt.reason if self._head.suspect else "cut_down"
            )
        if is_current and baseline.fingerprint and body.fingerprint == baseline.fingerprint:
            return self._same_look(baseline)
        return self._compare(baseline)

    def _failed(self, reason: Failure) -> Comparison:
        self._reason = reason
        return Comparison(kind="failed")

    def _probe(self, baseline: Baseline | None) -> Comparison:
        title = self._body.probe_title(baseline.encoding if baseline else None)
        if baseline is None or title is None:
            return Comparison(kind="probe")
        changed = _hash(title) != baseline.title
        return Comparison(kind="probe", title_changed=changed, title_4k_changed=changed)

    def _first(self) -> Comparison:
        if not self._is_still_suspect() and not self._holds(
            doubt_first(Roles(self._body.snapshot))
        ):
            self._versions.begin()
            self._accept()
            return Comparison(kind="new")
        return self._failed("block_page")

    def _same_look(self, baseline: Baseline) -> Comparison:
        self._title_end = self._body.title_end
        # The title may have slipped past the first 4 KB, or back.
        title = self._body.document.title if self._body.document else None
        probed = _hash(probed_title(title, self._title_end))
        self._head.baseline = replace(baseline, digest=self._body.digest, probed_title=probed)
        same = Comparison(
            kind="invisible", title_changed=False, title_4k_changed=False, body_changed=False
        )
        return self._quiet(with_measures(same, no_change(baseline.words or 0)))

    def _compare(self, baseline: Baseline) -> Comparison:
        body, content = self._body, self._content()
        difference = Difference(content.snapshot, body.snapshot, self._page.url)
        broke_off = baseline.is_closed and not body.is_closed
        if self._holds(doubt := doubt_change(difference, broke_off)) and doubt:
            return self._failed(doubt.reason)
        probed = _hash(probed_title(body.snapshot.title, body.title_end))
        title_4k_changed = difference.title_changed and probed != baseline.probed_title
        is_trusted = baseline.parser == PARSER_VERSION
        comparison = self._versions.advance(content, difference, title_4k_changed, is_trusted)
        streak = self._head.visible_streak + 1 if comparison.kind == "visible" else 0
        self._head.visible_streak = min(streak, _ALWAYS_CHANGING)
        self._accept()
        return comparison if comparison.kind == "visible" else self._quiet(comparison)

    def _content(self) -> Content:
        content = self._page.records.get(CONTENT, self._page.id)
        assert content is not None, "a page with a baseline has content"
        return content

    def _is_still_suspect(self) -> bool:
        """Whether these are the very bytes that were doubted last, and the doubt still holds."""
        suspect = self._head.suspect
        if suspect is None or suspect.digest != self._body.digest:
            return False
        again = replace(suspect, fetches=suspect.fetches + 1)
        if again.has_lapsed(self._at):
            return False
        self._head.suspect = again
        return True

    def _holds(self, doubt: Doubt | None) -> bool:
        """Count a doubt, and say whether it keeps this version from becoming the baseline."""
        if doubt is None:
            return False
        last, suspect = self._head.suspect, Suspect(doubt, self._body.digest, self._at)
        if last is not None and last.doubt.is_like(doubt):
            suspect = replace(suspect, since=last.since, fetches=last.fetches + 1)
        self._head.suspect = suspect
        return not suspect.has_lapsed(self._at)

    def _accept(self) -> None:
        body, page = self._body, self._body.snapshot
        self._title_end, self._head.suspect = body.title_end, None
        self._head.baseline = Baseline(
            body.digest,
            0 if self._head.visible_streak >= _ALWAYS_CHANGING else body.fingerprint,
            PARSER_VERSION,
            None if page.media == "bytes" else len(page.words.ids),
            _hash(page.title or ""),
            _hash(probed_title(page.title, self._title_end)),
            body.encoding,
            body.is_closed,
        )

    def _quiet(self, comparison: Comparison) -> Comparison:
        head, page = self._head, self._page
        head.suspect, head.visible_streak = None, 0
        head.good_fetches += 1
        head.quiet_at.append(self._at)
        if len(head.quiet_at) >= _MOST_QUIET:
            page.records.put(TREND, page.id, page.trend(head))
            head.quiet_at = []
        return comparison

    def _health_alerts(self, change: Change) -> list[Alert]:
        head = self._head
        # The first bytes of a block page look like any others.
        if change.kind == "probe" and head.suspect is not None:
            return []
        told, head.pulse = head.pulse.told, head.pulse.after(_HEALTH.get(change.kind, "ok"))
        if head.baseline is None and change.reason in ("redirect", "no_baseline"):
            # A crawl is full of addresses that only lead elsewhere. They never worked as pages.
            head.pulse = replace(head.pulse, told=told)
        state = head.pulse.told
        if state == told:
            return []
        content = self._page.records.get(CONTENT, self._page.id)
        occasion = Occasion(change, content.snapshot.title if content else None)
        return [health_alert(occasion, "recovered" if state == "ok" else state, head.pulse.streak)]


def _hash(title: str) -> int:
    return xxh32_intdigest(title.encode())
