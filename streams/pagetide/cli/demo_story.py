"""The demo's results, told for a first-time reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from rich.rule import Rule

from pagetide.cli.terminal import make_console, plain, render
from pagetide.model.profiles import Profile
from pagetide.model.records import Alert, Change

T = TypeVar("T")


def tell(folder: Path) -> None:
    console = make_console()
    alerts = sorted(_read(folder / "alerts.jsonl", Alert), key=lambda alert: alert.fetched_at)
    content = [alert for alert in alerts if alert.type == "content"]
    kinds = [change.kind for change in _read(folder / "changes.jsonl", Change)]

    console.print("", Rule(plain("Each page's latest alert", "bold")), "", sep="\n")
    latest = {alert.url: alert for alert in content}
    outage = [alert for alert in alerts if alert.type == "failing"][-1:]
    for alert in (*(latest[url] for url in sorted(latest)), *outage):
        console.print(render(alert))

    console.print(Rule(plain("Each page's resonance", "bold")))
    legend = "For each element: how often it changes, and how well that matches the visitors."
    console.print(plain(legend, "dim"), "", sep="\n")
    fetched = (profile for profile in _read(folder / "pages.jsonl", Profile) if profile.fetches)
    for profile in sorted(fetched, key=lambda profile: profile.url):
        heard = list({e.text: e for e in profile.elements if not e.muted}.values())
        muted = [element for element in profile.elements if element.muted]
        console.print(render(msgspec.structs.replace(profile, elements=heard[:4] + muted[:1])))

    visible = kinds.count("visible")
    changed = visible + kinds.count("invisible")
    total = f"The bytes changed at {changed:,} fetches, and what a reader sees at {visible:,}."
    console.print(plain(f"{total} pagetide alerted on {len(content):,}."), "", sep="\n")


def _read(path: Path, type_: type[T]) -> Iterator[T]:
    with path.open("rb") as lines:
        yield from map(msgspec.json.Decoder(type_).decode, lines)
