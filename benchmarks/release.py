"""The last release, installed apart, for benchmarks to compare with."""

import subprocess
import sys
from pathlib import Path

COMMIT = "1cac433"
_ROOT = Path(__file__).parents[1]
_HOME = _ROOT / "build" / f"release-{COMMIT}"


def release_python() -> Path:
    """An interpreter that has it. This needs the repository's history."""
    python, source = _HOME / "bin" / "python", _HOME / "source"
    if not (_HOME / "ready").exists():
        print(f"Installing {COMMIT} into {_HOME} ...", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", _HOME], check=True)
        source.mkdir()
        archive = subprocess.check_output(["git", "-C", _ROOT, "archive", COMMIT])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        pinned = ["-c", str(source / "constraints.txt")]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pinned, source], check=True)
        (_HOME / "ready").touch()
    return python
