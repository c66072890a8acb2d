"""The `wolfeel` command. Each module here is the subcommand of its name, imported only when it is used."""

import contextlib
import importlib
import os
import pkgutil
import sys
from typing import Any

import click

from brain.core.base.errors import Problem

_ONLINE = (None, "chat", "setup", "link")  # `serve` checks the network's settings itself


class Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.rstrip("_") for module in pkgutil.iter_modules(__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = importlib.import_module(f"{__name__}.{module.name}").command
                return command
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(str(problem)) from None


@click.group(cls=Subcommands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wolfeel")
@click.pass_context
def wolfeel(context: click.Context) -> None:
    """Your personal agent. With no command: set it up if needed, then run it."""
    from brain.core.base import network
    from brain.core.base.home import Home
    from brain.core.base.settings import Settings

    with contextlib.suppress(OSError):  # The command says why .env cannot be read.
        network.adopt(Settings(Home.from_environment()))
    if context.invoked_subcommand in _ONLINE:
        network.check()
    if context.invoked_subcommand is None:
        from bot.setup.start import set_up_and_run

        set_up_and_run()


def main() -> None:
    os.umask(0o077)
    # httpx imports its own command line whenever rich and pygments are installed: 4 MB, and a twelfth of a start.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    wolfeel(prog_name="wolfeel")
