"""Output records for people. A page's text is only ever text here: no markup, no escapes."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from difflib import SequenceMatcher

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pagetide.alerts.entries import entries_of
from pagetide.cli.progress import printable
from pagetide.describe.excerpts import excerpts
from pagetide.model.outputs import Record
from pagetide.model.passages import DeletedPassage, Passage
from pagetide.model.profiles import ElementProfile, Outline, Profile, RecrawlHint
from pagetide.model.records import (
    Alert,
    Change,
    ElementChange,
    ItemChange,
    ItemRecord,
    Notice,
    Reject,
)
from pagetide.model.times import spell_duration
from pagetide.page.text import clip

# Enough of an alert's id for `pagetide feedback`.
_SHOWN_ID = 10
_SHOWN_CHANGES = 5
_SHOWN_ELEMENTS = 5
_SHOWN_FIELDS = 4
_SHOWN_BLOCKS = 40
_MAX_WIDTH = 110
_COLOURS = {
    **dict.fromkeys(("content", "visible"), "cyan"),
    **dict.fromkeys(("failing", "failed", "late"), "yellow"),
    **dict.fromkeys(("recovered", "new"), "green"),
    "gone": "red",
}
_SIGNS = {
    "present": ("=", "dim"),
    "added": ("+", "green"),
    "returned": ("+", "green"),
    "changed": ("~", "yellow"),
    "removed": ("-", "red"),
}
# Scripts without spaces are compared by the character.
_WORD = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]|[^\W\u2e80-\u9fff\uac00-\ud7af]+|\s+|.")


def make_console() -> Console:
    """For standard output. It reads no markup in the strings that it is given."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the terminal may lack a page's script
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _MAX_WIDTH) if console.is_terminal else _MAX_WIDTH
    return console


def plain(text: str, style: str = "") -> Text:
    """Text from a page or a file, made safe to print."""
    return Text(printable(text), style)


def render(record: Record) -> RenderableType:
    if isinstance(record, Alert):
        return _alert(record)
    if isinstance(record, Notice):
        return _notice(record)
    if isinstance(record, Change):
        return _change(record)
    if isinstance(record, ItemRecord):
        about = plain(f"{record.op}  key {record.key}  {record.list}", "dim")
        return _block(_spaced(_when(record.fetched_at), record.url, about), [_item(record)])
    if isinstance(record, Passage):
        about = plain(" › ".join([record.id, *record.headings]), "dim")
        lines = map(plain, record.text.splitlines())
        return _block(_spaced(_when(record.fetched_at), record.url, about), list(lines))
    if isinstance(record, DeletedPassage):
        return Text.assemble(("deleted  ", "dim"), plain(record.id))
    if isinstance(record, Profile):
        return _profile(record)
    if isinstance(record, Outline):
        return _outline(record)
    if isinstance(record, RecrawlHint):
        return _hint(record)
    assert isinstance(record, Reject), "no command shows the parts of versions"
    return _reject(record)


def render_element(element: ElementChange) -> RenderableType:
    return _grid(_difference(element))


def render_tombstone(url: str) -> RenderableType:
    return Text.assemble(("forgotten  ", "dim"), plain(url))


def _when(moment: datetime) -> Text:
    return Text(f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}Z", "dim")


def _spaced(*parts: Text | str | None) -> Text:
    return Text("  ").join(plain(part) if isinstance(part, str) else part for part in parts if part)


def _block(heading: Text, lines: Sequence[RenderableType]) -> RenderableType:
    return Group(heading, Padding(Group(*lines), (0, 0, 0, 2), expand=False), Text())


def _grid(rows: Iterator[tuple[Text, Text]], wrap: bool = True) -> Table:
    grid = Table.grid(padding=(0, 1), expand=not wrap)
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold" if wrap else "ellipsis", no_wrap=not wrap, ratio=1)
    for row in rows:
        grid.add_row(*row)
    return grid


def _more(count: int) -> list[Text]:
    return [Text(f"… and {count:,} more", "dim")] if count > 0 else []


def _alert(alert: Alert) -> RenderableType:
    kind = Text(f"● {alert.type}", f"bold {_COLOURS[alert.type]}")
    facts = [f"score {alert.score:.2f}", alert.rule and f"rule {alert.rule}", alert.label]
    facts += [alert.team and f"team {alert.team}", f"id {alert.id[:_SHOWN_ID]}"]
    about = _spaced(_when(alert.fetched_at), plain("  ".join(filter(None, facts)), "dim"))
    lines: list[RenderableType] = [plain(alert.summary, "bold"), plain(alert.reason, "italic")]
    entries = entries_of(alert)
    shown = entries[:_SHOWN_CHANGES]
    lines += (_item(e) if isinstance(e, ItemChange) else render_element(e) for e in shown)
    lines += _more(len(entries) - len(shown) + alert.elements_omitted)
    return _block(_spaced(kind, alert.url, about), lines)


def _notice(notice: Notice) -> RenderableType:
    shown = notice.elements[:_SHOWN_CHANGES]
    lines = [plain(notice.summary, "bold"), *map(render_element, shown)]
    lines += _more(len(notice.elements) - len(shown))
    kind = plain(f"● {notice.type}", "bold magenta")
    team = plain(f"team {notice.team}", "dim") if notice.team else None
    return _block(_spaced(kind, notice.site, _when(notice.fetched_at), team), lines)


def _item(item: ItemChange) -> RenderableType:
    rows = [(Text(*_SIGNS[item.op]), _spaced(plain(item.title, "bold"), item.link))]
    shown = item.fields[:_SHOWN_FIELDS]
    for field in shown:
        before, after = excerpts(field.before or "", field.after or "")
        values = [plain(after or before)]
        if item.op == "changed":
            values = [
                side or Text("(none)", "dim")
                for side in _highlighted(printable(before), printable(after))
            ]
        rows.append(
            (Text(), Text.assemble(plain(f"{field.name}: ", "dim"), Text(" → ").join(values)))
        )
    rows += ((Text(), more) for more in _more(len(item.fields) - len(shown) + item.fields_omitted))
    return _grid(iter(rows))


def _difference(element: ElementChange) -> Iterator[tuple[Text, Text]]:
    before, after = element.before, element.after
    if element.target_before != element.target_after and element.aspect != "text":
        before = element.target_before and f"{before or element.aspect} → {element.target_before}"
        after = element.target_after and f"{after or element.aspect} → {element.target_after}"
    if before == after:
        what = "moved" if element.op == "moved" else element.aspect
        yield Text("~", "yellow"), _spaced(after, Text(f"({what})", "dim"))
        return
    old, new = _highlighted(printable(before or ""), printable(after or ""))
    if before:
        yield Text("-", "red"), old
    if after:
        yield Text("+", "green"), new


def _highlighted(before: str, after: str) -> tuple[Text, Text]:
    """Both texts, with the words that differ in colour."""
    a, b = _WORD.findall(before), _WORD.findall(after)
    old, new = Text(), Text()
    for op, a_from, a_to, b_from, b_to in SequenceMatcher(None, a, b, False).get_opcodes():
        old.append("".join(a[a_from:a_to]), None if op == "equal" else "red")
        new.append("".join(b[b_from:b_to]), None if op == "equal" else "bold green")
    return old, new


def _change(change: Change) -> RenderableType:
    facts: list[str | None] = [change.reason, change.label]
    if change.kind in ("failed", "gone") and change.status != 200:
        facts.append(f"status {change.status}")
    if change.kind == "visible" and change.words:
        count = len(change.elements) + change.elements_omitted
        facts.append(f"+{change.words.added:,} -{change.words.removed:,} words")
        facts.append(f"{count:,} element{'s' * (count != 1)}")
    if change.title_changed or change.title_4k_changed:
        facts.append("new title")
    kind = Text(f"{change.kind:<9}", _COLOURS.get(change.kind, "dim"))
    detail = plain(", ".join(filter(None, facts)), "dim")
    return _spaced(_when(change.fetched_at), kind, change.url, detail)


def _profile(profile: Profile) -> RenderableType:
    change, revisit, resonance = profile.change, profile.revisit, profile.resonance
    aims = {"dynamic": "visitors come for what changes", "static": "visitors come for what stays"}
    rows: dict[str, list[object]] = {
        "changes": [
            f"{change.count:,} in {profile.fetches:,} fetches",
            change.mean_interval_s and f"every {spell_duration(change.mean_interval_s)}",
            change.knot and f"knot at {spell_duration(change.knot.lag_s)}",
            profile.health != "ok" and profile.health,
        ],
        "visits": [
            f"{revisit.visits:,} by {revisit.visitors:,} visitors",
            revisit.peak_s and f"mostly back after {spell_duration(revisit.peak_s)}",
            revisit.class_,
        ],
        "resonance": [
            resonance.peak_vs_knot and f"peak {resonance.peak_vs_knot} the knot",
            resonance.intent and aims[resonance.intent],
        ],
        "clicks": [
            f"{part.click_share:.0%} of {profile.clicks.count:,} on “{clip(part.text, 50)}”"
            for part in profile.clicks.parts[:1]
        ],
    }
    told = {name: ", ".join(str(fact) for fact in facts if fact) for name, facts in rows.items()}
    summary = _grid((Text(name, "dim"), plain(text)) for name, text in told.items() if text)
    elements = _grid(map(_element, profile.elements[:_SHOWN_ELEMENTS]), wrap=False)
    heading = _spaced(plain(profile.url, "bold"), profile.title, _when(profile.as_of))
    return _block(heading, [summary, elements])


def _element(element: ElementProfile) -> tuple[Text, Text]:
    interval = element.mean_interval_s
    rate = f"every {spell_duration(interval)}" if interval else "steady"
    match = (
        "muted"
        if element.muted
        else ""
        if element.resonance is None
        else f"{element.resonance:.2f}"
    )
    style = "dim" if element.muted else ""
    return Text(f"{rate:<14} {match:>5} ", style or "cyan"), plain(element.text, style)


def _outline(outline: Outline) -> RenderableType:
    blocks = _grid(map(_element, outline.blocks[:_SHOWN_BLOCKS]), wrap=False)
    left = max(0, len(outline.blocks) - _SHOWN_BLOCKS) + outline.blocks_omitted
    heading = _spaced(plain(outline.url, "bold"), outline.title, _when(outline.as_of))
    return _block(heading, [blocks, *_more(left)])


def _hint(hint: RecrawlHint) -> RenderableType:
    why = Text(f"every {spell_duration(hint.interval_s)}, {hint.basis.replace('_', ' ')}", "dim")
    return _spaced(_when(hint.next_fetch_at), hint.url, why)


def _reject(reject: Reject) -> RenderableType:
    source = reject.source
    place = f"{source.topic}[{source.partition}]@{source.offset}"
    where = plain(f"{source.file}:{source.line}" if source.file else place, "dim")
    return _spaced(Text(reject.reason, "red"), where, reject.message)
