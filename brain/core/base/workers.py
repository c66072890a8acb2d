"""Child processes for work that is heavy to import or may hang: they start on demand and exit when idle.

`await pool.call(function, ...)` runs a module-level function in a child, which imports that function's module.
Arguments and results are pickled. A `Problem` arrives as it was raised; any other failure becomes one.
"""

import asyncio
import os
import pickle
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from brain.core.base.errors import Problem

if TYPE_CHECKING:
    from brain.core.base.children import Child

T = TypeVar("T")


class Workers:
    """Up to `size` children, each with one call at a time. A child keeps its module state between calls."""

    def __init__(
        self, size: int = 2, idle_seconds: float = 20, memory_mb: int = 0, env: Mapping[str, str] | None = None
    ) -> None:
        self._slots = asyncio.Semaphore(size)
        self._idle_seconds = idle_seconds
        self._memory_mb = memory_mb
        self._env = dict(env or {})
        self._idle: list[Child] = []

    async def call(
        self,
        function: Callable[..., T] | str,
        *args: object,
        timeout: float = 120,
        on_progress: Callable[[Any], None] | None = None,
    ) -> T:
        """Name the function as "module:name" to keep its module out of this process.

        `timeout` restarts with each `worker.progress(...)` that the function reports.
        """
        from brain.core.base.peer import Gone

        request = pickle.dumps((function, args))  # separately, so that a failed import fails only this call
        confirmed = False

        def progress(value: object) -> None:
            nonlocal confirmed
            if confirmed and on_progress:
                on_progress(value)
            confirmed = True

        async with self._slots:
            while True:
                reused = bool(self._idle)
                child = self._idle.pop() if reused else await self._start()
                try:
                    result: T = await child.call("run", request, timeout=timeout, on_progress=progress)
                    return result
                except Problem:
                    raise
                except Gone:
                    if confirmed or not reused:  # Otherwise it ended while idle, and the next one is tried.
                        raise Problem("The helper process crashed. The input may be damaged or too large.") from None
                except BaseException as error:
                    child.close()  # A function cannot be interrupted, so its process goes.
                    if isinstance(error, TimeoutError):
                        why = f"The work was stopped, because it made no progress for {timeout:.0f} s."
                        raise Problem(why) from None
                    raise
                finally:
                    if not child.closed:
                        self._idle.append(child)

    async def close_after_call(self) -> None:
        """For a pool of one."""
        async with self._slots:
            await self.close()

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(child.aclose() for child in idle))

    async def _start(self) -> "Child":
        from brain.core.base import children, wire

        command = children.python("brain.core.base.worker", str(self._memory_mb))
        child = children.Child(children.Process(command, env=os.environ | self._env), wire.PICKLE, grace=0)
        await child.start()
        child.close_when_idle(self._idle_seconds)
        return child
