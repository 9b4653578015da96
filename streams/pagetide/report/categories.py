"""The resonance study's section 5.1: on which side of the knot each category's revisits fall."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct
from xxhash import xxh32_intdigest

from pagetide.model.profiles import KnotBins
from pagetide.report.knots import doubling_of
from pagetide.report.significance import Significance, kruskal_wallis
from pagetide.report.subjects import Subject

BIN_NAMES = KnotBins.__struct_fields__
_MOST_CATEGORIES = 24


class PaperFinding(Struct):
    leans: Literal["before", "after"]
    p_under: float


class Contrast(Struct):
    """The means of a category's pages and of as many other pages with like knots."""

    pages: int
    yours: float
    control: float
    kruskal_wallis: Significance | None


class Category(Struct):
    """`bins` are means over all its pages. `contrasts` has each bin, and `before`: the share of
    the four that lies before the knot."""

    name: str | None
    pages: int
    bins: KnotBins
    contrasts: dict[str, Contrast]
    paper: PaperFinding | None


_PAPER = {
    name: finding
    for names, finding in {
        "news": PaperFinding("before", 0.00001),
        "forum forums": PaperFinding("before", 0.001),
        "adult porn pornography": PaperFinding("after", 0.01),
        "shopping shop shops retail": PaperFinding("after", 0.01),
    }.items()
    for name in names.split()
}


def categories(pages: Sequence[Subject]) -> tuple[list[Category], int]:
    """The largest, and how many were left out. Pages with no category count as one."""
    # A hash shuffles them, so that controls are not chosen by name or by order of arrival.
    binned = sorted(
        (page for page in pages if page.knot_bins),
        key=lambda page: (xxh32_intdigest(page.url.encode()), page.url),
    )
    sizes = Counter(page.category for page in binned)
    names = sorted(sizes, key=lambda name: (-sizes[name], name or ""))[:_MOST_CATEGORIES]
    by_knot: dict[int, list[tuple[str | None, dict[str, float]]]] = defaultdict(list)
    for page in binned:
        by_knot[doubling_of(page.knot_s or 1)].append((page.category, _values(page)))
    return [_category(name, [*by_knot.values()]) for name in names], len(sizes) - len(names)


def _values(page: Subject) -> dict[str, float]:
    bins = page.knot_bins or ()
    values = {name: value for name, value in zip(BIN_NAMES, bins, strict=True) if value is not None}
    if total := sum(values.values()):
        values["before"] = sum(filter(None, bins[:2])) / total
    return values


def _category(
    name: str | None, ranges: list[list[tuple[str | None, dict[str, float]]]]
) -> Category:
    own: list[dict[str, float]] = []
    pairs: list[tuple[dict[str, float], dict[str, float]]] = []
    for pages in ranges:
        inside = [values for category, values in pages if category == name]
        own += inside
        pairs += zip(inside, (v for category, v in pages if category != name), strict=False)
    contrasts = {}
    for key in (*BIN_NAMES, "before"):
        if both := [(a[key], b[key]) for a, b in pairs if key in a and key in b]:
            yours, control = zip(*both, strict=True)
            outcome = kruskal_wallis(yours, control)
            contrasts[key] = Contrast(len(both), fmean(yours), fmean(control), outcome)
    samples = ([values[key] for values in own if key in values] for key in BIN_NAMES)
    means = KnotBins(*(fmean(sample) if sample else None for sample in samples))
    return Category(name, len(own), means, contrasts, _PAPER.get((name or "").strip().lower()))
