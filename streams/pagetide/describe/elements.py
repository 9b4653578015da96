"""From edited blocks to the elements that records name."""

from msgspec.structs import replace

from pagetide.change.difference import Difference
from pagetide.change.groups import Group
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.measures.words import WordMeasures
from pagetide.describe.excerpts import excerpts
from pagetide.describe.spans import formatted_words, linked_words
from pagetide.model.records import Comparison, ElementChange, Label
from pagetide.page.items.context import context_of
from pagetide.page.snapshot import Snapshot
from pagetide.page.text import clip
from pagetide.page.traits import shown_text

MOST_ELEMENTS = 200
_LONGEST_TARGET = 500
_LONGEST_CONTEXT = 200
_LONGEST_SEARCHED = 20_000


def describe(difference: Difference, group: Group) -> ElementChange:
    first = next((e for e in group.edits if difference.aspects[e] == "text"), group.edits[0])
    aspect = difference.aspects[first]
    before = _shown(difference.old.page, [edit.old for edit in group.edits])
    after = _shown(difference.new.page, [edit.new for edit in group.edits])
    shown_before, shown_after = excerpts(before, after)
    element = ElementChange(
        difference.side(first)[0].path(group.node),
        first.op,
        None if first.old == NONE else shown_before,
        None if first.new == NONE else shown_after,
        aspect=aspect,
        cut=(shown_before, shown_after) != (before, after),
    )
    _add_contexts(element, difference, group)
    if first.op == "moved":
        return element
    were, are = difference.targets(first)
    element.target_before, element.target_after = _other(were, are), _other(are, were)
    if first.op == "changed" and aspect in ("link", "format") and difference.texts(first)[1]:
        _add_part(element, difference, first)
    return element


def _add_contexts(element: ElementChange, difference: Difference, group: Group) -> None:
    first = group.edits[0]
    items, block = difference.items_at(first)
    element.declared = difference.is_fact(first)
    if first.op == "moved":
        was, context = difference.homes(first, len(group.edits))
        element.context_before = clip(was, _LONGEST_CONTEXT) or None
    else:
        context = context_of(items, range(block, block + len(group.edits)))
    element.context = clip(context, _LONGEST_CONTEXT) or None


def _add_part(element: ElementChange, difference: Difference, edit: Edit) -> None:
    text = difference.new.page.texts[edit.new]
    was, now = difference.old.page.traits[edit.old], difference.new.page.traits[edit.new]
    if len(text) > _LONGEST_SEARCHED or element.declared:
        return
    if element.aspect == "link":
        part = linked_words(text, was, now) or ""
    else:
        part, element.format_before, element.format_after = formatted_words(text, was, now)
    element.part = clip(part, _LONGEST_CONTEXT) or None


def _shown(page: Snapshot, blocks: list[int]) -> str:
    if blocks[0] == NONE:
        return ""
    return " ".join(filter(None, (page.texts[b] for b in blocks))) or shown_text(page, blocks[0])


def _other(targets: list[str], others: list[str]) -> str | None:
    known = set(others)
    return next((clip(target, _LONGEST_TARGET) for target in targets if target not in known), None)


def comparison_of(
    difference: Difference, elements: list[ElementChange], omitted: int, title_4k_changed: bool
) -> Comparison:
    label: Label | None = "reordered" if difference.is_reordering else None
    comparison = Comparison(
        kind="visible" if difference.is_visible else "invisible",
        label=label,
        title_changed=difference.title_changed,
        title_4k_changed=title_4k_changed,
        body_changed=difference.body_changed,
        elements=elements,
        elements_omitted=omitted,
    )
    comparison = with_measures(comparison, difference.measures)
    comparison.approximate |= difference.budget.is_short
    return comparison


def with_measures(comparison: Comparison, measures: WordMeasures | None) -> Comparison:
    return replace(comparison, **measures._asdict()) if measures else comparison
