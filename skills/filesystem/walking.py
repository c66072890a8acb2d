"""The files under a folder that a search may see."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec
from wcmatch import glob

from brain.core.base.files import list_resolved, open_resolved
from brain.core.base.paths import Paths

Rules = list[tuple[int, GitIgnoreSpec]]  # each with the length of its folder's path, innermost first
_GLOB = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.MATCHBASE | glob.IGNORECASE | glob.NEGATE | glob.NEGATEALL


class Walk:
    """Follows no link: what one leads to inside the folder is found under its own name."""

    def __init__(self, paths: Paths, root: Path, pattern: str, ignored: bool) -> None:
        self._paths = paths
        self._root = root
        self._prefix = _prefix(root)
        self._names = glob.compile(pattern.removeprefix(self._prefix).removeprefix("./") or "*", flags=_GLOB)
        self._with_ignored = ignored
        self.left_out = 0
        self.unreadable = 0

    def files(self) -> Iterator[tuple[Path, os.stat_result]]:
        if not self._root.is_dir():
            yield self._root, self._root.stat()
            return
        waiting = [(self._root, self._rules_above())]
        while waiting:
            folder, rules = waiting.pop()
            try:
                entries = list_resolved(folder)
            except OSError:
                self.unreadable += 1
                continue
            rules, inner = self._rules_in(folder) + rules, []
            for name, status in entries:
                path = folder / name
                if stat.S_ISDIR(status.st_mode):
                    if name != ".git" and self._visible(path, rules, "/"):
                        inner.append((path, rules))
                elif self._wanted(path, status) and self._visible(path, rules):
                    yield path, status
            waiting += reversed(inner)

    def notes(self) -> list[str]:
        ignored = f"[.gitignore left out {self.left_out:,} entries; ignored=true includes them.]"
        unreadable = f"[{self.unreadable:,} entries could not be read.]"
        return [note for note, count in ((ignored, self.left_out), (unreadable, self.unreadable)) if count]

    def _wanted(self, path: Path, status: os.stat_result) -> bool:
        if not stat.S_ISREG(status.st_mode) or not self._names.match(str(path)[len(self._prefix) :]):
            return False
        return status.st_nlink == 1 or not self._paths.is_second_name(path)

    def _visible(self, path: Path, rules: Rules, end: str = "") -> bool:
        if self._paths.is_private(path):
            return False
        ignored = _ignored(f"{path}{end}", rules)
        self.left_out += ignored
        return not ignored

    def _rules_above(self) -> Rules:
        """Those of the enclosing repository, unless they ignore the very folder that was asked for."""
        rules: Rules = []
        for folder in (self._root, *self._root.parents):
            rules += self._rules_in(folder) if folder != self._root else []
            if os.path.lexists(folder / ".git"):
                return [] if _ignored(self._prefix, rules) else rules
        return []

    def _rules_in(self, folder: Path) -> Rules:
        if self._with_ignored:
            return []
        try:
            with open_resolved(folder / ".gitignore") as file:
                lines = file.read(2**20).decode("utf-8-sig", "replace").splitlines()
            return [(len(_prefix(folder)), GitIgnoreSpec.from_lines(lines))]
        except (OSError, ValueError):
            return []


def _prefix(folder: Path) -> str:
    return str(folder).rstrip("/") + "/"


def _ignored(path: str, rules: Rules) -> bool:
    verdicts = (spec.check_file(path[length:]).include for length, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
