"""Finding Java, and Apache Kafka's jars."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path

import xxhash

from pagetide.kafka.errors import BrokerUnavailable

_JAVA_NEEDED = 17


@cache
def find_java() -> str:
    """A Java that can run Kafka: the one in JAVA_HOME, or else on the PATH."""
    home = os.environ.get("JAVA_HOME")
    candidates = (home and shutil.which("java", path=Path(home, "bin")), shutil.which("java"))
    found = "none is installed"
    for java in filter(None, candidates):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        if version := re.search(r'version "(?:1\.)?([0-9]+)', banner):
            if int(version[1]) >= _JAVA_NEEDED:
                return java
            found = f"{java} is Java {version[1]}"
    raise BrokerUnavailable(f"a local Kafka needs Java {_JAVA_NEEDED} or later, and {found}")


def find_jars(notify: Callable[[str], object]) -> Path:
    """The folder of Kafka's jars: in KAFKA_HOME, or in the user's cache, which Maven fills once."""
    if home := os.environ.get("KAFKA_HOME"):
        if not any(Path(home, "libs").glob("kafka_2.13-4.*.jar")):
            raise BrokerUnavailable(f"KAFKA_HOME is {home}, but its libs/ holds no Kafka 4")
        return Path(home, "libs")
    pom = files(__package__).joinpath("pom.xml").read_bytes()
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    jars = caches / "pagetide" / f"kafka-{xxhash.xxh32_hexdigest(pom)}"
    if not jars.is_dir():
        if (maven := shutil.which("mvn")) is None:
            raise BrokerUnavailable(
                "a local Kafka needs Maven (mvn) to fetch it, or KAFKA_HOME, and there is neither"
            )
        notify(f"Fetching Apache Kafka with Maven, once, into {jars} ...")
        try:
            _resolve(maven, pom, jars)
        except OSError as error:
            raise BrokerUnavailable(f"could not put Kafka into {jars}: {error}") from None
    return jars


def _resolve(maven: str, pom: bytes, jars: Path) -> None:
    jars.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jars.parent) as work:
        Path(work, "pom.xml").write_bytes(pom)
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        run = subprocess.run([maven, "-B", "-q", *goal], cwd=work, capture_output=True, text=True)
        if run.returncode:
            said = re.sub(r"\x1b\[[0-9;]*m|\[ERROR\]", "", run.stdout + run.stderr).strip()
            first = said.partition("\n")[0][:300]
            raise BrokerUnavailable(f"Maven could not fetch Kafka (or set KAFKA_HOME): {first}")
        # The folder appears whole or not at all, also when two processes fetch at once.
        try:
            Path(work, "jars").rename(jars)
        except OSError:
            if not jars.is_dir():
                raise
