"""How well the engine recovers what was planted in a simulated site.

python -m benchmarks.studies [--pages 201] [--seed 1]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import turbohtml

from pagetide.devtools.simulation.site import SimulatedSite, simulate

KNOT_TOLERANCE = 0.25
WEEKS = 5


def read(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as lines:
        yield from map(json.loads, lines)


def analyze(site: SimulatedSite, out: Path, *, with_visits: bool = True) -> None:
    site.write(out / "input")
    names = ["fetches.jsonl", "visits.jsonl"][: 1 + with_visits]
    files = [out / "input" / name for name in names]
    subprocess.run([sys.executable, "-m", "pagetide", "analyze", *files, "--out", out], check=True)


def target_is_first(profile: dict[str, Any], html: str, selector: str) -> bool:
    """Ties count. A tie with a muted element does not."""
    tree = turbohtml.parse(html)
    inside = {*tree.select(selector), *tree.select(f"{selector} *")}
    ranked = [element for element in profile["elements"] if not element["muted"]]
    best = [e for e in ranked if e["resonance"] and e["resonance"] == ranked[0]["resonance"]]
    return any(tree.select_one(element["path"]) in inside for element in best)


def score_profiles(site: SimulatedSite, out: Path) -> dict[str, float]:
    """The share of pages for which each estimate is right."""
    profiles = {profile["url"]: profile for profile in read(out / "pages.jsonl")}
    right: Counter[str] = Counter()
    for page, truth in zip(site.pages, site.truth.values(), strict=True):
        profile = profiles[page.url]
        knot = profile["change"]["knot"]
        right["knot"] += bool(knot) and abs(knot["lag_s"] / truth["knot_s"] - 1) <= KNOT_TOLERANCE
        right["class"] += profile["revisit"]["class"] == truth["class"]
        right["intent"] += profile["resonance"]["intent"] == truth["intent"]
        right["target"] += target_is_first(profile, page.html(site.stop), truth["target"])
    return {name: count / len(site.pages) for name, count in right.items()}


def score_alerts(site: SimulatedSite, out: Path) -> dict[str, tuple[int, int]]:
    """After the first week: how many of each kind of change were in an alert, and of how many."""
    alerted: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for alert in read(out / "alerts.jsonl"):
        texts = (element["after"] or "" for element in alert["elements"])
        alerted[alert["url"]][alert["fetched_at"]] = "\n".join(texts)
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for page, truth in zip(site.pages, site.truth.values(), strict=True):
        last = None
        for fetch in site.fetches(page):
            at = fetch.fetched_at.timestamp()
            if fetch.body != page.html(at):
                continue
            if at > site.start + 7 * 86400 and truth["advertisement"]:
                told = alerted[page.url].get(f"{fetch.fetched_at:%Y-%m-%dT%H:%M:%SZ}", "")
                slot = turbohtml.parse(fetch.body).select(truth["advertisement"])[0]
                changes = {f"advertisements on a {page.kind} page": slot.text}
                if page.version(at) != last:
                    changes[f"{page.kind} changes"] = page.newest(page.version(at))
                totals.update(changes.keys())
                hits.update(name for name, text in changes.items() if text in told)
            last = page.version(at)
    return {name: (hits[name], totals[name]) for name in sorted(totals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=201)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-visits", action="store_true", help="score alerts from fetches alone")
    parser.add_argument("--out", type=Path, help="keep the analysis here")
    args = parser.parse_args()
    site = simulate(args.pages, 7 * WEEKS, args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        out = args.out or Path(scratch)
        analyze(site, out, with_visits=not args.no_visits)
        for name, share in ({} if args.no_visits else score_profiles(site, out)).items():
            print(f"{name} right: {share:.1%} of {args.pages} pages")
        for name, (hits, total) in score_alerts(site, out).items():
            print(f"{name} that alerted: {hits:,} of {total:,} ({hits / total:.2%})")


if __name__ == "__main__":
    main()
