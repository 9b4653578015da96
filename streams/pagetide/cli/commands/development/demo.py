import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pagetide.analysis.folder import write_folder
from pagetide.cli.demo_page import write_highlight_page
from pagetide.cli.demo_story import tell
from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import plain_errors
from pagetide.devtools.broker import LocalBroker
from pagetide.devtools.launch import LocalWorker
from pagetide.devtools.simulation.site import simulate
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import BrokerUnavailable
from pagetide.kafka.reading import TopicReader
from pagetide.model.outputs import RECORD_TYPES

_DAYS = 21


@click.command()
@option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="pagetide-demo",
    help="Where to leave the results.",
)
@option("--no-broker", is_flag=True, help="Run the engine on files, without Kafka.")
@plain_errors
def command(out: Path, no_broker: bool) -> None:
    """Run a broker, a worker and a simulated site, show what came out, and stop."""
    # Being told to stop must stop the broker and the worker too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.ClickException(f"can't write {out}: {error.strerror}") from None
    with TemporaryDirectory(prefix="pagetide-demo-") as folder:
        scratch = Path(folder)
        site = simulate(days=_DAYS, clicks=True)
        fetches, visits = site.write(scratch)
        _say(f"Simulated three pages for {_DAYS} days: {fetches:,} fetches and {visits:,} visits.")
        files = [str(scratch / "fetches.jsonl"), str(scratch / "visits.jsonl")]
        if broker := None if no_broker else _find_broker(scratch):
            _through_kafka(broker, files, scratch, out)
        else:
            _pagetide("analyze", *files, "--emit=items", "--out", str(out))
    tell(out)
    page = write_highlight_page(out, [*site.fetches(site.pages[0])][-1])
    click.echo(f"What a returning visitor sees as new:\n\n    {page.resolve().as_uri()}\n")
    click.echo("To explore these results in your browser:\n")
    click.echo(f"    {_program()} serve {shlex.quote(str(out))}")


def _find_broker(scratch: Path) -> LocalBroker | None:
    try:
        return LocalBroker(scratch / "broker", notify=_say)
    except BrokerUnavailable as missing:
        _say(f"{str(missing).rstrip('.')}. Running the same engine without a broker.")
        return None


def _through_kafka(broker: LocalBroker, files: list[str], scratch: Path, out: Path) -> None:
    config = KafkaConfig(broker.bootstrap)
    _say("Starting Apache Kafka and a worker ...")
    with broker:
        with LocalWorker(config, scratch / "worker", ["--partitions", "2", "--emit", "items"]):
            _say("Sending the site's events through them ...")
            _pagetide(
                "replay",
                *files,
                "--wait",
                "--max-skew=1d",
                "--bootstrap",
                config.bootstrap,
                "--prefix",
                config.prefix,
            )
        with TopicReader(config, list(RECORD_TYPES), start="beginning") as reader:
            write_folder(((r.topic, r.url, r.record()) for r in reader.to_end()), out)
    _say("Stopped the worker and the broker.")


def _pagetide(*arguments: str) -> None:
    run = subprocess.run(
        [sys.executable, "-m", "pagetide", *arguments], capture_output=True, text=True
    )
    if run.returncode:
        raise click.ClickException(f"pagetide {arguments[0]} failed: {run.stderr.strip()}")


def _program() -> str:
    """This command, spelled so that it works from the user's shell."""
    script = Path(sys.argv[0])
    if script.name != "pagetide":
        return f"{shlex.quote(sys.executable)} -m pagetide"
    found = shutil.which("pagetide")
    if found and script.samefile(found):
        return "pagetide"
    return shlex.quote(
        str(script.relative_to(Path.cwd()) if script.is_relative_to(Path.cwd()) else script)
    )


def _say(text: str) -> None:
    click.echo(text, err=True)
