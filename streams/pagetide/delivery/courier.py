"""Delivering one route's queue: in order, at least once, and with backoff."""

import logging
from collections import Counter
from collections.abc import Sequence

import msgspec

from pagetide.delivery.attachments import pictures_of
from pagetide.delivery.contents import Muted, group_of
from pagetide.delivery.mail import compose_mail
from pagetide.delivery.messages import compose
from pagetide.delivery.queues import QueuedRecord, Queues, summed
from pagetide.delivery.receivers import Undelivered, Webhook
from pagetide.delivery.routes import Deliverable, Route
from pagetide.model.names import counted
from pagetide.model.records import Alert, Notice
from pagetide.model.times import HOUR, MINUTE, spell_duration
from pagetide.pictures.store import Pictures

log = logging.getLogger(__name__)

_FIRST_RETRY_S, _LONGEST_RETRY_S = 1.0, 5 * MINUTE
# After so many failures in a row, we find out whether it is the receiver or this one record.
_SUSPECT_AFTER = 4
_MOST_PROBES = 10
_PUT_OFF_S = HOUR
_MOST_IN_MESSAGE = 300


def decoded(entry: QueuedRecord) -> Deliverable:
    if entry.topic == "alerts":
        return msgspec.json.decode(entry.record, type=Alert)
    return msgspec.json.decode(entry.record, type=Notice)


def send(
    route: Route,
    entries: Sequence[QueuedRecord],
    dashboard: str | None,
    muted: Muted | None = None,
    pictures: Pictures | None = None,
) -> int:
    """Send as many of the first entries as go into one message. Raises Undelivered."""
    if isinstance(receiver := route.receiver, Webhook):
        receiver.post(decoded(entries[0]).id, entries[0].topic[:-1], entries[0].record)
        return 1
    records = [*map(decoded, entries)]
    style = receiver.style._replace(
        dashboard=dashboard, group_by=route.group_by, zone=route.at.zone
    )
    if style.is_html:
        message, count = compose_mail(records, style, muted, pictures)
    else:
        message, count = compose(records, style, muted)
        if pictures and style.is_mail:
            message = message._replace(images=dict(pictures_of(records[:count], pictures).values()))
    receiver.tell(message)
    return count


class Courier:
    """`route` may be replaced by one with the same key."""

    def __init__(
        self, route: Route, queues: Queues, dashboard: str | None, pictures: Pictures | None = None
    ) -> None:
        self._pictures = pictures
        self.route, self._queues, self._dashboard = route, queues, dashboard
        self._failures, self._failed_at, self._retry_at = 0, 0.0, 0.0
        # The last record that was tried in place of a suspect one.
        self._probed = 0
        self._digest_at = queues.digest_times()[route.key]

    def step(self, now: float) -> bool:
        """Try to send one message, if one is due. Tells whether one went."""
        # Unless the clock has been set back.
        if self._failed_at <= now < self._retry_at:
            return False
        if self._is_digest_due(now):
            if not self._try(self._due(now), now, is_digest=True):
                return False
            self._queues.set_digest_time(self.route.key, now)
            self._digest_at = now
            return True
        return bool(
            entries := self._due(self._digest_at if self.route.digest_s else now)
        ) and self._try(entries, now)

    def _is_digest_due(self, now: float) -> bool:
        """One that was missed is due too, and stands for all that were."""
        if (period_s := self.route.digest_s) is None:
            return False
        at = self.route.at
        return at.period_at(now, period_s) > at.period_at(self._digest_at, period_s)

    def _due(self, now: float, after: int = 0) -> list[QueuedRecord]:
        route, queues = self.route, self._queues
        if isinstance(route.receiver, Webhook):
            return queues.oldest(route.key, 1, now, after)
        if route.digest_s:
            entries = queues.of_a_digest(route.key, _MOST_IN_MESSAGE, now, after)
        else:
            entries = queues.of_a_ready_site(route.key, _MOST_IN_MESSAGE, now, route.wait_s, after)
        # One that was refused before goes alone, so that it takes no other with it.
        return entries[:1] if any(entry.not_before for entry in entries) else entries

    def _try(self, entries: list[QueuedRecord], now: float, is_digest: bool = False) -> bool:
        is_suspect = self._failures >= _SUSPECT_AFTER and self._failures % 2 and bool(entries)
        tried, receiver = entries[:1] if is_suspect else entries, self.route.receiver
        try:
            self._deliver(tried, is_digest)
        except Undelivered as failure:
            is_suspect = is_suspect or failure.is_of_the_record
            self._queues.note_failure(self.route.key, receiver.name, str(failure), now)
            if len(tried) == 1 and (
                tried[0].not_before or (is_suspect and self._delivers_another(tried[0], now))
            ):
                self._put_off(tried[0], failure, now)
                # The receiver works, so the next record to fail is a suspect at once.
                self._failures = _SUSPECT_AFTER + 1
                return True
            self._back_off(failure, now)
            return False
        if self._failures:
            log.info("%s works again", receiver.name)
        self._failures = 0
        self._queues.note_success(self.route.key)
        return True

    def _deliver(self, entries: list[QueuedRecord], is_digest: bool = False) -> None:
        route = self.route
        tells_muted = is_digest and route.tells_muted
        counts = self._queues.muted(route.key) if tells_muted else Counter()
        if not entries and not counts:
            return
        muted = summed(counts) if tells_muted else Muted(0, None) if route.digest_s else None
        if route.digest_s:
            entries = sorted(entries, key=lambda entry: group_of(decoded(entry), route.group_by))
        try:
            count = send(route, entries, self._dashboard, muted, self._pictures)
        except Undelivered:
            raise
        except Exception as error:
            log.exception("A fault in pagetide, while writing to %s", route.receiver.name)
            raise Undelivered(f"a fault in pagetide ({type(error).__name__})") from None
        self._queues.remove(entries[:count])
        self._queues.forget_muted(route.key, counts)
        kinds = Counter(entry.topic[:-1] for entry in entries[:count])
        what = " and ".join(counted(n, kind) for kind, n in kinds.items()) or "a digest"
        log.info("Sent %s to %s", what, route.receiver.name)

    def _delivers_another(self, suspect: QueuedRecord, now: float) -> bool:
        """It may refuse several in a row, so each call goes on where the last one ended."""
        refused, after = list[tuple[QueuedRecord, Undelivered]](), max(self._probed, suspect.id)
        while len(refused) < _MOST_PROBES and (others := self._due(now, after)):
            try:
                self._deliver(others[:1])
            except Undelivered as failure:
                refused.append((others[0], failure))
                self._probed = after = others[0].id
                continue
            for entry, why in refused:
                self._put_off(entry, why, now)
            return True
        self._probed *= len(refused) == _MOST_PROBES
        return False

    def _put_off(self, entry: QueuedRecord, failure: Undelivered, now: float) -> None:
        self._queues.put_off(entry, now + _PUT_OFF_S)
        log.error(
            "%s refuses %s (%s). It is tried again in %s, and the others go first",
            self.route.receiver.name,
            f"{entry.topic[:-1]} {decoded(entry).id}",
            failure,
            spell_duration(_PUT_OFF_S),
        )

    def _back_off(self, failure: Undelivered, now: float) -> None:
        own_s = min(_FIRST_RETRY_S * 2 ** min(self._failures, 20), _LONGEST_RETRY_S)
        wait_s = max(own_s, failure.retry_after_s)
        self._failures, self._failed_at, self._retry_at = self._failures + 1, now, now + wait_s
        log.warning(
            "Could not send to %s: %s. %d waiting; the next try is in %s",
            self.route.receiver.name,
            str(failure).rstrip("."),
            self._queues.sizes().get(self.route.key, 0),
            spell_duration(wait_s),
        )
