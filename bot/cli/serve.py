import asyncio
import gc

import click

from brain.core.base.home import Home
from brain.core.base.settings import Settings


@click.command("serve")
def command() -> None:
    """Run the server. It never asks anything."""
    gc.disable()  # Imports leave no garbage. `running` turns it on again.
    from bot.server import serve

    home = Home.from_environment()
    asyncio.run(serve(home, Settings(home)))
