"""Write this folder's files: `python -m schemas.generate`, with `--freeze` for the baseline too."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click
import yaml

from schemas.interface import asyncapi, vectors
from schemas.shapes import RECORD_NAMES, all_schemas

FOLDER = Path(__file__).parent
BASELINE = FOLDER / "baseline.json"
_EXAMPLE_ITEMS = 2
_EMIT = "--emit items --emit passages"
_VISIT = {
    "url": "https://example.org/deals",
    "visitor": "u-81f3",
    "visited_at": "2026-03-01T08:03:10Z",
}
_EVENTS = {
    "fetch": {
        "url": "https://example.org/deals",
        "fetched_at": "2026-03-01T08:00:00Z",
        "status": 200,
        "content_type": "text/html; charset=utf-8",
        "body": "<title>Deals</title><p>Kettle: 24 euros</p>",
    },
    "visit": _VISIT | {"referrer": "https://example.org/", "user_agent": "Mozilla/5.0"},
    "visits": [_VISIT, _VISIT | {"visitor": "u-20c7", "visited_at": 1772352250}],
    "forget": {"url": "https://example.org/deals", "forget": True},
    "feedback": {
        "url": "https://example.org/deals",
        "path": "#visitors-online",
        "verdict": "noise",
        "given_at": "2026-03-01T09:00:00Z",
    },
    "rule": {"name": "bargain", "team": "sales", "selector": ".price", "below": 40},
}


def generated() -> dict[str, str]:
    """The files that follow from the model alone, by name."""
    files = {f"{name}.schema.json": _json(schema) for name, schema in all_schemas().items()}
    return files | {
        "asyncapi.yaml": yaml.safe_dump(json.loads(_json(asyncapi())), sort_keys=False, width=100),
        "url-vectors.json": _lines(vectors()),
    }


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _lines(items: list[Any]) -> str:
    return "[\n" + ",\n".join(json.dumps(item, ensure_ascii=False) for item in items) + "\n]\n"


def _records() -> dict[str, Any]:
    """Of each kind, the record with the most to show from a run on the simulated site."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bad.jsonl").write_text(json.dumps(_VISIT | {"visited_at": "noon"}))
        Path(folder, "banner.jsonl").write_text("".join(map(_banner_fetch, range(6))))
        for arguments in ("simulate --out site", f"analyze site . {_EMIT} --out out"):
            command = [sys.executable, "-m", "pagetide", *arguments.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        records = {}
        for topic, name in RECORD_NAMES.items():
            lines = Path(folder, "out", f"{topic}.jsonl").read_bytes().splitlines()
            found = (_shortened(json.loads(line)) for line in lines)
            records[name] = max(found, key=lambda record: len(_json(record).replace("null", "")))
        return records


def _banner_fetch(number: int) -> str:
    """Three pages of one site, twice, with a banner that changes."""
    day, page = divmod(number, 3)
    body = f"<div>Free delivery from {40 - 15 * day} euros</div><h1>Aisle {page}</h1><p>Kettles</p>"
    url, at = f"https://example.org/aisle-{page}", f"2026-03-0{day + 1}T08:00:00Z"
    return json.dumps({"url": url, "fetched_at": at, "body": body}) + "\n"


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return list(map(_shortened, value[:_EXAMPLE_ITEMS])) if isinstance(value, list) else value


@click.command()
@click.option("--freeze", is_flag=True, help="Also make these the ones that must keep working.")
def main(freeze: bool) -> None:
    for name, text in generated().items():
        (FOLDER / name).write_text(text, "utf-8")
    if freeze:
        frozen = [{"schema": name, "value": schema} for name, schema in all_schemas().items()]
        BASELINE.write_text(_lines([*frozen, *({"vector": v} for v in vectors())]), "utf-8")
    (FOLDER / "examples").mkdir(exist_ok=True)
    for name, example in (_EVENTS | _records()).items():
        (FOLDER / "examples" / f"{name}.json").write_text(_json(example), "utf-8")


if __name__ == "__main__":
    main()
