"""Gives the index's documents their vectors, in the background. The worker is large, so this waits for a reason."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from brain.core.base.tasks import Lanes, Tasks
from brain.features.memory.index import Index
from brain.toolkit.meaning.embedder import Embedder

AT_ONCE = 16  # A search may have to wait for so many.
MANY = 200  # messages, which are worth the download
QUIET_SECONDS = 600

Run = Callable[[Callable[[Index], Any]], Awaitable[Any]]


class Embedding:
    def __init__(self, embedder: Embedder, tasks: Tasks, run: Run, on_facts: Callable[[], None]) -> None:
        self._embedder, self._run, self._on_facts = embedder, run, on_facts
        self._lanes = Lanes[str](tasks, self._embed_all)
        self._timer: asyncio.TimerHandle | None = None

    async def consider(self) -> None:
        """A new fact is wanted with the next message. Messages can wait for a search, or for a quiet time."""
        waiting = await self._run(lambda index: index.unembedded(MANY))
        if self._timer:
            self._timer.cancel()
        if waiting and (waiting[0].is_fact or self._embedder.is_warm):
            self._begin()
        elif len(waiting) == MANY or (waiting and self._embedder.is_ready):
            self._timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._begin)

    def _begin(self) -> None:
        if self._embedder.need():
            self.wake()

    def wake(self) -> None:
        self._lanes.wake("vectors")

    async def embed_some(self, most: int = AT_ONCE) -> bool:
        """The facts first, then the newest messages. Returns whether more may be waiting."""
        waiting = await self._run(lambda index: index.unembedded(most))
        if not (waiting and (vectors := await self._embedder.embed([each.text for each in waiting], background=True))):
            return False
        await self._run(lambda index: index.keep_vectors(zip(waiting, vectors, strict=True)))
        if waiting[0].is_fact:
            self._on_facts()
        return True

    async def _embed_all(self, _: str) -> None:
        while await self.embed_some():
            pass
        await self._embedder.release()
