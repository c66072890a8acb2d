"""Text files with separators."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.toolkit.formats.decoding import BOM, encoding_of

SAMPLE = 2**18
_END = "\ud800"  # no decoded file holds it
_LONE_NUMBER = re.compile(r"[-+]?[\d.]+(,\d+)?\s*")
csv.field_size_limit(2**22)


def encoding_in(path: Path, given: str = "") -> str:
    """Judged from the first block that is not plain ASCII, however late that comes."""
    if given:
        try:
            "".encode(given)
        except LookupError:
            raise Problem(f"{given!r} is not an encoding. Name one such as cp1252 or utf-16-le.") from None
        return codecs.lookup(given).name
    with open_resolved(path) as file:
        while (block := file.read(SAMPLE)).isascii() and b"\0" not in block and file.peek(1):
            pass
    if not (encoding := encoding_of(block, SAMPLE)):
        cure = "It may be damaged, of another kind, or UTF-16 without a BOM: pass encoding, or save it as UTF-8"
        raise Problem(f"{path.name} is neither a spreadsheet nor text. {cure}.")
    return encoding


def lines_of(path: Path, encoding: str, longest: int = 2**24) -> Iterator[str]:
    with io.TextIOWrapper(open_resolved(path), encoding, newline="") as file:
        try:
            line = file.readline(longest).removeprefix(BOM)
            while line:
                if len(line) >= longest - 1:
                    raise Problem(f"{path.name} has a line of over {longest >> 20} MB, so it is not a list of rows.")
                yield line
                line = file.readline(longest)
        except UnicodeError:
            raise Problem(f"{path.name} is cut short or mixes encodings with {encoding}. Save it as UTF-8.") from None


class Delimited:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding
        sample = list(itertools.islice(self.lines(), 200))
        declared = re.match(r'"?sep=(.)"?[\s,;]*$', sample[0], re.IGNORECASE) if sample else None
        self.skipped = int(bool(declared))
        self.separator = declared[1] if declared else _separator(sample)

    def lines(self) -> Iterator[str]:
        return lines_of(self.path, self.encoding)

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each with the number of its last line."""
        lines = itertools.chain(itertools.islice(self.lines(), self.skipped, None), [_END])
        reader, done = _reader(lines, self.separator), self.skipped
        try:
            for row in reader:
                if row and row[-1].endswith(_END):
                    if row == [_END]:
                        return
                    break
                done = reader.line_num + self.skipped
                yield done, row
        except csv.Error:
            pass
        raise Problem(f"In {self.path.name}, a quote in line {done + 1} is never closed. Is the file cut short?")

    def rows(self) -> Iterator[list[str]]:
        for _, row in self.records():
            if '="' in (joined := "".join(row)) or "\0" in joined:  # ="007" is how exports protect a code
                row = [re.sub(r'^="([^"]*)"$|\0', r"\1", cell) for cell in row]
            yield [] if joined.startswith("```") and len(row) == 1 else row  # as a table is pasted from a chat


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")


def _separator(sample: list[str]) -> str:
    """The one that most often gives neighbouring rows the same width, which a title or a decimal comma does not."""
    sample = [line for line in sample if line.strip()]
    if sample and (between_quotes := re.match(r'"[^"]+"([,;\t|])"[^"]', sample[0])):
        return between_quotes[1]

    def score(separator: str) -> tuple[int, int]:
        try:
            widths = [len(row) for row in _reader(sample, separator)]
        except csv.Error:
            return 0, 0
        return sum(a == b > 1 for a, b in itertools.pairwise(widths)), sum(width > 1 for width in widths)

    best = max("\t;|,", key=score)
    one_column = len(sample) > 1 and "," not in sample[0] and all(map(_LONE_NUMBER.fullmatch, sample[1:]))
    return ";" if one_column and any("," in line for line in sample) else best if any(score(best)) else ","
