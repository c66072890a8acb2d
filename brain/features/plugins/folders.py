"""Which skill folders there are, and whether the files that define them have changed."""

import asyncio
import os
import sys
import time
from pathlib import Path
from typing import Any

CODE = (".py", ".mjs", ".js", ".cjs")
MANIFESTS = ("skill.md", "requirements.txt", "package.json")
DEEPEST = 3  # other agents keep skills in folders by category
# A few folders are simply looked at each time. More are watched, where the system can.
WATCH_FROM = 20
# Some mounts send no events, so a watch is checked now and then, off the path of a message.
RECHECK_SECONDS = 30


class Folders:
    def __init__(self, root: Path, *, watch: bool = False) -> None:
        self._root = str(root)
        self._known: dict[str, str] = {}
        self._watch: Any = None if watch and sys.platform == "linux" else False
        self._doubtful = False
        self._checked = 0.0

    def stamps(self, *, afresh: bool = False) -> dict[str, str]:
        """For each skill's folder, relative to the root, text that changes when the skill does."""
        if self._watch and not (afresh or self._doubtful or self._watch.read(timeout=0)):
            if time.monotonic() - self._checked > RECHECK_SECONDS:
                self._checked = time.monotonic()
                loop = asyncio.get_running_loop()
                loop.call_later(1, loop.run_in_executor, None, self._recheck)
            return self._known
        self._doubtful, self._checked = False, time.monotonic()
        if self._watch is None and max(len(self._known), len(_listing(self._root))) >= WATCH_FROM:
            from inotify_simple import INotify  # type: ignore[import-untyped]

            try:
                self._watch = INotify(nonblocking=True)
            except OSError:
                self._watch = False
        self._known = self._scan(watching=True)
        return self._known

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch = False

    def _recheck(self) -> None:
        self._doubtful = self._scan(watching=False) != self._known

    def _scan(self, *, watching: bool) -> dict[str, str]:
        found: dict[str, str] = {}

        def entries(folder: str) -> list[os.DirEntry[str]]:
            if watching and self._watch:
                try:
                    self._watch.add_watch(folder, _CHANGES)  # before the look, so that nothing falls between
                except OSError:
                    self.close()
            return _listing(folder)

        def visit(folder: str, depth: int) -> None:
            inside = entries(folder)
            if depth and any(entry.name.lower() == "skill.md" for entry in inside):
                if any(entry.name == "plugin" for entry in inside):
                    inside += entries(f"{folder}/plugin")
                files = (entry for entry in inside if entry.name.endswith(CODE) or entry.name.lower() in MANIFESTS)
                found[folder[len(self._root) + 1 :]] = " ".join(map(_stamp, files))
            elif depth < DEEPEST:
                for entry in inside:
                    if entry.name not in (".git", "node_modules", "__pycache__", "__MACOSX") and _is_folder(entry):
                        visit(entry.path, depth + 1)

        visit(self._root, 0)
        return found


# Written, touched, moved from, moved to, created, deleted, and the folder itself deleted or moved.
_CHANGES = 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800


def _listing(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads to itself
        return False


def _stamp(entry: os.DirEntry[str]) -> str:
    try:
        status = entry.stat()
    except OSError:
        return entry.name
    return f"{entry.name}:{status.st_ctime_ns}:{status.st_size}"
