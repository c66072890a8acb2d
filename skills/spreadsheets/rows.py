"""Where new rows go in a table that exists, and what they take over from their neighbours."""

from dataclasses import dataclass

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from brain.toolkit.formats.text import consecutive
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import LAST_ROW, letters, runs
from skills.spreadsheets.package import Package
from skills.spreadsheets.references import Reference, copied, rewritten
from skills.spreadsheets.shifting import Shift, shift_rows
from skills.spreadsheets.specs import Hints, Sheet
from skills.spreadsheets.styles import Styles
from skills.spreadsheets.tables import Table
from skills.spreadsheets.worksheet import Worksheet

_SUMMARIES = ("total", "under the table")


@dataclass
class Layout:
    """A table's rows, by the numbers that they have now."""

    first: int
    last: int
    left: int
    under: list[int]  # the rows with cells below the data
    summaries: list[int]

    @classmethod
    def of(cls, book: Book, name: str, spec: Sheet) -> "Layout":
        table = Table(book.grid(name), Hints())
        if spec.columns and table.names:
            raise Problem(f"{name} has rows already, so it takes no columns. Change its header with cells.")
        under = sorted(number for number in table.aside if number > table.last)
        summaries = [number for number, what in sorted(table.aside.items()) if what in _SUMMARIES]
        last = max([table.last, *(number for number in under if table.aside[number] == "units")])
        first = table.first if table.count else last + 1
        return cls(first, last, min(table.names, default=0) + 1, [n for n in under if n > last], summaries)

    def follow(self, shift: Shift) -> None:
        self.first, self.last = shift.nearest(self.first), shift.row(self.last) or shift.at - 1
        self.under, self.summaries = ([*filter(None, map(shift.row, rows))] for rows in (self.under, self.summaries))


def deleted(spec: Sheet) -> list[range]:
    """From the bottom up, so that each keeps its numbers."""
    numbers: set[int] = set()
    for given in spec.delete_rows:
        first, _, last = str(given).replace("-", ":").partition(":")
        if not (first.strip().isdecimal() and (last or first).strip().isdecimal()):
            raise Problem(f'{given!r} names no rows. Write them like 5 or "5:7".')
        if not 0 < int(first) <= int(last or first) <= LAST_ROW:
            raise Problem(f"{given!r} is not within rows 1 to {LAST_ROW:,}, from the top down.")
        numbers.update(range(int(first), int(last or first) + 1))
    return consecutive(sorted(numbers))[::-1]


def _chained(formula: str, row: int, shift: Shift) -> str:
    """Shifted, except that a cell of the row above is again one of the row above."""

    def moved(reference: Reference) -> object:
        if not (reference.prefix or reference.bottom) and reference.top == str(row - 1):
            return reference.with_rows(shift.nearest(row) - 1, 0)
        return shift.formula(str(reference), shift.sheet, filled=True)

    return rewritten(formula, moved)


def change_rows(package: Package, part: str, styles: Styles, book: Book, spec: Sheet) -> tuple[Worksheet, list[str]]:
    """Deletes, then inserts or appends. Returns the sheet as it then is."""
    sheet, notes = Worksheet(package, part, styles), list[str]()
    layout, at = Layout.of(book, spec.name, spec), spec.insert_at
    while layout.last >= layout.first and sheet.is_prepared(layout.last):
        layout.last -= 1

    def apply(shift: Shift) -> None:
        """A formula that went on from the row above, such as a running balance, still does."""
        nonlocal sheet
        after = shift.at - min(shift.count, 0)
        above, below, further = map(sheet.formulas, (after - 1, after, after + 1))
        first, second = sheet.formulas(layout.first), sheet.formulas(layout.first + 1)
        at_top = shift.at == layout.first < layout.last
        notes.extend(shift_rows(package, shift))
        sheet = Worksheet(package, part, styles)
        inside = shift.moves and layout.first <= shift.at <= after <= layout.last
        for column, text in below.items() if inside else ():
            if text == copied(above.get(column, ""), 1) or copied(text, 1) == further.get(column):
                sheet.reword(shift.nearest(after), column, _chained(text, after, shift))
            if at_top and column in second and copied(first.get(column, ""), 1) != second[column]:
                notes.append(f"The first row's formula in column {letters(column)} differed from the rest: check it.")
        layout.follow(shift)

    for gone in deleted(spec):
        apply(shift := Shift(spec.name, gone.start, -len(gone), (layout.first, layout.last)))
        at = at and shift.nearest(at)
        notes.append(f"{spec.name}: deleted rows {runs(gone)[0]}.")
    if count := len(spec.rows):
        first, last = layout.first, layout.last
        # A form's empty lines are filled. The one that sets totals apart is kept.
        free = (layout.under[0] if layout.under else LAST_ROW) - last - 1
        moves = bool(at) or count > free or (count == free and not sheet.is_prepared(last + count))
        at = at or last + 1
        apply(Shift(spec.name, at, count, (first, last), moves))
        neighbour = at - 1 if at > first else at + count
        like = neighbour if first <= last and first <= at <= last + 1 else 0
        filled = sheet.add_rows(at, layout.left, spec.rows, like)
        notes.append(f"{spec.name}: wrote rows {at} to {at + count - 1}.")
        if moves and sheet.has_rows_after(at + count - 1):
            notes.append(f"The rows below moved down by {count}.")
        if filled:
            notes.append(f"The formulas of columns {some([letters(c) for c in filled])} were filled in.")
    if typed := [number for number in layout.summaries if not sheet.formulas(number)]:
        notes.append(f"The figures in rows {some(runs(typed))} are typed, not formulas, and were not updated.")
    return sheet, list(dict.fromkeys(notes))
