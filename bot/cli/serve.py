import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

import click

from brain.core.base import network
from brain.core.base.authorities import tls_context
from brain.core.base.home import Home
from brain.core.base.settings import Settings


@click.command("serve")
def command() -> None:
    """Run the server. It never asks anything."""
    gc.disable()  # Imports leave no garbage. `running` turns it on again.
    # OpenSSL reads the certificate authorities without Python's lock, so it can do that during the imports.
    with ThreadPoolExecutor(1) as meanwhile:
        checked = meanwhile.submit(network.check)
        meanwhile.submit(tls_context)
        from bot.server import serve
    checked.result()

    home = Home.from_environment()
    asyncio.run(serve(home, Settings(home)))
