"""Creating is changing an empty file. Nothing is saved unless every step succeeds."""

import io
import re
from pathlib import Path

import xlsxwriter  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved, replace_resolved
from brain.core.base.phrases import some
from brain.toolkit.formats.design.themes import DEFAULT, THEMES, WHITE, Theme
from brain.toolkit.formats.kinds import ZIP
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import letters, position
from skills.spreadsheets.charts import add_chart, renew_charts
from skills.spreadsheets.csv_writing import write_text
from skills.spreadsheets.formulas import calculate, why_uncomputable
from skills.spreadsheets.looks import apply_theme
from skills.spreadsheets.package import BOOK_ORDER, Package, child
from skills.spreadsheets.printing import fit_to_page, is_set_up, new_page
from skills.spreadsheets.rows import change_rows
from skills.spreadsheets.specs import Sheet, Style
from skills.spreadsheets.styles import Styles
from skills.spreadsheets.worksheet import Worksheet

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"


def write(path: Path, source: Path | None, sheets: list[Sheet], theme: str = "blue") -> str:
    book, suffix = Book(source) if source else None, path.suffix.lower()
    if source and source.suffix.lower() != suffix:
        raise Problem(f"The changed copy is of the same kind as {source.name}, so end its name with {source.suffix}.")
    if book and book.export:
        raise Problem(f"{book.path.name} is not a workbook or CSV. Make an xlsx copy with spreadsheet_convert.")
    if book.text if book else suffix in (".csv", ".tsv"):
        content, notes = write_text(book, sheets, "\t" if suffix == ".tsv" else ",")
    elif book or suffix == ".xlsx":
        content, notes = _write_workbook(path, book, sheets, THEMES[theme])
    else:
        raise Problem(f"{path.name} must end in .xlsx, .csv or .tsv.")
    replace_resolved(path, content)
    if any(isinstance(value, str) and value.startswith("=") for sheet in sheets for value in sheet.values()):
        notes.append('Text that begins with "=" stayed text. A formula is written {"formula": "SUM(B2:B9)"}.')
    return "\n".join([f"Saved {path}.", *notes])


def _check_name(name: str) -> str:
    if len(name) > 31 or re.search(r"[\[\]:*?/\\\x00-\x1f]|^'|'$", name):
        raise Problem(f"{name!r} cannot name a sheet. Use at most 31 characters, and none of [ ] : * ? / \\")
    return name


def _open(book: Book | None, sheets: list[Sheet]) -> Package:
    if book:
        with open_resolved(book.path) as file:
            content = file.read()
        if not content.startswith(ZIP) or b"opendocument" in content[:100] or book.path.suffix.lower() == ".ods":
            cure = "Make an xlsx copy with spreadsheet_convert"
            raise Problem(f"{book.path.name} cannot be changed without loss. {cure}.")
        return Package(content)
    for number, sheet in enumerate(sheets, 1):
        sheet.name = _check_name(sheet.name or f"Sheet{number}")
    with xlsxwriter.Workbook(blank := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.add_worksheet(sheets[0].name)
    return Package(blank.getvalue())


def _write_workbook(path: Path, book: Book | None, sheets: list[Sheet], theme: Theme) -> tuple[bytes, list[str]]:
    package, notes = _open(book, sheets), [*book.lost] if book else []
    kind = package.retype(_XLSX)  # The formula library takes no other, but leaves macros alone.
    reason = why_uncomputable(path, package) if book else ""
    styles, parts, arrays = Styles(package), dict[str, str](), dict[str, list[str]]()
    # Rows move first, so that formulas which are given for other sheets are taken as they are written.
    moving = [spec for spec in sheets if book and book.find(spec.name) and (spec.rows or spec.delete_rows)]
    for spec in sorted(sheets, key=lambda spec: spec not in moving):
        wanted = spec.name or (book.grid().name if book else "")
        existing = package.sheets()
        spec.name = next((name for name in existing if name.strip().casefold() == wanted.strip().casefold()), wanted)
        if spec.name in parts or (spec.name in existing and not existing[spec.name]):
            raise Problem(f"The sheet {spec.name} is listed twice, or holds only a chart.")
        parts[spec.name] = existing.get(spec.name) or package.add_sheet(_check_name(spec.name))
        if book and spec.name not in existing:
            notes.append(f"Added the sheet {spec.name}.")
        if book and spec.name in existing and _changes_rows(book, spec):
            sheet, remarks = change_rows(package, parts[spec.name], styles, book, spec)
        else:
            remarks = _fill(sheet := Worksheet(package, parts[spec.name], styles), spec)
        notes += remarks + _set_cells(sheet, spec)
        arrays |= {parts[spec.name]: sheet.arrays} if sheet.arrays else {}
    package.drop_calculation_order()
    child(package.workbook, "calcPr", BOOK_ORDER).set("fullCalcOnLoad", "1")
    child(package.workbook, "calcPr").attrib.pop("calcCompleted", None)
    if arrays:  # Only a first calculation shows which of them spill.
        package = Package(calculate(package, reason)[0])
        for part, addresses in arrays.items():
            Worksheet(package, part, Styles(package)).mark_arrays(addresses)
    content, report = calculate(package, reason)
    notes += report
    # Widths and charts come last, because they depend on what the formulas give.
    package, computed = Package(content), Book(path, content)
    package.retype(kind)
    if book:
        renew_charts(package, computed)
    for spec in sheets:
        if (new := not book or spec.name not in book.names) or spec.charts:
            notes += _finish(package, computed, parts[spec.name], spec, theme, new=new)
    return package.content(), notes


def _changes_rows(book: Book, spec: Sheet) -> bool:
    return bool(spec.rows or spec.columns or spec.delete_rows) and any(map(any, book.grid(spec.name).rows()))


def _fill(sheet: Worksheet, spec: Sheet) -> list[str]:
    """An empty sheet."""
    last = 1 if spec.columns else 0
    if spec.columns:
        sheet.add_rows(1, 1, [list(spec.columns)])
        sheet.style(Style(range=f"A1:{letters(len(spec.columns))}1", bold=True, color=WHITE, fill=DEFAULT.accent))
        sheet.freeze_header()
    sheet.add_rows(last + 1, 1, spec.rows)
    return [f"{spec.name}: wrote rows {last + 1} to {last + len(spec.rows)}."] if spec.rows else []


def _set_cells(sheet: Worksheet, spec: Sheet) -> list[str]:
    for address, value in spec.cells.items():
        sheet.set(*position(address), value)
    for style in spec.styles:
        sheet.style(style)
    lost = some(sheet.overwritten)
    return [f"{spec.name}: values took the place of the formulas in {lost}."] if lost else []


def _finish(package: Package, book: Book, part: str, spec: Sheet, theme: Theme, *, new: bool) -> list[str]:
    """Its look, its charts and its printed page."""
    rows = list(book.grid(spec.name).rows())
    if new:
        header = apply_theme(Worksheet(package, part, Styles(package)), rows, spec, theme)
        # A repeated row would bring along a strip of any chart beside it.
        new_page(package, part, spec.name, 0 if spec.charts else header)
    places = [(chart.type, add_chart(package, book, spec.name, part, chart, theme)) for chart in spec.charts]
    notes = [f"{spec.name}: the {kind} chart is at {at}." for kind, at in places]
    if not is_set_up(package.xml(part)):
        fit_to_page(package, part, len(rows), len(rows[0]) if rows else 0)
        if not new:
            notes.append(f"{spec.name} is now scaled in print, so that no chart is cut.")
    return notes
