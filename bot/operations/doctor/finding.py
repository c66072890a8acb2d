"""What a check is given, and what it reports."""

import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from brain.core.base.home import Home
from brain.core.base.settings import Settings
from channels.manifest import Manifests


class Finding(NamedTuple):
    level: Literal["ok", "absent", "warning", "failure"]
    text: str


@dataclass(frozen=True)
class Deployment:
    home: Home
    settings: Settings
    channels: Manifests
    writable: Home
    """The home, or a temporary one where the real one is missing or another user's."""
    server: dict[str, Any] | None
    """What a running server says of itself."""


Check = Callable[[Deployment], AsyncIterator[Finding]]
"""It may also raise `Problem`, which is a failure."""


def without_keys(text: str) -> str:
    """A key that was pasted into the wrong setting is quoted by that setting's error, and is no known secret."""
    return re.sub(r'"(?=[^"\s]*\d)[^"\s]{20,}"', '"…"', text)
