"""A page of a sheet."""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from brain.core.base.phrases import some
from skills.spreadsheets.books import Book, Grid
from skills.spreadsheets.cells import LAST_COLUMN, area_of, letters, line_of, page, split_sheet
from skills.spreadsheets.marks import Marks
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table

GO_ON = "[More: call again with offset={}.]"
MOST_ROWS = 3000  # on one page
_VALUES_ONLY = "Only stored values are read here. For formulas, comments, links and hidden rows, make an xlsx copy"
Line = tuple[int, str]


def heading(book: Book, grid: Grid) -> list[str]:
    names = [name + (" (hidden)" if name in book.hidden else "") for name in book.names]
    alone = book.text or (book.export and names == [book.path.stem])
    return book.notes + ([] if alone else [f"Sheet {grid.name}, of: {some(names, 40)}."])


def read(path: Path, sheet: str, cells: str, hints: Hints, offset: int, limit: int, room: int) -> str:
    book = Book(path, encoding=hints.encoding)
    named, cells = split_sheet(cells)
    grid = book.grid(named or sheet)
    head = heading(book, grid)
    if not (book.is_xlsx or book.text or book.export):
        head.append(f"{_VALUES_ONLY} with spreadsheet_convert.")
    if cells:
        top, left, bottom, right = area_of(cells)
        end = bottom if cells[-1].isdigit() else None  # a CSV file may be longer than any sheet
        top = max(top, offset)
        marks = book.marks(grid.name, range(top, min(bottom + 1, top + MOST_ROWS)))
        rows = itertools.islice(enumerate(grid.rows(), 1), top - 1, end)
        lines = ((n, f"{_label(n, marks)}: {text}") for n, row in rows if (text := line_of(row[left - 1 : right])))
        head += [*marks.notes(), f"From column {letters(left)}, as stored:"]
        return _page(head, _with_marks(lines, marks, left, right), top, limit, room)
    table, marks = Table(grid, hints), book.marks(grid.name, range(max(offset, 1), max(offset, 1) + MOST_ROWS))
    left = min(table.names, default=0)
    head += [f"{table.count:,} rows of data, from column {letters(left + 1)}.", *table.notes()]
    names = line_of(table.names.get(index) for index in range(left, len(table.columns)))
    header = f"{table.header_row} (header): {names}" if table.header_row else f"No header: {names}"

    def line(number: int, row: list[object], what: str | None) -> Line:
        cells = row if line_of(row[:left]) else row[left:]
        return number, f"{_label(number, marks, what)}: {line_of(cells)}"

    above = [line(number, row, "above") for number, row in table.above if number >= offset]
    body = (line(number, row, table.aside.get(number)) for number, row in table.rows(offset, to_show=True))
    head += [*marks.notes(), *marks.drawn, header]
    return _page(head, _with_marks(itertools.chain(above, body), marks), offset, limit and limit + len(above), room)


def _label(number: int, marks: Marks, what: str | None = None) -> str:
    said = ", ".join(filter(None, [what, "hidden" if number in marks.hidden_rows else ""]))
    return f"{number} ({said})" if said else str(number)


def _with_marks(lines: Iterable[Line], marks: Marks, left: int = 1, right: int = LAST_COLUMN) -> Iterator[Line]:
    """Under each row, what its cells hold beside their values. A row without values can have that too."""
    notes = [
        (number, "  " + text.replace("\n", "\\n"))
        for number, found in sorted(marks.cells.items())
        for column, text in sorted(found, key=lambda pair: pair[0])
        if left <= column <= right
    ]
    for number, group in itertools.groupby(heapq.merge(lines, notes, key=lambda line: line[0]), lambda line: line[0]):
        yield number, "\n".join(text for _, text in group)


def _page(head: list[str], lines: Iterator[Line], top: int, limit: int, room: int) -> str:
    """It ends where the marks that were read do."""
    stop = max(top, 1) + MOST_ROWS
    cut = ((number, line if number < stop else " " * room) for number, line in lines)
    first = next(lines, None)
    if first and first[0] >= stop:
        return "\n".join([*head, f"[The next cells are further down: call again with offset={first[0]}.]"])
    return page(head, itertools.chain([first] if first else [], cut), limit, room, GO_ON)
