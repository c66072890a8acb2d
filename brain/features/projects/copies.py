"""A project's own copies of its files."""

import itertools
import os
import shutil
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved, replacing
from brain.core.tools.changes.states import digest

MOST_FILES = 500
LARGEST_MB = 1000


def check(sources: list[Path], present: int) -> None:
    """Comes before any change, so that a mistake leaves nothing half done."""
    if present + len(sources) > MOST_FILES:
        raise Problem(f"A project holds {MOST_FILES} files at most. Remove some, or add them as one archive.")
    for source in sources:
        if not source.is_file():
            raise Problem(f"{source} is {'a folder. Name the files in it' if source.is_dir() else 'not there'}.")
        if source.stat().st_size > LARGEST_MB * 2**20:
            raise Problem(f"{source.name} is over {LARGEST_MB:,} MB. Name its path in the instructions instead.")


def add(source: Path, folder: Path) -> str:
    """Returns the copy's name. Another file of the same name is kept beside it."""
    name = Path(" ".join(source.name.split()).lstrip(".") or "file")
    numbered = (f"{name.stem}-{number}{name.suffix}" for number in itertools.count(2))
    for candidate in itertools.chain([name.name], numbered):
        copy = folder.resolve() / candidate
        if not os.path.lexists(copy):
            with open_resolved(source) as original, replacing(copy) as draft:
                shutil.copyfileobj(original, draft)
            break
        if digest(copy) == digest(source):
            break
    return copy.name
