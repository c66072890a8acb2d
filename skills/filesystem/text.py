"""A file's bytes as text, a block at a time."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from brain.toolkit.formats.decoding import BLOCK, BOM


def line_end(text: str) -> str:
    """The one that most of its lines have."""
    if "\n" not in text:
        return "\r" if "\r" in text else "\n"
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


class Text:
    """Gives lines that end in LF or CRLF, whatever the file has."""

    def __init__(self, file: BinaryIO, encoding: str) -> None:
        self._file = file
        self._encoding = encoding
        file.seek(0)
        self._only_cr = line_end(file.read(BLOCK).decode(encoding, "replace")) == "\r"
        self.size = file.seek(0, 2)

    def blocks(self, start: int = 0) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self._encoding)("replace")
        self._file.seek(start)
        for position in range(start, self.size, BLOCK):
            text = decoder.decode(self._file.read(min(BLOCK, self.size - position)), position + BLOCK >= self.size)
            text = text.replace("\r", "\n") if self._only_cr else text
            yield text if position else text.removeprefix(BOM)

    def count_back(self, wanted: float) -> tuple[int, int]:
        """A position with more than `wanted` lines after it, or else the start, and how many lines follow it."""
        lines = start = 0
        for start in reversed(range(0, self.size, BLOCK)):
            block = next(self.blocks(start))
            lines += block.count("\n") + (start + BLOCK >= self.size and block[-1:] not in ("", "\n"))
            if lines > wanted:
                break
        return start, lines
