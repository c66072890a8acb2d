"""What the library leaves out of an xls file: formulas that were never computed, and cells' number formats."""

import io
import itertools
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from brain.core.base.phrases import some
from skills.spreadsheets.cells import letters
from skills.spreadsheets.formats import Currencies, currencies_of

UNCOMPUTED = "#UNCOMPUTED"
Cells = dict[int, list[int]]  # by row from 1, the columns from 0
_BEGIN, _SHEET, _FORMAT, _STYLE, _STALE = 0x809, 0x85, 0x41E, 0xE0, 0x5E
_FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS = 0x06, 0x203, 0x27E, 0xBD
_EMPTY_TEXT, _ZERO, _COMPUTE_ON_OPENING = b"\3\0\0\0\0\0\xff\xff", bytes(8), 2
_QUOTES = b"\x17\0"  # "" in a formula
# A formula is stored in postfix order. This one has no text, and ends with arithmetic, SUM, COUNT, AVERAGE, MIN or MAX.
_GIVES_A_NUMBER = re.compile(
    rb"(?:[\x03-\x16]|\x1d.|[\x1e!Aa]..|[\x19\"Bb]...|[$Dd].{4}|[:Zz].{6}|[\x1f%Ee].{8}|[;\[{].{10})*"
    rb"(?:[\x03-\x07\x13\x14]|\x19\x10..|[\"Bb].[\0\4-\7]\0)\x15*",
    re.DOTALL,
)


class _Formula(NamedTuple):
    sheet: int
    row: int
    column: int
    value: bytes
    flags: int
    order: int  # of calculation
    tokens: bytes

    def is_blank(self) -> bool:
        """As a script writes one that it cannot compute."""
        return self.value == _EMPTY_TEXT and not self.flags and not self.order


class Xls:
    """Sheets are given by their position."""

    def __init__(self, content: bytes) -> None:
        import olefile

        try:
            with olefile.OleFileIO(io.BytesIO(content)) as file:
                stream = file.openstream("Workbook").read()
        except OSError:  # older than Excel 97, or damaged, which the library reports
            stream = b""
        self._stream = stream if stream[4:6] == b"\0\6" else b""
        self.is_read = bool(self._stream)
        self.uncomputed: dict[int, Cells] = {}
        self._stale = False
        self._doubtful: list[_Formula] = []
        self._judge_formulas()

    def _records(self, *kinds: int) -> Iterator[tuple[int, int, bytes]]:
        """Each with its sheet and its kind."""
        stream, starts, head = self._stream, dict[int, int](), struct.Struct("<HH").unpack_from
        at, sheet, end = 0, 0, len(stream) - 4
        while at <= end:
            kind, size = head(stream, at)
            if kind in kinds:
                yield sheet, kind, stream[at + 4 : at + 4 + size].ljust(22 if kind == _FORMULA else 6, b"\0")
            elif kind == _SHEET:
                starts[int.from_bytes(stream[at + 4 : at + 8], "little")] = len(starts)
            elif kind == _BEGIN:
                sheet = starts.get(at, sheet)
            at += 4 + size

    def _judge_formulas(self) -> None:
        formulas = []
        for sheet, kind, data in self._records(_FORMULA, _STALE):
            if kind == _STALE:
                self._stale = True
            else:
                row, column, value, flags, order, size = struct.unpack_from("<HH2x8sHIH", data)
                formulas.append(_Formula(sheet, row + 1, column, value, flags, order, data[22 : 22 + size]))
        # Where a program has computed some formulas, empty text or 0 may be the true value of others.
        all_blank = all(formula.is_blank() for formula in formulas)
        all_zero = all(formula.value == _ZERO for formula in formulas if formula.flags & _COMPUTE_ON_OPENING)
        for formula in formulas:
            blank = formula.is_blank()
            zero_stands_in = all_zero and formula.flags & _COMPUTE_ON_OPENING
            if zero_stands_in or (blank and (all_blank or _GIVES_A_NUMBER.fullmatch(formula.tokens))):
                self.uncomputed.setdefault(formula.sheet, {}).setdefault(formula.row, []).append(formula.column)
            elif blank and _QUOTES not in formula.tokens:
                self._doubtful.append(formula)

    def notes(self, name: str, sheets: list[str]) -> list[str]:
        faults = [f"stores no values for formulas, which read as {UNCOMPUTED}"] if self.uncomputed else []
        if places := [f"{sheets[f.sheet]}!{letters(f.column + 1)}{f.row}" for f in self._doubtful]:
            faults.append(f"may lack the values of the formulas in {some(places)}, which count as empty")
        if self._stale:
            faults.append("was saved before its formulas were recomputed, so their values may be stale")
        cure = "To compute them, make an xlsx copy with spreadsheet_convert"
        return [f"{name} {', and '.join(faults)}. {cure}."] if faults else []

    def currencies(self) -> dict[int, Currencies]:
        codes: dict[int, str] = {}
        styles: list[int] = []
        by_style: dict[int, str] | None = None
        found: defaultdict[int, Currencies] = defaultdict(dict)
        for sheet, kind, data in self._records(_FORMAT, _STYLE, _FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS):
            first, second, style = struct.unpack_from("<HHH", data)
            if kind == _FORMAT:
                codes[first] = data[5:].decode("utf-16-le" if data[4] & 1 else "latin-1", "replace")[:second]
            elif kind == _STYLE:
                styles.append(second)
            else:
                by_style = currencies_of(styles, codes) if by_style is None else by_style
                if not by_style:
                    break
                each: Sequence[int] = [style]
                if kind == _SHORT_NUMBERS:  # a row of cells, each a style and four bytes of value
                    each = struct.unpack_from("<" + "H4x" * (len(data) // 6 - 1), data, 4)
                for column, style in enumerate(each, second + 1):
                    if currency := by_style.get(style):
                        found[sheet].setdefault(letters(column), {})[first + 1] = currency
        return found


def marked(rows: Iterator[list[Any]], cells: Cells) -> Iterator[list[Any]]:
    """As text, which no query calculates with."""
    for number, (given, _) in enumerate(itertools.zip_longest(rows, range(max(cells))), 1):
        row = given or []
        for column in cells.get(number, ()):
            row += [""] * (column + 1 - len(row))
            row[column] = UNCOMPUTED
        yield row
