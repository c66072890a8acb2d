"""What a sheet says only by its formats: amounts' currency, and in xlsx struck-out rows and leading zeros."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from brain.core.base.phrases import some
from skills.spreadsheets.cells import column_number, runs
from skills.spreadsheets.values import is_currency

if TYPE_CHECKING:
    from skills.spreadsheets.package import Element, Package

_STYLES = "xl/styles.xml"
# Such as [$€-407], "CHF" or a bare $. [$-409] names only a language.
_CURRENCY = re.compile(r'\[\$([^\]-]+)|" ?([A-Z]{3}|[A-Z]{1,2}\$) ?"|(?<!\[)([$€£¥₹₽₩₺₪])')
_BUILT_IN = (5, 6, 7, 8, 42, 44)  # Unless the file spells them out, these show the currency of whoever opens it.
LOCAL = "local currency"
Currencies = dict[str, dict[int, str]]  # by column and row
_PADDING = re.compile(rb'<numFmt numFmtId="(\d+)" formatCode="(000(?:0|\\?[- ]0)*)"')


def currencies_of(styles: list[int], codes: dict[int, str]) -> dict[int, str]:
    """By style, given each one's number format."""
    signs = {number: _sign(codes[number]) for number in set(styles) & codes.keys()}
    signs = dict.fromkeys(_BUILT_IN, local_among(signs.values())) | signs
    return {style: sign for style, number in enumerate(styles) if (sign := signs.get(number))}


def local_among(signs: Iterable[str]) -> str:
    """Scripts that write a format with no sign of its own mostly mean dollars."""
    return "$" if "$" in signs else LOCAL


def _sign(code: str) -> str:
    if found := _CURRENCY.search(code):
        return (found[1] or found[2] or found[3]).strip()
    words = (quoted or escaped.replace("\\", "") for quoted, escaped in re.findall(r'"([^"]*)"|((?:\\.)+)', code))
    return next(filter(is_currency, map(str.strip, words)), "")


def currency_notes(currencies: Currencies) -> list[str]:
    notes, plain = [], defaultdict[str, list[str]](list)
    for column in sorted(currencies, key=column_number):
        found: dict[str, int] = {}
        for row, currency in currencies[column].items():
            found.setdefault(currency, row)
        if len(found) > 1:
            listed = some([f"{currency} (first in row {row})" for currency, row in found.items()])
            notes.append(f"Column {column} mixes currencies: {listed}.")
        else:
            plain[next(iter(found))].append(column)
    notes += [f"Shown in {currency}: columns {some(columns)}." for currency, columns in plain.items()]
    return notes[:8]


def _format_of(element: "Element") -> int:
    given = element.get("numFmtId", "")
    return int(given) if given.isdecimal() else 0


class Formats:
    def __init__(self, package: "Package") -> None:
        self._currencies: dict[bytes, str] = {}  # by style
        self._striking: set[bytes] = set()
        self.found: defaultdict[str, dict[int, str]] = defaultdict(dict)  # the currencies, by column and row
        self._struck: dict[int, None] = {}
        if _STYLES in package.parts:
            self._read_styles(package)
        # A cell with a value, in one of those styles.
        styles = b"|".join([*self._currencies, *self._striking])
        self._cell = re.compile(rb'<c r="([A-Z]+)(\d+)" s="(%b)"[^>/]*>' % styles) if styles else None

    def _read_styles(self, package: "Package") -> None:
        root = package.xml(_STYLES)
        codes = {_format_of(code): code.get("formatCode", "") for code in root.iterfind("{*}numFmts/{*}numFmt")}
        strikes = enumerate(font.find("{*}strike") for font in root.iterfind("{*}fonts/{*}font"))
        struck = {str(n) for n, mark in strikes if mark is not None and mark.get("val") not in ("0", "false")}
        styles = root.findall("{*}cellXfs/{*}xf")
        self._currencies = {b"%d" % n: sign for n, sign in currencies_of([*map(_format_of, styles)], codes).items()}
        self._striking = {b"%d" % n for n, style in enumerate(styles) if style.get("fontId") in struck}

    def find(self, chunk: bytes) -> None:
        for column, row, style in self._cell.findall(chunk) if self._cell else ():
            if currency := self._currencies.get(style):
                self.found[column.decode()][int(row)] = currency
            if style in self._striking:
                self._struck[int(row)] = None
        if not self._striking and len(set(self._currencies.values())) < 2:
            self._cell = None  # The rest of a large sheet can tell nothing new.

    def notes(self) -> list[str]:
        struck = f"Struck out, but included here: cells in rows {some(runs(self._struck))}."
        return currency_notes(self.found) + ([struck] if self._struck else [])


def has_padding(archive: zipfile.ZipFile) -> bool:
    """Whether codes are stored as numbers and shown with leading zeros, as Excel's format for postcodes does."""
    return _STYLES in archive.namelist() and bool(_PADDING.search(archive.open(_STYLES).read(2**20)))


def padded(rows: Iterator[list[Any]], formats: dict[int, list[tuple[int, str]]]) -> Iterator[list[Any]]:
    for number, row in enumerate(rows, 1):
        for index, pattern in formats.get(number, ()):
            cell = row[index] if index < len(row) else None
            if type(cell) is float and cell.is_integer() and 0 <= cell < 10 ** pattern.count("0"):
                row[index] = pattern.replace("0", "{}").format(*f"{cell:0{pattern.count('0')}.0f}")
        yield row


def padded_cells(content: bytes, sheet: str) -> dict[int, list[tuple[int, str]]]:
    """By row, each such cell's position and format."""
    from skills.spreadsheets.package import Package

    package = Package(content, changing=False)
    codes = {key.decode(): code.decode().replace("\\", "") for key, code in _PADDING.findall(package.parts[_STYLES])}
    styles = package.xml(_STYLES).iterfind("{*}cellXfs/{*}xf")
    patterns = {b"%d" % n: code for n, style in enumerate(styles) if (code := codes.get(style.get("numFmtId")))}
    found: dict[int, list[tuple[int, str]]] = {}
    if patterns and (part := package.sheets().get(sheet)):
        for cell in re.finditer(rb'<c r="([A-Z]+)(\d+)" s="(%b)"' % b"|".join(patterns), package.parts[part]):
            found.setdefault(int(cell[2]), []).append((column_number(cell[1].decode()) - 1, patterns[cell[3]]))
    return found
