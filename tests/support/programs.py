"""Running pagetide, and the outside programs that some tests need."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def require(program):
    """Its path. Skips the test where it is missing; with CI=true that is a failure."""
    path = shutil.which(program, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if path is None:
        in_ci = os.environ.get("CI", "").lower() in ("true", "1")
        (pytest.fail if in_ci else pytest.skip)(f"{program} is not installed")
    return path


def pagetide(*arguments, kafka=None, status=0, **more):
    where = ["--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix] if kafka else []
    command = [sys.executable, "-m", "pagetide", *map(str, arguments), *where]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **more)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr
    assert "Traceback" not in done.stderr
    return done


def doc_blocks(page, language):
    """The code blocks of a page of the docs."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shell(script, cwd=None, **variables):
    """Runs a block of the docs, with this environment's `pagetide` and no proxy."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "no_proxy": "127.0.0.1"} | variables
    done = subprocess.run(
        ["sh", "-ec", script], cwd=cwd, env=env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]
