"""The report's building blocks."""

import json
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from pagetide.describe.markup import Html, tag

UNKNOWN = "–"


def percent(part: float | None, whole: float = 1) -> str:
    return UNKNOWN if part is None or not whole else f"{part / whole:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def paper(text: str) -> Html:
    """A figure of the paper's."""
    return tag("span.paper", text)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    """A row of one cell is a heading for the rows below it."""

    def line(first: str, *rest: str) -> Html:
        if not rest:
            return tag("tr.heading", tag("th", first, colspan=len(head)))
        return tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in rest))

    top = tag("thead", tag("tr", *(tag("th", name, scope="col") for name in head)))
    body = tag("tbody", *(line(*row) for row in rows))
    return tag("div.scroll", tag("table", top, body), tabindex=0)


def beside(what: str, rows: Iterable[tuple[str, str, str]]) -> Html:
    """Rows of a name, the user's figure and the paper's."""
    cells = ((name, tag("strong", yours), paper(theirs)) for name, yours, theirs in rows)
    return tag("div.beside", table([what, "Yours", "Paper"], cells))


def chart(title: str, **spec: Any) -> Html:
    """static/charts.js says what `spec` holds."""
    described = json.dumps({"title": title, **spec}, separators=(",", ":"))
    return tag("figure.chart", tag("noscript", f"{title} needs JavaScript."), data_chart=described)


def series(label: str, kind: str, points: Iterable[Sequence[Any]], **rest: Any) -> dict[str, Any]:
    rounded = [[v if v is None else float(f"{v:.5g}") for v in point] for point in points]
    return {"label": label, "kind": kind, "points": rounded, **rest}


def cumulative(edges: Sequence[float], counts: Sequence[int]) -> list[tuple[float, float]]:
    """The share of the counts that lies below each edge. There is one more edge than counts."""
    total = sum(counts)
    return [
        (edge, below / total) for edge, below in zip(edges, (0, *accumulate(counts)), strict=True)
    ]


def histogram(
    title: str,
    x: dict[str, Any],
    what: str,
    edges: Sequence[float],
    counts: Sequence[int],
    known: tuple[float, float] | None,
) -> Html:
    """Shares by bin and cumulative. `known` is a point of the paper's cumulative curve."""
    total = sum(counts)
    bins = [(*edges[n : n + 2], count / total) for n, count in enumerate(counts) if count]
    drawn = [
        series("In each bin", "bins", bins),
        series("Cumulative", "line", cumulative(edges, counts), axis="y2", tone="ink"),
        *([series("Paper, cumulative", "dots", [known], axis="y2", tone="paper")] if known else []),
    ]
    y = {"label": f"Share of {what}", "unit": "share", "min": 0}
    return chart(title, x=x, y=y, y2=y | {"label": "Cumulative", "max": 1}, series=drawn)


def exhibit(source: str, title: str, *content: str) -> Html:
    """One of a paper's tables or figures."""
    return tag("section.card", tag("p.source", source), tag("h3", title), *content)


def note(*content: str) -> Html:
    return tag("p.soft.small", *content)


def no_data(needs: str) -> Html:
    return tag("p.empty", tag("strong", "No data. "), f"This needs {needs}.")


def rests_on(pages: int, more: str = "") -> Html:
    """Nothing where there are none, since `no_data` speaks for those."""
    return note(f"This rests on {counted(pages, 'page')}{more}.") if pages else Html()
