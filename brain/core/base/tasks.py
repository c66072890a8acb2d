"""Background tasks that are kept alive, logged when they fail, and ended together."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from typing import Any, Generic, TypeVar

log = logging.getLogger(__name__)
K = TypeVar("K")
T = TypeVar("T")
MOST_FAILURES = 4  # of a lane, before it is reported


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        self.closed = False
        self.failing: dict[object, str] = {}
        """The lanes whose work keeps failing, with their names."""
        self.on_failing: Callable[[str], object] = lambda name: None

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        if self.closed:
            task.cancel()
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)

    async def close(self) -> None:
        self.closed = True
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=5)


class Lanes(Generic[K]):
    """Runs `work(key)` serially for each key and in parallel across keys. An idle key holds no task.

    `work` reads what there is to do from the journal, so a failure is simply tried again.
    """

    def __init__(self, tasks: Tasks, work: Callable[[K], Awaitable[None]]) -> None:
        self._tasks = tasks
        self._work = work
        self._running: dict[K, asyncio.Task[None]] = {}
        self._woken: set[K] = set()

    def wake(self, key: K) -> None:
        self._woken.add(key)
        if key not in self._running:
            task = self._running[key] = self._tasks.start(self._run(key))
            task.add_done_callback(lambda _: self._ended(key))

    def interrupt(self, key: K) -> None:
        """Cancels the key's work, which starts afresh if the key is woken after this."""
        self._woken.discard(key)
        if task := self._running.get(key):
            task.cancel()

    async def idle(self, key: K) -> None:
        while task := self._running.get(key):
            await asyncio.wait([task])

    def _ended(self, key: K) -> None:
        del self._running[key]
        self._tasks.failing.pop((self, key), None)
        if key in self._woken and not self._tasks.closed:
            self.wake(key)

    async def _run(self, key: K) -> None:
        pauses, failures = backoff(), 0
        while key in self._woken:
            self._woken.discard(key)
            try:
                await self._work(key)
            except Exception as error:
                log.exception("Work for %s failed and will be tried again", key)
                if (failures := failures + 1) == MOST_FAILURES:
                    self._tasks.failing[self, key] = name = describe(self._work, error)
                    self._tasks.on_failing(name)
                self._woken.add(key)
                await asyncio.sleep(next(pauses))
            else:
                failures = 0
                self._tasks.failing.pop((self, key), None)


def describe(work: Callable[..., object], error: Exception) -> str:
    """Names what failed, and holds no text of the owner's."""
    return f"{getattr(work, 'func', work).__module__} ({type(error).__name__})"


def backoff(first: float = 0.5, longest: float = 30) -> Iterator[float]:
    pause = first
    while True:
        yield pause
        pause = min(pause * 2, longest)


async def wait_until_set(event: asyncio.Event, seconds: float | None) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def sleep_until_set(event: asyncio.Event, seconds: float | None) -> None:
    """For an event with one waiter, which is woken again and again."""
    await wait_until_set(event, seconds)
    event.clear()
