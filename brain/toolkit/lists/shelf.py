"""Where lists live, how one is found by its name, and which of its items are known to be the owner's."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import list_resolved, open_resolved, replace_resolved
from brain.core.base.home import HOUSEHOLD, Home
from brain.core.base.paths import Paths
from brain.core.base.translatable import Translatable
from brain.core.base.words import fold
from brain.core.safety import origins
from brain.core.store.database import Tx
from brain.toolkit.formats.decoding import encoding_of
from brain.toolkit.lists import names
from brain.toolkit.lists.checklist import Checklist

FOLDER = "lists"
LARGEST_BYTES = 256_000
MOST_LOOKED_AT = 300  # of the newest text files beside the folder
MOST_REMEMBERED = 5000


@dataclass
class Kept:
    """A list, as it was read from its file."""

    path: Path
    content: Checklist
    encoding: str = "utf-8"
    digest: str = ""  # of the file, if there is one
    clean: list[str] = field(default_factory=list)  # digests of the items, and the name, that hold no outside content
    wholly_clean: bool = True

    @property
    def title(self) -> str:
        return names.title(self.path.stem)

    def vouch_for(self, *texts: str) -> None:
        self.clean += map(_digest, texts)

    def is_clean(self, *texts: str) -> bool:
        own = (text for text in texts if not (text == self.title and names.is_usual(text)))
        return set(self.clean).issuperset(map(_digest, own))


class Shelf:
    """The lists of one owner. New ones go into files/lists/, and those that lie in files/ itself are used there."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self.folder = paths.start / FOLDER

    def all(self) -> list[Kept]:
        """The last changed comes first."""
        return [kept for path in self._files() if (kept := self._if_a_list(path))]

    def find(self, name: str, *, or_longer: bool = False) -> list[Kept]:
        """The lists that the name may mean. With `or_longer`, "packing" also finds "Packing for Rome"."""
        wanted, files = names.key(name), self._files()
        same = [path for path in files if wanted and names.key(path.stem) == wanted]
        # Of two files for one list, the one that is named to the letter, or else the one in the folder.
        for path in sorted(same, key=lambda path: (path.stem != names.for_file(name), path.parent != self.folder)):
            if self._is_a_list(path) or self._if_a_list(path):
                return [self.read(path)]
        longer = [path for path in files if (or_longer or not wanted) and names.key(path.stem) >= wanted]
        found = [kept for path in longer if (kept := self._if_a_list(path))]
        return [kept for kept in found if not wanted and kept.path.stem == name.strip().lower()] or found

    def new(self, name: str) -> Kept:
        path = self.folder / f"{names.for_file(name)}.md"
        if self.folder.is_symlink() or os.path.lexists(path):
            raise Problem(f"files/{FOLDER} or that list in it is a link, which lists do not follow. Replace the link.")
        return Kept(path, Checklist([f"# {names.title(path.stem)}", ""]))

    def read(self, path: Path) -> Kept:
        with open_resolved(path) as file:
            data = file.read(LARGEST_BYTES + 1)
        with contextlib.suppress(UnicodeDecodeError):
            if len(data) <= LARGEST_BYTES and (encoding := encoding_of(data)):
                return Kept(path, Checklist.read(data.decode(encoding)), encoding, _digest(data))
        raise Problem(Translatable("That list is no text of up to 256 KB. Split it, or give it another name."))

    def with_origin(self, tx: Tx, kept: Kept) -> Kept:
        kept.clean = (tx.recall(self._record(kept.path)) or "").split()
        kept.wholly_clean = not kept.digest or not origins.source_of(tx, _found(kept))
        if kept.digest and kept.wholly_clean:
            kept.vouch_for(kept.title, *(item.text for item in kept.content.items))
        return kept

    def write(self, kept: Kept) -> None:
        try:
            data = str(kept.content).encode(kept.encoding)
        except UnicodeEncodeError:
            data = str(kept.content).encode("utf-8", "replace")
        if len(data) > LARGEST_BYTES:
            raise Problem("A list holds 256 KB at most, so nothing was added. Remove items, or start another list.")
        replace_resolved(kept.path, data)
        kept.digest = _digest(data)

    def note_origin(self, tx: Tx, kept: Kept) -> None:
        latest = list(dict.fromkeys(reversed(kept.clean)))[:MOST_REMEMBERED]
        tx.remember(self._record(kept.path), " ".join(reversed(latest)) or "none")
        if kept.wholly_clean and kept.is_clean(kept.title, *(item.text for item in kept.content.items)):
            origins.note_clean(tx, [_found(kept)])  # So that the file tools may read it too.

    def is_in_use(self, tx: Tx, path: Path) -> bool:
        """Whether the file is in the folder of lists, or the list tools have changed it."""
        return path.parent == self.folder or (path.parent == self._paths.start and bool(tx.recall(self._record(path))))

    def would_lose(self, path: Path, content: str, mask: Callable[[str], str]) -> int:
        """How many of the list's open items are missing from the text. The count confirms no guess at a secret."""
        with contextlib.suppress(Problem, OSError):
            text, items = fold(content), self.read(path).content.items
            return sum(not item.ticked and fold(mask(item.text)) not in text for item in items)
        return 0

    def _record(self, path: Path) -> str:
        return f"list.{_digest(str(path.relative_to(self._paths.start)))}"

    def _files(self) -> list[Path]:
        found: list[tuple[float, Path]] = []
        for folder in (self.folder, self._paths.start):
            with contextlib.suppress(OSError):
                found += [
                    (status.st_mtime, folder / name)
                    for name, status in list_resolved(folder)
                    if stat.S_ISREG(status.st_mode) and name.lower().endswith((".md", ".txt")) and name[0] != "."
                ]
        newest = [path for _, path in sorted(found, reverse=True)]
        files = [path for n, path in enumerate(newest) if n < MOST_LOOKED_AT or self._is_a_list(path)]
        is_open = {folder: self._paths.in_files(folder) for folder in (self.folder, self._paths.start)}
        return [path for path in files if is_open[path.parent] and not self._paths.is_second_name(path)]

    def _is_a_list(self, path: Path) -> bool:
        return path.parent == self.folder or names.says_list(path.stem)

    def _if_a_list(self, path: Path) -> Kept | None:
        with contextlib.suppress(Problem, OSError):
            kept = self.read(path)
            return kept if self._is_a_list(path) or kept.content.is_mostly_bullets or not kept.content.items else None
        return None


def household_has(home: Home, name: str, *, or_longer: bool = False) -> bool:
    """Whether a person who names a list may mean the household's. With no name, whether it has any."""
    shared = Home(home.members / HOUSEHOLD)
    if home.is_household or not shared.is_household:
        return False
    with contextlib.suppress(Problem, OSError):
        return bool(Shelf(Paths(shared)).find(name, or_longer=or_longer))
    return False


def _found(kept: Kept) -> origins.Found:
    return origins.Found("a list", ((str(kept.path), kept.digest),))


def _digest(text: str | bytes) -> str:
    """A file's is whole, as the record of clean files has it."""
    if isinstance(text, bytes):
        return hashlib.sha256(text).hexdigest()
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
