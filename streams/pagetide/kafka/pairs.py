"""Settings that are given as NAME=VALUE, in an option or a variable."""

import shlex
from collections.abc import Sequence

import click


class _Pair(click.ParamType):
    """A variable holds several, with spaces between and quotes as in a shell."""

    name = "NAME=VALUE"

    def split_envvar_value(self, rv: str) -> Sequence[str]:
        try:
            return shlex.split(rv)
        except ValueError as error:
            raise click.UsageError(f"a variable of NAME=VALUE pairs is cut off: {error}") from None

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        name, equals, setting = value.partition("=")
        if not (name.strip() and equals):
            self.fail("it must be NAME=VALUE", param, ctx)  # what was given may be a secret
        return name.strip(), setting.strip()


PAIR = _Pair()
