"""Adding up what was learned of a page from its archive and from its live fetches."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from pagetide.alerts.follow_ups import PendingFollowUp
from pagetide.audience.links import MOST_PAST_LINKS
from pagetide.change.rates.history import History, Moment
from pagetide.change.rates.tracks import Track
from pagetide.engine.state.schema import Content, Head
from pagetide.judge.element_edits import Timing
from pagetide.judge.slots import MOST_SLOTS
from pagetide.judge.statistics import MOST_VERSIONS, PageStatistics, ValueStatistics


def heads(past: Head, live: Head, with_baseline: Head) -> Head:
    is_live = with_baseline is live
    return replace(
        with_baseline,
        first_at=past.first_at,
        latest_at=live.latest_at,
        latest_digest=live.latest_digest,
        seq=past.seq + live.seq,
        archived=past.seq + live.archived,
        verdicts=dict(Counter(past.verdicts) + Counter(live.verdicts)),
        category=live.category or past.category,
        content_seq=with_baseline.content_seq + past.seq * (is_live and live.content_seq > 0),
        has_watch=live.has_watch,
        is_in_section=live.is_in_section,
        health=live.health,
        soft_error=live.soft_error,
        cause=live.cause,
        body_changes=past.body_changes + live.body_changes,
        revealed=past.revealed + live.revealed,
    )


def contents(
    past: Content, live: Content, bridge: Timing, unbridged: Mapping[int, Track]
) -> tuple[Content, dict[int, int]]:
    """Both hold one snapshot, which the past was given at `bridge`. Until then it had the tracks
    `unbridged`, which count for what has changed since. Item keys stay the live ones.

    Of an element's two tracks, the one with more changes keeps its id, and with that what its slots
    have learned. The other's id is in the mapping that is returned.
    """
    was, now, shift = past.history, live.history, bridge.now.fetch - 1
    tracks, renamed, taken = was.tracks | now.tracks, dict[int, int](), set[int]()
    elements = past.statistics.elements | {
        track: replace(each, edited_fetch=_later(each.edited_fetch, shift))
        for track, each in live.statistics.elements.items()
    }
    for old, new in zip([*was.own, *was.lists], [*now.own, *now.lists], strict=True):
        if old in was.tracks and new in now.tracks and taken.isdisjoint((old, new)):
            taken.update((old, new))
            earlier, later = unbridged.get(old, Track()), now.tracks[new]
            kept, gone = (old, new) if earlier.changes > later.changes else (new, old)
            tracks[kept] = later.after(earlier, bridge.horizon_s)
            del tracks[gone]
            renamed[gone] = kept
            if kept in elements and (latest := elements.get(new)):
                edited = {"edited_fetch": latest.edited_fetch, "edited_at": latest.edited_at}
                elements[kept] = replace(elements[kept], **edited)

    def ids(olds: list[int], news: list[int]) -> list[int]:
        return [renamed.get(new or old, new or old) for old, new in zip(olds, news, strict=True)]

    history = History(
        ids(was.own, now.own),
        ids(was.lists, now.lists),
        [new or old for old, new in zip(was.born_at, now.born_at, strict=True)],
        [
            _later(new, shift) or old
            for old, new in zip(was.born_fetch, now.born_fetch, strict=True)
        ],
        tracks,
        max(was.last_id, now.last_id),
        {
            key: [each._replace(track=renamed.get(each.track, each.track)) for each in fields]
            for key, fields in now.absent.items()
        },
        now.news_at,
    )
    statistics = _statistics(untold(past.statistics), live.statistics, shift)
    statistics.elements = {track: each for track, each in elements.items() if track in tracks}
    stays = (*past.past_links, *live.past_links)[-MOST_PAST_LINKS:]
    links = [stay._replace(part=renamed.get(stay.part, stay.part)) for stay in stays]
    return replace(live, history=history, statistics=statistics, past_links=links), renamed


def follow_up(entry: PendingFollowUp, renamed: Mapping[int, int], shift: int) -> PendingFollowUp:
    element_id = entry.element.element_id
    return replace(
        entry,
        element=replace(entry.element, element_id=renamed.get(element_id or 0, element_id)),
        track=renamed.get(entry.track, entry.track),
        since=Moment(entry.since.at, entry.since.fetch + shift),
        due_fetch=entry.due_fetch + shift,
    )


def untold(statistics: PageStatistics) -> PageStatistics:
    """Its slots would have alerted, and did not."""
    slots = {k: replace(slot, alerts=0) for k, slot in statistics.slots.items() if slot.alerts}
    return replace(statistics, slots=statistics.slots | slots)


def _statistics(past: PageStatistics, live: PageStatistics, shift: int) -> PageStatistics:
    """Each has its oldest entries first."""
    slots = dict(past.slots)
    for key, slot in live.slots.items():
        known = slots.pop(key, slot)
        slots[key] = replace(
            known if known.changes > slot.changes else slot,
            last_fetch=slot.last_fetch + shift,
            last_at=slot.last_at,
            alerts=slot.alerts,
            is_noticed=slot.is_noticed,
        )
    values = {key: value for key, value in past.values.items() if key not in live.values}
    values |= {key: ValueStatistics(each.last_fetch + shift) for key, each in live.values.items()}
    versions = [*(each for each in past.versions if each not in live.versions), *live.versions]
    latest_slots = dict(list(slots.items())[-MOST_SLOTS:])
    return PageStatistics({}, values, versions[-MOST_VERSIONS:], latest_slots)


def _later(fetch: int, shift: int) -> int:
    """0 stands for none."""
    return fetch and fetch + shift
