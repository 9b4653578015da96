"""A page's elements, as its profile and its outline show them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal

from msgspec.structs import asdict, replace

from pagetide.audience.gaps import bin_of, edges
from pagetide.audience.resonance import AudienceModel
from pagetide.change.rates.block_rates import tracks_of
from pagetide.change.rates.tracks import Track
from pagetide.describe.items import bare_item, field_name
from pagetide.engine.state.schema import Content, ElementSample, ProfileCache
from pagetide.model.profiles import ElementProfile, IntervalShare, OutlineBlock, OutlineItem
from pagetide.model.times import to_datetime
from pagetide.page import traits
from pagetide.page.items.context import context_of
from pagetide.page.items.view import NO_ITEM, Items
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.text import clip
from pagetide.page.traits import shown_text
from pagetide.rules import routing
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.rule import Rule
from pagetide.values.numbers import is_figure

MOST_CHANGING = 60
MOST_FIXED = 40
MOST_OUTLINE_BLOCKS = 5000
_MOST_MUTED = 15
_ITEMS_OF_A_LIST = 3
_SAMPLE_TEXT = 200
_OUTLINE_TEXT = 1000
_OUTLINE_CHARACTERS = 1_000_000


class Elements:
    def __init__(
        self, content: Content, first_at: float, rules: Sequence[Rule], feedback: list[FeedbackMark]
    ) -> None:
        self._marks = {b: mark for mark in feedback if mark.team is None for b in mark.blocks}
        self._content, self._rules = content, rules
        self._tree = Layout(content.snapshot)
        self._items = Items(self._tree, content.inventory.columns)
        self._track_ids = tracks_of(content.history, content.snapshot.texts, first_at)

    def cache(
        self, content_seq: int, rules_hash: int, now: float, horizon_s: float
    ) -> ProfileCache:
        page, tracks, statistics = (
            self._tree.page,
            self._content.history.tracks,
            self._content.statistics,
        )
        members: dict[int, list[int]] = {}
        for block, track in enumerate(self._track_ids):
            members.setdefault(track, []).append(block)
        fixed = members.pop(0, [])
        by_interval: Counter[int] = Counter()
        for track, blocks in members.items():
            mean_s = tracks[track].interval_s(now, horizon_s)
            by_interval[-1 if mean_s is None else bin_of(mean_s)] += len(blocks)

        ranked = sorted(members, key=lambda track: -tracks[track].changes)
        muted = [track for track in ranked if statistics.noise(track)][:_MOST_MUTED]
        chosen = [track for track in ranked if not statistics.noise(track)][
            : MOST_CHANGING - len(muted)
        ]
        samples: list[ElementSample] = []
        for track in chosen + muted:
            samples += self._samples_of(
                track, members[track], with_items=len(samples) < MOST_CHANGING // 2
            )
        worded = [block for block in fixed if page.texts[block]]
        content = list(islice((b for b in worded if self._tree.is_content(b)), MOST_FIXED))
        rest = islice((b for b in worded if b not in content), MOST_FIXED - len(content))
        samples += [self._sample(block, _SAMPLE_TEXT) for block in (*content, *rest)]
        once, title = by_interval.pop(-1, 0), page.title and clip(page.title, _OUTLINE_TEXT)
        return ProfileCache(
            content_seq, rules_hash, title, len(page.texts), samples, dict(by_interval), once
        )

    def outline(self, audience: AudienceModel, wants_churn: bool) -> list[OutlineBlock]:
        tree, page = self._tree, self._tree.page
        count = min(len(page.texts), MOST_OUTLINE_BLOCKS)
        longest = (
            _OUTLINE_TEXT if tree.length(range(count)) <= _OUTLINE_CHARACTERS else _SAMPLE_TEXT
        )
        blocks, items, ids = [], self._items, self._content.history.own
        for block in range(count):
            element = element_profile(self._sample(block, longest), audience, wants_churn)
            tag = traits.look(page.traits[block]) or (
                page.tags[tree.owner(block)] if page.media == "html" else "p"
            )
            blocks.append(OutlineBlock(**asdict(element), tag=tag, role=_role(tree, block)))
            blocks[-1].element_id = ids[block] or None
            if ids[block] and is_figure(element.text):
                context = context_of(items, range(block, block + 1))
                blocks[-1].context = clip(context, _SAMPLE_TEXT) or None
            if (item := items.owners[block]) != NO_ITEM:
                blocks[-1].item = self._content.inventory.keys[item]
                if items.is_record(item) and items.field_at(block) != items.title_field(item):
                    blocks[-1].field = field_name(items, block)
        return blocks

    def outline_items(self, url: str) -> tuple[list[OutlineItem], int]:
        """Those that begin among the outline's blocks, and the number of the others."""
        inventory, found = self._content.inventory, []
        for n in range(bisect_left(inventory.columns.starts, MOST_OUTLINE_BLOCKS)):
            item, parent = (
                bare_item(self._items, inventory, n, url, "present"),
                inventory.columns.parents[n],
            )
            around = None if parent == NO_ITEM else inventory.keys[parent]
            since = to_datetime(inventory.since[n]) if inventory.since[n] else None
            found.append(OutlineItem(item.key, item.list, item.title, item.link, around, since))
        return found, len(inventory.keys) - len(found)

    def _samples_of(self, track: int, blocks: list[int], with_items: bool) -> list[ElementSample]:
        """The one element of a track, or a list and its first items."""
        tree, whole = self._tree, self._content.history.tracks[track]
        first = self._sample(blocks[0], _SAMPLE_TEXT)
        if not whole.is_list:
            return [first]
        node = tree.common(tree.owner(blocks[0]), tree.owner(blocks[-1]))
        text = " · ".join(filter(None, (tree.page.texts[block] for block in blocks[:20])))
        path = tree.path(max(node, BODY))
        sample = replace(first, path=path, text=clip(text, _SAMPLE_TEXT), changes=whole.changes)
        if len(blocks) == 1 or whole.changes < 2 or not with_items:
            return [sample]
        worded = islice((block for block in blocks if tree.page.texts[block]), _ITEMS_OF_A_LIST)
        return [sample, *(self._sample(block, _SAMPLE_TEXT) for block in worded)]

    def _sample(self, block: int, longest: int) -> ElementSample:
        content, tree = self._content, self._tree
        history, track = content.history, self._track_ids[block]
        own, mark = history.own[block], self._marks.get(block)
        rule = (
            routing.ruling(self._rules, tree.page.texts[block], block, content.scopes)
            if self._rules
            else None
        )
        return ElementSample(
            tree.path(tree.owner(block)),
            clip(shown_text(tree.page, block), longest),
            history.tracks[own].changes if own else int(history.born_at[block] > 0),
            history.tracks.get(track),
            mark.reason if mark and mark.verdict == "noise" else content.statistics.noise(track),
            rule and rule.name,
            rule.alert == "always" and not rule.has_condition
            if rule
            else bool(mark and mark.verdict == "matters"),
        )


def _role(layout: Layout, block: int) -> Literal["content", "navigation", "aside"]:
    region = layout.region(block)
    marked = region.landmark or region.name
    if marked in ("aside", "dialog", "advertisement"):
        return "aside"
    if layout.is_content(block):
        return "content"
    is_apart = marked or layout.is_in_menu(block) or layout.is_outside_main(block)
    return "navigation" if is_apart and layout.page.traits[block] != "title" else "content"


def element_profile(
    sample: ElementSample, audience: AudienceModel, wants_churn: bool
) -> ElementProfile:
    track = sample.track
    if sample.rule or sample.forced:
        muted = None if sample.forced else f"the rule “{sample.rule}”"
    else:
        muted = audience.muted(track, sample.noise, wants_churn)
    mean_s = track.interval_s(audience.now, audience.horizon_s) if track else None
    rates = (mean_s, track.median_interval_s, track.lifetime_s) if track else (None, None, None)
    return ElementProfile(
        sample.path,
        sample.text,
        sample.changes,
        *rates,
        audience.resonance(track),
        muted,
        has_list_rate=bool(track and track.is_list),
        last_change_at=to_datetime(track.last_at) if track else None,
    )


def ranked_elements(cache: ProfileCache, audience: AudienceModel) -> list[ElementProfile]:
    """Those that change or resonate: the most resonant first, and the muted last."""
    wanted = wants_churn(cache, audience)
    samples = (s for s in cache.samples if s.track or s.rule or audience.wants_fixed_parts)
    elements = [element_profile(sample, audience, wanted) for sample in samples]
    return sorted(elements, key=lambda e: (e.muted is not None, -(e.resonance or 0), -e.changes))


def wants_churn(cache: ProfileCache, audience: AudienceModel) -> bool:
    tracks: Iterable[tuple[Track, str | None]] = (
        (s.track, s.noise) for s in cache.samples if s.track
    )
    return audience.wants_churn(tracks)


def interval_shares(cache: ProfileCache, watched_s: float) -> list[IntervalShare]:
    """An element that changed once is taken to change once in the time watched."""
    if not cache.blocks or not watched_s:
        return []
    counts = Counter(cache.by_interval) + Counter({bin_of(watched_s): cache.changed_once})
    shares = [IntervalShare(*edges(n), round(counts[n] / cache.blocks, 4)) for n in sorted(counts)]
    return [*shares, IntervalShare(None, None, round(1 - counts.total() / cache.blocks, 4))]
