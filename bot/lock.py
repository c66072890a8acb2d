"""One brain for each home."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator

from brain.core.base.errors import Problem
from brain.core.base.files import try_lock
from brain.core.base.home import Home

CHAT_SECONDS = 10


class AlreadyRunning(Problem):
    pass


@contextlib.contextmanager
def hold_lock(home: Home, name: str = "brain") -> Iterator[None]:
    with (home.root / f"{name}.lock").open("a") as file:
        if not try_lock(file):
            cure = "Talk to it with `wolfeel chat`, or stop it first."
            raise AlreadyRunning(f"Wolfeel is already running on {home.root}. {cure}")
        yield


def is_running(home: Home) -> bool:
    with contextlib.suppress(AlreadyRunning), hold_lock(home):
        return False
    return True


@contextlib.asynccontextmanager
async def hold_server_lock(home: Home) -> AsyncIterator[None]:
    """Another server is refused at once. A `wolfeel chat` that runs the brain is mostly brief, so it is waited for."""
    with hold_lock(home, "server"), contextlib.ExitStack() as held:
        deadline = time.monotonic() + CHAT_SECONDS
        while True:
            with contextlib.suppress(AlreadyRunning):
                held.enter_context(hold_lock(home))
                break
            if time.monotonic() > deadline:
                raise AlreadyRunning(f"A `wolfeel chat` is using {home.root}. Leave it, and start the server again.")
            await asyncio.sleep(0.05)
        yield
