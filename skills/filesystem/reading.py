"""Numbered slices of a file, and pages of a folder, in bounded memory."""

import itertools
import math
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import list_resolved, open_resolved
from brain.core.base.masks import NO_MASKS, Masks
from brain.core.base.paths import Paths
from brain.toolkit.formats.decoding import guess_note
from brain.toolkit.formats.paging import fitting
from skills.filesystem.text import Text

# The end of a larger file is numbered backwards, so that the rest of it need not be read.
COUNTED_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Slice:
    offset: int  # the first line, from 1, or from -1 at the end
    limit: int | None
    column: int  # where in the first line to begin, from 1
    room: int  # in characters
    masks: Masks = NO_MASKS


def read_lines(path: Path, encoding: str, wanted: Slice) -> str:
    with open_resolved(path) as file:
        text = Text(file, encoding)
        start, skip, first = 0, wanted.offset - 1, wanted.offset
        if wanted.offset < 0:
            start, lines = text.count_back(-wanted.offset if text.size > COUNTED_BYTES else math.inf)
            skip = max(lines + wanted.offset, 0)
            first = wanted.offset if start else skip + 1
        window = _window(_after_lines(wanted.masks.over(text.blocks(start)), skip), wanted.column - 1, wanted.room + 2)
        if wanted.column > 1 and not window:
            raise Problem(f"Line {first} has no column {wanted.column}. Leave column out.")
        if not window:
            _, lines = text.count_back(math.inf)
            return f"[The file ends at line {lines}.]" if lines else "[The file is empty.]"
    note = guess_note(encoding)
    return _numbered(window, first, wanted, text.size) + (f"\n[{note}]" if note else "")


def _after_lines(blocks: Iterator[str], count: int) -> Iterator[str]:
    for block in blocks:
        if (found := block.count("\n")) >= count:
            return itertools.chain([block.split("\n", count)[-1]], blocks)
        count -= found
    return blocks


def _window(blocks: Iterator[str], drop: int, size: int) -> str:
    """`size` characters after the first `drop`, or nothing if the line ends among those."""
    window = ""
    for block in blocks:
        if block.find("\n", 0, drop) >= 0:
            break
        window += block[drop : drop + size - len(window)]
        drop = max(drop - len(block), 0)
        if len(window) == size:
            break
    return window


def _numbered(window: str, first: int, wanted: Slice, size: int) -> str:
    shown: list[str] = []
    room = wanted.room
    for number, line in enumerate(window.removesuffix("\n").split("\n"), first):
        row = f"{number}: " + line.removesuffix("\r")
        if len(row) > room and not shown:
            end = room - len(f"{number}: ")
            go_on = f"offset={number}, column={wanted.column + end}"
            return f"{number}: {window[:end]}\n[The line goes on: read with {go_on}. Or use file_grep.]"
        if len(row) > room or len(shown) == wanted.limit:
            shown.append(f"[More follows: read with offset={number}. The file has {size:,} bytes.]")
            break
        shown.append(row)
        room -= len(row) + 1
    return "\n".join(shown)


def read_folder(paths: Paths, folder: Path, wanted: Slice) -> str:
    entries = [entry for entry in list_resolved(folder) if not paths.is_private(folder / entry[0])]
    skip = wanted.offset - 1 if wanted.offset > 0 else max(len(entries) + wanted.offset, 0)
    head, kinds = f"[The folder {folder} has {len(entries):,} entries.]", {stat.S_IFDIR: "/", stat.S_IFLNK: " (link)"}
    chosen = entries[skip:][: wanted.limit]
    rows = (name + kinds.get(stat.S_IFMT(status.st_mode), f" ({status.st_size:,} bytes)") for name, status in chosen)
    shown = fitting(rows, wanted.room - len(head))
    if skip + len(shown) < len(entries):
        shown.append(f"[More follows: read with offset={skip + len(shown) + 1}.]")
    return "\n".join([head, *shown])
