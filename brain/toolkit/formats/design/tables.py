"""What a table's cells say about how it should look: which columns are figures, and which rows are totals."""

import re
from collections.abc import Sequence

from brain.toolkit.formats.design import fitting
from brain.toolkit.formats.design.figures import are_figures
from brain.toolkit.formats.text import direction

_SUBTOTAL = "sub[- ]?total|zwischensumme|sous-total|subtotale|小计|المجموع الفرعي|الإجمالي الفرعي|סכום ביניים"
_TOTAL = (
    rf"{_SUBTOTAL}|totals?|totale|totaal|summe|gesamt\w*|итого|合计|合計|סה.כ|(?:ال)?(?:مجموع|[إا]جمالي)"
    "|(?:amount|balance) due"
)
_QUALIFIED = r"(?:grand |net )?(?:{})(?: (?:due|amount|costs?|income|expenses|revenue|(?:in|ex)cl\w*\.? \w+))?"


def is_subtotal(label: str) -> bool:
    return bool(re.match(_SUBTOTAL, label, re.IGNORECASE))


def is_total(label: str, *, marked: bool = False) -> bool:
    """A name may hold the word too, so that counts only in a `marked` row: the last, or one in bold."""
    bare = re.sub(r"\(.*\)|[:：]", "", label[:80]).strip()
    exact = re.fullmatch(_QUALIFIED.format(_TOTAL), bare, re.IGNORECASE)
    return bool(exact or is_subtotal(bare) or (marked and re.search(rf"(?i)\b(?:{_TOTAL})\b", bare)))


def label_of(row: Sequence[str]) -> str:
    """The first cell with words, which may follow the row's number."""
    return next((cell for cell in row if any(map(str.isalpha, cell))), "")


class Table:
    """`texts` begins with the header, which may be empty. `sides` holds each column's alignment, or "" for none."""

    def __init__(self, texts: list[list[str]], sides: Sequence[str], rtl: bool, bold: Sequence[bool] = ()) -> None:
        self.texts, count = texts, len(texts[0])
        self.headed = any(texts[0])
        # In a right-to-left document, a table with any such header runs that way too.
        ways = {direction(cell) for cell in (texts[0] if self.headed else map(label_of, texts))} - {""}
        self.rtl = rtl if len(ways) != 1 else ways == {"rtl"}
        self.figures = [are_figures(row[column] for row in texts[1:]) for column in range(count)]
        self.figures[0] &= count == 1 or sides[0] == "right"  # years, or the rows' numbers
        # Digits line up on the right in any script. Writers put "left" for the ordinary side, whatever their script.
        sides = [""] * count if set(sides) == {"left"} else sides
        start = "right" if self.rtl else "left"
        self.sides = [
            side if side in ("center", "right") else "right" if figure and not side else start
            for side, figure in zip(sides, self.figures, strict=True)
        ]
        self.totals: set[int] = set()
        for index, row in enumerate(texts[1:], 1):
            marked = (index == len(texts) - 1 and index > 2) or bool(bold and bold[index])
            if any(self.figures) and is_total(label_of(row), marked=marked):
                self.totals.add(index)
        # The lines that close an invoice: each is a label and an amount, which stand together.
        self.closing: set[int] = set()
        for index in range(len(texts) - 1, 0, -1):
            if count < 3 or not texts[index][-1] or sum(map(bool, texts[index][:-1])) != 1:
                break
            self.closing.add(index)
        first = min(self.closing & self.totals, default=len(texts))
        self.closing = {index for index in self.closing if index >= first}
        self.totals |= {index for index in self.closing if bold and bold[index]}

    def label_column(self, row: int) -> int:
        """Where a closing line has its label."""
        return next(column for column, text in enumerate(self.texts[row]) if text)

    def fit(self, width: float, size: float, smallest: float) -> tuple[list[float], float]:
        """The columns' widths and the font size, in points."""
        rows = [[""] * (len(row) - 1) + row[-1:] if n in self.closing else row for n, row in enumerate(self.texts)]
        return fitting.columns(rows, self.figures, width, size, smallest)
