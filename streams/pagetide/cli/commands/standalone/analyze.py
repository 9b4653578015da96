from contextlib import nullcontext
from pathlib import Path

import click

from pagetide.analysis.folder import has_results
from pagetide.analysis.run import MOST_JOBS
from pagetide.analysis.saved import Saved
from pagetide.cli.analyzing import analyze_files
from pagetide.cli.options.common import engine_options, option
from pagetide.cli.options.inputs import files_argument, input_options
from pagetide.cli.options.stores import body_store_option
from pagetide.engine.state.store import NewerFormat
from pagetide.local.folders import FolderProblem, locked
from pagetide.model.settings import Settings
from pagetide.objects.bodies import Bodies
from pagetide.sources.reading import ReadOptions


@click.command()
@files_argument
@option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write.",
)
@option(
    "--jobs", type=click.IntRange(1, MOST_JOBS), help="Processes.  [default: one a core, up to 8]"
)
@option(
    "--resume", is_flag=True, help="Go on from the folder's earlier runs, and add to its files."
)
@body_store_option()
@input_options
@engine_options(more=["--outlines"])
def command(
    files: tuple[str, ...],
    out: Path,
    jobs: int | None,
    resume: bool,
    body_store: Bodies | None,
    read_options: ReadOptions,
    settings: Settings,
) -> None:
    """Run the engine on files, with no broker.

    Writes one JSON Lines file for each output topic. A FILE may be JSON Lines, CSV, WARC, an
    access log, a folder of these, or - for standard input.
    """
    if has_results(out) and not resume:
        click.echo(
            f"This replaces the results in {out}, and every page starts as new. "
            "To compare with their last versions, give --resume.",
            err=True,
        )
    try:
        with locked(out, 0o777) if resume else nullcontext():
            earlier = Saved(out, settings) if resume and has_results(out) else None
            written = analyze_files(files, read_options, settings, out, jobs, earlier, body_store)
    except (FolderProblem, NewerFormat) as problem:
        raise click.ClickException(str(problem)) from None
    counts = (f"{written[topic]:,} {topic}" for topic in ("changes", "alerts", "notices", "pages"))
    click.echo(f"{'Added' if earlier else 'Wrote'} to {out}: {', '.join(counts)}.", err=True)
