"""What the library leaves out of an ods file: durations of a day or more, formulas without values, and currencies."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, BinaryIO

from skills.spreadsheets.cells import LAST_COLUMN, LAST_ROW, letters
from skills.spreadsheets.formats import LOCAL, Currencies, local_among
from skills.spreadsheets.marks import chunks
from skills.spreadsheets.values import is_currency

CONTENT = "content.xml"
_DURATION = re.compile(rb'time-value="((-?)PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S)"')
_FORMULA = re.compile(rb"<table:table-cell [^>]*?table:formula=\"[^\"]*\"[^>]*>")
_NAMESPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
_OFFICE, _TABLE, _STYLE, _NUMBER = map(_NAMESPACE, ("office", "table", "style", "datastyle"))
_STYLES = (f"{_STYLE}style", *(f"{_NUMBER}{kind}-style" for kind in ("currency", "number", "text")))
_MOST_REPEATS = 10_000_000  # A few bytes can repeat an amount over a whole sheet.


class Ods:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.durations: dict[str, timedelta] = {}  # by the text that the library gives for them
        self.lacks_values = False
        for chunk in chunks(archive, CONTENT):
            for text, minus, hours, minutes, seconds in _DURATION.findall(chunk):
                if minus or int(hours) >= 24:
                    span = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
                    self.durations[text.decode()] = -span if minus else span
            if b"table:formula=" in chunk:
                self.lacks_values |= any(b"value" not in cell for cell in _FORMULA.findall(chunk) if cell[-2:] == b"/>")

    def with_durations(self, rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        return ([self.durations.get(cell, cell) if type(cell) is str else cell for cell in row] for row in rows)


def currencies_in(file: BinaryIO) -> dict[int, Currencies]:
    """By the sheet's position."""
    styles, found = _Styles(), defaultdict[int, Currencies](dict)
    sheet, row, room, columns = 0, 1, _MOST_REPEATS, list[str]()
    for element in _elements(file):
        if element.tag in _STYLES:
            styles.add(element)
        elif not styles.signs:
            break
        elif element.tag == f"{_TABLE}table":
            sheet, row, columns = sheet + 1, 1, []
        elif element.tag == f"{_TABLE}table-column":
            repeats = min(_repeats(element, "columns"), LAST_COLUMN - len(columns))
            columns += [element.get(f"{_TABLE}default-cell-style-name", "")] * repeats
        else:
            rows = range(row, min(row + _repeats(element, "rows"), LAST_ROW + 1))
            for column, style in _amounts(element, columns):
                if (currency := styles.currency(style)) and (room := room - len(rows)) >= 0:
                    found[sheet].setdefault(letters(column + 1), {}).update(dict.fromkeys(rows, currency))
            row = rows.stop
    return found


def _elements(file: BinaryIO) -> Iterator[Any]:
    """Styles come before the cells, and a table after its rows."""
    from lxml import etree  # type: ignore[import-untyped]

    tags = [*_STYLES, *(f"{_TABLE}table{part}" for part in ("", "-column", "-row"))]
    with zipfile.ZipFile(file) as archive:
        for name in filter(archive.namelist().__contains__, ("styles.xml", CONTENT)):
            for _, element in etree.iterparse(archive.open(name), tag=tags, resolve_entities=False, recover=True):
                if next(element.iterancestors(f"{_OFFICE}master-styles", "{*}frame"), None) is None:
                    yield element
                element.clear()


def _repeats(element: Any, what: str) -> int:
    given = element.get(f"{_TABLE}number-{what}-repeated", "")
    return int(given) if given.isdecimal() else 1


def _amounts(row: Any, columns: list[str]) -> Iterator[tuple[int, str]]:
    """The column and the style of each number."""
    start, default = 0, row.get(f"{_TABLE}default-cell-style-name")
    for cell in row.iterchildren(f"{_TABLE}*"):
        end = min(start + _repeats(cell, "columns"), LAST_COLUMN)
        if cell.get(f"{_OFFICE}value") is not None:
            own = cell.get(f"{_TABLE}style-name", default)
            yield from ((column, own or "".join(columns[column : column + 1])) for column in range(start, end))
        start = end


class _Styles:
    def __init__(self) -> None:
        self.signs: dict[str, str] = {}  # by number format
        self._cells: dict[str, tuple[str, str]] = {}  # by cell style, its number format and its parent

    def add(self, style: Any) -> None:
        name = style.get(f"{_STYLE}name")
        if style.get(f"{_STYLE}family") == "table-cell":
            self._cells[name] = style.get(f"{_STYLE}data-style-name"), style.get(f"{_STYLE}parent-style-name")
        elif style.tag.startswith(_NUMBER):
            texts = ((text.text or "").strip(" \xa0()-") for text in style.iterfind(f"{_NUMBER}text"))
            symbol = style.findtext(f"{_NUMBER}currency-symbol")
            sign = next(filter(is_currency, texts), "") if symbol is None else symbol.strip() or LOCAL
            # The format for positive numbers, which comes first, stands for one that only shows text or a dash.
            others = (self.signs.get(link.get(f"{_STYLE}apply-style-name")) for link in style.iterfind(f"{_STYLE}map"))
            if sign := sign or next(filter(None, others), ""):
                self.signs[name] = sign
            else:
                self.signs.pop(name, None)

    def currency(self, name: str) -> str | None:
        for _ in self._cells:  # Parents may run in a circle.
            own, name = self._cells.get(name, ("", ""))
            if own or not name:
                return local_among(self.signs.values()) if (sign := self.signs.get(own)) == LOCAL else sign
        return None
