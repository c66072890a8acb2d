"""The wall clock, and whether to believe it. A jump counts only once it has lasted."""

import asyncio
import time

JUMP_SECONDS = 300
DOUBT_SECONDS = 10
WILD_SECONDS = 2 * 86400  # A smaller jump is most likely a sleep, and a larger one a fault.


def likeliest(wall: float, believed: float) -> float:
    """The better guess at the time, for what cannot wait to see whether a jump lasts."""
    return believed if abs(wall - believed) > WILD_SECONDS else wall


class Clock:
    """It compares the wall clock with the monotonic one, so waking from sleep is a jump too."""

    def __init__(self) -> None:
        self._offset: float | None = None  # of the believed clock from the monotonic one
        self._doubted_at: float | None = None
        self._was_wild = False
        self.steady_since = time.monotonic()

    def begin(self, last_seen: float) -> None:
        """Starts watching for jumps. A wall clock that is before `last_seen` counts as having jumped back."""
        self._offset = max(time.time(), last_seen) - time.monotonic()

    def jump(self) -> float:
        """How far the wall clock is from the believed one, or 0 while they agree."""
        jump = 0 if self._offset is None else time.time() - time.monotonic() - self._offset
        if abs(jump) <= JUMP_SECONDS:
            return 0
        wild = abs(jump) > WILD_SECONDS
        if self._doubted_at is None or wild != self._was_wild:
            self._doubted_at, self._was_wild = time.monotonic(), wild
        return jump

    def now(self) -> float:
        return likeliest(wall := time.time(), wall - self.jump())

    async def calm(self) -> None:
        """Waits while the clock is wildly off, so that nothing is planned by it."""
        deadline = time.monotonic() + 2 * DOUBT_SECONDS
        while abs(self.jump()) > WILD_SECONDS and time.monotonic() < deadline:
            await asyncio.sleep(0.2)

    def verdict(self) -> float | None:
        """When a doubt ends: the jump that has lasted, or 0 if the clock came back. Follow it with `believe`."""
        offset, jump = time.time() - time.monotonic(), self.jump()
        if self._doubted_at is None:
            self._offset = offset  # Small corrections must not add up to a jump.
            return None
        return jump if not jump or time.monotonic() - self._doubted_at >= DOUBT_SECONDS else None

    def believe(self, jump: float) -> None:
        if jump and self._offset is not None:
            self._offset, self.steady_since = self._offset + jump, time.monotonic()
        self._doubted_at = None
