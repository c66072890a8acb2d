"""Makes and changes CSV files. A row that is not changed keeps its bytes."""

import csv
import io
import re
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.core.base.phrases import some
from brain.toolkit.formats.decoding import BOM
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import position, runs, text_of
from skills.spreadsheets.rows import Layout, deleted
from skills.spreadsheets.shifting import Shift
from skills.spreadsheets.specs import Cell, Formula, Hints, Sheet
from skills.spreadsheets.tables import Table
from skills.spreadsheets.values import Column, read_number

LARGEST_TEXT_MB = 100


def write_text(book: Book | None, sheets: list[Sheet], separator: str) -> tuple[bytes, list[str]]:
    spec, text = sheets[0], book.text if book else None
    if len(sheets) > 1 or spec.styles or spec.charts or any(isinstance(value, Formula) for value in spec.values()):
        raise Problem("A CSV file holds one sheet, with no formulas, styles or charts. Make an .xlsx file for those.")
    # Excel needs the BOM to take a file for UTF-8.
    encoding, bom, lines, mark, layout = "utf-8", BOM, [], ".", Layout(1, 0, 1, [], [])
    records: list[tuple[str, list[str]]] = []  # as written, which is "" once changed, and as cells
    spellings: list[tuple[Column, str]] = []  # each column, with a cell of it
    if book and text:
        if book.path.stat().st_size > LARGEST_TEXT_MB << 20:
            raise Problem(f"{book.path.name} is over {LARGEST_TEXT_MB} MB, too much to change. Use the shell.")
        table, layout = Table(book.grid(), Hints()), Layout.of(book, book.names[0], spec)
        proven = {choice for column in table.columns if column.kind == "number" for choice in column.proven}
        encoding, separator, lines, start = text.encoding, text.separator, list(text.lines()), text.skipped
        bom = _same_bytes(book.path, "".join(lines), encoding)
        mark = "," if "," in proven or (separator == ";" and "." not in proven) else "."
        for end, row in text.records():
            records.append(("".join(lines[start:end]), row))
            start = end
        spellings = list(zip(table.columns, records[table.last - 1][1], strict=False)) if table.count else []
    ending = next((found[0] for line in lines[:1] if (found := re.search(r"\r\n|\r|\n", line))), "\r\n")
    added: list[list[Cell]] = [list(spec.columns), *spec.rows] if spec.columns else spec.rows
    at = spec.insert_at
    for gone in deleted(spec):
        del records[gone.start - 1 : gone.stop - 1]
        layout.follow(shift := Shift("", gone.start, -len(gone)))
        at = at and shift.nearest(at)
    at = min(at or layout.last + 1, len(records) + 1)
    margin = [""] * (layout.left - 1)
    texts = [margin + [csv_text(value, mark) for value in row] for row in added]
    records[at - 1 : at - 1] = [("", [*map(_spelt_alike, row, spellings), *row[len(spellings) :]]) for row in texts]
    layout.follow(Shift("", at, len(added)))
    notes = [f"The figures in rows {some(runs(layout.summaries))} were not updated."] if layout.summaries else []
    for (number, column), value in ((position(address), value) for address, value in spec.cells.items()):
        records += [("", []) for _ in range(number - len(records))]
        row = records[number - 1][1]
        row += [""] * (column - len(row))
        row[column - 1] = csv_text(value, mark)
        records[number - 1] = ("", row)
    result = io.StringIO()
    result.writelines(lines[: text.skipped] if text else [])
    for written, row in records:
        if not written:  # With CRLF as its line end, the writer quotes both of those characters.
            csv.writer(line := io.StringIO(), delimiter=separator).writerow(row)
            written = line.getvalue().removesuffix("\r\n") + ending
        result.write(written if written.endswith(("\n", "\r")) else written + ending)
    try:
        return (bom + result.getvalue()).encode(encoding), [f"It has {len(records):,} rows.", *notes]
    except UnicodeEncodeError as error:
        lacks = f"{encoding}, which lacks {error.object[error.start]!r}"
        raise Problem(f"The file seems to be {lacks}. Make a UTF-8 copy with spreadsheet_convert.") from None


def _spelt_alike(text: str, spelling: tuple[Column, str]) -> str:
    """A new date or amount, written as its column's are. A program that imports the file expects that."""
    column, like = spelling
    date, form = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text), re.fullmatch(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)", like)
    if date and form and column.kind == "date" and len(order := column.proven & {"dmy", "mdy"}) == 1:
        first, second = (date[3], date[2]) if "dmy" in order else (date[2], date[3])
        return form[1].join([first, second, date[1][-len(form[2]) :]])
    amount, cents = re.fullmatch(r"(-?\d+)(?:[.,](\d))?", text), re.search(r"\d([.,])\d\d$", like)
    if amount and cents and column.kind == "number":
        return f"{amount[1]}{cents[1]}{amount[2] or 0}0"
    return text


def _same_bytes(path: Path, text: str, encoding: str) -> str:
    """Makes sure that the text encodes back to the file, whatever was guessed. Returns the BOM that this takes."""
    with open_resolved(path) as file:
        content = file.read()
    for bom in ("", BOM):
        if (bom + text).encode(encoding, "replace") == content:
            return bom
    raise Problem(f"A change would alter other bytes of {path.name}. Make a UTF-8 copy with spreadsheet_convert.")


def csv_text(value: Cell, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    text = text_of(value)
    is_code = isinstance(value, str) and re.match(r"\s*[=+\-@].", text, re.DOTALL)
    return f"'{text}" if is_code and all(read_number(text, either) is None for either in ".,") else text
