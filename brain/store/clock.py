"""The wall clock, and whether to believe it. A jump counts only once it has lasted."""

import time

JUMP_SECONDS = 300
DOUBT_SECONDS = 10


class Clock:
    """It compares the wall clock with the monotonic one, so waking from sleep is a jump too."""

    def __init__(self) -> None:
        self._offset: float | None = None  # of the believed clock from the monotonic one
        self._doubted_at: float | None = None
        self.steady_since = time.monotonic()

    def begin(self, last_seen: float) -> None:
        """Until then, all is believed. Time may have passed since `last_seen`, but it cannot have run backwards."""
        self._offset = max(time.time(), last_seen) - time.monotonic()

    def jump(self) -> float:
        """How far the wall clock is from the believed one, or 0 while they agree."""
        jump = 0 if self._offset is None else time.time() - time.monotonic() - self._offset
        if abs(jump) <= JUMP_SECONDS:
            return 0
        if self._doubted_at is None:
            self._doubted_at = time.monotonic()
        return jump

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
