"""Child processes that listen on loopback and log to a file."""

import ctypes
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Self

from pagetide.kafka.errors import KafkaProblem

LOOPBACK = "127.0.0.1"
_PR_SET_PDEATHSIG = 1


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def _follow_parent() -> Callable[[], object] | None:
    """What a child runs first so that it stops if we are killed. Linux ties it to our thread."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        return None
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGTERM))


class Child:
    """A server of ours. As a context manager it is started, awaited and stopped."""

    name: str

    def __init__(self, log: Path) -> None:
        self.log = log
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def process(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            raise RuntimeError(f"the {self.name} was not started")
        return self._process

    def start(self) -> None:
        """Start the process, and return at once."""
        raise NotImplementedError

    def ready(self) -> bool:
        raise NotImplementedError

    def check(self) -> None:
        """Raise KafkaProblem if the process has ended."""
        if (status := self.process.poll()) is not None:
            raise KafkaProblem(f"the {self.name} ended with status {status}: {self._last_words()}")

    def wait_ready(self, timeout_s: float = 180) -> None:
        deadline = time.monotonic() + timeout_s
        while not self.ready():
            self.check()
            if time.monotonic() > deadline:
                raise KafkaProblem(f"the {self.name} was not ready in {timeout_s:g} s: {self.log}")
            time.sleep(0.1)

    def stop(self, timeout_s: float = 60) -> None:
        """Ask the process to finish, and kill it if it does not."""
        if self._process is not None:
            self._process.terminate()
            try:
                self._process.wait(timeout_s)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        try:
            self.start()
            self.wait_ready()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _spawn(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        follow = _follow_parent()
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=env,
                preexec_fn=follow,
                # Where it can't outlive us, Ctrl-C passes it by, and we stop things in order.
                start_new_session=follow is not None,
            )

    def _last_words(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines()[-200:]
        telling = [line for line in lines if "Error" in line or "Exception" in line] or lines
        return telling[-1].strip()[:400] if telling else "it wrote nothing"
