"""Prints the worker's figures. CPU time is that of all threads of the process."""

import tempfile
from pathlib import Path

import click

from benchmarks.sample import read_sample
from benchmarks.worker import fetches, standby, volume
from benchmarks.worker.rig import Rig
from pagetide.cli.options.kafka import plain_errors
from pagetide.devtools.broker import LocalBroker

PARTS = {
    "fetches": fetches.against_analyze,
    "changelog": fetches.changelog,
    "latency": fetches.latency,
    "workers": fetches.two_workers,
    "visits": volume.visits,
    "spread": volume.spread,
    "clicks": volume.clicks,
    "pages": volume.many_pages,
    "behind": volume.far_behind,
    "standby": standby.failover,
}


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True, help="Run only this part.")
@plain_errors
def main(folder: Path | None, only: tuple[str, ...]) -> None:
    """Measure the worker on the fetch events in FOLDER, or on simulated pages."""
    sample = read_sample(folder)
    with tempfile.TemporaryDirectory() as work, LocalBroker(Path(work, "broker")) as broker:
        rig = Rig(broker.bootstrap, Path(work))
        for name in only or PARTS:
            for line in PARTS[name](rig, sample):
                click.echo(line)


if __name__ == "__main__":
    main()
