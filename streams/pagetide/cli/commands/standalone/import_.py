"""`pagetide import`"""

from pathlib import Path

import click

from pagetide.cli.progress import printable
from pagetide.importing.source import read_source
from pagetide.model.names import counted


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
def command(source: Path) -> None:
    """Print a watch file, made from another tool's list of pages.

    SOURCE is changedetection.io's data folder, backup zip or url-watches.json, or the YAML jobs of
    urlwatch or webchanges. All that can't be converted is named on standard error.
    """
    try:
        found = read_source(source)
    except ValueError as error:
        raise click.ClickException(printable(str(error))) from None
    own = [f"{watch.address}: {note}" for watch in found.watches for note in watch.notes]
    for note in (*own, *(f"Note: {note}" for note in found.notes)):
        click.echo(printable(note), err=True)
    if not (kept := [watch for watch in found.watches if "url" in watch.table]):
        raise click.ClickException(f"{source} has no watch that pagetide can take")
    # As bytes, since TOML is UTF-8 whatever the console's encoding.
    click.echo(found.toml().encode(), nl=False)
    noted, left_out = sum(bool(watch.notes) for watch in kept), len(found.watches) - len(kept)
    watches = counted(len(kept), "watch", "watches")
    click.echo(f"Imported {watches}, {noted:,} with notes. Left out: {left_out:,}.", err=True)
