"""A page's outline. It has every block, so it is made column by column."""

from bisect import bisect_left
from collections import Counter
from itertools import compress
from typing import Literal

from pagetide.audience.clicks import ClickShares
from pagetide.audience.resonance import AudienceModel
from pagetide.describe.items import field_names, title_and_link
from pagetide.engine.publish.elements import LONG_TEXT, SHORT_TEXT, Elements, element_profile
from pagetide.engine.state.schema import ElementSample
from pagetide.model.profiles import OutlineBlock, OutlineItem
from pagetide.model.times import to_datetime
from pagetide.page import traits
from pagetide.page.items.context import context_of
from pagetide.page.layout import Layout
from pagetide.page.text import clip
from pagetide.values.numbers import is_figure

MOST_BLOCKS = 5000
# With more than this in all, its texts are cut shorter.
_MOST_CHARACTERS = 1_000_000
_MOST_IDS = 100

_Role = Literal["content", "navigation", "aside"]


def outline_blocks(
    elements: Elements, audience: AudienceModel, wants_churn: bool, clicks: ClickShares
) -> list[OutlineBlock]:
    tree, page, history = elements.tree, elements.tree.page, elements.content.history
    blocks = range(min(len(page.texts), MOST_BLOCKS))
    longest = LONG_TEXT if tree.length(blocks) <= _MOST_CHARACTERS else SHORT_TEXT
    owners = list(map(tree.owner, blocks))
    noise, keys = elements.content.statistics.noise, [*elements.content.inventory.keys, None]
    kinds, items = list(zip(elements.track_ids, elements.parts, strict=True)), elements.items
    samples = {
        (track, part): ElementSample("", "", 0, history.tracks.get(track), noise(track), part=part)
        for track, part in set(kinds)
    }
    rates = {key: element_profile(s, audience, wants_churn, clicks) for key, s in samples.items()}
    fields, is_html = field_names(items, blocks.stop), page.media == "html"
    found = [
        OutlineBlock(
            path,
            text if 0 < len(text) <= longest else clip(traits.shown_text(page, block), longest),
            history.tracks[own].changes if own else int(born_at > 0),
            rate.mean_interval_s,
            rate.median_interval_s,
            rate.lifetime_s,
            rate.resonance,
            rate.muted,
            looks.partition(traits.SPAN)[0] or (page.tags[owner] if is_html else "p"),
            role,
            own or None,
            None,
            keys[item],
            fields.get(block),
            has_list_rate=rate.has_list_rate,
            last_change_at=rate.last_change_at,
            click_share=rate.click_share,
        )
        for block, owner, path, text, looks, role, own, born_at, rate, item in zip(
            blocks,
            owners,
            tree.paths(owners),
            page.texts,
            page.traits,
            _roles(tree, blocks),
            history.own,
            history.born_at,
            map(rates.__getitem__, kinds),
            items.owners,
            strict=False,
        )
    ]
    for block in compress(blocks, history.own):
        if is_figure(found[block].text):
            context = context_of(items, range(block, block + 1))
            found[block].context = clip(context, SHORT_TEXT) or None
    for block in filter(blocks.__contains__, elements.configured):
        sample = elements.sample(block)
        found[block].muted = element_profile(sample, audience, wants_churn, clicks).muted
    return found


def outline_items(elements: Elements, url: str) -> list[OutlineItem]:
    """Those that begin among the outline's blocks."""
    inventory, items, columns = elements.content.inventory, elements.items, elements.items.columns
    keys = [*inventory.keys, None]
    times = {at: to_datetime(at) if at else None for at in set(inventory.since)}
    return [
        OutlineItem(
            inventory.keys[item],
            inventory.names[columns.lists[item]],
            *title_and_link(items, item, url),
            keys[columns.parents[item]],
            times[inventory.since[item]],
        )
        for item in range(bisect_left(columns.starts, MOST_BLOCKS))
    ]


def outline_ids(tree: Layout) -> dict[str, str]:
    """Of the elements that hold a block. Those of the content come first."""
    page, counts = tree.page, Counter(tree.page.ids.values())
    nodes = [n for n, id_ in page.ids.items() if counts[id_] == 1 and tree.blocks(n)]
    return {page.ids[n]: tree.path(n) for n in sorted(nodes, key=tree.is_in_landmark)[:_MOST_IDS]}


def _roles(layout: Layout, blocks: range) -> list[_Role]:
    content, roles = set(layout.content), list[_Role]()
    for block, region in enumerate(map(layout.region, blocks)):
        marked = region.landmark or region.name
        if marked in ("aside", "dialog", "advertisement"):
            roles.append("aside")
        elif not region.landmark and (block in content or layout.is_content(block)):
            roles.append("content")
        else:
            is_apart = marked or layout.is_outside_main(block) or layout.is_in_menu(block)
            is_title = layout.page.traits[block] == "title"
            roles.append("navigation" if is_apart and not is_title else "content")
    return roles
