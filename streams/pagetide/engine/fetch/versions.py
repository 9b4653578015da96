"""A new version's way from its edits to its draft alerts. Each stage takes values and returns
values, and nothing is stored here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace
from xxhash import xxh3_64

from pagetide.alerts import follow_ups, news
from pagetide.alerts.drafts import Draft
from pagetide.alerts.findings import Findings, JudgedEdit
from pagetide.alerts.follow_ups import PendingFollowUp
from pagetide.audience import links
from pagetide.audience.clicks import ClickShares
from pagetide.audience.resonance import AudienceModel
from pagetide.change.difference import Difference
from pagetide.change.inventory import Inventory, ItemDifference
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.rates import history
from pagetide.change.rates.history import History
from pagetide.describe.elements import comparison_of
from pagetide.engine.fetch import sampling
from pagetide.engine.state.schema import Content
from pagetide.judge.decision import Model
from pagetide.judge.element_edits import ElementEdit, Timing, element_edits
from pagetide.judge.signs.find import find_signs
from pagetide.judge.slots import learn, with_outcomes
from pagetide.judge.statistics import (
    MOST_VERSIONS,
    PageStatistics,
    remember,
    with_noise,
)
from pagetide.judge.subject import PageSubject
from pagetide.judge.weigh import weigh, with_audience
from pagetide.model.records import Comparison
from pagetide.page import skeleton
from pagetide.page.items.find import find_items
from pagetide.page.layout import Layout
from pagetide.page.readers.json_paths import is_json_path
from pagetide.page.readers.xpaths import is_xpath
from pagetide.page.snapshot import Scope, Snapshot
from pagetide.rules import conditions, feedback, routing
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.rule import Rule
from pagetide.sites.muting import MutedElement, muted_elements
from pagetide.sites.reports import OutsideEdit
from pagetide.sites.template import outside_edits


class UserConfiguration(NamedTuple):
    """What users have said of a page: its rules, its feedback, and that for its whole site."""

    rules: Sequence[Rule]
    marks: list[FeedbackMark]
    site_marks: list[FeedbackMark]


class JudgedVersion(NamedTuple):
    """`mattered` says that an edit matters by the page's own history. `slow` are the rules whose
    patterns ran out of time."""

    comparison: Comparison
    content: Content
    pending: list[PendingFollowUp]
    drafts: list[Draft]
    outside_edits: list[OutsideEdit]
    muted: list[MutedElement]
    mattered: bool
    marks: list[FeedbackMark]
    slow: list[Rule]
    items: ItemDifference
    findings: Findings


def first_content(layout: Layout, scopes: dict[str, Scope]) -> Content:
    snapshot, inventory = layout.page, Inventory.of(find_items(layout))
    statistics = PageStatistics(versions=[_fingerprint(snapshot)])
    return Content(
        snapshot, History.of(len(snapshot.texts)), statistics, scopes, inventory=inventory
    )


def carried_over(content: Content, items: ItemDifference, scopes: dict[str, Scope]) -> Content:
    """The content in a new tree, with no edit counted."""
    difference, page = items.difference, items.difference.new.page
    new_history = history.carry_over(content.history, difference.match, len(page.texts))
    successors = difference.successors
    extremes = {key: conditions.carried(each, successors) for key, each in content.extremes.items()}
    return replace(
        content,
        snapshot=page,
        history=new_history,
        scopes=scopes,
        extremes=extremes,
        inventory=items.inventory,
    )


def next_version(
    content: Content,
    pending: list[PendingFollowUp],
    whole: Difference,
    scopes: dict[str, Scope],
    timing: Timing,
    model: Model,
    audience: AudienceModel,
    configuration: UserConfiguration,
    clicks: ClickShares,
) -> JudgedVersion:
    """`clicks` are those on the old version."""
    items = ItemDifference(content.inventory, whole, timing.now.at)

    # Choose the edits that the budget allows. Measures come next, so that no visit affects them.
    both = routing.Scopes(_old_scopes(content, whole, configuration.rules), scopes)
    for layout, found in zip((whole.old, whole.new), both, strict=True):
        layout.chosen = routing.chosen_blocks(configuration.rules, found)
    difference = sampling.affordable(whole, configuration.rules, both, configuration.marks)
    is_file = whole.measures is None

    # Compare: follow each block from the last version, and see what kind of edit it had.
    new_history, steps = history.advance(
        content.history, difference, items, timing.now, timing.horizon_s
    )
    changes = element_edits(difference, steps, timing)

    # Remember: bring each element's statistics up to date.
    statistics, edit_histories = remember(
        content.statistics, difference, new_history, changes, timing
    )

    # Learn: which slots have kept changing with no evidence of news.
    subjects = PageSubject(difference.items[0]), PageSubject(difference.items[1])
    edits = list(zip(changes, edit_histories, strict=True))
    signs = find_signs(difference, subjects, edits, statistics.slots, timing.now)
    slots, lessons = learn(statistics.slots, signs, timing.now)

    # Weigh and decide: one evidence record for each edit, and a decision from that record alone.
    known = list(zip(changes, edit_histories, lessons, strict=True))
    evidence = weigh(difference, subjects, new_history, known, timing)
    by_history = list(map(model.decide, evidence))
    statistics = with_noise(statistics, changes, [decision.noise for decision in by_history])

    # The same again with the audience, for alerts. Change records must not depend on visits.
    clicked = _click_shares(clicks, changes, items, (content.history, new_history))
    evidence = with_audience(
        evidence, difference, new_history, statistics, edits, audience, clicked, timing
    )
    judged = list(
        map(JudgedEdit, changes, edit_histories, by_history, map(model.decide, evidence), lessons)
    )

    # Route: a draft alert for each rule, and a note of what was muted but may yet have to be told.
    marks, marked = feedback.follow(
        configuration.marks, configuration.site_marks, difference, items, steps
    )
    router = routing.Router(configuration.rules, difference, both, marked)
    rewritten = [e for c in changes if c.kind not in ("moved", "rearranged") for e in c.edits]
    met, extremes = conditions.evaluate(router, difference, rewritten, content.extremes)
    findings = Findings(difference, items, new_history, judged, router, audience)
    all_marks = [*configuration.marks, *configuration.site_marks]
    unjudged = sampling.unjudged(difference, judged, configuration.rules, both, all_marks)
    drafts = _with_unjudged(findings.drafts(met), unjudged)
    if is_file:
        drafts = [Draft(rule.key, []) for rule in routing.whole(configuration.rules)]

    slots, silenced = with_outcomes(
        slots, ((item.lesson, findings.is_heard(item)) for item in judged)
    )

    elements, omitted = findings.elements()
    omitted += len(difference.left_out)
    comparison = comparison_of(whole, elements, omitted, title_4k_changed=False)
    version = _fingerprint(difference.new.page)
    # Words are upper-cased, so an edit to case alone has the version of the one before.
    if comparison.label is None and version in statistics.versions[:-1]:
        comparison.label = "reverted"
    others = [other for other in statistics.versions if other != version]
    statistics = replace(statistics, versions=[*others[1 - MOST_VERSIONS :], version], slots=slots)
    now, histories = timing.now.at, (content.history, new_history)
    past = links.after_version(content.past_links, items, histories, now, timing.horizon_s)
    noted, page = news.after_version(new_history, findings, now), difference.new.page
    return JudgedVersion(
        comparison,
        Content(page, noted, statistics, scopes, [], extremes, items.inventory, past),
        follow_ups.after_fetch(pending, findings, timing),
        drafts,
        outside_edits(findings),
        muted_elements(findings, [judged[n] for n in silenced]),
        is_file or any(item.by_history.noise is None for item in judged),
        marks,
        list(router.slow),
        items,
        findings,
    )


def _click_shares(
    clicks: ClickShares,
    changes: list[ElementEdit],
    items: ItemDifference,
    histories: tuple[History, History],
) -> list[float]:
    """For each edit, the largest share that a part of it has. What is new has that of its list."""
    if not clicks.by_part:
        return [0.0] * len(changes)
    was, now = links.parts_of(items, histories)

    def share(edit: Edit) -> float:
        part = max(now.of(edit.new), 0) if edit.old == NONE else was.of(edit.old)
        return clicks.by_part.get(part, 0.0)

    return [max(map(share, change.edits)) for change in changes]


def _with_unjudged(drafts: list[Draft], unjudged: Mapping[str, int]) -> list[Draft]:
    more = [Draft(key, []) for key in sorted(unjudged.keys() - {draft.rule for draft in drafts})]
    return [replace(draft, unjudged=unjudged.get(draft.rule, 0)) for draft in (*drafts, *more)]


def _old_scopes(
    content: Content, difference: Difference, rules: Sequence[Rule]
) -> dict[str, Scope]:
    """For a rule that is newer than the old version, its selector is tried on what is stored."""
    scopes, old = dict(content.scopes), difference.old
    untried = {s for rule in rules for s in rule.selector} - {*scopes, *content.unmatched}
    for selector in untried if old.page.media == "html" else ():
        is_path = is_json_path(selector) or is_xpath(selector)
        whole = [] if is_path else skeleton.selected_blocks(old, selector)
        if scope := {block: list[str]() for block in whole}:
            scopes[selector] = scope
    return scopes


def _fingerprint(snapshot: Snapshot) -> int:
    words, digest = snapshot.words, xxh3_64(seed=snapshot.extras)
    for part in (words.ids.tobytes(), words.offsets.tobytes(), "\0".join(snapshot.traits).encode()):
        digest.update(part)
    return digest.intdigest()
