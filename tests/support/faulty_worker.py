"""`pagetide worker` with ways to make it fail. None of them is in the package.

The file named by FAULT_ORDER holds an order such as `SIGKILL sent`: on reaching that point, the
worker removes the file and sends itself the signal. With `RAISE` for a signal, the partition meets
a fault there. FAULT_WITHOUT takes a safeguard away, and the engine raises on any URL that holds
FAULT_IN_URL. A message that holds KILLS, BREAKS or STALLS does that to its worker or partition, the
last until the file of orders, which it writes, is removed.
"""

import asyncio
import functools
import os
import signal
import sys
import threading
import time
import uuid
from pathlib import Path

from pagetide.devtools.launch import LocalWorker

STARTING_POINTS = ("fenced", "restoring")
COMMIT_POINTS = ("applied", "sent", "committing", "committed", "written")
SAFEGUARDS = ("fencing", "resume-fix")
KILLS, BREAKS, STALLS = "kills-the-worker", "breaks-the-partition", "stalls-the-engine"


class FaultyWorker(LocalWorker):
    program = (sys.executable, __file__)

    def __init__(self, config, data, options=(), env=None):
        self.order_file = data.with_name(f"{data.name}.order")
        super().__init__(
            config, data, options, {"FAULT_ORDER": str(self.order_file), **(env or {})}
        )

    def order(self, signal_name, point):
        draft = self.order_file.with_suffix(".draft")
        draft.write_text(f"{signal_name} {point}")
        draft.rename(self.order_file)


def _reach(point, prepare=lambda: None, delay_s=0):
    order = Path(os.environ["FAULT_ORDER"])
    try:
        name, wanted = order.read_text().split()
        if wanted != point:
            return
        order.unlink()
    except FileNotFoundError:
        return
    prepare()
    if name == "RAISE":
        raise RuntimeError
    # To this thread, so that it takes no further step before the signal has its effect.
    strike = functools.partial(signal.pthread_kill, threading.get_ident(), signal.Signals[name])
    if delay_s:
        threading.Timer(delay_s, strike).start()
    else:
        strike()


def _around(owner, name, before=lambda self: None, after=lambda self: None):
    original = getattr(owner, name)

    def call(self, *args):
        before(self)
        result = original(self, *args)
        after(self)
        return result

    setattr(owner, name, call)


def _install():
    from mode.utils.queues import FlowControlEvent

    from pagetide.engine.shard import Shard
    from pagetide.kafka.topics import INPUTS
    from pagetide.kafka.worker import commit, intake, partition
    from pagetide.kafka.worker.faust_app import build, internals
    from pagetide.kafka.worker.monitoring import metrics
    from pagetide.kafka.worker.standby.follower import Standby
    from pagetide.model.errors import BadInput

    steps = commit.Transactions
    _around(steps, "fence", after=lambda _: _reach("fenced"))
    _around(partition.Restoring, "restore", after=lambda _: _reach("restoring"))
    # With standbys, a worker that has lost its folder fills it as one.
    _around(Standby, "_take", after=lambda self: self.offset and _reach("restoring"))
    _around(
        steps,
        "send",
        before=lambda _: _reach("applied"),
        after=lambda self: _reach("sent", prepare=lambda: self._producer.flush(5)),
    )
    _around(
        steps,
        "commit",
        before=lambda _: _reach("committing", delay_s=0.005),
        after=lambda _: _reach("committed"),
    )
    _around(metrics.Metrics, "count_commit", before=lambda _: _reach("written"))

    take = intake.Intake._take_events

    def take_or_fail(self, topic, source, raw, now):
        start, order = raw[:200].decode("latin-1"), Path(os.environ["FAULT_ORDER"])
        if KILLS in start:
            signal.raise_signal(signal.SIGKILL)
        take(self, topic, source, raw, now)
        if BREAKS in start:
            raise RuntimeError
        if STALLS in start:
            order.write_text("STALL here")
            while order.exists():
                time.sleep(0.01)

    intake.Intake._take_events = take_or_fail

    seek = internals._Consumer.perform_seek

    async def seek_and_stall(self):
        """A hiccup at the end of each restore, so that input arrives before Faust resumes."""
        await seek(self)
        await asyncio.sleep(0.2)

    internals._Consumer.perform_seek = seek_and_stall

    if marker := os.environ.get("FAULT_IN_URL"):
        apply = Shard.apply

        def apply_or_fail(self, event, now):
            if marker in event.url:
                raise BadInput("internal", "a fault in pagetide") from KeyError(event)
            apply(self, event, now)

        Shard.apply = apply_or_fail

    match os.environ.get("FAULT_WITHOUT"):
        case "fencing":
            commit.transactional_id = lambda *_: uuid.uuid4().hex
        case "site-agent":
            build.CONSUMED = INPUTS  # as the release before it subscribed
        case "resume-fix":
            internals._FlowControl.resume = FlowControlEvent.resume


if __name__ == "__main__":
    # Python put this folder first, where kafka.py would pass for a package of that name.
    del sys.path[0]
    _install()
    from pagetide.cli.main import main

    main(prog_name="pagetide")
