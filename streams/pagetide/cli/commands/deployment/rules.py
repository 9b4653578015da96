"""`pagetide rules`"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import msgspec

from pagetide.cli import terminal
from pagetide.cli.analyzing import analyze_files
from pagetide.cli.options.common import read_rules
from pagetide.cli.options.inputs import files_argument, input_options
from pagetide.cli.options.kafka import kafka_options
from pagetide.kafka.client.rules import Rules
from pagetide.kafka.config import KafkaConfig
from pagetide.model.names import composed
from pagetide.model.outputs import encode_record
from pagetide.model.records import Alert, Notice
from pagetide.model.settings import Settings
from pagetide.model.toml_tables import as_toml
from pagetide.rules.files import parse_rules
from pagetide.rules.rule import rule_key
from pagetide.sources.reading import ReadOptions

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def command() -> None:
    """Change the rules of running workers, or try rules on past fetches."""


@command.command()
@click.argument("file", type=_FILE)
@click.option("--prune", is_flag=True, help="Delete the other live rules of the file's teams.")
@kafka_options
def apply(file: Path, prune: bool, kafka: KafkaConfig) -> None:
    """Add a file's rules to the live ones, or replace those of the same name and team."""
    text = read_rules(file)
    try:
        pruned = Rules(kafka).apply(text, prune=prune)
    except ValueError as error:
        raise click.ClickException(f"{file}: {error}") from None
    deleted = f", and deleted {', '.join(pruned)}" if pruned else ""
    click.echo(f"Applied {_counted(len(parse_rules(text)), 'rule')}{deleted}.", err=True)


@command.command("list")
@click.option("--team", help="Only this team's; '' is no team.")
@kafka_options
def list_(team: str | None, kafka: KafkaConfig) -> None:
    """Print the live rules, as a rules file."""
    for fields in Rules(kafka).list():
        if team is None or composed(fields.get("team", "")) == composed(team):
            lines = "".join(f"{key} = {as_toml(value)}\n" for key, value in fields.items())
            click.echo(f"[[rule]]\n{lines}".encode())


@command.command()
@click.argument("name")
@click.option("--team", help="The rule's team, if it has one.")
@kafka_options
def delete(name: str, team: str | None, kafka: KafkaConfig) -> None:
    """Delete a live rule."""
    key = rule_key(name, team)
    if not Rules(kafka).delete(name, team):
        advice = "`pagetide rules list` shows them, and a team's rule needs --team"
        raise click.ClickException(f"there is no live rule {key!r}: {advice}")
    click.echo(f"Deleted {key}.", err=True)


@command.command("test")
@click.argument("file", type=_FILE, metavar="RULES")
@files_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["auto", "text", "json"]),
    default="auto",
    help="With auto, text on a terminal and JSON Lines in a pipe.",
)
@input_options
def try_(file: Path, files: tuple[str, ...], form: str, read_options: ReadOptions) -> None:
    """Show what the rules in a file would have raised on past fetches. It needs no broker."""
    text, counts, console = read_rules(file), Counter[str](), terminal.make_console()
    with TemporaryDirectory() as out:
        analyze_files(files, read_options, Settings(rules=text), Path(out))
        for record in _records(Path(out)):
            counts[rule_key(record.rule or "", record.team)] += isinstance(record, Alert)
            if record.rule is None and record.team is None:
                continue
            if form == "text" or (form == "auto" and sys.stdout.isatty()):
                console.print(terminal.render(record))
            else:
                click.echo(encode_record(record))
    rules = parse_rules(text)
    for key in (rule.key for rule in rules if rule.alert != "never"):
        click.echo(f"{key}: {_counted(counts[key], 'alert')}", err=True)
    for team in dict.fromkeys([None, *(rule.team for rule in rules)]):
        whose = f"No rule, for {team}" if team else "No rule"
        click.echo(f"{whose}: {_counted(counts[rule_key('', team)], 'alert')}", err=True)


def _records(folder: Path) -> Iterator[Alert | Notice]:
    with (folder / "alerts.jsonl").open("rb") as lines:
        yield from (msgspec.json.decode(line, type=Alert) for line in lines)
    with (folder / "notices.jsonl").open("rb") as lines:
        yield from (msgspec.json.decode(line, type=Notice) for line in lines)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
