"""Weigh: one evidence record for each edit, from its kind, its place and its history."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from pagetide.audience.resonance import MOST_CLICKS, AudienceModel
from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History
from pagetide.judge import word_lists
from pagetide.judge.decision import NEWS_SHARE
from pagetide.judge.element_edits import ElementEdit, Timing
from pagetide.judge.evidence import FEATURES, Evidence
from pagetide.judge.place import place_features
from pagetide.judge.slots import BRIEF, Lesson
from pagetide.judge.statistics import EditHistory, PageStatistics
from pagetide.judge.subject import PageSubject
from pagetide.model.times import DAY, HOUR

# The churn from which an element is new at every fetch.
HIGH_CHURN = 4
_BUSY_LIST_CHANGES = 5
# Fetched more rarely than this, even a daily deal is new at every fetch. In the content, only links
# and pictures that are a very small part of it are then muted for that.
_SPARSE_S = 11 * HOUR
_SPARSE_SHARE = 0.05
_ALL = 0.9
# Features that mute an edit as surely as its slot does, and say more of why.
_SAID_BETTER = ("clock", "timer", "token", "counter", "advertisement")
# Lengths are characters.
_PICTURE_LENGTH = 100
_LABEL = 100
_BARE_COUNTER = 36
_MOST_BOX_BLOCKS = 6
_FULL_STOP = re.compile(r"[.!。]$")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# Such as 500 or 1,000; or a price, such as 4.99.
_ROUND_NUMBER = re.compile(r"\d[,. ]?0{2,}(?![\d,.]*[1-9])|\d[.,]\d\d(?![\dkm])")


def weigh(
    difference: Difference,
    subjects: tuple[PageSubject, PageSubject],
    history: History,
    edits: list[tuple[ElementEdit, EditHistory, Lesson]],
    timing: Timing,
) -> list[Evidence]:
    changes = [change for change, _, _ in edits]
    churning = _churning(difference, changes, [past for _, past, _ in edits])
    counters = {n for n, change in enumerate(changes) if _is_called_a_count(change)}
    learned = {
        n
        for n, (change, _, lesson) in enumerate(edits)
        if lesson.noise == "rotating"
        or (lesson.noise in ("counting", "counter") and len(change.after) <= _BARE_COUNTER)
    }
    fast = churning | counters | learned
    if churning:
        # New words make one whole with the codes and known words that change along with them.
        fast |= {
            n for n, (_, _, lesson) in enumerate(edits) if lesson.noise in ("stamp", "flipping")
        }
    fast |= _codes_that_are_the_page(difference, history, edits, fast, timing)
    share = _content_share(difference, history, (changes[n] for n in fast), timing)
    records = []
    for n, (change, past, lesson) in enumerate(edits):
        if (same := _says_nothing_new(change, past)) is not None:
            feature = "present_date" if _may_date_an_event(difference, change) else same
            records.append(Evidence(((feature, 1),)))
            continue
        subject = subjects[change.lead.new != NONE]
        in_busy_list = _in_busy_list(difference, history, change)
        features, is_content = place_features(difference, subject, change, past, in_busy_list)
        features |= _looks(difference, subject, change, past, lesson)
        if n in churning and not lesson.is_state:
            strength = _churn(difference, change, is_content, share, timing)
            features |= {"churn": strength} if strength else {}
        if n in counters:
            features["counter"] = 1
        if lesson.noise and features.keys().isdisjoint(_SAID_BETTER):
            features[lesson.noise] = 1
        # A countdown in days may stay as it is for many fetches.
        is_still = past.stood_still and not (
            lesson.is_usual or (change.kind == "rolling" and "timer" in features)
        )
        recurs = lesson.is_state and n not in counters
        records.append(
            Evidence(tuple(features.items()), is_content, is_still, recurs, share * (n in fast))
        )
    return records


def with_audience(
    records: list[Evidence],
    difference: Difference,
    history: History,
    statistics: PageStatistics,
    edits: list[tuple[ElementEdit, EditHistory]],
    audience: AudienceModel,
    click_shares: list[float],
    timing: Timing,
) -> list[Evidence]:
    """The records with the features of the audience added. Each edit has a share of the clicks."""
    if audience.habit is None and not any(click_shares):
        return records
    missed = {}
    for n, (change, edit_history) in enumerate(edits):
        if (step := change.step) and not click_shares[n]:
            has_clock = not step.state.is_list and edit_history.stood > step.stayed
            if audience.misses(step.state, edit_history.stood_s, has_clock):
                missed[n] = change
    share = _content_share(difference, history, missed.values(), timing)
    wants_churn = audience.wants_churn(
        (t, statistics.noise(id_)) for id_, t in history.tracks.items()
    )
    added = []
    for n, (record, (change, _)) in enumerate(zip(records, edits, strict=True)):
        features = dict(record.features)
        if n in missed:
            features["missed_by_visitors"] = 1
            record = replace(record, fast_share=max(record.fast_share, share))
        elif "churn" in features and record.is_content and click_shares[n] >= MOST_CLICKS:
            features["clicked"] = 1
        elif "churn" in features and wants_churn and change.step:
            features |= {"paced_by_visitors": 1} if audience.keeps_pace(change.step.state) else {}
        added.append(replace(record, features=tuple(features.items())))
    return added


def _codes_that_are_the_page(
    difference: Difference,
    history: History,
    edits: list[tuple[ElementEdit, EditHistory, Lesson]],
    fast: set[int],
    timing: Timing,
) -> set[int]:
    """Text that changes fast is never muted where it is half of the content, but a code is so
    long that it would pass that mark beside a short text. So codes
    count only where, with the other `fast` edits, they are nearly all of the content.

    >>> show("<p>Open</p><p>9f3a1b77c2d04e11</p>", "<p>Open</p><p>52be90ac01f7d3a8</p>")
    changed '9f3a1b77c2d04e11' → '52be90ac01f7d3a8': muted, a token
    >>> show("<p>9f3a1b77c2d04e11</p>", "<p>52be90ac01f7d3a8</p>")
    changed '9f3a1b77c2d04e11' → '52be90ac01f7d3a8': matters
    """
    codes = {
        n for n, (c, _, lesson) in enumerate(edits) if c.kind == "token" or lesson.noise == "stamp"
    }
    together = (edits[n][0] for n in fast | codes)
    is_all = codes and _content_share(difference, history, together, timing) > _ALL
    return codes if is_all else set()


def _content_share(
    difference: Difference, history: History, changes: Iterable[ElementEdit], timing: Timing
) -> float:
    """How much of the page's own content these edits are. A list that turns over counts whole.
    Of a page that a watch narrows, the content is that part."""
    blocks: set[int] = set()
    lists: set[int] = set()
    removed = 0
    for change in changes:
        layout, block = difference.side(change.lead)
        if change.step and (block in layout.chosen if layout.chosen else layout.is_content(block)):
            track = change.step.state
            if track.is_list and track.item_age_s <= 2 * BRIEF * timing.interval_s:
                lists.add(change.step.track)
            if change.lead.new == NONE:
                removed += len(change.before) or _PICTURE_LENGTH
            else:
                blocks.update(edit.new for edit in change.edits)
    if not blocks and not removed:
        return 0.0
    new = difference.new
    if lists:
        blocks.update(b for b in new.chosen or new.content if history.lists[b] in lists)
    texts = [new.page.texts[block] for block in blocks]
    length = sum(len(new.page.texts[b]) for b in new.chosen) if new.chosen else new.content_length
    rest = length - sum(map(len, texts))
    fast = max(sum(len(text) or _PICTURE_LENGTH for text in texts), removed)
    return round(fast / (fast + max(rest, 0)), 2)


def _may_date_an_event(difference: Difference, change: ElementEdit) -> bool:
    """Whether a date that fits the time of the fetch may say when something happened. It is muted
    like a clock, but is told after all if it stays. One that is called "updated" never is.

    >>> days = (f"{ARTICLE}<p>Last outage: 2026-03-0{day}" for day in (2, 3))
    >>> show(*days, hours_apart=24)
    changed 'Last outage: 2026-03-02' → 'Last outage: 2026-03-03': muted, a clock
    """
    layout, block = difference.side(change.lead)
    is_date = change.kind == "timestamp" and layout.is_content(block)
    return is_date and not word_lists.REVISED.search(change.after[: _LABEL * 2])


def _says_nothing_new(change: ElementEdit, edit_history: EditHistory) -> str | None:
    """The feature of the group "same" that the edit has, if any. A sentence that has long stood
    still is left out the first time that it changes, since it may fit the clock by chance.

    >>> show(f"{ARTICLE}<p>Posted 2 hours ago", f"{ARTICLE}<p>Posted 3 hours ago")
    changed 'Posted 2 hours ago' → 'Posted 3 hours ago': muted, a relative time
    >>> old, new = (f"{ARTICLE}<p>We refund fares paid {n} days ago." for n in (7, 30))
    >>> show(old, old, old, old, new, hours_apart=24 * 6)
    changed 'We refund fares paid 7 days ago.' → 'We refund fares paid 30 days ago.': matters
    """
    kind = change.kind
    if kind not in FEATURES or FEATURES[kind].group != "same":
        return None
    # That a settled date or sentence fits the clock once may be chance.
    if (
        kind in ("age", "timestamp")
        and edit_history.element.streak == 1
        and edit_history.stood_still
    ):
        is_sentence = len(change.after) > _LABEL or _FULL_STOP.search(change.after)
        return (
            None
            if is_sentence or (kind == "timestamp" and edit_history.stood_s > 2 * DAY)
            else kind
        )
    return kind


def _looks(
    difference: Difference,
    subject: PageSubject,
    change: ElementEdit,
    past: EditHistory,
    lesson: Lesson,
) -> dict[str, float]:
    """The signs that the new value won't last which spare a page its first false alerts."""
    kind, is_fleeting = change.kind, past.stood <= BRIEF or lesson.noise is not None
    layout, block = difference.side(change.lead)
    name = layout.region(block).name
    signs = {
        "clock": kind == "clock" or (kind == "time" and lesson.noise is not None),
        "timer": kind == "timing" or (kind == "rolling" and past.element.streak > 1),
        "token": kind == "token" and is_fleeting,
        "alike_target": kind == "alike_target" and is_fleeting,
        "advertisement": name == "advertisement" and not subject.is_in_main_list(block),
    }
    return {feature: 1 for feature, holds in signs.items() if holds}


def _churn(
    difference: Difference, change: ElementEdit, is_content: bool, share: float, timing: Timing
) -> float:
    """How strongly it counts against an element that it is new at every fetch, from 0 to 1. That
    falls as such elements near half of the content, because they are then what the page is for.

    >>> slots = [f"<p>Visit {town}" for town in ("Oban", "Leith", "Wick", "Ayr", "Skye")]
    >>> show(*(ARTICLE + slot for slot in slots))
    changed 'Visit Ayr' → 'Visit Skye': muted, new at every fetch
    >>> show(*slots)
    changed 'Visit Ayr' → 'Visit Skye': matters
    """
    if not is_content:
        return 1
    if timing.interval_s > _SPARSE_S and change.kind != "link":
        layout, block = difference.side(change.lead)
        is_text = change.kind != "picture" and layout.link_density(range(block, block + 1)) < 0.5
        return float(
            share <= _SPARSE_SHARE and not (is_text or word_lists.PRICE.search(change.after))
        )
    return round(min(max((NEWS_SHARE - share) / (NEWS_SHARE / 3), 0), 1), 1)


def _churning(
    difference: Difference, changes: list[ElementEdit], edit_histories: list[EditHistory]
) -> set[int]:
    """The edits to elements that are new at every fetch. A price that is, still matters. It is
    muted only in a small box whose words change with it, as an advertisement's do.

    >>> offers = list(zip(("Lamps", "Boots", "Sofas", "Tents", "Bikes"), (9, 40, 300, 75, 120)))
    >>> show(*(f"{ARTICLE}<div><p>Tea<p>${price}</div>" for _, price in offers))
    changed '$75' → '$120': matters
    >>> show(*(f"{ARTICLE}<div><p>{name}<p>${price}</div>" for name, price in offers))
    changed 'Tents' → 'Bikes': muted, new at every fetch
    changed '$75' → '$120': muted, new at every fetch
    """
    high = [
        n
        for n, edit_history in enumerate(edit_histories)
        if edit_history.element.churn >= HIGH_CHURN
    ]
    found = {n for n in high if changes[n].kind in ("words", "link", "picture")}
    figures = {changes[n].lead.new: n for n in high if changes[n].kind == "figure"}
    worded = [changes[n].lead.new for n in found if changes[n].after and changes[n].kind == "words"]
    layout, edited = difference.new, {*worded, *figures}
    for block in worded if figures else ():
        for box in map(layout.blocks, layout.lineage(layout.owner(block))):
            if len(box) > _MOST_BOX_BLOCKS or len(edited.intersection(box)) < len(box) - 1:
                break
            found.update(figures[b] for b in box if b in figures)
    return found


def _is_called_a_count(change: ElementEdit) -> bool:
    """Whether a short text is a figure that is called a count of views or the like. A round number
    is taken for a limit that someone set.

    >>> show(f"{ARTICLE}<p>412 views", f"{ARTICLE}<p>419 views")
    changed '412 views' → '419 views': muted, a counter
    >>> show(f"{ARTICLE}<p>500 downloads", f"{ARTICLE}<p>1,000 downloads")
    changed '500 downloads' → '1,000 downloads': matters
    """
    before, after = change.before, change.after
    text = after or before
    is_lone = not (before and after) and any(map(str.isdigit, text[:_BARE_COUNTER]))
    if not (change.kind == "figure" or (is_lone and change.kind == "words")):
        return False
    if len(text) > _BARE_COUNTER or len(_NUMBER.findall(text)) != 1:
        return False
    is_set = all(_ROUND_NUMBER.search(side) for side in (before, after) if side)
    is_other = is_set or word_lists.PRICE.search(text) or (is_lone and len(text.split()) > 2)
    return not is_other and word_lists.COUNTED.search(text) is not None


def _in_busy_list(difference: Difference, history: History, change: ElementEdit) -> bool:
    """A picture that a record gained later is in the record's list too."""
    if (block := change.lead.new) == NONE:
        tracks = [change.step.state] if change.step else []
    else:
        items = difference.items[1]
        around = items.blocks(item) if items.is_record(item := items.owners[block]) else ()
        lists = {history.lists[each] for each in (block, *around[:_MOST_BOX_BLOCKS])}
        tracks = [history.tracks[track] for track in lists if track]
    return any(track.changes >= _BUSY_LIST_CHANGES for track in tracks)
