"""Where memory lives in the workspace."""

import contextlib
import os
from pathlib import Path
from typing import Literal, get_args

from brain.core.base.home import Home

Kind = Literal["profile", "people", "projects", "preferences", "technical", "decisions"]
KINDS: tuple[Kind, ...] = get_args(Kind)
LESSONS = "lessons"
"""No kind that a model can save as, since a lesson needs the owner's yes."""


def kind_of(written: object) -> Kind:
    """Models write their own names for the kinds, and a fact is worth more than its place."""
    name = str(written).strip().lower()
    if name in ("person", "contact", "contacts", "family", "relationship"):
        return "people"
    if name in ("personal", "user", "identity", "name", "health", "diet"):
        return "profile"
    return next((kind for kind in KINDS if name.startswith(kind[:4])), "preferences")


class Layout:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.root = home.brain / "hippocampus"
        self.knowledge = self.root / "knowledge"
        self.earlier = self.root / "earlier"  # facts that were replaced
        self.outside = self.root / "outside"  # facts that the model wrote after outside content; never recalled unasked
        self.episodes = self.root / "episodes"
        self.consolidated = self.root / "consolidated"
        self.index = home.brain / "cortex.db"
        self.fact_folders = (self.knowledge, self.earlier, self.outside, self.consolidated)


def stamps(folder: Path) -> dict[str, str]:
    """Each Markdown file's path, with a value that changes whenever the file does."""
    found = {}
    with contextlib.suppress(FileNotFoundError):
        for entry in os.scandir(folder):
            if entry.name[-3:].lower() == ".md" and entry.name[0] != "." and entry.is_file():
                status = entry.stat()
                found[entry.path] = f"{status.st_mtime_ns} {status.st_size}"
    return found


def pages(folder: Path) -> list[Path]:
    return sorted(map(Path, stamps(folder)))
