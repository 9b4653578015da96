"""`make chaos`: seeded faults on real Kafka, and two rounds that must fail."""

import itertools
import random
import shutil
import tempfile
import time
from pathlib import Path

import click

from pagetide.cli.options.kafka import plain_errors
from pagetide.kafka.errors import KafkaProblem
from tests.chaos.faults import WORKER_FAULTS
from tests.chaos.run import run_round
from tests.support.faulty_worker import SAFEGUARDS

ROUND = 30
# The faults that each safeguard is there for.
CONTROLS = {"fencing": ["pause when applied"] * 4, "resume-fix": ["kill -9"] * 4}


def plan(faults, seed):
    """Rounds as (brokers, faults). A full one has every kind; every third has three brokers."""
    rng = random.Random(seed)
    for number, start in enumerate(range(0, faults, ROUND)):
        brokers, own = (3, ["broker lost"] * 2) if number % 3 == 1 else (1, ["broker restart"])
        again = itertools.cycle([*own, *WORKER_FAULTS])
        names = ["killing record", *itertools.islice(again, ROUND - 1)]
        rng.shuffle(names)
        yield brokers, names[: faults - start]


@click.command()
@click.option("--faults", type=click.IntRange(0), default=105, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--round", "rounds", type=int, multiple=True, help="Run only this one of the rounds.")
@click.option("--without", type=click.Choice(SAFEGUARDS), help="Take a safeguard away.")
@click.option("--controls/--no-controls", default=True, help="Show that the suite can fail.")
@plain_errors
def main(faults, seed, rounds, without, controls):
    folder, began = Path(tempfile.mkdtemp(prefix="pagetide-chaos-")), time.monotonic()
    click.echo(f"Logs are in {folder}, which stays if a round fails.")

    def say(text):
        click.echo(f"{time.monotonic() - began:5.0f} s  {text}")

    done = 0
    for number, (brokers, names) in enumerate(plan(faults, seed)):
        if rounds and number + 1 not in rounds:
            continue
        done += len(names)
        standbys = number % 4 in (0, 1)
        say(f"Round {number + 1}: {len(names)} faults, {brokers} broker(s), standbys: {standbys}")
        options = {"brokers": brokers, "standbys": standbys, "without": without, "on_fault": say}
        verdict = run_round(folder / f"round-{number + 1}", names, seed + number, **options)
        say(verdict)
        if not verdict.exact or not verdict.notices:
            raise click.ClickException("the outputs differ from those of `pagetide analyze`")
    for safeguard, names in CONTROLS.items() if controls else ():
        try:
            outcome = run_round(folder / safeguard, names, seed, without=safeguard)
            failed = not outcome.exact
        except AssertionError as failure:
            outcome, failed = failure, "input was dropped" in str(failure)
        except KafkaProblem as failure:
            # A stale worker's patch does not fit the new owner's base, which stops its reader.
            outcome, failed = failure, safeguard == "fencing" and "met a fault" in str(failure)
        say(f"Without {safeguard}: {outcome}")
        if not failed:
            raise click.ClickException(f"the suite did not notice the missing {safeguard}")
    shutil.rmtree(folder)
    say(f"{done} faults: nothing lost, nothing doubled, and equal counts.")


if __name__ == "__main__":
    main()
