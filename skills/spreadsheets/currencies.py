"""Finds the columns whose amounts are in several currencies or on both sides of an account, and each row's own."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from skills.spreadsheets.cells import letters, text_of
from skills.spreadsheets.marks import Marks
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table
from skills.spreadsheets.values import Column, currency_in, is_currency

_HEADS = re.compile(r"currency|\b(?:ccy|curr?)\b|w(?:ä|ae)hrung|devise|moneda|moeda|valuta|валюта|通貨|币种|العملة")
RATE = re.compile(r"(?<![a-z])(?:fx|exchange|rates?|taux|\w*kurs|cambio|factor)(?![a-z])", re.IGNORECASE)
_NO_AMOUNT = re.compile(
    r"(?<![a-z])(?:qty|quantity|count|units|hours|days|nights|shares|id|no|nr|number|year|percent|menge|anzahl|"
    r"fx|exchange|\w*kurs|converted|home)(?![a-z])|%"
)
_SIDES = [
    set(pair.split("/"))
    for pair in (
        "DR/CR D/C DB/CR DEBIT/CREDIT DBIT/CRDT DÉBIT/CRÉDIT DÉBITO/CRÉDITO CARGO/ABONO S/H SOLL/HABEN AF/BIJ "
        "EXPENSE/INCOME WITHDRAWAL/DEPOSIT AUSGABE/EINNAHME РАСХОД/ПРИХОД 借/贷 支出/收入 支出/収入 مدين/دائن"
    ).split()
]
_NO_SIDE = re.compile(r"\bdat(?:e|um)|balance|saldo|solde|日期|余额", re.IGNORECASE)


def _are_sides(labels: set[str]) -> bool:
    """A third label may mark transfers, though not among single letters, which could be grades."""
    words = {label.rstrip(".").partition(" ")[0] for label in labels}
    return any(pair <= words and len(labels) <= (2 if pair < set("CDHS") else 3) for pair in _SIDES)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", _HEADS.sub(" ", name.casefold())))


class Money:
    """A table's columns and records, where a currency that was only a sign or a format has a column of its own."""

    def __init__(self, table: Table, marks: Marks, hints: Hints) -> None:
        self._table = table
        self.columns = {name: table.columns[index] for index, name in table.names.items()}
        self.mixed: dict[str, str] = {}  # for each such column, the one that holds its currency
        self._signed: dict[int, Column] = {}
        self._formatted: dict[int, dict[int, str]] = {}
        named = {
            index: name
            for index, name in table.names.items()
            if (labels := table.columns[index].labels())
            and (_HEADS.search(name.casefold()) or all(map(is_currency, labels)))
        }
        self._apart: dict[int, str] = {}  # by position, the columns that get one for their currency
        for index, name in table.names.items():
            column = table.columns[index]
            formats = marks.currencies.get(letters(index + 1), {})
            formats = {n: sign for n, sign in formats.items() if n > table.header_row and n not in table.aside}
            several_signs = len(column.units) > 1 and all(map(is_currency, column.units))
            if several_signs and (plain := _unsigned(column, name, hints)):
                self._signed[index] = self.columns[name] = plain
                self._set_apart(index, name)
            elif column.kind != "number":
                continue
            elif len(set(formats.values())) > 1:
                self._formatted[index] = formats
                self._set_apart(index, name)
            elif named and _may_be_amounts(name) and not column.units:
                # Of "Currency" and "Original currency", the first goes with "Amount".
                own = _words(name)
                fits = {i: (len(_words(n) & own) - len(_words(n) - own), -abs(i - index), i) for i, n in named.items()}
                if len(table.columns[best := max(fits, key=fits.__getitem__)].labels()) > 1:
                    self.mixed[name] = named[best]
        self.sided = self._without_signs()  # for each such column, the one that says debit or credit
        self.parted = self.sided | self.mixed  # by the column that must not differ within a sum

    def _without_signs(self) -> dict[str, str]:
        """Some banks write every amount as positive, and its direction in a column beside it."""
        columns = list(self.columns.items())
        side = next((name for name, c in columns if _are_sides(c.labels())), "")
        # A column of debits alone has gaps.
        full = [i for i, (_, c) in enumerate(columns) if side and c.kind == "number" and not c.kinds["missing"]]
        for record in self.records() if full else ():
            full = [i for i in full if not (type(record[i]) in (int, float) and record[i] < 0)]
        names = (columns[i][0] for i in full)
        return {name: side for name in names if not (_NO_AMOUNT.search(name.casefold()) or _NO_SIDE.search(name))}

    def _set_apart(self, index: int, name: str) -> None:
        title = f"{name}_currency"
        while title.casefold() in map(str.casefold, self.columns):
            title += "_2"
        self.columns[title] = Column()
        self.mixed[name] = self._apart[index] = title

    def records(self) -> Iterator[list[Any]]:
        return self._with_currencies() if self._apart else self._table.records()

    def _with_currencies(self) -> Iterator[list[Any]]:
        for number, row in self._table.rows():
            if number not in self._table.aside:
                signs = [
                    self._formatted[index].get(number) if index in self._formatted else currency_in(text_of(row[index]))
                    for index in self._apart
                ]
                for index, column in self._signed.items():
                    row[index] = column.convert(row[index])
                yield [row[index] for index in self._table.names] + [sign or "unmarked" for sign in signs]

    def notes(self) -> list[str]:
        """The table's own, but for the columns that are numbers here."""
        notes = self._table.notes(but=self._signed)
        notes += [f"{name} has no signs: {by} tells money in from money out." for name, by in self.sided.items()]
        return notes + [f"{name} has several currencies, which {by} tells apart." for name, by in self.mixed.items()]


def _may_be_amounts(name: str) -> bool:
    """A column such as "Amount EUR" is in one currency."""
    return not _NO_AMOUNT.search(name.casefold()) and not any(map(is_currency, re.findall(r"[^\W_]+|[$€£¥]", name)))


def _unsigned(column: Column, name: str, hints: Hints) -> Column | None:
    plain = copy.copy(column)
    plain.units = set()
    plain.classify(name)
    plain.settle({"number": hints.decimal, "date": hints.dates}, set())
    return plain if plain.kind == "number" or plain.doubt else None
