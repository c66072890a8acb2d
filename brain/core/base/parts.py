"""The long-lived objects of one process, such as the journal or the scheduler: one of each class."""

import inspect
import threading
from typing import Any, Protocol, TypeVar, runtime_checkable

T = TypeVar("T")


@runtime_checkable
class Closeable(Protocol):
    async def aclose(self) -> None: ...


class Parts:
    """Builds a part when it is first asked for, and passes its constructor the parts that its annotations name.

        class Timer:
            def __init__(self, journal: Journal, tasks: Tasks) -> None: ...

        parts.get(Timer)

    A part that holds a process, a thread or a socket ends it in `aclose`.
    """

    def __init__(self, *given: object) -> None:
        self._parts: dict[type, Any] = {Parts: self}
        self._built: list[object] = []
        self._lock = threading.RLock()  # Instant commands ask from the journal's thread.
        self.provide(*given)

    def provide(self, *parts: object) -> None:
        """Adds parts that the caller has built, and will close."""
        self._parts |= {type(part): part for part in parts}

    def provide_as(self, kind: type[T], part: T) -> None:
        self._parts[kind] = part

    def get(self, kind: type[T]) -> T:
        with self._lock:
            if kind not in self._parts:
                needed = [parameter.annotation for parameter in inspect.signature(kind).parameters.values()]
                self._parts[kind] = kind(*map(self.get, needed))
                self._built.append(self._parts[kind])
            part: T = self._parts[kind]
            return part

    def closeable(self) -> list[Closeable]:
        """The parts that were built here, each before those that it uses."""
        return [part for part in reversed(self._built) if isinstance(part, Closeable)]
