"""The part on resonance."""

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from pagetide.describe.markup import Html, join, tag
from pagetide.model.times import DAY, spell_duration
from pagetide.page.text import clip
from pagetide.report.categories import BIN_NAMES, Category
from pagetide.report.groups import MEASURES, Grouping, Mean
from pagetide.report.html.markup import (
    UNKNOWN,
    beside,
    chart,
    counted,
    exhibit,
    no_data,
    note,
    paper,
    rests_on,
    series,
    table,
)
from pagetide.report.knots import STUDY_KNOTS_S, Peaks, Stratum
from pagetide.report.significance import SIGNIFICANT, Significance
from pagetide.report.study import Resonance

_GROUPINGS = {
    "visitors": "Unique visitors",
    "per_visitor": "Visits for each visitor",
    "median_interval": "Median time between revisits",
    "class": "Revisit class",
}
_COLUMNS = ("Changes", "Hours between", "Dice", "Knot, hours", "Knot, Dice")
_BIN_LABELS = [name.replace("_", " ").capitalize() for name in BIN_NAMES]
_MOST_CHARTED = 5
_LONGEST_LABEL = 24
_UNNAMED = "no category"


def resonance(figures: Resonance) -> Html:
    return join(
        exhibit("Table 1", "How pages change, by how they are revisited", _table(figures)),
        exhibit("Figure 3", "Revisits against the knot", _strata(figures.revisits_by_knot)),
        exhibit("Figure 4", "Where revisits peak, for a fixed knot", _peaks(figures.peaks)),
        exhibit("Section 5.1", "Revisits around the knot, by category", _categories(figures)),
    )


def _p(outcome: Significance | None) -> str:
    if outcome is None:
        return UNKNOWN
    return "p < 0.001" if outcome.p < 0.001 else f"p = {outcome.p:.3f}"


def _starred(text: str, p: float | None) -> str:
    return tag("strong", f"*{text}") if p is not None and p < SIGNIFICANT else text


def _table(figures: Resonance) -> Html:
    if not figures.groupings:
        return no_data("pages that were fetched twice and revisited, so give it visits too")
    return join(
        note(
            "Dice is how alike two versions are: twice the words that they share, over the words "
            "of both. It is 1 for the same words and 0 for none in common, and is given for a "
            "page’s consecutive changes and at its knot."
        ),
        note(
            "Your means, with the paper’s ",
            paper("(in brackets)"),
            ". A star marks a mean that differs from the bin before it (Tukey’s HSD, p < 0.05). "
            "The paper counted changes over five weeks of hourly fetches. "
            "Its visits for each visitor are a median, and yours a mean. Its slow pages are "
            "revisited after a week or more, and yours after 34 hours.",
        ),
        tag("div.dense", table(["", "Pages", *_COLUMNS], _table_rows(figures.groupings))),
        rests_on(figures.pages, ". A mean that rests on fewer than its row’s says on how many"),
    )


def _table_rows(groupings: list[Grouping]) -> Iterator[Sequence[str]]:
    def cell(measure: str, mean: Mean, pages: int) -> Html:
        digits, unit = 2 if measure.endswith("dice") else 1, MEASURES[measure]
        yours = UNKNOWN if mean.yours is None else f"{mean.yours / unit:,.{digits}f}"
        theirs = paper(f"({mean.paper / unit:.{digits}f})")
        fewer = tag("div.soft.small", counted(mean.pages, "page")) if 0 < mean.pages < pages else ""
        return join(_starred(yours, mean.tukey_p), " ", theirs, fewer)

    for grouping in groupings:
        yield [_GROUPINGS[grouping.by]]
        for row in grouping.bins:
            yield [
                row.label,
                f"{row.pages:,}",
                *(cell(*entry, row.pages) for entry in row.means.items()),
            ]
        tests = (
            join(f"F = {outcome.statistic:,.1f}", Html("<br>"), _p(outcome))
            if outcome
            else "no test"
            for outcome in grouping.anova.values()
        )
        yield [tag("span.soft.small", cell) for cell in ("ANOVA", "", *tests)]


def _strata(strata: list[Stratum]) -> Html:
    if not strata:
        return no_data("revisited pages whose change curve has a knot")
    drawn = []
    for tone, stratum in enumerate(strata):
        points = [(point.knot_s / DAY, point.per_visitor) for point in stratum.points]
        drawn.append(series(stratum.interval, "dots", points, tone=tone))
        if fit := stratum.fit:
            ends = [(x, 10 ** (fit.intercept + fit.slope * x)) for x, _ in (points[0], points[-1])]
            drawn.append(series(f"{stratum.interval}, fit", "line", ends, tone=tone, unlisted=True))
    slopes = [stratum.fit.slope if stratum.fit else None for stratum in strata]
    revisits = chart(
        "Revisits for each visitor against the knot, by revisit interval",
        x={"label": "Knot, days", "min": 0},
        y={"label": "Revisits for each visitor", "log": True},
        series=drawn,
    )
    steepness = chart(
        "The slope of each fit",
        x={"label": "Revisit interval", "names": [stratum.interval for stratum in strata]},
        y={"label": "Slope"},
        series=[series("Slope", "columns", enumerate(slopes))],
    )
    rows = (
        (
            stratum.interval,
            f"{stratum.pages:,}",
            "too few pages" if slope is None else tag("strong", f"{slope:+.3f}"),
            paper("negative"),
        )
        for stratum, slope in zip(strata, slopes, strict=True)
    )
    return join(
        note(
            "Pages are grouped by their usual time between revisits. A slope is the change in "
            "log₁₀ of revisits for each day of the knot. The paper’s flatten as that time grows: "
            "the slower the revisits, the less change matters."
        ),
        tag("div.pair", revisits, steepness) if any(slopes) else revisits,
        table(["Revisit interval", "Pages", "Your slope", "Paper"], rows),
        rests_on(sum(stratum.pages for stratum in strata)),
    )


def _peaks(peaks: Peaks | None) -> Html:
    if peaks is None:
        return no_data("pages with a knot whose revisit class is medium or slow")
    low, high = peaks.knot_from_s, peaks.knot_to_s
    span = f"{spell_duration(low)} to {spell_duration(high)}"
    which = (
        "as in the paper"
        if low == STUDY_KNOTS_S[0]
        else "since few are in the paper’s range, 56 to 113 h"
    )
    bins = [(b.from_s, b.to_s, b.pages / peaks.pages) for b in peaks.bins]
    x = {"label": "Revisitation peak", "unit": "seconds", "log": True}
    x |= {"min": min(bins[0][0], low) / 2, "max": max(bins[-1][1], high) * 2}
    shares = ([f"{share:.0%}" for share in astuple(side)] for side in (peaks.yours, peaks.paper))
    return join(
        note(f"Medium and slow pages with a knot from {span}, {which}."),
        chart(
            "The distribution of revisitation peaks",
            x=x,
            y={"label": "Share of pages", "unit": "share", "min": 0},
            series=[series("Pages", "bins", bins)],
            marks=[{"x": low, "to": high, "label": f"knot, {span}"}],
        ),
        beside(
            "Pages that peak", zip(("Before the knot", "At it", "After it"), *shares, strict=True)
        ),
        rests_on(peaks.pages),
    )


def _categories(figures: Resonance) -> Html:
    if not (found := figures.categories):
        return no_data("pages with a knot and a revisitation peak")
    omitted = figures.categories_omitted
    return join(
        note(
            "Revisits observed over revisits expected, so 1 is usual. Each category is tested "
            "against as many other pages with like knots (Kruskal-Wallis, from five pairs up), and "
            "a star marks a bin that differs (p < 0.05)."
        ),
        chart(
            "The four bins around the knot, for the largest categories",
            x={"label": "Time between visits, against the knot", "names": _BIN_LABELS},
            y={"label": "Observed over expected", "min": 0},
            series=[
                series(clip(c.name or _UNNAMED, _LONGEST_LABEL), "line", enumerate(astuple(c.bins)))
                for c in found[:_MOST_CHARTED]
            ],
        ),
        tag(
            "div.dense",
            table(["Category", "Pages", *_BIN_LABELS, "Leans", "Paper"], map(_row, found)),
        ),
        rests_on(sum(category.pages for category in found)),
        note(f"The {omitted:,} smallest categories are left out.") if omitted else "",
        note("To compare kinds of page, give fetches a category.") if len(found) == 1 else "",
    )


def _row(category: Category) -> list[str]:
    def outcome(key: str) -> Significance | None:
        return category.contrasts[key].kruskal_wallis if key in category.contrasts else None

    def cell(name: str) -> str:
        mean, test = getattr(category.bins, name), outcome(name)
        return UNKNOWN if mean is None else _starred(f"{mean:.2f}", test.p if test else None)

    leans = "no test"
    if test := outcome("before"):
        before = category.contrasts["before"]
        side = "before" if before.yours > before.control else "after"
        leans = join(tag("strong", side) if test.p < SIGNIFICANT else "neither", f", {_p(test)}")
    known = category.paper
    theirs = f"{known.leans}, p < {known.p_under:f}".rstrip("0") if known else UNKNOWN
    name = tag("bdi.name", category.name or _UNNAMED)
    return [name, f"{category.pages:,}", *map(cell, BIN_NAMES), leans, paper(theirs)]
