"""The root command. Subcommands load on use, so that each pays only for its own imports."""

import os
from importlib import import_module
from pkgutil import walk_packages

import click

from pagetide.cli import commands


def _modules() -> dict[str, str]:
    found = walk_packages(commands.__path__, f"{commands.__name__}.")
    # A module can't be called `import`.
    return {m.name.rpartition(".")[2].removesuffix("_"): m.name for m in found if not m.ispkg}


class _Commands(click.Group):
    """Each module in a package of `pagetide.cli.commands` holds one command, named `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # numpy's arrays are small here, and its idle threads would only burn CPU.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Kubernetes gives each pod such variables for a service named pagetide or pagetide-collect.
        for name, value in list(os.environ.items()):
            if name.startswith("PAGETIDE_") and name.endswith("_PORT") and "://" in value:
                del os.environ[name]
        if (module := _modules().get(cmd_name)) is None:
            return None
        command: click.Command = import_module(module).command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pagetide")
def main() -> None:
    """Find the changes that matter on web pages, from their history and their audience."""
