"""`pagetide feedback`"""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.progress import printable
from pagetide.kafka.client.producer import Producer
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import TopicReader
from pagetide.model.codec import checked
from pagetide.model.errors import BadInput
from pagetide.model.events import Feedback
from pagetide.model.names import composed
from pagetide.model.profiles import GivenFeedback, Profile
from pagetide.model.records import Alert, AlertElement
from pagetide.model.urls import canonical_url

_VERDICTS: dict[str, Any] = {"noise": "noise", "matters": "matters", "withdraw": "withdrawn"}
_SHORTEST_ID = 8


# The options have no variables: one left in the environment would change what is muted.
@click.command()
@click.argument("words", nargs=-1, metavar="[ALERT_ID] noise|matters|withdraw")
@click.option("--element", type=click.IntRange(1), help="Only the alert's Nth element.")
@click.option("--url", help="The page, in place of an alert.")
@click.option("--path", help="With --url, the element's path or a CSS selector for it.")
@click.option("--in-list", metavar="LIST", help="With --url, all items of this list.")
@click.option("--field", help="With --in-list, only this field of each item.")
@click.option("--team", help="Whose alerts it is for; '' is no team.  [default: the alert's team]")
@click.option(
    "--scope",
    type=click.Choice(["page", "site"]),
    default="page",
    help="With site, also the same element on the site's other pages.",
)
@click.option("--list", "lists", is_flag=True, help="Print the feedback that is in force.")
@kafka_options
def command(
    words: tuple[str, ...],
    element: int | None,
    url: str | None,
    path: str | None,
    in_list: str | None,
    field: str | None,
    team: str | None,
    scope: Any,
    lists: bool,
    kafka: KafkaConfig,
) -> None:
    """Mark the elements of an alert as noise or as mattering, or take that back.

    ALERT_ID may be the start of an id, as `pagetide tail` shows it.
    """
    try:
        if lists and not words:
            _list(kafka, url and canonical_url(url), team)
            return
        verdict, now = _VERDICTS.get(words[-1].lower()) if words else None, datetime.now(UTC)
        if (
            verdict
            and len(words) == 1
            and url
            and bool(path) != bool(in_list)
            and not (element or lists)
        ):
            given = [
                Feedback(url, path or "", verdict, now, team, scope, list=in_list, field=field)
            ]
        elif verdict and len(words) == 2 and not (url or path or in_list or field or lists):
            alert = _find(kafka, words[0].lower())
            base = Feedback(
                alert.url, "", verdict, now, alert.team if team is None else team, scope
            )
            given = [_on(each, base) for each in _elements(alert, element)]
        else:
            raise click.UsageError(
                "give ALERT_ID, or --url and --path (or --in-list), "
                "and noise, matters or withdraw; or --list"
            )
        events = list(map(checked, given))  # all are checked before any is sent
    except BadInput as error:
        raise click.ClickException(printable(error.message)) from None
    with Producer(kafka) as producer:
        for event in events:
            producer.send(event)
    for each in given:
        click.echo(
            printable(
                f"Sent {verdict} for {each.path or each.list}  {each.text or each.field or ''}"
            ),
            err=True,
        )
    click.echo("What a worker can't apply goes to `pagetide tail rejects`.", err=True)


def _find(kafka: KafkaConfig, id_: str) -> Alert:
    if len(id_) < _SHORTEST_ID:
        raise click.UsageError(f"give at least {_SHORTEST_ID} characters of the alert's id")
    found = {}
    with TopicReader(kafka, ["alerts"]) as reader:
        for message in (m for m in reader.to_end() if id_.encode() in (m.value or b"")):
            with suppress(msgspec.DecodeError, UnicodeError):
                if isinstance(alert := message.record(), Alert) and alert.id.startswith(id_):
                    found[alert.id] = alert
    if len(found) != 1:
        problem = "several alerts; give more of it" if found else "no alert that Kafka still holds"
        raise click.ClickException(f"{id_!r} is the id of {problem}")
    return found.popitem()[1]


def _elements(alert: Alert, number: int | None) -> list[AlertElement]:
    if not alert.elements:
        raise click.ClickException(f"this {alert.type} alert has no element to mark")
    if number and number > len(alert.elements):
        raise click.ClickException(
            f"--element is {number}, and the alert has {len(alert.elements)}"
        )
    return [alert.elements[number - 1]] if number else alert.elements


def _on(element: AlertElement, base: Feedback) -> Feedback:
    """With its id and its text, since the page may have shifted after the alert."""
    text = element.after or element.before
    return replace(base, path=element.path, element_id=element.element_id, text=text)


def _list(kafka: KafkaConfig, url: str | None, team: str | None) -> None:
    pages: dict[str, list[GivenFeedback]] = {}
    with TopicReader(kafka, ["pages"]) as reader:
        for message in (m for m in reader.to_end() if url in (None, m.url)):
            pages.pop(message.url, None)
            with suppress(msgspec.DecodeError, UnicodeError):
                if isinstance(profile := message.record(), Profile) and profile.feedback:
                    pages[message.url] = profile.feedback
    for page, marks in sorted(pages.items()):
        for mark in marks:
            if team is None or composed(team) == (mark.team or ""):
                state = "present" if mark.is_present else "absent"
                cells = page, mark.path, mark.verdict, mark.scope, mark.team or "", state, mark.text
                click.echo("\t".join(map(printable, cells)))
