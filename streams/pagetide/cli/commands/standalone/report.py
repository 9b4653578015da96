"""`pagetide report`."""

from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import click
import msgspec

from pagetide.cli.options.common import option
from pagetide.cli.options.view import origin_of, origin_options
from pagetide.cli.progress import ProgressBar
from pagetide.kafka.config import KafkaConfig
from pagetide.local.reading import ViewProblem
from pagetide.model.times import parse_duration, parse_time

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@origin_options
@option("--out", type=_FILE, required=True, help="The HTML file to write.")
@option("--json-out", type=_FILE, help="The same figures as JSON.  [default: --out, with .json]")
@option(
    "--crawl-length",
    type=parse_duration,
    metavar="DURATION",
    help="How long each of the two crawls that are compared lasts.  [default: about 12h]",
)
@option(
    "--crawl-end",
    type=lambda text: parse_time(text, "it"),
    metavar="TIME",
    help="When the second of them ends.  [default: after the last fetch]",
)
def command(
    folder: Path | None,
    kafka: KafkaConfig,
    out: Path,
    json_out: Path | None,
    crawl_length: float | None,
    crawl_end: datetime | None,
) -> None:
    """Repeat three studies of web change on your pages, in one HTML file.

    DIR is a folder that `analyze` wrote. Without it, the topics are read to their present end.
    """
    if find_spec("scipy") is None:
        raise click.ClickException(
            "the report needs scipy: run `pip install scipy`, or install pagetide's `report` extra"
        )
    from pagetide.report.html.page import report_html
    from pagetide.report.study import study

    json_out = json_out or out.with_suffix(".json")
    if json_out.resolve() == out.resolve():
        raise click.ClickException(f"{out} can't be both files: --out is HTML, --json-out is JSON")
    try:
        with ProgressBar("Reading") as progress:
            figures = study(origin_of(folder, kafka), crawl_length, crawl_end, progress.update)
    except ViewProblem as problem:
        raise click.ClickException(str(problem)) from None
    files = {out: report_html(figures).encode(), json_out: msgspec.json.encode(figures) + b"\n"}
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise click.ClickException(f"can't write {path}: {error.strerror}") from None
    coverage = figures.coverage
    if coverage.unreadable:
        click.echo(f"Left out {coverage.unreadable:,} records that could not be read.", err=True)
    counts = f"{coverage.pages:,} pages, {coverage.fetches:,} fetches"
    click.echo(f"Wrote {out} and {json_out}: {counts}.", err=True)
