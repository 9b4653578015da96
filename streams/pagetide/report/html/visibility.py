"""The part on visible change."""

from msgspec.structs import astuple

from pagetide.describe.markup import Html, join
from pagetide.report.html.markup import beside, exhibit, histogram, no_data, note, percent, rests_on
from pagetide.report.visibility import PROBE_BYTES, PairCounts, TitleCounts, VisibleChange


def visible_change(figures: VisibleChange) -> Html:
    yours, paper, pages = figures.yours, figures.paper, figures.pages
    return join(
        exhibit(
            "Table 2",
            "Changes that no reader sees",
            _pairs(yours.pairs, paper.pairs),
            rests_on(pages.pairs),
        ),
        exhibit(
            "Table 4",
            "What the title tells of the body",
            _titles(yours.title, paper.title, "has a title"),
            rests_on(pages.title),
        ),
        exhibit(
            "Table 5",
            "What the title in the first 4 KB tells of the body",
            _titles(yours.title_4k, paper.title_4k, "has its title in the first 4 KB"),
            rests_on(pages.title_4k),
        ),
        exhibit(
            "Figure 5",
            "Where titles end",
            _title_ends(figures),
            rests_on(sum(end.pages for end in figures.title_ends)),
        ),
    )


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({percent(part, whole)})" if whole else "0"


def _side_by_side(yours: dict[str, str], paper: dict[str, str]) -> Html:
    return beside("Pairs of fetches", ((name, yours[name], paper[name]) for name in yours))


def _pairs(yours: PairCounts | None, paper: PairCounts | None) -> Html:
    if yours is None or paper is None:
        return no_data("two good fetches of a page")

    def cells(counts: PairCounts) -> dict[str, str]:
        total, changed = sum(astuple(counts)), counts.invisible + counts.visible
        return {
            "All": f"{total:,}",
            "The bytes changed": _share(changed, total),
            "A reader sees a change": _share(counts.visible, total),
            "Invisible (share of byte changes)": _share(counts.invisible, changed),
        }

    return join(
        note("Each good fetch is compared with the one before. The paper’s were two days apart."),
        _side_by_side(cells(yours), cells(paper)),
    )


def _titles(yours: TitleCounts | None, paper: TitleCounts | None, which: str) -> Html:
    if yours is None or paper is None:
        return no_data(f"two good fetches of a page that {which}")

    def cells(counts: TitleCounts) -> dict[str, str]:
        both, body_only, title_only, neither = astuple(counts)
        return {
            "Title and body changed": f"{both:,}",
            "Only the body changed": f"{body_only:,}",
            "Only the title changed": f"{title_only:,}",
            "Neither changed": f"{neither:,}",
            "A new title meant a new body": percent(both, both + title_only),
            "The same title meant the same body": percent(neither, neither + body_only),
            "Body changes that the title revealed": percent(both, both + body_only),
        }

    return _side_by_side(cells(yours), cells(paper))


def _title_ends(figures: VisibleChange) -> Html:
    if not (ends := figures.title_ends):
        return no_data("a page with a title")
    edges = [max(ends[0].from_byte, 1), *(end.to_byte for end in ends)]
    counts = [end.pages for end in ends]
    x = {"label": "Where the title ends", "unit": "bytes", "log": True}
    x |= {"min": min(edges[0], 16), "max": max(edges[-1], 16 * PROBE_BYTES)}
    yours, paper = figures.yours.share_of_titles_in_4k, figures.paper.share_of_titles_in_4k
    return join(
        note("The latest version of each page with a title."),
        histogram("Where titles end", x, "pages", edges, counts, (PROBE_BYTES, paper or 0)),
        beside("Share of titles", [("Ending within 4 KB", percent(yours), percent(paper))]),
    )
