"""A command's output, without colour codes or secrets, in bounded memory and a bounded file."""

import codecs
import contextlib
import errno
import re
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from brain.core.base import disk
from brain.core.base.masks import Masks

LARGEST_FILE = 20 * 2**20
RAW_TAIL_BYTES = 2**19
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[ -/]{0,4}[0-~])")
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/]{0,4})\Z")
_LONGEST_ESCAPE = 2052
_LONGEST_HELD = 2**14
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\x07\x1b"))


class Cleaner:
    """Gives out whole lines, so that what has come so far never shows whether its end begins a secret.

    For a command that can reach secrets, `careful` also holds back as many lines as one of them has.
    """

    def __init__(self, masks: Masks, *, careful: bool = False) -> None:
        self._masks = masks
        self._lines = max((form.count("\n") + form.count("\r") for form, _ in masks.forms if careful), default=0)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._escape = self._held = ""

    def feed(self, chunk: bytes, *, last: bool = False) -> str:
        text = self._escape + self._decoder.decode(chunk.translate(None, _CONTROLS), last)
        unfinished = None if last else _UNFINISHED.search(text, max(0, len(text) - _LONGEST_ESCAPE))
        text, self._escape = (text[: unfinished.start()], unfinished[0]) if unfinished else (text, "")
        text = self._held + _ESCAPE.sub("", text).replace("\x1b", "").replace("\x07", "")
        cut = len(text) if last else self._masks.safe_cut(text, self._end_of_lines(text))
        self._held = text[cut:]
        return self._masks.apply(text[:cut])

    def _end_of_lines(self, text: str) -> int:
        end = len(text)
        for _ in range(self._lines + 1):
            end = max(0, text.rfind("\n", 0, end), text.rfind("\r", 0, end))
        return max(end and end + 1, len(text) - max(_LONGEST_HELD, self._masks.longest))


class Output:
    """Once the file is full, output is only counted, and its end kept, so that a flood costs little."""

    def __init__(self, masks: Masks, limit: int, file: Callable[[], Path], *, careful: bool = False) -> None:
        self._masks = masks
        self._limit = limit
        self._new_file = file
        self._cleaner = Cleaner(masks, careful=careful)
        self._file: BinaryIO | None = None
        self._raw: deque[bytes] = deque()
        self._raw_bytes = self._cleaned = self._skipped = 0
        self._tail = self._trouble = ""
        self._clipped = False
        self.path: Path | None = None
        self.size = 0

    def spill(self) -> Path:
        self.path = self._new_file()
        self.path.unlink(missing_ok=True)
        self._file = self.path.open("xb", buffering=0)
        self._file.write(self._tail.encode())
        return self.path

    def feed(self, chunk: bytes) -> None:
        """An empty chunk is the end."""
        self.size += len(chunk)
        if not chunk:
            self._add(self._rest())
            self.close()
        elif self._cleaned < LARGEST_FILE:
            self._cleaned += len(chunk)
            self._add(self._cleaner.feed(chunk))
        else:
            self._raw.append(chunk)
            self._raw_bytes += len(chunk)
            while self._raw_bytes - len(self._raw[0]) >= RAW_TAIL_BYTES:
                dropped = len(self._raw.popleft())
                self._raw_bytes -= dropped
                self._skipped += dropped

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _rest(self) -> str:
        raw = b"".join(self._raw.copy())
        if not self._skipped:
            return self._cleaner.feed(raw, last=True)
        return f"\n[… about {self._skipped:,} bytes left out …]\n{self._after_a_gap(raw)}"

    def _after_a_gap(self, raw: bytes) -> str:
        """The start is dropped, since it may be the second half of a secret."""
        return Cleaner(self._masks).feed(raw, last=True)[max(_LONGEST_HELD, self._masks.longest) :]

    def _add(self, text: str) -> None:
        self._clipped |= len(self._tail) + len(text) > self._limit
        try:
            if self._clipped and not self._file and not self._trouble:
                self.spill()
            if self._file and self.path and text and not self._trouble:
                if disk.available(self.path.parent) - len(text) < disk.reserve(self.path.parent):
                    raise OSError(errno.ENOSPC, "the disk is nearly full")
                self._file.write(text.encode())
        except OSError as error:  # A full disk must not cost the command its result.
            self._trouble = error.strerror or str(error)
            with contextlib.suppress(OSError):
                self.close()
        self._tail = (self._tail + text[-self._limit :])[-self._limit :]

    def tail(self, size: int) -> str:
        """As a terminal would show it: of a progress bar, only the last state."""
        lines = self._tail[-size:].split("\n")
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()

    def text(self) -> str:
        if not self._clipped:
            return self.tail(self._limit)
        kept = "Its start and end are" if self._skipped else "All of it is"
        where = f"It could not be saved ({self._trouble})" if self._trouble else f"{kept} in {self.path}"
        return f"[The end of {self.size:,} bytes of output. {where}]\n{self.tail(self._limit)}"
