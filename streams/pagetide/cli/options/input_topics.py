"""The options that name other programs' topics."""

from pagetide.cli.options.common import Command, option_group
from pagetide.kafka.input_topics import InputTopic, input_topics
from pagetide.kafka.pairs import PAIR


def input_topic_options(what: str) -> Command:
    """Give a command its argument `inputs`."""
    field = "Where its events have a field, such as url=$.page.href. May be repeated."
    return option_group(
        "inputs",
        _inputs,
        {
            "--input": {"multiple": True, "metavar": "TOPIC", "help": what},
            "--field": {
                "multiple": True,
                "type": PAIR,
                "metavar": "[TOPIC:]NAME=PATH",
                "help": field,
            },
        },
    )


def _inputs(input: tuple[str, ...], field: tuple[tuple[str, str], ...]) -> tuple[InputTopic, ...]:
    return input_topics(input, field)
