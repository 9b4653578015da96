"""Options that several commands share. Every option is also a PAGETIDE_* variable."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pagetide.cli.progress import printable
from pagetide.local.settings_files import read_file
from pagetide.model.settings import EMITTABLE, LEAST_PASSAGE_SIZE, MOST_PASSAGE_SIZE, Settings
from pagetide.model.times import as_duration, parse_duration
from pagetide.rules.files import parse_rules

Command = Callable[..., Any]
_DEFAULT = Settings()


def option(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """A click option with its variable: `--log-format` is also PAGETIDE_LOG_FORMAT."""
    flag = next(name for name in names if name.startswith("--")).split("/")[0]
    variable = "PAGETIDE_" + flag[2:].upper().replace("-", "_")
    shown: dict[str, Any] = {"envvar": variable, "show_envvar": True, "show_default": True}
    return click.option(*names, **(shown | attributes))


def option_group(
    name: str, build: Callable[..., Any], options: dict[str, dict[str, Any]]
) -> Callable[[Command], Command]:
    """Add `options` to a command, which gets what `build` makes of them as its argument `name`."""
    keys = [flag[2:].split("/")[0].replace("-", "_") for flag in options]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(*args: Any, **given: Any) -> Any:
            try:
                given[name] = build(**{key: given.pop(key) for key in keys})
            except ValueError as error:
                raise click.ClickException(str(error)) from None
            return command(*args, **given)

        decorated: Command = run
        for flag, attributes in reversed(options.items()):
            decorated = option(flag, **attributes)(decorated)
        return decorated

    return decorate


def duration(default: float | str, help: str) -> dict[str, Any]:
    """The attributes of an option that takes `90`, `15m`, `6h`, `35d` or `5w`, as seconds."""
    default = default if isinstance(default, str) else as_duration(default)
    return {"type": parse_duration, "metavar": "DURATION", "default": default, "help": help}


def rules_text(file: Path) -> str:
    """The text of a rules file that has no mistake. Raises ValueError."""
    try:
        return read_file(file, lambda text: (text, parse_rules(text)))[0]
    except ValueError as error:
        raise ValueError(printable(str(error))) from None


def read_rules(file: Path) -> str:
    try:
        return rules_text(file)
    except ValueError as error:
        raise click.ClickException(str(error)) from None


def _settings(
    rules: Path | None,
    visitor_key: str | None,
    recrawl_budget: float | None,
    emit: tuple[str, ...],
    passage_size: int,
    outlines: str = "on",
    **durations: float,
) -> Settings:
    text = read_rules(rules) if rules else ""
    seconds: dict[str, Any] = {f"{name}_s": value for name, value in durations.items()}
    key = visitor_key or _DEFAULT.visitor_key
    return Settings(
        rules=text,
        visitor_key=key,
        recrawl_budget=recrawl_budget,
        emit=tuple(sorted(set(emit))),
        passage_size=passage_size,
        outlines=outlines == "on",
        **seconds,
    )


def engine_options(
    keep_versions: str = "0", more: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Give a command its argument `settings`. `more` are the flags that not all commands have."""
    history = duration(keep_versions, "Keep a page's earlier versions for this long. 0 keeps none.")
    own = {flag: _PUBLISHING[flag] for flag in more}
    return option_group("settings", _settings, _ENGINE | {"--keep-versions": history} | own)


_PUBLISHING: dict[str, dict[str, Any]] = {
    "--outlines": {
        "type": click.Choice(("on", "off")),
        "default": "on",
        "help": "Whether to give each page's outline, which the dashboard's page view needs.",
    },
    "--profile-every": duration(
        _DEFAULT.profile_every_s, "How far behind a page's profile, outline and hint may be."
    ),
}
_ENGINE: dict[str, dict[str, Any]] = {
    "--rules": {
        "type": click.Path(exists=True, dir_okay=False, path_type=Path),
        "help": "A TOML file of alert rules.",
    },
    "--emit": {
        "type": click.Choice(EMITTABLE),
        "multiple": True,
        "help": "Also give records of items that come, go or change, or passages for search.",
    },
    "--passage-size": {
        "type": click.IntRange(LEAST_PASSAGE_SIZE, MOST_PASSAGE_SIZE),
        "default": _DEFAULT.passage_size,
        "help": "The most characters in a passage.",
    },
    "--horizon": duration(_DEFAULT.horizon_s, "How far back curves and rates look."),
    "--forget-after": duration(_DEFAULT.forget_after_s, "Forget a page unseen for this long."),
    "--max-future": duration(_DEFAULT.max_future_s, "Reject events dated further ahead."),
    "--visitor-key": {"help": "The secret that visitor ids are hashed with."},
    "--recrawl-budget": {
        "type": float,
        "help": "Fetches a day for all pages.  [default: the rate at which they arrive]",
    },
    "--recrawl-min": duration(_DEFAULT.recrawl_min_s, "The shortest interval to hint."),
    "--recrawl-max": duration(_DEFAULT.recrawl_max_s, "The longest interval to hint."),
}
