"""All the report's figures, from one pass over the profiles and one over the change records."""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime

from msgspec import Struct

from pagetide.local.reading import OutputSource, decode
from pagetide.model.outputs import OutputTopic, Record
from pagetide.model.profiles import Profile
from pagetide.model.records import Change
from pagetide.report import categories, groups, knots
from pagetide.report.clicks import ClickAgreement, ClickedPage, click_agreement, clicked_page
from pagetide.report.crawls import Crawls, FetchTimes
from pagetide.report.documents import DocumentChange, Documents
from pagetide.report.subjects import Subject, subject_of
from pagetide.report.visibility import Visibility, VisibleChange

_TELL_EVERY = 10_000


class Coverage(Struct):
    """What the figures rest on. `unreadable` counts the records that were left out."""

    source: str
    pages: int = 0
    fetches: int = 0
    visits: int = 0
    first_fetch_at: datetime | None = None
    last_fetch_at: datetime | None = None
    unreadable: int = 0


class Resonance(Struct):
    """Over the `pages` that were both fetched twice and revisited."""

    pages: int
    groupings: list[groups.Grouping]
    revisits_by_knot: list[knots.Stratum]
    peaks: knots.Peaks | None
    categories: list[categories.Category]
    categories_omitted: int


class Study(Struct):
    coverage: Coverage
    document_change: DocumentChange
    visible_change: VisibleChange
    resonance: Resonance
    v: int = 1
    clicks: ClickAgreement | None = None


class _StudiedPage(Struct, gc=False):
    fetches: int
    visits: int
    schedule: FetchTimes | None
    subject: Subject | None
    clicked: ClickedPage | None


def study(
    origin: OutputSource,
    crawl_length_s: float | None = None,
    crawl_end: datetime | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Study:
    """Memory grows with the number of pages, and not with that of their fetches."""
    coverage = Coverage(origin.name)
    # None for a page that was forgotten, whose change records may still be on their topic.
    latest: dict[str, _StudiedPage | None] = {}
    for url, record in _records(origin, "pages", coverage):
        if isinstance(record, Profile):
            latest[record.url] = _page(record)
        else:
            latest[url] = None
    pages = [page for _, page in sorted(latest.items()) if page]
    coverage.pages, coverage.visits = len(pages), sum(page.visits for page in pages)

    schedules = [page.schedule for page in pages if page.schedule]
    crawls = Crawls(schedules, crawl_length_s, crawl_end.timestamp() if crawl_end else None)
    documents, visibility = Documents(), Visibility()
    expected = max(sum(page.fetches for page in pages), 1)
    for _, change in _records(origin, "changes", coverage):
        if isinstance(change, Change) and latest.get(change.url, True):
            for tally in (crawls, documents, visibility):
                tally.add(change)
            at = change.fetched_at
            coverage.first_fetch_at = min(coverage.first_fetch_at or at, at)
            coverage.last_fetch_at = max(coverage.last_fetch_at or at, at)
            coverage.fetches += 1
            if coverage.fetches % _TELL_EVERY == 0:
                progress(coverage.fetches / expected)

    subjects = [page.subject for page in pages if page.subject]
    resonance = Resonance(
        len(subjects),
        groups.groupings(subjects),
        knots.strata(subjects),
        knots.peaks(subjects),
        *categories.categories(subjects),
    )
    clicks = click_agreement([page.clicked for page in pages if page.clicked])
    change_figures = documents.figures(crawls.table()), visibility.figures()
    return Study(coverage, *change_figures, resonance, clicks=clicks)


def _records(
    origin: OutputSource, topic: OutputTopic, coverage: Coverage
) -> Iterator[tuple[str, Record | None]]:
    with closing(origin.open([topic], {})) as reader:
        for message in reader.to_end():
            if message.value is None:
                yield message.url, None
            elif record := decode(topic, message.value):
                yield message.url, record
            else:
                coverage.unreadable += 1


def _page(profile: Profile) -> _StudiedPage:
    first, last, schedule = profile.first_fetch_at, profile.last_fetch_at, None
    if first and last:
        schedule = FetchTimes(first.timestamp(), last.timestamp(), profile.fetch_interval_s)
    return _StudiedPage(
        profile.fetches,
        profile.revisit.visits,
        schedule,
        subject_of(profile),
        clicked_page(profile),
    )
