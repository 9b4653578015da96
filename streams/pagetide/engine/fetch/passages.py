"""A fetch's records for the passages topic."""

from collections.abc import Iterator
from datetime import datetime

from xxhash import xxh3_128_hexdigest

from pagetide.alerts.findings import Findings
from pagetide.alerts.follow_ups import fetches_to_wait
from pagetide.change.rates.history import Moment
from pagetide.engine.page import Page
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import PASSAGES, Head
from pagetide.model.passages import DeletedPassage, Passage
from pagetide.model.records import Change
from pagetide.page.layout import Layout
from pagetide.page.text import clip
from pagetide.passages.ledger import LineEdit, PassageLedger, updated
from pagetide.passages.units import units_of

# With these, the longest passage fits the smallest topic that a worker accepts.
_LONGEST_TITLE, _LONGEST_HEADING, _MOST_HEADINGS = 200, 150, 7


def passage_records(
    page: Page, head: Head, change: Change, findings: Findings | None
) -> list[Passage | DeletedPassage]:
    """After a good fetch. `findings` are its edits, if it was compared with the last version."""
    size = page.settings.passage_size * ("passages" in page.settings.emit)
    was_current, head.passage_size = head.passage_size == size, size
    is_same = was_current and head.content_seq != head.seq
    if not size or (is_same and not head.has_waiting_passages):
        return []
    now = Moment(head.latest_at, head.good_fetches)
    old = page.records.get(PASSAGES, page.id) or PassageLedger()
    if is_same and not any(wait.is_over(now) for wait in old.waits()):
        return []
    content = page.content()
    title, units = (
        content.snapshot.title,
        units_of(Layout(content.snapshot), content.inventory, size),
    )
    is_known = findings and was_current and findings.difference.new.page is content.snapshot
    edits = list(_line_edits(findings)) if findings and is_known else []
    ledger, rewrites = updated(old, units, title or "", edits, size, now)
    head.has_waiting_passages = bool(ledger.waits())
    if ledger != old:
        page.records.put(PASSAGES, page.id, ledger)
    return [
        Passage(
            _id(page.id, number),
            page.url,
            title and clip(title, _LONGEST_TITLE),
            change.fetched_at,
            [clip(heading, _LONGEST_HEADING) for heading in headings[-_MOST_HEADINGS:]],
            text,
            xxh3_128_hexdigest(text.encode()),
        )
        if text
        else DeletedPassage(_id(page.id, number), page.url, change.fetched_at)
        for number, headings, text in rewrites
    ]


def erase(records: Records, id_: bytes, url: str, at: datetime) -> list[Passage | DeletedPassage]:
    """Also while passages are turned off, since the topic may have some from before."""
    if (ledger := records.get(PASSAGES, id_)) is None:
        return []
    records.put(PASSAGES, id_, None)
    return [DeletedPassage(_id(id_, each.number), url, at) for each in ledger.entries if each.sent]


def _line_edits(findings: Findings) -> Iterator[LineEdit]:
    """As the change record has them, so that no visit or rule has a say."""
    difference, matters = findings.difference, findings.matters()
    for item in findings.judged:
        wait = fetches_to_wait(item) if item.by_history.matters_if_it_stays else 0
        for edit in item.change.edits:
            if difference.aspects[edit] == "text":
                block = edit.new if edit.op == "changed" else None
                yield LineEdit(*difference.texts(edit), block, matters[edit] < 0.5, wait)


def _id(page: bytes, number: int) -> str:
    return f"{page.hex()}-{number}"
