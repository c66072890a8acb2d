"""Creating is changing an empty file. Nothing is saved unless every step succeeds."""

import csv
import io
import itertools
import re
from pathlib import Path

import xlsxwriter  # type: ignore[import-untyped]

from brain.errors import Problem
from brain.formats.decoding import BOM
from brain.formats.kinds import ZIP
from brain.safety.files import open_resolved, replace_resolved
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import letters, position, text_of
from skills.spreadsheets.charts import add_chart
from skills.spreadsheets.formulas import calculate, obstacle
from skills.spreadsheets.package import Package, child
from skills.spreadsheets.specs import Cell, Formula, Hints, Sheet, Style
from skills.spreadsheets.styles import Styles
from skills.spreadsheets.tables import Table
from skills.spreadsheets.values import kind_of, read_number
from skills.spreadsheets.worksheet import Worksheet

LARGEST_TEXT_MB = 100
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_BOOK_ORDER = """fileVersion fileSharing workbookPr AlternateContent revisionPtr workbookProtection bookViews sheets
    functionGroups externalReferences definedNames calcPr""".split()


def write(path: Path, source: Path | None, sheets: list[Sheet]) -> str:
    book, suffix = Book(source) if source else None, path.suffix.lower()
    if source and source.suffix.lower() != suffix:
        raise Problem(f"The changed copy is of the same kind as {source.name}, so end its name with {source.suffix}.")
    if book.text if book else suffix in (".csv", ".tsv"):
        content, notes = _write_text(book, sheets, "\t" if suffix == ".tsv" else ",")
    elif book or suffix == ".xlsx":
        content, notes = _write_workbook(path, book, sheets)
    else:
        raise Problem(f"{path.name} must end in .xlsx, .csv or .tsv.")
    replace_resolved(path, content)
    if any(isinstance(value, str) and value.startswith("=") for sheet in sheets for value in _values(sheet)):
        notes.append('Text that begins with "=" stayed text. A formula is written {"formula": "SUM(B2:B9)"}.')
    return "\n".join([f"Saved {path}.", *notes])


def _values(sheet: Sheet) -> list[Cell]:
    return [*sheet.columns, *itertools.chain(*sheet.rows), *sheet.cells.values()]


def _end(book: Book, name: str, spec: Sheet) -> tuple[Table, int]:
    """The table that rows are added to, and the sheet's last row."""
    table = Table(grid := book.grid(name), Hints())
    last = max((number for number, row in enumerate(grid.rows(), 1) if any(cell != "" for cell in row)), default=0)
    if spec.columns and last:
        raise Problem(f"{name} has rows already, so it takes no columns. Change its header with cells.")
    if spec.rows and table.aside.get(last) == "total":
        raise Problem(f"{name} ends with totals in row {last}. Use cells to put the new rows there, and totals below.")
    return table, last


def _write_text(book: Book | None, sheets: list[Sheet], separator: str) -> tuple[bytes, list[str]]:
    spec, text = sheets[0], book.text if book else None
    if len(sheets) > 1 or spec.styles or spec.charts or any(isinstance(value, Formula) for value in _values(spec)):
        raise Problem("A CSV file holds one sheet, with no formulas, styles or charts. Make an .xlsx file for those.")
    # Excel needs the BOM to take a file for UTF-8.
    encoding, bom, lines, mark, last = "utf-8", BOM, [], ".", 0
    records: list[tuple[str, list[str]]] = []  # as written, which is "" once changed, and as cells
    if book and text:
        if book.path.stat().st_size > LARGEST_TEXT_MB << 20:
            raise Problem(f"{book.path.name} is over {LARGEST_TEXT_MB} MB, too much to change. Use the shell.")
        table, last = _end(book, book.names[0], spec)
        proven = {choice for column in table.columns if column.kind == "number" for choice in column.proven}
        encoding, separator, lines, start = text.encoding, text.separator, list(text.lines()), text.skipped
        bom = _same_bytes(book.path, "".join(lines), encoding)
        mark = "," if "," in proven or (separator == ";" and "." not in proven) else "."
        for end, row in text.records():
            records.append(("".join(lines[start:end]), row))
            start = end
    ending = next((found[0] for line in lines[:1] if (found := re.search(r"\r\n|\r|\n", line))), "\r\n")
    added: list[list[Cell]] = [list(spec.columns), *spec.rows] if spec.columns else spec.rows
    changes = {(r, c): value for r, row in enumerate(added, last + 1) for c, value in enumerate(row, 1)}
    for (number, column), value in (changes | {position(at): value for at, value in spec.cells.items()}).items():
        records += [("", []) for _ in range(number - len(records))]
        row = records[number - 1][1]
        row += [""] * (column - len(row))
        row[column - 1] = _csv_text(value, mark)
        records[number - 1] = ("", row)
    result = io.StringIO()
    result.writelines(lines[: text.skipped] if text else [])
    for written, row in records:
        if not written:  # With CRLF as its line end, the writer quotes both of those characters.
            csv.writer(line := io.StringIO(), delimiter=separator).writerow(row)
            written = line.getvalue().removesuffix("\r\n") + ending
        result.write(written if written.endswith(("\n", "\r")) else written + ending)
    try:
        return (bom + result.getvalue()).encode(encoding), [f"It has {len(records):,} rows."]
    except UnicodeEncodeError as error:
        lacks = f"{encoding}, which lacks {error.object[error.start]!r}"
        raise Problem(f"The file seems to be {lacks}. Make a UTF-8 copy with spreadsheet_convert.") from None


def _same_bytes(path: Path, text: str, encoding: str) -> str:
    """Makes sure that the text encodes back to the file, whatever was guessed. Returns the BOM that this takes."""
    with open_resolved(path) as file:
        content = file.read()
    for bom in ("", BOM):
        if (bom + text).encode(encoding, "replace") == content:
            return bom
    raise Problem(f"A change would alter other bytes of {path.name}. Make a UTF-8 copy with spreadsheet_convert.")


def _csv_text(value: Cell, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    text = text_of(value)
    runs = isinstance(value, str) and re.match(r"\s*[=+\-@].", text, re.DOTALL) and read_number(text, mark) is None
    return f"'{text}" if runs else text


def _check_name(name: str) -> str:
    if len(name) > 31 or re.search(r"[\[\]:*?/\\\x00-\x1f]|^'|'$", name):
        raise Problem(f"{name!r} cannot name a sheet. Use at most 31 characters, and none of [ ] : * ? / \\")
    return name


def _open(book: Book | None, sheets: list[Sheet]) -> Package:
    if book:
        with open_resolved(book.path) as file:
            content = file.read()
        if not content.startswith(ZIP) or b"opendocument" in content[:100] or book.path.suffix.lower() == ".ods":
            raise Problem(f"{book.path.name} cannot be changed without loss. Save it as xlsx, or create a new file.")
        return Package(content)
    for number, sheet in enumerate(sheets, 1):
        sheet.name = _check_name(sheet.name or f"Sheet{number}")
    with xlsxwriter.Workbook(blank := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.add_worksheet(sheets[0].name)
    return Package(blank.getvalue())


def _write_workbook(path: Path, book: Book | None, sheets: list[Sheet]) -> tuple[bytes, list[str]]:
    package, notes = _open(book, sheets), list[str]()
    kind = package.retype(_XLSX)  # The formula library takes no other, but leaves macros alone.
    reason = obstacle(path, package) if book else ""
    styles, parts, arrays = Styles(package), dict[str, str](), dict[str, list[str]]()
    for spec in sheets:
        wanted = spec.name or (book.grid().name if book else "")
        existing = package.sheets()
        spec.name = next((name for name in existing if name.strip().casefold() == wanted.strip().casefold()), wanted)
        if spec.name in parts or (spec.name in existing and not existing[spec.name]):
            raise Problem(f"The sheet {spec.name} is listed twice, or holds only a chart.")
        parts[spec.name] = existing.get(spec.name) or package.add_sheet(_check_name(spec.name))
        notes += [f"Added the sheet {spec.name}."] * bool(book and spec.name not in existing)
        sheet = Worksheet(package, parts[spec.name], styles)
        notes += _fill(sheet, spec, book if spec.name in existing else None)
        arrays |= {parts[spec.name]: sheet.arrays} if sheet.arrays else {}
    package.drop_calculation_order()
    child(package.workbook, "calcPr", _BOOK_ORDER).set("fullCalcOnLoad", "1")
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
    for spec in sheets:
        if not book or spec.name not in book.names:
            _fit(Worksheet(package, parts[spec.name], Styles(package)), computed, spec.name)
        for chart in spec.charts:
            at = add_chart(package, computed, spec.name, parts[spec.name], chart)
            notes.append(f"{spec.name}: the {chart.type} chart is at {at}.")
    return package.content(), notes


def _fill(sheet: Worksheet, spec: Sheet, book: Book | None) -> list[str]:
    last, left, like_last = 0, 1, False
    if book and (spec.rows or spec.columns):
        table, last = _end(book, spec.name, spec)
        last, left, like_last = max(last, sheet.last_formula_row()), min(table.names, default=0) + 1, table.count > 0
    if spec.columns:
        sheet.append(0, 1, [list(spec.columns)], like_last=False)
        sheet.style(Style(range=f"A1:{letters(len(spec.columns))}1", bold=True, color="FFFFFF", fill="1F3A5F"))
        for column, value in enumerate(spec.rows[0] if spec.rows else [], 1):
            if isinstance(value, Formula) or kind_of(value) == "date" or type(value) in (int, float):
                sheet.style(Style(range=f"{letters(column)}1", align="right"))
        sheet.freeze_header()
        last = 1
    sheet.append(last, left, spec.rows, like_last=like_last)
    for address, value in spec.cells.items():
        sheet.set(*position(address), value)
    for style in spec.styles:
        sheet.style(style)
    return [f"{spec.name}: wrote rows {last + 1} to {last + len(spec.rows)}."] * bool(spec.rows)


def _fit(sheet: Worksheet, book: Book, name: str) -> None:
    rows = list(itertools.islice(book.grid(name).rows(), 1000))
    # A title alone in its row runs over into the empty cells beside it.
    rows = [row for row in rows if len(row) - row.count("") > 1] or rows
    for column, cells in enumerate(zip(*rows, strict=True), 1):
        longest = max(len(f"{cell:,.2f} €" if type(cell) is float else text_of(cell)) for cell in cells)
        sheet.set_width(column, min(max(longest + 3, 9), 60), keep=True)
