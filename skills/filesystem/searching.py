"""Searches by name and by content. They run in a worker, because a regular expression can take for ever."""

import contextlib
import heapq
import re
import signal
import time
from collections.abc import Generator, Iterator
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.core.base.masks import Masks
from brain.core.base.paths import Paths
from brain.toolkit.formats.decoding import BLOCK, encoding_of
from brain.toolkit.formats.paging import fitting
from skills.filesystem.text import Text
from skills.filesystem.walking import Walk

SECONDS = 45
SECONDS_PER_BLOCK = 5
WIDTH = 300
OVERLAP = 2**16  # between the pieces of a line that is longer than a block
_ONLY_WORDS = re.compile(r"(?:[\w ,:;/=@'\"<>|-]|\\[ .-])+", re.ASCII)
_OUT_OF_TIME = f"[Stopped after {SECONDS} s, so there may be more. Search a smaller folder.]"


class _Stuck(Exception):
    pass


def find_names(paths: Paths, root: Path, pattern: str, ignored: bool, limit: int, room: int) -> str:
    walk, deadline = Walk(paths, root, pattern, ignored), time.monotonic() + SECONDS
    newest: list[tuple[float, str]] = []
    count, notes = 0, []
    for path, status in walk.files():
        count += 1
        heapq.heappush(newest, (status.st_mtime, str(path)))
        if count > limit:
            heapq.heappop(newest)
        if time.monotonic() > deadline:
            notes.append(_OUT_OF_TIME)
            break
    shown = fitting((name for _, name in sorted(newest, reverse=True)), room)
    if count > len(shown):
        notes.append(f"[These are the newest {len(shown)} of {count:,}. Narrow the pattern or the path.]")
    nothing = f"No file under {root} matches. The pattern is relative to that folder; path names another."
    return "\n".join([*(shown or [nothing]), *notes, *walk.notes()])


def find_text(
    paths: Paths,
    root: Path,
    pattern: str,
    ignore_case: bool,
    names: str,
    ignored: bool,
    limit: int,
    room: int,
    masks: Masks,
) -> str:
    try:
        regex = re.compile(pattern, re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    except (re.error, OverflowError, RecursionError) as error:
        raise Problem(f"The pattern is not a regular expression ({error}). Correct it, or set literal.") from None
    walk, shown, notes = Walk(paths, root, names, ignored), [], []
    last, count = None, 0
    try:
        with contextlib.closing(_matches(walk, regex, masks)) as matches:
            for path, row in matches:
                row = row if path == last else f"{path}\n{row}"
                last, room, count = path, room - len(row) - 1, count + 1
                if room < 0 or count > limit:
                    notes.append("[There are more matches. Narrow the pattern, the path or the glob.]")
                    break
                shown.append(row)
    except _Stuck as stuck:
        notes.append(str(stuck))
    nothing = [] if notes else [f"No match in the text files at {root}."]
    return "\n".join([*(shown or nothing), *notes, *walk.notes()])


def _too_slow(*_: object) -> None:
    raise _Stuck("[Stopped: the pattern is too slow, so there may be more. Avoid nested repeats such as (a+)+.]")


def _matches(walk: Walk, regex: re.Pattern[str], masks: Masks) -> Generator[tuple[Path, str], None, None]:
    deadline = time.monotonic() + SECONDS
    signal.signal(signal.SIGVTALRM, _too_slow)
    try:
        for path, piece, first in _pieces_of_files(walk, masks):
            if time.monotonic() > deadline:
                raise _Stuck(_OUT_OF_TIME)
            signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_PER_BLOCK)
            yield from ((path, row) for row in _rows(regex, piece, first))
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _pieces_of_files(walk: Walk, masks: Masks) -> Iterator[tuple[Path, str, int]]:
    """Masked first, or a pattern could spell a secret out by what it does and does not match."""
    for path, _ in walk.files():
        try:
            with open_resolved(path) as file:
                if encoding := encoding_of(file.read(BLOCK)):
                    yield from ((path, *piece) for piece in _pieces(masks.over(Text(file, encoding).blocks())))
        except OSError:
            walk.unreadable += 1


def _pieces(blocks: Iterator[str]) -> Iterator[tuple[str, int]]:
    """Whole lines, without the last line end, and the number of the first."""
    rest, number = "", 1
    for block in blocks:
        block = rest + block
        piece, end, rest = (block.replace("\r\n", "\n") if "\r" in block else block).rpartition("\n")
        if end:
            yield piece, number
            number += piece.count("\n") + 1
        elif len(rest) > 4 * BLOCK:
            yield rest, number
            rest = rest[-OVERLAP:]
    if rest:
        yield rest, number


def _cannot_match(regex: re.Pattern[str], piece: str) -> bool:
    """The usual search is for a few words in any case, which `re` does many times slower than `in`."""
    fold = regex.flags & re.IGNORECASE
    if not _ONLY_WORDS.fullmatch(regex.pattern) or (fold and not piece.isascii()):
        return False
    words = regex.pattern.replace("\\", "")
    words, piece = (words.lower(), piece.lower()) if fold else (words, piece)
    return not any(word in piece for word in words.split("|"))


def _rows(regex: re.Pattern[str], piece: str, number: int) -> Iterator[str]:
    """Searching the piece whole is far quicker than line by line. A find is then checked in its own line."""
    if _cannot_match(regex, piece):
        return
    position = counted = 0
    while position <= len(piece) and (found := regex.search(piece, position)):
        start, end = piece.rfind("\n", 0, found.start()) + 1, piece.find("\n", found.start())
        line = piece[start:end] if end >= 0 else piece[start:]
        position = start + len(line) + 1
        if match := regex.search(line):
            number, counted = number + piece.count("\n", counted, start), start
            left = max(match.start() - WIDTH // 3, 0) if len(line) > WIDTH else 0
            right = left + WIDTH
            yield f"{number}: {'…' if left > 0 else ''}{line[left:right]}{'…' if right < len(line) else ''}"
