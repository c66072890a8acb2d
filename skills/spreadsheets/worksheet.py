"""Changes one sheet's XML in place."""

import bisect
import contextlib
import copy
import re
from collections.abc import Iterable
from datetime import datetime

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from brain.core.base.errors import Problem
from skills.spreadsheets.cells import LAST_COLUMN, LAST_ROW, area_of, column_number, letters, position
from skills.spreadsheets.engine import unshare
from skills.spreadsheets.formulas import stored_form, works_on_arrays
from skills.spreadsheets.package import Element, Package, add, child
from skills.spreadsheets.references import copied
from skills.spreadsheets.specs import Cell, Formula, Style
from skills.spreadsheets.styles import Styles

ORDER = """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges
    scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting
    dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties
    cellWatches ignoredErrors smartTags drawing""".split()
LONGEST_TEXT, MOST_STYLED = 32_767, 1_000_000
_ISO = re.compile(r"(19|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_OWN_CELL = re.compile(r"(?<![!\w$])\$?([A-Z]{1,3})(\d+)(?![\w(])")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_DATE, _DATE_AND_TIME = (Style(range="", number_format=code) for code in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm"))


class Worksheet:
    def __init__(self, package: Package, part: str, styles: Styles) -> None:
        self.root, self._styles = package.xml(part), styles
        self._data = child(self.root, "sheetData", ORDER)
        self._tables = package.linked_xml(part, "table")
        self._epoch = MAC_EPOCH if package.counts_from_1904() else WINDOWS_EPOCH
        self._rows: dict[int, Element] = {}
        number = 0
        for row in self._data:
            number = int(row.get("r", number + 1))
            row.set("r", str(number))
            self._rows[number] = row
        self._numbers = sorted(self._rows)
        self.overwritten: list[str] = []  # formulas that a value took the place of
        self.arrays: list[str] = []  # the cells whose new formulas may work on each cell of a range in turn
        self._cells: dict[int, dict[int, Element]] = {}
        merged = self.root.iterfind("{*}mergeCells/{*}mergeCell")
        arrays = self._data.xpath("*/*/*/@t[.='array']/..")
        self._blocks = [(area_of(e.get("ref")), "merged cells") for e in merged]
        self._blocks += [(area_of(e.get("ref")), "an array formula") for e in arrays]
        for dimension in self.root.findall("{*}dimension"):  # optional, and readers trust a stale one
            self.root.remove(dimension)

    def _row(self, number: int) -> dict[int, Element]:
        if number not in self._rows:
            place = bisect.bisect(self._numbers, number)
            self._rows[number] = row = add(self._data, "row", r=number)
            if place < len(self._numbers):
                self._rows[self._numbers[place]].addprevious(row)
            self._numbers.insert(place, number)
        if number not in self._cells:
            self._rows[number].attrib.pop("spans", None)
            self._cells[number], column = {}, 0
            for cell in self._rows[number].iterfind("{*}c"):
                column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                cell.set("r", f"{letters(column)}{number}")
                self._cells[number][column] = cell
        return self._cells[number]

    def _cell(self, row: int, column: int) -> Element:
        if row > LAST_ROW or column > LAST_COLUMN:
            raise Problem(f"A sheet has at most {LAST_ROW:,} rows and {LAST_COLUMN:,} columns.")
        if column not in (cells := self._row(row)):
            later = min((other for other in cells if other > column), default=0)
            cells[column] = cell = add(self._rows[row], "c", r=f"{letters(column)}{row}")
            if later:
                cells[later].addprevious(cell)
            if (span := self._span(column)) is not None and span.get("style"):
                cell.set("s", span.get("style"))
        return cells[column]

    def _span(self, column: int) -> Element:
        spans = next(self.root.iterchildren("{*}cols"), ())
        return next((span for span in spans if int(span.get("min")) <= column <= int(span.get("max"))), None)

    def set(self, row: int, column: int, value: Cell) -> None:
        cell, address = self._cell(row, column), f"{letters(column)}{row}"
        self._check(row, column, address)
        if len(cell) and cell.find("{*}f") is not None:
            old = self.formulas(row).get(column)
            if old and not isinstance(value, Formula):
                self.overwritten.append(f"{address} (={old})")
        del cell[:]
        for name in ("t", "cm", "vm"):
            cell.attrib.pop(name, None)
        if isinstance(value, Formula):
            add(cell, "f").text = stored_form(value.formula, address)
            if works_on_arrays(value.formula):
                self.arrays.append(address)
        elif isinstance(value, str) and _ISO.fullmatch(value) and self._set_date(cell, value):
            return
        elif isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15):  # Excel keeps 15 digits
            if len(str(value)) > LONGEST_TEXT:
                raise Problem(f"{address}: a cell holds at most {LONGEST_TEXT:,} characters. Split the text.")
            cell.set("t", "inlineStr")
            text = add(add(cell, "is"), "t", **{"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
            text.text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        elif value is not None:
            cell.set("t", "b" if isinstance(value, bool) else "n")
            add(cell, "v").text = repr(+value)

    def _set_date(self, cell: Element, text: str) -> bool:
        with contextlib.suppress(ValueError):
            serial = to_excel(datetime.fromisoformat(text), self._epoch)  # type: ignore[no-untyped-call]
            add(cell, "v").text = repr(serial)
            if not self._styles.is_date(int(cell.get("s", 0))):
                self._restyle(cell, _DATE_AND_TIME if ":" in text else _DATE)
            return True
        return False

    def _check(self, row: int, column: int, address: str) -> None:
        for area, what in self._blocks:
            if area.holds(row, column) and (row, column) != area[:2]:
                raise Problem(f"{address} is part of {what}. Set {letters(area.left)}{area.top} instead.")
        for table in self._tables:
            area = area_of(table.get("ref"))
            if row == area.top and area.holds(row, column) and table.get("headerRowCount") != "0":
                raise Problem(f"{address} names a column of an Excel table, which formulas rely on. Leave it.")

    def formulas(self, row: int) -> dict[int, str]:
        """By column."""
        cells = self._row(row) if row in self._rows else {}
        found = {column: formula for column, cell in cells.items() if (formula := cell.find("{*}f")) is not None}
        if any(formula.get("t") == "shared" for formula in found.values()):
            unshare(self._data.findall("*/*/{*}f"))
        return {column: formula.text for column, formula in found.items() if formula.text}

    def reword(self, row: int, column: int, formula: str) -> None:
        self._cell(row, column).find("{*}f").text = formula

    def is_prepared(self, row: int) -> bool:
        """It has formulas that wait for input from its own empty cells, and nothing else."""
        formulas = self.formulas(row)
        if not formulas or any(len(cell) for column, cell in self._row(row).items() if column not in formulas):
            return False
        inputs = (found for text in formulas.values() for found in _OWN_CELL.findall(text))
        return any(int(number) == row and column_number(name) not in formulas for name, number in inputs)

    def has_rows_after(self, row: int) -> bool:
        return any(self._rows[number].find("*/*") is not None for number in self._numbers if number > row)

    def fill(self, source: int, row: int, columns: Iterable[int]) -> None:
        """Copies the formulas of those columns, as the fill handle does."""
        formulas = self.formulas(source)
        for column in (column for column in columns if column in formulas):
            original, cell = self._cell(source, column), self._cell(row, column)
            cell[:] = [formula := copy.deepcopy(original.find("{*}f"))]
            formula.text = copied(formulas[column], row - source)
            cell.attrib.pop("t", None)
            if formula.get("ref"):
                formula.set("ref", cell.get("r"))

    def mark_arrays(self, addresses: list[str]) -> None:
        """Unmarked, Excel takes one row of the ranges in SUM(A1:A9*B1:B9). One that spills has been marked already."""
        for address in addresses:
            for formula in self._cell(*position(address)).iterfind("{*}f"):
                if not formula.get("t"):
                    formula.attrib.update({"t": "array", "ref": address})

    def add_rows(self, top: int, left: int, rows: list[list[Cell]], like: int = 0) -> list[int]:
        """They take the look of the row `like`, and its formulas where they give no value. Returns those columns."""
        looks = {column: cell.get("s") for column, cell in self._row(like).items() if cell.get("s")} if like else {}
        patterns, filled = self._filled_down(like) if like else [], set[int]()
        for number, row in enumerate(rows, top):
            given = {column: value for column, value in enumerate(row, left) if value is not None}
            for column, look in looks.items():
                self._cell(number, column).set("s", look)
            for column, value in given.items():
                self.set(number, column, value)
            if given and patterns:
                missing = [column for column in patterns if column not in given | self.formulas(number)]
                self.fill(like, number, missing)
                filled.update(missing)
        return sorted(filled)

    def _filled_down(self, row: int) -> list[int]:
        """The columns whose formula works on its own row, unlike a summary that stands beside the table."""
        own = re.compile(rf"(?<![!\w$:])\$?[A-Z]{{1,3}}{row}(?![\w(])|:[A-Z]{{1,3}}{row}\b|\[@|#This Row|ROW\(\)")
        above = self.formulas(row - 1)
        return [c for c, text in self.formulas(row).items() if own.search(text) or copied(above.get(c, ""), 1) == text]

    def _restyle(self, cell: Element, style: Style) -> None:
        cell.set("s", str(self._styles.changed(int(cell.get("s", 0)), style)))

    def style(self, style: Style) -> None:
        top, left, bottom, right = area_of(style.range)
        # A whole row or column means as far as the sheet is used.
        rows = range(top, (bottom if bottom < LAST_ROW else max(self._numbers, default=1)) + 1)
        if right == LAST_COLUMN:
            right = max((column for n in self._numbers if n in rows for column in self._row(n)), default=1)
        if len(rows) * (right - left + 1) > MOST_STYLED:
            raise Problem(f"{style.range} has over {MOST_STYLED:,} cells. Style only those in use.")
        for column in range(left, right + 1):
            if style.width:
                self.set_width(column, style.width)
            if style.model_fields_set - {"range", "width"}:
                for row in rows:
                    self._restyle(self._cell(row, column), style)

    def set_width(self, column: int, width: float, *, keep: bool = False) -> None:
        if (span := self._span(column)) is not None and keep:
            return
        spans = child(self.root, "cols", ORDER)
        if span is None:
            span = add(spans, "col", min=column, max=column)
        for first, last in ((int(span.get("min")), column - 1), (column + 1, int(span.get("max")))):
            if first <= last:
                spans.append(rest := copy.deepcopy(span))
                rest.attrib.update({"min": str(first), "max": str(last)})
        span.attrib.update({"min": str(column), "max": str(column), "width": str(width), "customWidth": "1"})
        spans[:] = sorted(spans, key=lambda other: int(other.get("min")))

    def freeze_header(self) -> None:
        pane = {"ySplit": "1", "topLeftCell": "A2", "activePane": "bottomLeft", "state": "frozen"}
        child(self.view(), "pane").attrib.update(pane)

    def view(self) -> Element:
        view = child(child(self.root, "sheetViews", ORDER), "sheetView")
        view.set("workbookViewId", "0")
        return view
