"""The options of `collect` and `watch` for visits from browsers."""

import click

from pagetide.cli.options.common import option_group
from pagetide.cli.options.inputs import parse_origin
from pagetide.collecting.options import CollectOptions, public_patterns

DEFAULT_PORT = 8081
_DEFAULT = CollectOptions(frozenset())


def _options(origin: tuple[str, ...], public: tuple[str, ...], **limits: int) -> CollectOptions:
    origins = frozenset(parse_origin(each, "--origin") for each in origin)
    return CollectOptions(origins, public=public_patterns(public, origins), **limits)


collect_options = option_group(
    "collecting",
    _options,
    {
        "--origin": {
            "multiple": True,
            "metavar": "URL",
            "help": "Take visits from this origin's pages, such as https://example.org.",
        },
        "--public": {
            "multiple": True,
            "metavar": "PATTERN",
            "help": "Tell anyone what is new on the origins' pages that match, such as '/news/*'.",
        },
        "--client-rate": {
            "type": click.IntRange(1),
            "default": _DEFAULT.client_rate,
            "help": "The most requests a minute from one address.",
        },
        "--total-rate": {
            "type": click.IntRange(1),
            "default": _DEFAULT.total_rate,
            "help": "The most requests a second from all.",
        },
        "--proxies": {
            "type": click.IntRange(0),
            "default": _DEFAULT.proxies,
            "help": "How many proxies of yours stand in front, each adding to X-Forwarded-For.",
        },
    },
)
