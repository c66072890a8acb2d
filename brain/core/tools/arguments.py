"""A call's checked arguments, and which of them are paths."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Annotated, Any


class Access(Enum):
    READ = "read"
    WRITE = "write"


ReadPath = Annotated[Path, Access.READ]
"""A file or folder that the tool reads. It arrives resolved, and has passed the gate."""
WritePath = Annotated[Path, Access.WRITE]
"""A file that the tool writes. What it held before is kept, so that the change can be reverted."""


@dataclass
class Arguments:
    values: dict[str, Any]
    paths: list[tuple[Access, Path]] = field(default_factory=list)

    def of(self, access: Access) -> list[Path]:
        return [path for each, path in self.paths if each is access]
