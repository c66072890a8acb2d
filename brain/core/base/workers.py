"""Child processes for work that is heavy to import or may hang: they start on demand and exit when idle.

`await pool.call(function, ...)` runs a module-level function in a child, which imports that function's module.
Arguments and results are pickled. A `Problem` arrives as it was raised; any other failure becomes one.
"""

import asyncio
import contextlib
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from brain.core.base.errors import Problem
from brain.core.base.worker import LENGTH, pack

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
        self._idle: dict[asyncio.subprocess.Process, asyncio.TimerHandle] = {}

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
        request = pack((function, args))
        async with self._slots:
            child = await self._start(request, timeout)
            with _killed_on_failure(child, timeout):
                kind, value = await _receive(child, timeout)
                while kind == "progress":
                    if on_progress:
                        on_progress(value)
                    kind, value = await _receive(child, timeout)
            self._idle[child] = asyncio.get_running_loop().call_later(self._idle_seconds, self._retire, child)
        if kind == "failure":
            raise value
        result: T = value
        return result

    async def close(self) -> None:
        for child in (children := list(self._idle)):
            self._retire(child)
        for child in children:
            await child.wait()

    async def _start(self, request: bytes, timeout: float) -> asyncio.subprocess.Process:
        """Returns a child that has confirmed the request. One that died while idle never does, and is replaced."""
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            with contextlib.suppress(Problem):
                return await _hand_over(child, request, timeout)
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-c", f"from brain.core.base.worker import serve; serve({self._memory_mb})"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd="/",
            env=os.environ | self._env,
            start_new_session=True,
        )
        return await _hand_over(child, request, timeout)

    def _retire(self, child: asyncio.subprocess.Process) -> None:
        self._idle.pop(child).cancel()
        _kill(child)


async def _hand_over(child: asyncio.subprocess.Process, request: bytes, timeout: float) -> asyncio.subprocess.Process:
    assert child.stdin
    with _killed_on_failure(child, timeout):
        child.stdin.write(request)
        await _receive(child, timeout)
    return child


async def _receive(child: asyncio.subprocess.Process, timeout: float) -> Any:
    assert child.stdout
    async with asyncio.timeout(timeout):
        (size,) = LENGTH.unpack(await child.stdout.readexactly(LENGTH.size))
        return pickle.loads(await child.stdout.readexactly(size))


@contextlib.contextmanager
def _killed_on_failure(child: asyncio.subprocess.Process, timeout: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        _kill(child)
        raise Problem(f"The work was stopped, because it made no progress for {timeout:.0f} s.") from None
    except (asyncio.IncompleteReadError, ConnectionError):
        _kill(child)
        raise Problem("The helper process crashed. The input may be damaged or too large.") from None
    except BaseException:
        _kill(child)
        raise


def _kill(child: asyncio.subprocess.Process) -> None:
    if child.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
