"""Copies of a spreadsheet in other formats, and pictures of it."""

import csv
import io
import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from brain.toolkit.formats.files import load, save
from brain.toolkit.formats.kinds import ZIP
from skills.spreadsheets.books import Book, OldWorkbook
from skills.spreadsheets.cells import LAST_COLUMN, LAST_ROW, text_of
from skills.spreadsheets.csv_writing import csv_text
from skills.spreadsheets.package import Package, child
from skills.spreadsheets.printing import column_widths, scale_to_pages
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table
from skills.spreadsheets.worksheet import LONGEST_TEXT, ORDER

MOST_PICTURES, RENDERED_SIDE = 4, 1500
PORTRAIT_WIDTH = 665  # pixels


def to_text(source: Path, path: Path, sheet: str, encoding: str) -> str:
    book = Book(source, encoding=encoding)
    grid, count = book.grid(sheet), 0
    separator = book.text.separator if book.text and book.text.separator != "\t" else ","
    writer = csv.writer(text := io.StringIO(), delimiter="\t" if path.suffix.lower() == ".tsv" else separator)
    for row in grid.rows():
        writer.writerow([csv_text(cell, ".") if type(cell) is str else text_of(cell) for cell in row])
        count += 1
    save(path, text.getvalue().encode("utf-8-sig"))
    notes = [f"Saved {path}, {count:,} rows in UTF-8.", *book.notes, *book.marks(grid.name).hidden()]
    if not book.text and not book.export:
        notes.append("It holds values only: no formulas, formats, comments or charts.")
    others = [name for name in book.names if name != grid.name]
    return "\n".join(notes + ([f"This is the sheet {grid.name}. Left out: {some(others)}."] if others else []))


def to_xlsx(source: Path, made: Path, encoding: str) -> tuple[str, list[str]]:
    """Makes it, or returns the kind of file that LibreOffice must make it from. Then come the notes."""
    notes = ["LibreOffice made it. Macros are left out, and the look may differ."]
    try:
        book = Book(source, encoding=encoding)
    except OldWorkbook as old:
        return old.kind, notes
    if book.text or book.export:
        content, notes = _from_text(book)
        save(made, content)
        return "", book.notes + notes
    content = book.content()
    if book.is_xlsx and _is_plain(content):
        save(made, content)
        return "", book.notes
    names = zipfile.ZipFile(io.BytesIO(content)).namelist() if content.startswith(ZIP) else []
    if book.is_xlsx:
        return "xlsm", book.notes + notes
    return "ods" if "content.xml" in names else "xlsb" if names else "xls", notes  # Its notes only ask for this copy.


def _is_plain(content: bytes) -> bool:
    """Excel refuses a template or a file with macros under the name .xlsx."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        types = archive.read("[Content_Types].xml") if "[Content_Types].xml" in archive.namelist() else b""
        return b"spreadsheetml.sheet.main" in types and b"purl.oclc.org" not in archive.read("xl/workbook.xml")


def _from_text(book: Book) -> tuple[bytes, list[str]]:
    """With numbers and dates as the reading tools understand them."""
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    notes: list[str] = []
    with xlsxwriter.Workbook(result := io.BytesIO(), options) as workbook:
        formats = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
        looks = {kind: workbook.add_format({"num_format": code}) for kind, code in formats.items()}
        bold, titles = workbook.add_format({"bold": True}), set[str]()
        for number, name in enumerate(book.names, 1):
            title = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", name)[:31].strip()
            sheet = workbook.add_worksheet(title if title and title.casefold() not in titles else f"Table {number}")
            titles.add(title.casefold())
            table = Table(grid := book.grid(name), Hints())
            notes += [note for note in table.notes() if not note.startswith("Not counted")]
            converted = dict(table.rows())
            for row, cells in enumerate(grid.rows()):
                if row >= LAST_ROW or len(cells) > LAST_COLUMN or any(len(str(c)) > LONGEST_TEXT for c in cells):
                    raise Problem(f"Row {row + 1:,} of {book.path.name} does not fit a workbook. Keep it as CSV.")
                for column, cell in enumerate(map(_day, converted.get(row + 1, cells))):
                    sheet.write(row, column, cell, bold if row + 1 == table.header_row else looks.get(type(cell)))
            sheet.autofit()
    return result.getvalue(), notes


def _day(cell: Any) -> Any:
    return cell.date() if type(cell) is datetime and cell.time() == time() else cell


def to_print(source: Path, ready: Path, sheet: str, to_look: bool) -> list[str]:
    """A copy that prints well. `to_look` adds the rows' numbers and the columns' letters, and lifts print areas."""
    book = Book(source)
    package = Package(book.content(), changing=False)
    entries, notes = list(child(package.workbook, "sheets")), []
    if sheet:
        names = [entry.get("name") for entry in entries]
        chosen = sheet if sheet in names else book.grid(sheet).name
        for entry in entries:
            entry.set("state", "visible" if entry.get("name") == chosen else "hidden")
        for view in package.workbook.iterfind("{*}bookViews/*"):
            view.set("activeTab", str(names.index(chosen)))
    elif book.hidden:
        notes.append(f"Hidden sheets are left out: {some(book.hidden)}.")
    shown = [entry.get("name") for entry in entries if entry.get("state", "visible") == "visible"]
    areas = package.workbook.xpath("*/*[@name='_xlnm.Print_Area']")
    for area in areas:
        owner = dict(enumerate(entries)).get(int(area.get("localSheetId", -1)))
        if to_look or owner is None or owner.get("name") not in shown:  # LibreOffice prints a hidden sheet's area.
            area.getparent().remove(area)
        else:
            notes.append(f"Only the print area {area.text} is printed.")
    for name, part in package.sheets().items():
        if part and name in shown:
            _lay_out(package, part, len(next(book.grid(name).rows(), [])), to_look)
            if book.marks(name).hidden():
                notes.append(f"{name} has hidden rows or columns, which are left out.")
    save(ready, package.content())
    return book.notes + notes


def _lay_out(package: Package, part: str, columns: int, to_look: bool) -> None:
    """One page wide, unless its owner has set it up for printing."""
    root = package.xml(part)
    if to_look:
        child(root, "printOptions", ORDER).attrib.update({"headings": "1", "gridLines": "1"})
    if root.xpath("*[local-name()='pageSetup'][@scale != '100'] | */*[@fitToPage='1' or @fitToPage='true']"):
        return
    setup, drawings = scale_to_pages(root, 1, 0), package.linked_xml(part, "drawing")
    columns = max([columns, *(int(edge.text) + 4 for d in drawings for edge in d.iterfind(".//{*}from/{*}col"))])
    if sum(column_widths(root, columns)) > PORTRAIT_WIDTH:
        setup.set("orientation", "landscape")


def draw(pdf: Path, first: int) -> tuple[list[Path], str]:
    """Pictures beside the PDF, and what they show."""
    from brain.toolkit.formats.pdf import open_pdf, page_as_png

    with open_pdf(load(pdf)) as pages:
        if first > (count := len(pages)):
            raise Problem(f"It has {count} pages.")
        numbers = range(first, min(first + MOST_PICTURES, count + 1))
        drawn = [page_as_png(pages, number, pdf.parent, RENDERED_SIDE) for number in numbers]
    more = f" Go on with page={numbers.stop}." if numbers.stop <= count else ""
    return drawn, f"Pages {first} to {numbers[-1]} of {count}.{more}"
