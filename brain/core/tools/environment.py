"""The owner's settings and secrets, and the parts of the process."""

from typing import TypeVar

from brain.core.base.home import Home
from brain.core.base.parts import Parts
from brain.core.base.settings import Settings
from brain.core.safety.secrets import Secrets

T = TypeVar("T")


class Environment:
    """All that a call to a connected service needs. A tool's `Context` adds its conversation and its call."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.home = parts.get(Home)
        self.settings = parts.get(Settings)
        self.secrets = parts.get(Secrets)

    def use(self, part: type[T]) -> T:
        """A part that lives as long as the process, such as the scheduler."""
        return self._parts.get(part)
