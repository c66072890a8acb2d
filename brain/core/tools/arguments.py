"""A call's checked arguments, and which of them are paths."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Annotated, Any


class PathUse(Enum):
    READ = "read"
    WRITE = "write"


ReadPath = Annotated[Path, PathUse.READ]
"""A file or folder that the tool reads. It arrives resolved, and has passed the gate."""
WritePath = Annotated[Path, PathUse.WRITE]
"""A file that the tool writes. What it held before is kept, so that the change can be reverted."""


@dataclass
class Arguments:
    values: dict[str, Any]
    paths: list[tuple[PathUse, Path]] = field(default_factory=list)

    def add_path(self, name: str, value: Any, access: PathUse, resolve: Callable[[Any], Path]) -> None:
        """Resolves a parameter that holds a path, a list of them, or None."""
        if value is not None:
            paths = [resolve(path) for path in (value if isinstance(value, list) else [value])]
            self.values[name] = paths if isinstance(value, list) else paths[0]
            self.paths += [(access, path) for path in paths]

    def of(self, access: PathUse) -> list[Path]:
        return [path for each, path in self.paths if each is access]
