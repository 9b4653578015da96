"""Read: what a fetch holds, found out at the least cost. Nothing is written here.

The questions, in order:

gone       status 404 or 410
failed     any other status but 2xx and 304, an empty body, or a 304 with no baseline or an error
unchanged  status 304
probe      truncated, or status 206 with less than a whole page and no error
unchanged  the baseline's bytes; never parsed
failed     the bytes of the soft error that it showed last; never parsed
invisible  the baseline's gate; never parsed, but for a share that is checked
invisible  the baseline's fingerprint; parsed, but its blocks are not read
failed     a soft error, unless it is one that expires and has persisted
new or visible, the latter still to be compared element by element
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pagetide.change.difference import Difference
from pagetide.engine.state.schema import Content, Head
from pagetide.judge import soft_errors
from pagetide.judge.soft_errors import SoftError, SoftErrorRun
from pagetide.model.events import Fetch
from pagetide.model.records import Failure, Kind
from pagetide.page.body import Body
from pagetide.page.layout import Layout

# Of a fetch that has its baseline's gate. One in so many is parsed all the same.
GateOutcome = Literal["trusted", "confirmed", "wrong"]
_CHECKED_ONE_IN = 32


class Screened(NamedTuple):
    """`soft_error` is the run that this fetch continues. With a kind other than `failed`, that
    run has expired."""

    kind: Kind
    reason: Failure | None = None
    soft_error: SoftErrorRun | None = None
    difference: Difference | None = None
    gate: GateOutcome | None = None

    @property
    def sign(self) -> str:
        return self.soft_error.error.sign if self.soft_error else ""


def screen(
    fetch: Fetch,
    body: Body,
    head: Head,
    content: Callable[[], Content],
    current: Body,
    as_it_is: bool,
) -> Screened:
    """`body` is in the baseline's reading, and `current` in today's. A page is taken `as_it_is`
    where a rule always alerts on it."""
    status, baseline, at = fetch.status, head.baseline, fetch.fetched_at.timestamp()
    if status in (404, 410):
        return Screened("gone")
    if status == 304:
        return (
            Screened("unchanged")
            if baseline and not fetch.error
            else Screened("failed", "no_baseline")
        )
    if not 200 <= status < 300:
        other: Failure = "error_status" if status else "network_error"
        return Screened("failed", "redirect" if 300 <= status < 400 else other)
    if body.is_empty and not fetch.truncated:
        return Screened("failed", "empty_body")
    if fetch.truncated or (status == 206 and not body.is_whole):
        is_refused = status == 206 and fetch.error
        return Screened("failed", "error_status") if is_refused else Screened("probe")
    # Earlier releases took a shell or a login form for the page.
    is_unchecked = baseline and baseline.parser < 3 and not as_it_is
    if is_unchecked and (wall := soft_errors.unwatchable(Layout(current.snapshot), current)):
        return Screened("failed", wall.reason, soft_errors.continued(None, wall, body.digest, at))
    if baseline and body.digest == baseline.digest:
        return Screened("unchanged")
    if body.is_cut_short:
        return Screened("probe")

    def held_back(error: SoftError | None, otherwise: Screened) -> Screened:
        if error is None or (as_it_is and baseline is None):
            return otherwise
        run = soft_errors.continued(head.soft_error, error, body.digest, at)
        if run.has_expired(at):
            return otherwise._replace(soft_error=run)
        return Screened("failed", error.reason, run)

    last = head.soft_error
    if last and last.digest == body.digest:
        again = held_back(last.error, Screened("visible"))
        if again.kind == "failed":
            return again
    if baseline is None:
        return held_back(soft_errors.of_first_version(Layout(body.snapshot), body), Screened("new"))
    is_hit = baseline.gate and body.reader.gate == baseline.gate
    if is_hit and body.digest % _CHECKED_ONE_IN:
        return Screened("invisible", gate="trusted")
    if baseline.fingerprint and body.reader.fingerprint == baseline.fingerprint:
        return Screened("invisible", gate="confirmed" if is_hit else None)
    known = content()
    difference = Difference(known.snapshot, body.snapshot, fetch.url, known.inventory.columns)
    error = soft_errors.of_change(difference, known.history, body, baseline.is_closed)
    if error and error.sign and as_it_is and soft_errors.bare_gates(difference.old):
        error = None
    kind: Kind = "visible" if difference.is_visible else "invisible"
    screened = held_back(error, Screened(kind, difference=difference))
    return screened._replace(gate="wrong") if is_hit else screened
