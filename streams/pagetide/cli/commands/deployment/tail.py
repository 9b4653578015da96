"""`pagetide tail`."""

import sys
from collections.abc import Callable
from contextlib import suppress

import click
import msgspec

from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import kafka_options
from pagetide.kafka.client.filters import UrlPatterns
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import Received, TopicReader
from pagetide.model.codec import dump_json
from pagetide.model.errors import BadInput
from pagetide.model.names import composed
from pagetide.model.outputs import RECORD_TYPES, OutputTopic
from pagetide.model.passages import Passage
from pagetide.model.records import Alert, Notice


@click.command("tail")
@click.argument("topic")
@option("--follow", "-f", is_flag=True, help="Keep printing records as they come.")
@option("--from-end", is_flag=True, help="Print only what comes from now on. Implies --follow.")
@option("--url", "urls", multiple=True, metavar="PATTERN", help="Only these pages; * is any text.")
# No variable: its words would be split at spaces, which a name may hold.
@click.option(
    "--team", "teams", multiple=True, metavar="NAME", help="Only this team's; '' is no team."
)
@option(
    "--format",
    "form",
    type=click.Choice(["auto", "text", "json"]),
    default="auto",
    help="With auto, text on a terminal and JSON Lines in a pipe.",
)
@kafka_options
def command(
    topic: str,
    follow: bool,
    from_end: bool,
    urls: tuple[str, ...],
    teams: tuple[str, ...],
    form: str,
    kafka: KafkaConfig,
) -> None:
    """Print an output topic, from its start to its present end.

    TOPIC is alerts, notices, changes, items, passages, pages, outlines, recrawl or rejects.
    """
    try:
        wanted = UrlPatterns(urls or ["*"])
    except BadInput as error:
        raise click.BadParameter(error.message, param_hint="--url") from None
    show = _as_text() if form == "text" or (form == "auto" and sys.stdout.isatty()) else _as_json
    follow |= from_end
    name, names = _named(topic, kafka), set(map(composed, teams))
    if teams and name not in ("alerts", "notices"):
        raise click.BadParameter("only alerts and notices have a team", param_hint="--team")
    # A tombstone names no page, so it goes by the passages that were shown.
    passages: set[str] = set()
    with (
        TopicReader(kafka, [name], "end" if from_end else "beginning") as reader,
        suppress(*[KeyboardInterrupt] * follow),
    ):
        for message in reader.follow() if follow else reader.to_end():
            if teams and not _is_for(names, message):
                continue
            if not urls or message.url in passages or any(map(wanted.match, _urls_of(message))):
                passages.update([message.url] if urls and name == "passages" else ())
                show(message)
                if follow:
                    sys.stdout.flush()
    sys.stdout.flush()


def _is_for(teams: set[str], message: Received) -> bool:
    """A notice with no team is for all of them."""
    with suppress(msgspec.DecodeError, UnicodeError):
        if isinstance(record := message.record(), Notice):
            return record.team is None or record.team in teams
        return isinstance(record, Alert) and (record.team or "") in teams
    return False


def _urls_of(message: Received) -> list[str]:
    """The key of a notice or a passage is no URL, so it goes by the pages that it names."""
    with suppress(msgspec.DecodeError, UnicodeError):
        if message.topic == "notices" and isinstance(notice := message.record(), Notice):
            return notice.urls
        if message.topic == "passages":
            return [passage.url] if isinstance(passage := message.record(), Passage) else []
    return [message.url]


def _named(topic: str, kafka: KafkaConfig) -> OutputTopic:
    for name in RECORD_TYPES:
        if topic in (name, kafka.topic(name)):
            return name
    raise click.BadParameter(
        f"{topic!r} is not one of {', '.join(RECORD_TYPES)}", param_hint="TOPIC"
    )


def _as_json(message: Received) -> None:
    line = message.value or dump_json(
        {"id": message.url, "deleted": True}
        if message.topic == "passages"
        else {"url": message.url, "forgotten": True}
    )
    sys.stdout.buffer.write(line.replace(b"\n", b" ") + b"\n")


def _as_text() -> Callable[[Received], None]:
    from pagetide.cli import terminal

    console = terminal.make_console()

    def show(message: Received) -> None:
        try:
            record = message.record()
        except (msgspec.DecodeError, UnicodeError):
            console.print(terminal.plain((message.value or b"").decode(errors="replace")))
        else:
            console.print(
                terminal.render(record) if record else terminal.render_tombstone(message.url)
            )

    return show
