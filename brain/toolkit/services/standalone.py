"""Calling a service from a process that has no brain: a worker, or a command in a terminal."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets

if TYPE_CHECKING:
    from brain.core.tools.context import Context

T = TypeVar("T")


class Parts:
    """As much of a tool's `Context` as a service uses."""

    def __init__(self, home: Home, settings: Settings, secrets: Secrets, use: Callable[[Any], Any]) -> None:
        self.home, self.settings, self.secrets, self.use = home, settings, secrets, use

    @property
    def context(self) -> "Context":
        return cast("Context", self)


class Standalone(Parts):
    """Stands in for the brain too, and runs coroutines for code that is not async."""

    def __init__(self, home: Home) -> None:
        super().__init__(home, settings := Settings(home), Secrets(home, settings), self._service)
        self.on_stop: list[Callable[[], Awaitable[object]]] = []
        self._services: dict[Any, Any] = {}
        self._runner = asyncio.Runner()

    def _service(self, kind: Any) -> Any:
        if kind not in self._services:
            self._services[kind] = kind(self)
        return self._services[kind]

    def provide(self, kind: type[T], part: T) -> None:
        self._services[kind] = part

    def run(self, work: Awaitable[T]) -> T:
        async def masked() -> T:
            try:
                return await work
            except Problem as problem:  # The server does not know a token that was issued to this process.
                problem.args = (self.secrets.mask(str(problem)),)
                raise

        return self._runner.run(masked())

    def close(self) -> None:
        while self.on_stop:
            self.run(self.on_stop.pop()())
        self._runner.close()
