"""Weigh: one evidence record for each edit."""

import re
from collections.abc import Iterable
from itertools import islice

from pagetide.audience.resonance import AudienceModel
from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History
from pagetide.judge import word_lists
from pagetide.judge.decision import NEWS_SHARE
from pagetide.judge.element_edits import ElementEdit, Timing
from pagetide.judge.evidence import FEATURES, Evidence
from pagetide.judge.place import place_features
from pagetide.judge.statistics import BRIEF, FLIPPING, EditHistory, PageStatistics
from pagetide.model.times import DAY, HOUR

# The churn from which an element is new at every fetch.
HIGH_CHURN = 4
_BUSY_LIST_CHANGES = 5
# Fetched more rarely than this, even a daily deal is new at every fetch. In the content, only links
# and pictures that are a very small part of it are then muted for that.
_SPARSE_S = 11 * HOUR
_SPARSE_SHARE = 0.05
_ALL = 0.9
# Lengths are characters.
_PICTURE_LENGTH = 100
_LABEL = 100
_BARE_COUNTER = 36
_MOST_BOX_BLOCKS = 6
_FULL_STOP = re.compile(r"[.!。]$")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ROUND_NUMBER = re.compile(r"\d[,. ]?0{2,}(?![\d,.]*[1-9])|\d[.,]\d\d(?![\dkm])")


def weigh(
    difference: Difference,
    history: History,
    changes: list[ElementEdit],
    edit_histories: list[EditHistory],
    timing: Timing,
) -> list[Evidence]:
    churning = _churning(difference, changes, edit_histories)
    edits = list(zip(changes, edit_histories, strict=True))
    counters = [_counter(difference, change, edit_history) for change, edit_history in edits]
    fast = churning.union(n for n, is_counter in enumerate(counters) if is_counter)
    # A token is longer than what it stands beside, so it is the news only where it is all there is.
    if tokens := {n for n, change in enumerate(changes) if change.kind == "token"}:
        with_tokens = (changes[n] for n in fast | tokens)
        fast |= tokens if _content_share(difference, history, with_tokens, timing) > _ALL else set()
    share = _content_share(difference, history, (changes[n] for n in fast), timing)
    records = []
    for n, (change, edit_history) in enumerate(edits):
        if (same := _says_nothing_new(change, edit_history)) is not None:
            feature = "present_date" if _may_date_an_event(difference, change) else same
            records.append(Evidence(((feature, 1),)))
            continue
        features, is_content = place_features(
            difference, change, edit_history, _in_busy_list(history, change)
        )
        features |= _transient(difference, change, edit_history, is_content)
        if n in churning and (strength := _churn(difference, change, is_content, share, timing)):
            features["churn"] = strength
        if counters[n]:
            features["counter"] = 1
        # What moves with the clock, or comes and goes all over the page, has not stood still.
        is_moving = (change.kind == "rolling" and "timer" in features) or edit_history.is_flipping
        is_still = edit_history.stood_still and not is_moving
        is_slow = max((edit_history.stood, *edit_history.element.lifetimes[-2:])) > BRIEF
        is_slow = is_slow or (change.lead.op != "changed" and edit_history.element.churn < FLIPPING)
        # A picture may show one of two states. More than that are a slide show.
        is_state = edit_history.is_reversal if change.kind == "picture" else edit_history.is_return
        recurs = is_state and is_slow and not (edit_history.is_flipping or counters[n])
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
    timing: Timing,
) -> list[Evidence]:
    """The records with the features of the audience added."""
    if audience.habit is None:
        return records
    missed = {}
    for n, (change, edit_history) in enumerate(edits):
        if step := change.step:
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
            record = record._replace(fast_share=max(record.fast_share, share))
        elif "churn" in features and wants_churn and change.step:
            features |= {"paced_by_visitors": 1} if audience.keeps_pace(change.step.state) else {}
        added.append(record._replace(features=tuple(features.items())))
    return added


def _content_share(
    difference: Difference, history: History, changes: Iterable[ElementEdit], timing: Timing
) -> float:
    """How much of the page's own content these edits are. A list that turns over counts whole."""
    blocks: set[int] = set()
    lists: set[int] = set()
    removed = 0
    for change in changes:
        layout, block = difference.side(change.lead)
        if change.step and layout.is_content(block):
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
        blocks.update(block for block in new.content if history.lists[block] in lists)
    texts = [new.page.texts[block] for block in blocks]
    rest = new.content_length - sum(map(len, texts))
    fast = max(sum(len(text) or _PICTURE_LENGTH for text in texts), removed)
    return round(fast / (fast + max(rest, 0)), 2)


def _may_date_an_event(difference: Difference, change: ElementEdit) -> bool:
    """Such as "Last outage: today", which is told from a clock only by staying."""
    layout, block = difference.side(change.lead)
    is_date = change.kind == "timestamp" and layout.is_content(block)
    return is_date and not word_lists.REVISED.search(change.after[: _LABEL * 2])


def _says_nothing_new(change: ElementEdit, edit_history: EditHistory) -> str | None:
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


def _transient(
    difference: Difference, change: ElementEdit, edit_history: EditHistory, is_content: bool
) -> dict[str, float]:
    kind, element = change.kind, edit_history.element
    is_brief = edit_history.stood <= BRIEF
    is_habit = element.streak >= FLIPPING and not edit_history.stood_still
    layout, block = difference.side(change.lead)
    name = layout.region(block).name
    signs = {
        "flipping": edit_history.is_flipping,
        "clock": kind == "clock" or (kind == "time" and is_habit),
        "timer": kind == "timing" or (kind == "rolling" and element.streak > 1),
        "token": kind == "token" and (is_brief or is_habit),
        "alike_target": kind == "alike_target" and (is_brief or is_habit),
        "rotating_picture": kind == "picture" and change.lead.op == "changed" and is_habit,
        "rolling_figure": kind == "figure"
        and not layout.is_content(block)
        and (is_habit or element.churn >= FLIPPING)
        and not (is_content and not layout.is_outside_main(block))
        and not word_lists.PRICE.search(change.after),
        "advertisement": name == "advertisement",
        "named_slot": name not in (None, "advertisement") and layout.is_content(block),
    }
    return {feature: 1 for feature, holds in signs.items() if holds}


def _churn(
    difference: Difference, change: ElementEdit, is_content: bool, share: float, timing: Timing
) -> float:
    """The more of the content is new at every fetch, the less that says against it."""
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
    """The edits to elements that are new at every fetch. A figure is one only where it shares a
    small box with words that are: an advertisement's price."""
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


def _counter(difference: Difference, change: ElementEdit, edit_history: EditHistory) -> bool:
    """A figure that is called a count of views or the like: at once where the text says little
    else, and otherwise once it has changed at several fetches in a row."""
    before, after = change.before, change.after
    text = after or before
    is_lone = not (before and after) and any(map(str.isdigit, text[:_BARE_COUNTER]))
    if not (change.kind == "figure" or (is_lone and change.kind == "words")):
        return False
    if (
        len(text) <= _BARE_COUNTER
        and word_lists.COUNTED.search(text)
        and len(_NUMBER.findall(text)) == 1
    ):
        # A round number is a limit that someone set, and one with two decimals is a price.
        is_set = all(_ROUND_NUMBER.search(side) for side in (before, after) if side)
        return not (is_set or word_lists.PRICE.search(text) or (is_lone and len(text.split()) > 2))
    if is_lone or edit_history.element.churn < FLIPPING or word_lists.PRICE.search(text):
        return False
    layout, block = difference.side(change.lead)
    nodes = islice(layout.lineage(layout.page.lasts[block]), 3)
    names = [layout.page.labels[node] for node in nodes]
    header = difference.contexts[1].column_header(layout.page.firsts[block])
    return word_lists.COUNTED.search(" ".join([text[: 2 * _LABEL], header, *names])) is not None


def _in_busy_list(history: History, change: ElementEdit) -> bool:
    if change.lead.new == NONE:
        track = change.step.state if change.step else None
    else:
        track = history.tracks.get(history.lists[change.lead.new])
    return track is not None and track.changes >= _BUSY_LIST_CHANGES
