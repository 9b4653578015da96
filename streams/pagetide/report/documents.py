"""The document change study's Figures 2 to 5: how large and how clustered changes are."""

from collections import defaultdict

from msgspec import Struct

from pagetide.model.records import Change
from pagetide.report.crawls import CrawlTable

# As in the study, each is 0.5% wide.
BINS = 200


class Distribution(Struct):
    """Values from 0 to 1, counted in equal bins. The last bin also holds 1."""

    count: int
    mean: float
    bins: list[int]

    def share_under(self, limit: float) -> float:
        return sum(self.bins[: round(limit * BINS)]) / self.count


class Claim(Struct):
    """A share of changes that the paper speaks of, with what it says."""

    name: str
    description: str
    yours: float
    paper: str


class DocumentChange(Struct):
    """Over the fetches at which a page's words changed. `touched` is by block size."""

    crawls: CrawlTable | None
    pages: int
    approximate: int
    distance: Distribution | None
    clusteredness: dict[str, Distribution]
    touched: dict[str, Distribution]
    claims: list[Claim]


class _Histogram:
    def __init__(self) -> None:
        self._bins, self._sum = [0] * BINS, 0.0

    def add(self, value: float) -> None:
        # Rounded first, since 0.145 * 200 is 28.999...
        self._bins[min(max(int(round(value * BINS, 6)), 0), BINS - 1)] += 1
        self._sum += value

    def distribution(self) -> Distribution:
        count = sum(self._bins)
        return Distribution(count, self._sum / count, self._bins)


class Documents:
    def __init__(self) -> None:
        self._pages: set[str] = set()
        self._approximate = 0
        self._distance = _Histogram()
        self._clusteredness: dict[str, _Histogram] = defaultdict(_Histogram)
        self._touched: dict[str, _Histogram] = defaultdict(_Histogram)

    def add(self, change: Change) -> None:
        if not change.distance:
            return
        self._pages.add(change.url)
        self._approximate += change.approximate
        self._distance.add(change.distance)
        for blocks, value in (change.clusteredness or {}).items():
            self._clusteredness[blocks].add(value)
        for size, value in (change.touched or {}).items():
            self._touched[size].add(value)

    def figures(self, crawls: CrawlTable | None) -> DocumentChange:
        distance = self._distance.distribution() if self._pages else None
        clusteredness, touched = (
            {key: histogram.distribution() for key, histogram in histograms.items()}
            for histograms in (self._clusteredness, self._touched)
        )
        claims = _claims(distance, clusteredness.get("32"), clusteredness.get("p"))
        pages = len(self._pages)
        return DocumentChange(
            crawls, pages, self._approximate, distance, clusteredness, touched, claims
        )


def _claims(
    distance: Distribution | None, words: Distribution | None, paragraphs: Distribution | None
) -> list[Claim]:
    if not (distance and words and paragraphs):
        return []
    half, none = "At least 50% clustered", "Spread over all blocks"
    return [
        Claim("distance_under_20", "Distance under 20%", distance.share_under(0.2), "over 90%"),
        Claim("32_from_50", half, 1 - words.share_under(0.5), "most"),
        Claim("32_under_70", "Under 70% clustered", words.share_under(0.7), "about 20%"),
        Claim("32_at_0", none, words.share_under(1 / BINS), "none"),
        Claim("p_from_50", half, 1 - paragraphs.share_under(0.5), "many"),
        Claim("p_at_0", none, paragraphs.share_under(1 / BINS), "a spike"),
    ]
