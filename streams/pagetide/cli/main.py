"""The root command. Subcommands load on use, so that each pays only for its own imports."""

import os
from importlib import import_module
from pkgutil import iter_modules

import click

from pagetide.cli import commands


class _Commands(click.Group):
    """Each module of `pagetide.cli.commands` holds one command, named `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # numpy's arrays are small here, and its idle threads would only burn CPU.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pagetide")
def main() -> None:
    """Find the changes that matter on web pages, from their history and their audience."""
