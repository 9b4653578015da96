"""The options of the commands that send events on a schedule."""

import math

import click

from pagetide.cli.options.common import option_group
from pagetide.kafka.admin.pacing import Pace

_POSITIVE = click.FloatRange(0, min_open=True)


def _pace(speed: float | None, rate: float | None) -> Pace:
    if speed and rate:
        raise ValueError("give --speed or --rate, not both")
    if not math.isfinite(speed or rate or 1):
        raise ValueError("--speed and --rate must be finite numbers")
    return Pace(speed, rate)


pace_options = option_group(
    "pace",
    _pace,
    {
        "--speed": {"type": _POSITIVE, "metavar": "N", "help": "N times as fast as it happened."},
        "--rate": {"type": _POSITIVE, "metavar": "N", "help": "N events a second."},
    },
)
