"""The engine against the last release and the usual page monitor: in `analyze`, and on a worker's
path, where each page is cold and each fetch is published.

python -m benchmarks.engine [FOLDER] [--no-peer]

All sides decode their input, and none counts its start.
"""

import argparse
import base64
import filecmp
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

import orjson
import turbohtml

from benchmarks.cold import STAGES
from benchmarks.release import COMMIT, release_python
from benchmarks.sample import read_sample
from pagetide.model.codec import encode_event
from pagetide.model.events import Fetch
from pagetide.page.body import Body
from pagetide.page.media import decode_text

PEER = "changedetection.io==0.60.*"
PEER_HOME = Path(__file__).parents[1] / "build" / "peer"
_RUNS = 2


class Run(NamedTuple):
    cpu_s: float
    wall_s: float


def analyze(python: Path | str, events: Path, out: Path, jobs: int = 1) -> Run:
    """The whole command, from its start to its exit."""
    command = [python, "-I", "-m", "pagetide", "analyze", events, "--out", out, "--jobs", str(jobs)]
    began = time.monotonic()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(usage.ru_utime + usage.ru_stime, time.monotonic() - began)


def cold(python: Path | str, events: Path) -> dict[str, Any]:
    command = [python, "-I", Path(__file__).with_name("cold.py"), events]
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    return result


def compare_analyze(events: Path, scratch: Path, fetches: int) -> float:
    """Gives the CPU seconds of today's code. The two take turns, as a machine's speed drifts."""
    first, runs = scratch / "first.jsonl", dict[str, list[Run]]()
    with events.open("rb") as lines:
        first.write_bytes(lines.readline())
    for _ in range(_RUNS):
        for name, python in (("release", release_python()), ("now", sys.executable)):
            start, whole = (analyze(python, each, scratch / name) for each in (first, events))
            runs.setdefault(name, []).append(Run(whole.cpu_s - start.cpu_s, whole.wall_s))
    then, now, each = min(runs["release"]), min(runs["now"]), 1000 / fetches
    print(f"analyze: {now.cpu_s * each:.2f} ms a fetch; {COMMIT}: {then.cpu_s * each:.2f} ms")
    print(f"  {now.cpu_s / then.cpu_s:.2f} of its time (wanted: 0.5)")
    floor_s = floor(events)
    print(f"  {now.cpu_s / floor_s:.1f} times the floor of {floor_s * each:.2f} ms")
    two = analyze(sys.executable, events, scratch / "two", jobs=2)
    files = ("changes.jsonl", "alerts.jsonl")
    is_same = all(filecmp.cmp(scratch / "now" / f, scratch / "two" / f, False) for f in files)
    print(f"  on two cores {now.wall_s / two.wall_s:.2f} times as fast; same records: {is_same}")
    return now.cpu_s


def compare_cold(events: Path) -> None:
    then, now = (cold(python, events) for python in (release_python(), sys.executable))
    print(f"A cold, published fetch, in ms: mean and median, now and in {COMMIT}")
    for n, stage in enumerate([*STAGES, "all"]):
        sides = [[[*row, sum(row)][n] * 1000 for row in side["seconds"]] for side in (now, then)]
        figures = "".join(f"{of(side):8.2f}" for side in sides for of in (mean, median))
        print(f"  {stage:8}{figures}   {mean(sides[0]) / mean(sides[1]):.2f} of its mean")
    for name, size in now["bytes"].items():
        print(f"  bytes of {name}: {size:,}, {size / then['bytes'][name]:.2f} of the release's")


def floor(events: Path) -> float:
    """Decoding the JSON and parsing the HTML, nothing else."""
    spent = 0.0
    with events.open("rb") as lines:
        for line in lines:
            began = time.process_time()
            fields = orjson.loads(line)
            body = fields["body"] if "body" in fields else base64.b64decode(fields["body_base64"])
            turbohtml.parse(body, positions=False)
            spent += time.process_time() - began
    return spent


def peer(sample: Sequence[Fetch], scratch: Path) -> float:
    python = PEER_HOME / "bin" / "python"
    if not (PEER_HOME / "ready").exists():
        print(f"Installing {PEER} into {PEER_HOME} ...", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", PEER_HOME], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
        (PEER_HOME / "ready").touch()
    texts = scratch / "texts.jsonl"
    with texts.open("w") as lines:
        for fetch in sample:
            body = fetch.body
            if isinstance(body, bytes):
                encoding = Body(body, fetch.content_type).reader.encoding or "utf-8"
                body = decode_text(body, f"text/plain; charset={encoding}")
            lines.write(json.dumps([fetch.url, body]) + "\n")
    command = [python, "-I", Path(__file__).with_name("peer.py"), texts]
    return float(subprocess.run(command, check=True, capture_output=True, cwd=scratch).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, help="fetch events; simulated pages without"
    )
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    sample = read_sample(args.folder)
    with tempfile.TemporaryDirectory() as folder:
        scratch, events = Path(folder), Path(folder, "events.jsonl")
        with events.open("wb") as lines:
            lines.writelines(encode_event(fetch) + b"\n" for fetch in sample)
        print(f"{len(sample):,} fetches, {events.stat().st_size / 1e6:.0f} MB")
        own_s = compare_analyze(events, scratch, len(sample))
        compare_cold(events)
        if not args.no_peer:
            peer_s = peer(sample, scratch)
            print(f"peer: {peer_s * 1000 / len(sample):.1f} ms a fetch")
            print(f"  analyze is {peer_s / own_s:.1f} times as fast (wanted: 20)")


if __name__ == "__main__":
    main()
