"""A page's elements, as its profile lists them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from pagetide.audience.clicks import ClickShares
from pagetide.audience.gaps import bin_of, edges
from pagetide.audience.links import PageParts, targets_of
from pagetide.audience.resonance import AudienceModel
from pagetide.change.rates.block_rates import tracks_of
from pagetide.change.rates.tracks import Track
from pagetide.engine.state.schema import Content, ElementSample, ProfileCache
from pagetide.model.profiles import ElementProfile, IntervalShare, LinkedPart
from pagetide.model.times import to_datetime
from pagetide.page.items.view import Items
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.text import clip
from pagetide.page.traits import shown_text
from pagetide.rules import routing
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.rule import Rule

MOST_CHANGING = 60
MOST_FIXED = 40
_MOST_MUTED = 15
_MOST_LINKED = 10
_ITEMS_OF_A_LIST = 3
SHORT_TEXT = 200
LONG_TEXT = 1000


class Elements:
    """For each block, `track_ids` has the track whose rate it is said to have, and `parts` its
    part, or 0 if the page has too few clicks."""

    def __init__(
        self,
        content: Content,
        first_at: float,
        rules: Sequence[Rule],
        feedback: list[FeedbackMark],
        has_clicks: bool,
    ) -> None:
        self._marks = {b: mark for mark in feedback if mark.team is None for b in mark.blocks}
        self.content, self._rules = content, rules
        self.tree = Layout(content.snapshot)
        self.track_ids = tracks_of(content.history, content.snapshot.texts, first_at)
        self.items, blocks = Items(self.tree, content.inventory.columns), len(self.track_ids)
        parts = PageParts(self.items, content.inventory, content.history)
        self.parts = list(map(parts.of, range(blocks))) if has_clicks else [0] * blocks

    @property
    def configured(self) -> Iterable[int]:
        """The blocks that a rule or feedback may decide about."""
        return range(len(self.track_ids)) if self._rules else self._marks

    def cache(
        self, content_seq: int, rules_hash: int, now: float, horizon_s: float
    ) -> ProfileCache:
        page, tracks, statistics = (
            self.tree.page,
            self.content.history.tracks,
            self.content.statistics,
        )
        members: defaultdict[int, list[int]] = defaultdict(list)
        for block, track in enumerate(self.track_ids):
            members[track].append(block)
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
        content = list(islice((b for b in worded if self.tree.is_content(b)), MOST_FIXED))
        rest = islice((b for b in worded if b not in content), MOST_FIXED - len(content))
        samples += [self.sample(block) for block in (*content, *rest)]
        once, title = by_interval.pop(-1, 0), page.title and clip(page.title, LONG_TEXT)
        return ProfileCache(
            content_seq, rules_hash, title, len(page.texts), samples, dict(by_interval), once
        )

    def linked(self, url: str, clicked: Sequence[int]) -> list[ElementSample]:
        """The `clicked` parts, and those with links that change most."""
        members: defaultdict[int, list[int]] = defaultdict(list)
        for block, part in enumerate(self.parts):
            is_wanted = self.track_ids[block] or part in clicked
            if is_wanted and any(targets_of(self.tree.page, block, url)):
                members[part].append(block)
        # A part whose links have all left has its clicks still.
        for part in set(clicked).intersection(self.parts) - members.keys():
            members[part].append(self.parts.index(part))
        tracks, usual = self.content.history.tracks, dict[int, int]()
        for part, blocks in members.items():
            usual[part] = Counter(self.track_ids[block] for block in blocks).most_common(1)[0][0]
        changing = sorted(filter(usual.get, usual), key=lambda part: -tracks[usual[part]].changes)
        return [
            replace(self._whole(members[part]), track=tracks.get(usual[part]))
            for part in dict.fromkeys([*clicked, *changing[:_MOST_LINKED]])
            if part in members
        ]

    def is_noise(self, block: int) -> bool:
        """Whether the user has said so, of this element and not of the whole page."""
        mark, rule = self._marks.get(block), self._ruling(block)
        if rule and rule.alert == "never" and (rule.selector or rule.text):
            return True
        return bool(mark and mark.verdict == "noise")

    def _whole(self, blocks: list[int]) -> ElementSample:
        """The first block, with the path and the text of all."""
        tree = self.tree
        node = tree.common(tree.owner(blocks[0]), tree.owner(blocks[-1]))
        text = " · ".join(filter(None, (tree.page.texts[block] for block in blocks[:20])))
        text = text or shown_text(tree.page, blocks[0])
        path = tree.path(max(node, BODY))
        return replace(self.sample(blocks[0]), path=path, text=clip(text, SHORT_TEXT))

    def _samples_of(self, track: int, blocks: list[int], with_items: bool) -> list[ElementSample]:
        """The one element of a track, or a list and its first items."""
        tree, whole = self.tree, self.content.history.tracks[track]
        if not whole.is_list:
            return [self.sample(blocks[0])]
        sample = replace(self._whole(blocks), changes=whole.changes)
        if len(blocks) == 1 or whole.changes < 2 or not with_items:
            return [sample]
        worded = islice((block for block in blocks if tree.page.texts[block]), _ITEMS_OF_A_LIST)
        return [sample, *(self.sample(block) for block in worded)]

    def sample(self, block: int) -> ElementSample:
        content, tree = self.content, self.tree
        history, track = content.history, self.track_ids[block]
        own, mark, rule = history.own[block], self._marks.get(block), self._ruling(block)
        return ElementSample(
            tree.path(tree.owner(block)),
            clip(shown_text(tree.page, block), SHORT_TEXT),
            history.tracks[own].changes if own else int(history.born_at[block] > 0),
            history.tracks.get(track),
            mark.reason if mark and mark.verdict == "noise" else content.statistics.noise(track),
            rule and rule.name,
            rule.alert == "always" and not rule.has_condition
            if rule
            else bool(mark and mark.verdict == "matters"),
            self.parts[block],
        )

    def _ruling(self, block: int) -> Rule | None:
        text, scopes = self.tree.page.texts[block], self.content.scopes
        return routing.ruling(self._rules, text, block, scopes) if self._rules else None


def element_profile(
    sample: ElementSample, audience: AudienceModel, wants_churn: bool, clicks: ClickShares
) -> ElementProfile:
    track, share = sample.track, clicks.of(sample.part)
    if sample.rule or sample.forced:
        muted = None if sample.forced else f"the rule “{sample.rule}”"
    else:
        muted = audience.muted(track, sample.noise, wants_churn, share or 0)
    own, resonance = (sample.path, sample.text, sample.changes), audience.resonance(track)
    if track is None:
        return ElementProfile(*own, None, None, None, resonance, muted, click_share=share)
    return ElementProfile(
        *own,
        track.interval_s(audience.now, audience.horizon_s),
        track.median_interval_s,
        track.lifetime_s,
        resonance,
        muted,
        has_list_rate=track.is_list,
        last_change_at=to_datetime(track.last_at),
        click_share=share,
    )


def ranked_elements(
    cache: ProfileCache, audience: AudienceModel, clicks: ClickShares
) -> list[ElementProfile]:
    """Those that change or resonate: the most resonant first, and the muted last."""
    wanted = any(s.noise for s in cache.samples) and wants_churn(cache, audience)
    samples = (s for s in cache.samples if s.track or s.rule or audience.wants_fixed_parts)
    elements = [element_profile(sample, audience, wanted, clicks) for sample in samples]
    return sorted(elements, key=lambda e: (e.muted is not None, -(e.resonance or 0), -e.changes))


def linked_parts(
    cache: ProfileCache, audience: AudienceModel, clicks: ClickShares
) -> list[LinkedPart]:
    """The most clicked first."""
    parts = (
        LinkedPart(s.path, s.text, clicks.of(s.part) or 0.0, audience.resonance(s.track))
        for s in cache.linked
    )
    return sorted(parts, key=lambda part: (-part.click_share, -(part.resonance or 0), part.path))


def wants_churn(cache: ProfileCache, audience: AudienceModel) -> bool:
    tracks: Iterable[tuple[Track, str | None]] = (
        (s.track, s.noise) for s in cache.samples if s.track
    )
    return audience.wants_churn(tracks)


def interval_shares(cache: ProfileCache, watched_s: float) -> list[IntervalShare]:
    """An element that changed once is taken to change once in the time watched."""
    if not cache.blocks or not watched_s:
        return []
    counts = dict(cache.by_interval)
    if cache.changed_once:
        counts[bin_of(watched_s)] = counts.get(bin_of(watched_s), 0) + cache.changed_once
    shares = [IntervalShare(*edges(n), round(counts[n] / cache.blocks, 4)) for n in sorted(counts)]
    return [*shares, IntervalShare(None, None, round(1 - sum(counts.values()) / cache.blocks, 4))]
