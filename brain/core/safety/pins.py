"""A pin is a fingerprint of the files that a call would run or send. An approval lapses when its pin changes."""

import contextlib
import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from brain.core.base.files import open_resolved
from brain.core.base.home import Home
from brain.core.store import turns
from brain.core.store.database import Inquiry, Tx

LARGEST_SCRIPT = 2**20
MOST_PATTERNS = 50
# No program runs these by merely finding them. They count only where a command or its scripts name them.
_PASSIVE = frozenset(
    """md txt log csv tsv pdf doc docx odt rtf xls xlsx ods ppt pptx odp epub eml msg ics vcf srt vtt png jpg jpeg gif
    webp heic tif tiff bmp svg mp3 m4a wav ogg opus flac mp4 mov mkv webm zip tar gz tgz""".split()
)
_FOUND_BY_NAME = re.compile(r"^\.|^cmakelists\.txt$|^(?:requirements|constraints).*\.txt$", re.I)
_WORD = re.compile(r"""[^\s'"`;|&<>(){}=,:/\\]+""")
_MOMENT = re.compile(r"@([\d.]+)")
_OF_COMMAND = "runs:"
_CODE_WRITTEN = "gate.code_written"

MAY_CHANGE_FILES = Inquiry[[], bool]()

Entry = tuple[str, os.stat_result]


def of_command(home: Home, command: str) -> str:
    """Covers all in files/ that could be code or settings, and the documents that the command or its scripts name."""
    root = str(home.files.resolve())
    entries = list(_walk(root))
    named = _Names(command)
    unread = {path for path, status in entries if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_SCRIPT}
    while scripts := {path for path in unread if named.has_file(path)}:
        unread -= scripts
        for script in scripts:
            with contextlib.suppress(OSError), open_resolved(Path(script)) as file:
                named.add(os.fsdecode(file.read(LARGEST_SCRIPT)))
    chosen = (each for each in entries if may_run(each[0]) or named.has_part_of(each[0][len(root) + 1 :]))
    return _OF_COMMAND + _pin(chosen)


def is_of_command(pin: str) -> bool:
    return pin.startswith(_OF_COMMAND)


def of_files(paths: Iterable[Path]) -> str:
    entries = []
    for path in paths:
        with contextlib.suppress(OSError):
            if stat.S_ISREG((status := path.stat()).st_mode):
                entries.append((str(path), status))
    return _pin(entries) if entries else ""


def may_run(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() not in _PASSIVE or bool(_FOUND_BY_NAME.search(name))


def note_code_written(tx: Tx) -> None:
    """The model has written something that may be code in a folder of the owner's, which is too wide to survey."""
    tx.remember(_CODE_WRITTEN, f"@{tx.now}")


def code_written(tx: Tx) -> str:
    return tx.recall(_CODE_WRITTEN)


def holds(pinned: str | None, since: float, now: str) -> bool:
    """An approval with no pin stands for the files as they were when it was given."""
    if pinned is None:
        return all(float(moment) <= since for moment in _MOMENT.findall(now))
    return pinned == now


def may_be_changing(tx: Tx, but: int = 0, since: float | None = None) -> bool:
    """Whether a command or another call could change files between the look at them and their use."""
    return any(tx.ask(MAY_CHANGE_FILES)) or turns.may_be_writing(tx, but, tx.now if since is None else since)


class _Names:
    """The names of files and folders that some texts may refer to."""

    def __init__(self, command: str) -> None:
        self._words = set(_WORD.findall(command))
        self._patterns = [word for word in self._words if re.search(r"[*?\[]", word)]

    def add(self, script: str) -> None:
        words = set(_WORD.findall(script))
        self._words |= words
        self._patterns += sorted(word for word in words if re.fullmatch(r"[\w-]*\*[\w-]*\.\w+", word))

    def has_file(self, path: str) -> bool:
        return self._has(path.rpartition("/")[2])

    def has_part_of(self, path: str) -> bool:
        parts = path.split("/")
        patterns = self._patterns[:MOST_PATTERNS]
        return any(map(self._has, parts)) or any(fnmatch.fnmatchcase(parts[-1], each) for each in patterns)

    def _has(self, name: str) -> bool:
        return self._words.issuperset(_WORD.findall(name))


def _walk(root: str) -> Iterator[Entry]:
    folders = [root]
    for folder in folders:
        with contextlib.suppress(OSError):
            for entry in os.scandir(folder):
                with contextlib.suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    else:
                        yield entry.path, entry.stat(follow_symlinks=False)


def _pin(entries: Iterable[Entry]) -> str:
    # ctime is used because a program can set mtime.
    seen = sorted((path, status.st_ino, status.st_size, status.st_ctime_ns) for path, status in entries)
    latest = max((each[-1] for each in seen), default=0) / 1e9
    return f"{hashlib.sha256(ascii(seen).encode()).hexdigest()[:32]}@{latest:.6f}"
