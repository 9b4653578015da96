import mimetypes
import sys
from collections.abc import Iterator
from typing import BinaryIO

import click
from rich.table import Table

from pagetide.cli.options.common import option
from pagetide.cli.terminal import make_console, plain, render_element
from pagetide.describe.compare import compare
from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_BODY_BYTES
from pagetide.model.outputs import encode_record
from pagetide.model.records import Comparison


@click.command()
@click.argument("old", type=click.File("rb"))
@click.argument("new", type=click.File("rb"))
@option("--content-type", help="Of both files.  [default: by their names, then their bytes]")
@option("--json", "as_json", is_flag=True, help="Print JSON, as in a pipe.")
def command(old: BinaryIO, new: BinaryIO, content_type: str | None, as_json: bool) -> None:
    """Print every two-version measure for two files."""
    named = {mimetypes.guess_type(file.name)[0] for file in (old, new)}
    if content_type is None and named in ({"text/html"}, {"application/json"}, {"text/plain"}):
        content_type = named.pop()
    try:
        comparison = compare(_read(old), _read(new), content_type=content_type)
    except BadInput as error:
        raise click.ClickException(str(error)) from None
    if as_json or not sys.stdout.isatty():
        click.echo(encode_record(comparison))
        return
    console, table = make_console(), Table.grid(padding=(0, 2))
    for name, value in _rows(comparison):
        table.add_row(plain(name, "dim"), plain(value))
    console.print(table)
    for element in comparison.elements:
        console.print("", plain(f"{element.op}  {element.path}", "cyan"), sep="\n")
        console.print(render_element(element))
    if comparison.elements_omitted:
        console.print(plain(f"… and {comparison.elements_omitted:,} more", "dim"))


def _read(file: BinaryIO) -> bytes:
    body = file.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise click.ClickException(f"{file.name} is over {MAX_BODY_BYTES} bytes")
    return body


def _rows(c: Comparison) -> Iterator[tuple[str, str]]:
    yield "verdict", f"{c.kind}, {c.label}" if c.label else c.kind
    parts = {"title": c.title_changed, "4 KB title": c.title_4k_changed, "body": c.body_changed}
    yield "changed", ", ".join(name for name, changed in parts.items() if changed) or "nothing"
    if c.words and c.clusteredness and c.touched:
        yield (
            "words",
            f"{c.words.old:,} → {c.words.new:,} (+{c.words.added:,} -{c.words.removed:,})",
        )
        yield "distance", f"{'at most ' * c.approximate}{c.distance:.4g}"
        yield "Dice", f"{c.dice:.4g}"
        yield (
            "clusteredness",
            f"{c.clusteredness['32']:.4g} by 32 words, {c.clusteredness['p']:.4g} by <p>",
        )
        yield "words touched", ", ".join(f"{v:.4g} by {size}" for size, v in c.touched.items())
