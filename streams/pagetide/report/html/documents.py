"""The part on document change."""

from datetime import timedelta

from msgspec.structs import astuple

from pagetide.describe.markup import Html, join, tag
from pagetide.model.times import spell_duration
from pagetide.report.crawls import CrawlCounts, CrawlTable
from pagetide.report.documents import BINS, Claim, Distribution, DocumentChange
from pagetide.report.html.markup import (
    beside,
    chart,
    counted,
    cumulative,
    exhibit,
    histogram,
    no_data,
    note,
    percent,
    rests_on,
    series,
    table,
)

_EDGES = [n / BINS for n in range(BINS + 1)]
_NEEDS = "a page whose words changed between two fetches"
_CRAWL_ROWS = (
    "In the first crawl",
    "In the second crawl",
    "Deleted (share of the first)",
    "Inserted (share of the second)",
    "Common (share of the first)",
    "Unchanged (share of the common)",
)


def document_change(figures: DocumentChange, pages: int) -> Html:
    def claims(prefix: str) -> list[Claim]:
        return [claim for claim in figures.claims if claim.name.startswith(prefix)]

    distance, clusteredness = figures.distance, figures.clusteredness
    changes = counted(distance.count if distance else 0, "change")
    basis = rests_on(figures.pages, f", with {changes}; each change counts once")
    bounded = f"For {figures.approximate:,} the distance is an upper bound."
    return join(
        exhibit("Table 1", "Pages between two crawls", _crawls(figures.crawls, pages)),
        exhibit(
            "Figure 2",
            "How much changes",
            note("Distance is the words inserted and deleted, over the words of both versions."),
            _distribution("Distance", distance, claims("distance"), (0.2, 0.9)),
            basis,
            note(bounded) if figures.approximate else "",
        ),
        exhibit(
            "Figure 3",
            "How clustered changes are, in blocks of 32 words",
            note("Clusteredness is the share of a page’s blocks that a change leaves alone."),
            _distribution("Clusteredness", clusteredness.get("32"), claims("32"), (0.7, 0.2)),
            basis,
        ),
        exhibit(
            "Figure 4",
            "How clustered changes are, in paragraphs",
            note(
                "A block starts at each <p>, so a page without that tag is one block, and scores 0."
            ),
            _distribution("Clusteredness", clusteredness.get("p"), claims("p"), None),
            basis,
        ),
        exhibit("Figure 5", "Words touched, by block size", _touched(figures.touched), basis),
    )


def _crawls(crawls: CrawlTable | None, pages: int) -> Html:
    if crawls is None:
        return no_data("good fetches in two crawls; --crawl-length and --crawl-end choose them")

    def cells(counts: CrawlCounts) -> list[str]:
        wholes = (None, None, counts.first, counts.second, counts.first, counts.common)
        return [
            f"{count:,} ({percent(count, whole)})" if whole else f"{count:,}"
            for count, whole in zip(astuple(counts), wholes, strict=True)
        ]

    end, length = crawls.end_at, timedelta(seconds=crawls.length_s)
    reached = crawls.yours.first + crawls.yours.inserted
    few = f" They reach only {reached:,} of {pages:,} pages: a longer --crawl-length takes in more."
    return join(
        note(
            f"The crawls are the {spell_duration(crawls.length_s)} before and after "
            f"{end - length:%Y-%m-%d %H:%M} UTC. The paper’s were 12 hours apart. A page that was "
            "not fetched in one of them counts as deleted or inserted.",
            few if reached < pages / 2 else "",
        ),
        beside("Pages", zip(_CRAWL_ROWS, cells(crawls.yours), cells(crawls.paper), strict=True)),
        rests_on(reached),
    )


def _distribution(
    measure: str, found: Distribution | None, claims: list[Claim], known: tuple[float, float] | None
) -> Html:
    if found is None:
        return no_data(_NEEDS)
    x = {"label": measure, "unit": "share", "min": 0, "max": 1}
    return join(
        histogram(
            f"The distribution of {measure.lower()}", x, "changes", _EDGES, found.bins, known
        ),
        beside("Share of changes", ((c.description, percent(c.yours), c.paper) for c in claims)),
    )


def _touched(sizes: dict[str, Distribution]) -> Html:
    if not sizes:
        return no_data(_NEEDS)
    names = {size: f"{size} word{'' if size == '1' else 's'}" for size in sizes}
    curves = [series(names[size], "line", cumulative(_EDGES, d.bins)) for size, d in sizes.items()]
    rows = (
        (names[size], tag("strong", percent(found.mean)), percent(found.share_under(0.2)))
        for size, found in sizes.items()
    )
    return join(
        note(
            "If a page is stored in blocks, a change also shifts the words after it in its block. "
            "The paper found that smaller blocks touch fewer words, and gives no numbers."
        ),
        chart(
            "The cumulative distribution of words touched, for each block size",
            x={"label": "Words touched", "unit": "share", "min": 0, "max": 1},
            y={"label": "Cumulative share of changes", "unit": "share", "min": 0, "max": 1},
            series=curves,
        ),
        table(["Block size", "Mean words touched", "Changes that touch under 20%"], rows),
    )
