"""Why a host's pages are not fetched as often as they should be."""

from collections.abc import Iterator

from pagetide.fetching.download import Downloader
from pagetide.fetching.schedule import HostLoad
from pagetide.model.names import counted
from pagetide.model.times import MINUTE, spell_duration, to_datetime

# A page is overdue after its interval, and at least this long.
_GRACE_S = MINUTE


def overdue(
    hosts: list[HostLoad], downloader: Downloader, now: float
) -> Iterator[tuple[tuple[str, str], str]]:
    """A warning for each host that is behind, under a key that stays the same while its cause
    does."""
    for host, due, count, every_s in hosts:
        pages, asked_s = (
            f"the {counted(count, 'page')} on {host}",
            downloader.crawl_delays.get(host),
        )
        delay_s = asked_s or downloader.sites.of(host).delay_s
        paused_s = downloader.turns.ready_at(host) - now
        if paused_s > delay_s + 1 and paused_s + now - due > min(every_s, _GRACE_S):
            until = f"{to_datetime(now + paused_s):%Y-%m-%d %H:%M} UTC"
            yield (
                (host, "paused"),
                f"{pages} will not be fetched until {until}: it has asked for a pause",
            )
        elif (round_s := count * delay_s) > every_s * 1.001:
            why = f"its robots.txt has a Crawl-delay of {asked_s:g} s" if asked_s else "see --delay"
            takes = f"takes {spell_duration(round_s)}, which is longer than their interval"
            yield (host, why), f"a round of {pages} {takes} ({why})"
        elif now - due > max(every_s, _GRACE_S):
            why = "it answers slowly, or --concurrency is too low for all hosts"
            yield (host, "slow"), f"some of {pages} are overdue: {why}"
