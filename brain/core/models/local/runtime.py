"""The server's side: it has the weights fetched, and keeps llama.cpp running while it is wanted."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from brain.core.base.downloads import Download
from brain.core.base.errors import Problem
from brain.core.base.messages import Json, Request
from brain.core.base.workers import Workers
from brain.core.models import guided, local_choices
from brain.core.models.chat_completions import function
from brain.core.models.errors import ModelError
from brain.core.models.local_choices import Choice
from brain.core.models.providers import Model, Quirk

log = logging.getLogger(__name__)
IDLE_SECONDS = 1800
# Waiting threads spin for milliseconds by default, which starves the working ones as soon as a core is shared.
ENV = {"GOMP_SPINCOUNT": "10000", "OPENBLAS_NUM_THREADS": "1"}


class Converting(NamedTuple):
    repository: str


class Skipped(NamedTuple):
    name: str


Progress = Download | Converting | Skipped


async def fetch(choice: Choice, models: Path, on_progress: Callable[[Progress], None]) -> None:
    if choice.weights(models):
        return
    worker = Workers(size=1, env=ENV)
    try:
        await worker.call("brain.core.models.local.weights:fetch", choice, models, timeout=600, on_progress=on_progress)
    finally:
        await worker.close()


async def obtain(name: str, models: Path, on_progress: Callable[[Progress], None] = lambda _: None) -> Choice:
    """The model of that name, ready to load. With no name: the best one that fits and can be had."""
    wanted = [local_choices.named(name)] if name else local_choices.downloaded(models)[:1] or local_choices.fitting()
    for choice in wanted[:-1]:
        try:
            await fetch(choice, models, on_progress)
        except Problem as problem:
            log.info("%s", problem)
            on_progress(Skipped(choice.name))
        else:
            return choice
    await fetch(wanted[-1], models, on_progress)
    return wanted[-1]


class Runtime:
    def __init__(self, models: Path) -> None:
        self._models = models
        self._child = Workers(size=1, idle_seconds=float("inf"), env=ENV)
        self._loaded: Choice | None = None
        self._one_call = asyncio.Lock()  # Each call takes every core.
        self._idle_timer: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def serving(self, model: Model, request: Request) -> AsyncIterator[Model]:
        """Yields the model with its address and key. A child that has died is replaced."""
        choice = replace(await obtain(model.id, self._models), context_tokens=model.context_tokens)
        async with self._one_call:
            if self._idle_timer:
                self._idle_timer.cancel()
            try:
                address, key = await self._start(choice, _prefix(model, request), model.silence)
                yield replace(model, base_url=address, key=key)
            finally:
                self._idle_timer = asyncio.create_task(self._close_when_idle())

    async def close(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        await self._child.close()

    async def _start(self, choice: Choice, prefix: Json | None, seconds: int) -> Any:
        if choice != self._loaded:
            await self._child.close()
        self._loaded = choice
        folder = choice.folder(self._models)
        arguments = (choice, choice.weights(self._models), folder, prefix)
        try:
            return await self._child.call("brain.core.models.local.engine:serve", *arguments, timeout=seconds)
        except Problem as problem:
            log.warning("%s did not start: %s", choice.name, problem)
            await self._child.close()
            if "libgomp" in str(problem):
                raise ModelError("A model inside Wolfeel needs libgomp. Install it: apt install libgomp1.") from None
            raise ModelError(
                f"The model {choice.name} did not start. Its file may be damaged or no GGUF chat model, or it may need "
                f"more memory or a newer processor. Try another; {folder / 'llama.log'} has the details."
            ) from None

    async def _close_when_idle(self) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        await self._child.close()


def _prefix(model: Model, request: Request) -> Json | None:
    """The start of the prompt, to cache. A request without tools is a one-off, such as a summary, and has none."""
    if not request.tools:
        return None
    if Quirk.GUIDED in model.quirks:
        return {"messages": [{"role": "system", "content": guided.system(request)}]}
    return {"messages": [{"role": "system", "content": request.system}], "tools": list(map(function, request.tools))}
