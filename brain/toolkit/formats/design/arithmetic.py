"""Checks the sums that a model wrote into tables. It changes nothing, since either side may be the wrong one."""

import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from brain.toolkit.formats.design import figures
from brain.toolkit.formats.design.tables import Table, label_of

_QUANTITY = re.compile(r"(?i)\b(qty|quantity|units|hours|days|menge|anzahl|quantité|qté|cantidad)\b|الكمية|العدد")
_PRICE = re.compile(r"(?i)price|\brate\b|unit cost|preis|prix|precio|سعر")
_TAX = re.compile(r"(?i)\b(vat|tax|gst|mwst|ust|tva|iva)\b|ضريبة")
MOST_NOTES, _MOST_ADJUSTMENTS = 5, 4
Column = list[Decimal | None]


def check(tables: Sequence[Table]) -> list[str]:
    faults: list[str] = []
    for index, table in enumerate(tables):
        before = tables[index - 1] if index else None
        # Wrong only if it is wrong with each decimal mark that its numbers allow.
        readings = [list(_faults(table, before, mark)) for mark in _marks(table)]
        faults += sorted(readings, key=len)[0] if readings else []
    remarks = "; ".join(faults[:MOST_NOTES])
    return [f"Check the arithmetic before sending, as it is printed as given: {remarks}."] if faults else []


def _marks(table: Table) -> list[str]:
    cells = {cell for row in table.texts[1:] for cell, figure in zip(row, table.figures, strict=True) if figure}
    known = {mark: sum(figures.read(cell, mark) is not None for cell in cells) for mark in ".,"}
    return [mark for mark, count in known.items() if count == max(known.values()) > 0]


def _column(table: Table, index: int, mark: str) -> Column:
    """With None for the header, and for percentages, which seldom add up."""
    read = (figures.read(row[index], mark) for row in table.texts[1:])
    return [None, *(figure.value if figure and figure.unit != "%" else None for figure in read)]


def _agrees(written: Decimal, computed: Decimal, terms: int = 1) -> bool:
    """But for the rounding of each term."""
    return abs(written - computed) <= Decimal(terms).scaleb(int(written.as_tuple().exponent)) / 2


def _faults(table: Table, before: Table | None, mark: str) -> Iterator[str]:
    yield from _products(table, mark)
    for index in (index for index, figure in enumerate(table.figures) if figure and table.totals):
        if _PRICE.search(table.texts[0][index]) and index < len(table.figures) - 1:
            continue
        # An invoice's totals often have a table of their own.
        own = min(table.totals) == 1 and len(table.figures) == 2
        items = _column(before, -1, mark) if own and before and before.figures[-1] and not before.totals else []
        yield from _sums(table, _column(table, index, mark), [value for value in items if value is not None])


def _products(table: Table, mark: str) -> Iterator[str]:
    counted = [index for index, figure in enumerate(table.figures) if figure]
    names = [table.texts[0][index] for index in counted]
    if len(names) != 3 or not any(_QUANTITY.search(a) and _PRICE.search(b) for a, b in (names[:2], names[1::-1])):
        return
    for index, (one, other, amount) in enumerate(zip(*(_column(table, n, mark) for n in counted), strict=True)):
        if one is None or other is None or amount is None or index in table.totals or _agrees(amount, one * other):
            continue
        yield f"{label_of(table.texts[index])[:40]!r} says {amount:,}, but {one:,} × {other:,} is {one * other:,}"


def _sums(table: Table, column: Column, run: list[Decimal]) -> Iterator[str]:
    totals, every = list[Decimal](), sum(run, Decimal())
    one_rate = sum(bool(_TAX.search(label_of(row))) for row in table.texts) == 1  # or each has its own base
    for index, value in enumerate(column):
        label = label_of(table.texts[index])
        if value is None:
            continue
        if index not in table.totals:
            if totals and one_rate and len(run) < _MOST_ADJUSTMENTS:
                yield from _tax(label, value, totals[-1], run)
            run.append(value)
            every += value
            continue
        meant = [sum(run, Decimal()), every, sum(totals, Decimal())]
        if totals:  # A discount or a payment may be written without its sign.
            signs = itertools.product((1, -1), repeat=len(run)) if len(run) <= _MOST_ADJUSTMENTS else [[1] * len(run)]
            adjusted = [totals[-1] + sum(map(operator.mul, each, run)) for each in signs]
            tax_included = [totals[-1], totals[-2] - totals[-1]] if len(totals) > 1 else [totals[-1]]
            meant = adjusted + meant + tax_included
        average = len(run) > 1 and not totals and min(run) <= value <= max(run) and min(run) > 0
        if (run or totals) and not average and not any(_agrees(value, each, max(len(run), 1)) for each in meant):
            yield f"{label[:40]!r} says {value:,}, but the rows above it come to {meant[0]:,}"
        totals.append(value)
        run = []


def _tax(label: str, value: Decimal, subtotal: Decimal, between: list[Decimal]) -> Iterator[str]:
    if _TAX.search(label) and (found := re.search(r"(\d+(?:[.,]\d+)?) ?[%٪]", label)):
        rate = Decimal(found[1].replace(",", ".")) / 100
        bases = (subtotal - sum(map(abs, between)), subtotal + sum(between), subtotal, subtotal / (1 + rate))
        if not any(_agrees(value, base * rate, 4) for base in bases):
            yield f"{label[:40]!r} says {value:,}, but {found[1]}% of {bases[0]:,} is {bases[0] * rate:,.2f}"
