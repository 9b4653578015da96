"""Score the shipped weights, and weights fitted with whole sites left out.

python -m benchmarks.accuracy FOLDER [--folds 5] [--write weights.toml] [--without-looks]

benchmarks/accuracy/labelled.py says what the folder holds.
"""

import argparse
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.accuracy.fit import fit
from benchmarks.accuracy.labelled import Page, Run, errors, read_sites, run_site, tally
from benchmarks.accuracy.looks import without_looks
from pagetide.judge.decision import shipped_model


def run_blind(pages: list[Page], weights: Mapping[str, float]) -> Run:
    with without_looks():
        return run_site(pages, weights)


def run_sites(
    sites: list[list[Page]], weights: list[Mapping[str, float]], blind: bool = False
) -> list[Run]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(run_blind if blind else run_site, sites, weights))


def merged(runs: list[Run]) -> Run:
    return {page: outcomes for run in runs for page, outcomes in run.items()}


def cross_validate(sites: list[list[Page]], runs: list[Run], folds: int) -> Run:
    """Each site is run with weights fitted to the other folds. Sites are dealt out in turn."""
    fitted = [
        fit(merged([run for n, run in enumerate(runs) if n % folds != fold]))
        for fold in range(folds)
    ]
    return merged(run_sites(sites, [fitted[n % folds] for n in range(len(sites))]))


def show(title: str, run: Run, with_errors: bool) -> None:
    print(title)
    for group, n in tally(run).items():
        share = n["caught"] / max(n["due"], 1)
        print(
            f"  {group:<8} caught {n['caught']:,} of {n['due']:,} ({share:.1%}), {n['false']} false"
        )
    print(f"  The loudest page has {max(len(errors(*each)[1]) for each in run.items())} false")
    for page, outcomes in run.items() if with_errors else ():
        for kind, times in zip(("missed", "false"), errors(page, outcomes), strict=True):
            if times:
                print(f"    {page.name}: {kind}", *(f"{at:%Y-%m-%dT%H:%M:%SZ}" for at in times))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=5, help="0 scores only the shipped weights")
    parser.add_argument("--errors", action="store_true", help="list each miss and false alert")
    parser.add_argument("--write", type=Path, help="write the weights fitted to all sites here")
    parser.add_argument("--without-looks", action="store_true", help="also score history alone")
    args = parser.parse_args()
    sites = list(read_sites(args.folder).values())
    runs = run_sites(sites, [shipped_model().weights] * len(sites))
    show(f"Shipped weights, {len(sites)} sites", merged(runs), args.errors)
    if args.without_looks:
        blind = run_sites(sites, [shipped_model().weights] * len(sites), blind=True)
        show("Shipped weights, with no recogniser of looks", merged(blind), args.errors)
    if args.folds:
        held_out = cross_validate(sites, runs, args.folds)
        show(f"Fitted weights, on sites left out ({args.folds} folds)", held_out, args.errors)
    if args.write:
        lines = (f"{name} = {weight}\n" for name, weight in fit(merged(runs)).items())
        args.write.write_text("".join(lines))


if __name__ == "__main__":
    main()
