"""What an xlsx sheet says only by its formats: the currency of amounts, and that a row is struck out."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from skills.spreadsheets.cells import column_number, runs, some

if TYPE_CHECKING:
    from skills.spreadsheets.package import Package

_STYLES = "xl/styles.xml"
# Such as [$€-407], "CHF" or a bare $. [$-409] names only a language.
_CURRENCY = re.compile(r'\[\$([^\]-]+)|" ?([A-Z]{3}|[A-Z]{1,2}\$) ?"|(?<!\[)([$€£¥₹₽₩₺₪])')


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
        codes = {code.get("numFmtId"): code.get("formatCode", "") for code in root.iterfind("{*}numFmts/{*}numFmt")}
        strikes = (font.find("{*}strike") for font in root.iterfind("{*}fonts/{*}font"))
        struck = {
            str(n) for n, mark in enumerate(strikes) if mark is not None and mark.get("val") not in ("0", "false")
        }
        for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            if found := _CURRENCY.search(codes.get(style.get("numFmtId"), "")):
                self._currencies[b"%d" % number] = found[1] or found[2] or found[3]
            if style.get("fontId") in struck:
                self._striking.add(b"%d" % number)

    def find(self, chunk: bytes) -> None:
        for column, row, style in self._cell.findall(chunk) if self._cell else ():
            if currency := self._currencies.get(style):
                self.found[column.decode()][int(row)] = currency
            if style in self._striking:
                self._struck[int(row)] = None
        if not self._striking and len(set(self._currencies.values())) < 2:
            self._cell = None  # The rest of a large sheet can tell nothing new.

    def notes(self) -> list[str]:
        notes, plain = [], defaultdict[str, list[str]](list)
        for column in sorted(self.found, key=column_number):
            found: dict[str, int] = {}
            for row, currency in self.found[column].items():
                found.setdefault(currency, row)
            if len(found) > 1:
                listed = some([f"{currency} (first in row {row})" for currency, row in found.items()])
                notes.append(f"Column {column} mixes currencies: {listed}.")
            else:
                plain[next(iter(found))].append(column)
        notes += [f"Shown in {currency}: columns {some(columns)}." for currency, columns in plain.items()]
        struck = f"Struck out, but included here: cells in rows {some(runs(self._struck))}."
        return notes[:8] + [struck] * bool(self._struck)
