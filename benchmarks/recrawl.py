"""A closed loop: how often visitors meet a stale copy, under three ways of planning fetches.

python -m benchmarks.recrawl [--pages 60] [--seed 1]

Each planner fetches simulated pages when it chooses. Nutch's rule runs first and sets the number
of fetches, which the other two then may not exceed. A copy is stale when the page has changed in
a way that matters since it was fetched. The first week, in which all are learning, is not scored.
"""

import argparse
import heapq
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from pagetide import Engine, Fetch, Settings, Visit
from pagetide.devtools.simulation.pages import SimulatedPage
from pagetide.model.times import DAY, HOUR, to_datetime

START = 1_767_571_200.0
SCORED_FROM, STOP = START + 7 * DAY, START + 28 * DAY
FIRST_INTERVAL_S = 6 * HOUR
# Nutch's own floor is a minute. Noisy pages sink to the floor, so this one flatters its rule.
NUTCH_SHORTEST_S = HOUR

# From a page, the time of its fetch and its body, to the time of its next fetch.
Planner = Callable[[SimulatedPage, float, str], float]


@dataclass
class Web:
    """Change periods run from 6 hours to 16 days, and popularity follows Zipf's law, whatever the
    period. With noise, half of the pages have tokens or an advertisement."""

    pages: list[SimulatedPage] = field(default_factory=list)
    visits: list[tuple[float, int]] = field(default_factory=list)

    @classmethod
    def of(cls, pages: int, seed: int, noise: bool) -> "Web":
        web, random = cls(), Random(seed)
        for number in range(pages):
            period_s = 6 * HOUR * 64 ** random.random()
            url, kind = f"https://shop.example/{number}", ("deal", "shop")[number % 2]
            is_noisy = random.random() < 0.5 and noise
            web.pages.append(SimulatedPage(url, kind, period_s, random.random(), url, is_noisy))
            at = START
            while (at := at + random.expovariate(200 / (number + 1) / DAY)) < STOP:
                web.visits.append((at, number))
        web.visits.sort()
        return web


def crawl(
    web: Web, plan: Planner, on_visit: Callable[[Visit], object] | None = None
) -> tuple[int, float]:
    """The fetches in the scored weeks, and the share of their visits that met a stale copy."""
    count = len(web.pages)
    due = [(START + FIRST_INTERVAL_S * number / count, number) for number in range(count)]
    fetched: list[list[float]] = [[] for _ in web.pages]
    seen = 0
    while due[0][0] < STOP:
        at, number = heapq.heappop(due)
        while on_visit and seen < len(web.visits) and web.visits[seen][0] <= at:
            when, visited = web.visits[seen]
            on_visit(Visit(web.pages[visited].url, f"v{seen % 997}", to_datetime(when)))
            seen += 1
        page = web.pages[number]
        fetched[number].append(at)
        heapq.heappush(due, (plan(page, at, page.html(at)), number))
    stale = [
        web.pages[n].version(at)
        != web.pages[n].version(fetched[n][bisect_right(fetched[n], at) - 1])
        for at, n in web.visits
        if at >= SCORED_FROM
    ]
    return sum(at >= SCORED_FROM for times in fetched for at in times), sum(stale) / len(stale)


def nutch() -> Planner:
    """Apache Nutch's adaptive schedule: times 0.8 when the bytes changed, and 1.4 when not."""
    last: dict[str, tuple[str, float]] = {}

    def plan(page: SimulatedPage, at: float, body: str) -> float:
        interval_s = FIRST_INTERVAL_S
        if page.url in last:
            before, interval_s = last[page.url]
            interval_s = max(interval_s * (1.4 if body == before else 0.8), NUTCH_SHORTEST_S)
        last[page.url] = body, interval_s
        return at + interval_s

    return plan


def hinted(web: Web, budget: float) -> tuple[int, float]:
    engine = Engine(Settings(recrawl_budget=budget))

    def plan(page: SimulatedPage, at: float, body: str) -> float:
        engine.process(Fetch(page.url, to_datetime(at), body))
        hint = engine.recrawl_hint(page.url)
        assert hint is not None
        return hint.next_fetch_at.timestamp()

    return crawl(web, plan, engine.process)


def compare(web: Web) -> dict[str, tuple[int, float]]:
    results = {"Nutch's rule": crawl(web, nutch())}
    fetches = results["Nutch's rule"][0]
    fixed_s = len(web.pages) * (STOP - SCORED_FROM) / fetches
    results["fixed interval"] = crawl(web, lambda page, at, body: at + fixed_s)
    budget = fetches * DAY / (STOP - SCORED_FROM)
    while (result := hinted(web, budget))[0] > fetches:
        budget *= 0.995 * fetches / result[0]
    return results | {"pagetide's hints": result}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for noise in (False, True):
        results = compare(Web.of(args.pages, args.seed, noise))
        ours = results["pagetide's hints"][1]
        print(f"{'With' if noise else 'Without'} noise")
        for name, (fetches, stale) in results.items():
            gain = f"; hints are stale {1 - ours / stale:.0%} less often" if stale != ours else ""
            print(f"  {name:17} {fetches:7,} fetches, {stale:6.2%} of visits stale{gain}")


if __name__ == "__main__":
    main()
