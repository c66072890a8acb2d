"""The journal, for commands that work whether or not a server is running."""

import asyncio
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets
from brain.core.store.database import Journal, Tx

P = ParamSpec("P")
T = TypeVar("T")


def in_journal(home: Home, function: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs one step. A running server sees its rows, but hears none of its events."""

    async def run() -> T:
        async with (journal := Journal(home.journal, Secrets(home, Settings(home)).mask)):
            return await journal.step(function, *args, **kwargs)

    home.create()
    return asyncio.run(run())
