"""Fuzzes the kernel under AddressSanitizer and UndefinedBehaviorSanitizer.

python -m tests.support.fuzz_kernel ROUNDS [SEED]

Each round compares the kernel with its twins and the gate with the full reader, and then gives all
of its functions damaged bytes.
"""

import ctypes
import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from random import Random
from unittest.mock import patch

from pagetide.page import kernel
from pagetide.page.body import Body
from tests.support.markup import random_page, similar_pages

SOURCES = Path(kernel.__file__).with_name("native")


def read(html, parser=3):
    body = Body(html, "text/html", parser=parser)
    page = body.snapshot
    return body.reader.fingerprint, page, page.words.ids.tolist(), page.words.offsets.tolist()


def check_twins(html, parser=3):
    with patch.object(kernel, "compiled", None):
        expected = read(html, parser)
    assert read(html, parser) == expected, html


def check_gate(first, second):
    """Whether the gate takes the two for the same, which the reader must then do too."""
    bodies = Body(first, "text/html"), Body(second, "text/html")
    if (
        first == second
        or not bodies[0].reader.gate
        or bodies[0].reader.gate != bodies[1].reader.gate
    ):
        return False
    assert bodies[0].snapshot == bodies[1].snapshot, (first, second)
    return True


def _damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.randrange(8)] = rng.choices(
            b"<>/=\"' &;-!\0\xc2\xe2\xf0\xff", k=rng.randrange(4)
        )
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.5 else data


def _fuzz(library, rounds, seed):
    spec = importlib.util.spec_from_file_location("_kernel", library)
    kernel.compiled = compiled = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(compiled)
    rng, hits = Random(seed), 0
    for _ in range(rounds):
        check_twins(html := random_page(rng), rng.choice([1, 2, 3]))
        hits += sum(check_gate(*similar_pages(rng)) for _ in range(4))
        for _ in range(10):
            damaged = _damaged(rng, html.encode())
            # Unlike bytes, it has no spare byte after its end.
            exact = (ctypes.c_char * len(damaged)).from_buffer_copy(damaged)
            compiled.cut(exact, True, True, rng.choice([20, 10**6]))
            compiled.gate(exact)
            compiled.word_ids(exact)
    print(f"{rounds} rounds and {hits} hits of the gate, with no fault")


def run(rounds, seed=1, sources=SOURCES):
    """Builds the kernel with the sanitizers, and fuzzes it in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "_kernel.so")
        flags = "-shared -fPIC -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
        include = f"-I{sysconfig.get_path('include')}"
        subprocess.run(
            ["gcc", *flags.split(), include, *sources.glob("*.c"), "-o", library], check=True
        )
        runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
        # Python frees little at its exit, so test_kernel.py looks for leaks in its own way.
        more = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
        code = f"from {__spec__.name} import _fuzz; _fuzz({str(library)!r}, {rounds}, {seed})"
        command, root = [sys.executable, "-c", code], Path(__file__).parents[2]
        return subprocess.run(
            command, env=os.environ | more, cwd=root, capture_output=True, text=True
        )


if __name__ == "__main__":
    result = run(*map(int, sys.argv[1:]))
    print(result.stdout + result.stderr, end="")
    sys.exit(result.returncode)
