"""A call's checked arguments, and which of them are paths."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from brain.core.base.errors import Problem


class WrongArguments(Problem):
    """`faults` says what is wrong, by the argument's name or its dotted path."""

    def __init__(self, faults: Mapping[str, str]) -> None:
        listed = [f"{name}: {fault}" for name, fault in faults.items()]
        super().__init__(f"Wrong arguments. {'; '.join(listed[:5])}.")
        self.names = {name.partition(".")[0] for name in faults}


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
