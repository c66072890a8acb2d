"""A summary of each column."""

import functools
import math
import statistics
from array import array
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path
from typing import Any

from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import line_of, text_of
from skills.spreadsheets.currencies import Money
from skills.spreadsheets.reading import heading
from skills.spreadsheets.shifts import spans
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table
from skills.spreadsheets.values import read_hours

MOST_DISTINCT = 50_000
LARGEST = 1e150  # The square of a larger number overflows.


class _Summary:
    def __init__(self, kind: str, *, adds: bool) -> None:
        self._kind, self._adds = kind, adds
        self._numbers = array("d")
        self._others: Counter[str] = Counter()
        self._span: list[str] = []
        self._empty = self._dates = self._uncounted = 0

    def add(self, value: Any) -> None:
        if value is None:
            self._empty += 1
        elif self._kind == "number" and type(value) in (int, float):
            self._numbers.append(value)
        elif self._kind == "time" and (hours := read_hours(text_of(value))) is not None:
            self._numbers.append(hours)
        elif self._kind == "date" and isinstance(value, date):
            self._dates += 1
            text = text_of(value)
            if not self._span or not self._span[0] <= text <= self._span[1]:
                self._span = [min([text, *self._span]), max([text, *self._span])]
        elif (text := text_of(value)) in self._others or len(self._others) < MOST_DISTINCT:
            self._others[text] += 1
        else:
            self._uncounted += 1

    def __str__(self) -> str:
        parts = []
        if (numbers := self._numbers) and not self._adds:
            parts.append(f"{len(numbers):,} numbers")
        elif numbers and max(-(low := min(numbers)), high := max(numbers)) > LARGEST:
            parts.append(f"{len(numbers):,} numbers, too large to add, min {text_of(low)}, max {text_of(high)}")
        elif numbers:
            mean = statistics.fmean(numbers)
            figures = {"sum": math.fsum(numbers), "mean": mean, "median": statistics.median(numbers)}
            figures |= {"min": low, "max": high}
            if len(numbers) > 1:
                squares = math.fsum((number - mean) ** 2 for number in numbers)
                figures["sample deviation"] = math.sqrt(squares / (len(numbers) - 1))
            what = "times, in hours" if self._kind == "time" else "numbers"
            parts.append(", ".join([f"{len(numbers):,} {what}", *(f"{k} {text_of(v)}" for k, v in figures.items())]))
        if self._dates:
            parts.append(f"{self._dates:,} dates, from {self._span[0]} to {self._span[1]}")
        if self._uncounted:
            parts.append(f"{self._others.total() + self._uncounted:,} texts, over {MOST_DISTINCT:,} distinct")
        elif self._others:
            common = ", ".join(f"{line_of([text])} ({count:,})" for text, count in self._others.most_common(5))
            parts.append(f"{self._others.total():,} texts, {len(self._others):,} distinct, commonest {common}")
        return "; ".join(parts + ([f"{self._empty:,} empty"] if self._empty else []))


def analyze(path: Path, sheet: str, hints: Hints) -> str:
    book = Book(path, encoding=hints.encoding)
    table = Table(grid := book.grid(sheet), hints)
    money = Money(table, marks := book.marks(grid.name), hints)
    names = list(money.columns)
    currencies = [names.index(money.parted[name]) if name in money.parted else None for name in names]
    between = spans(table)
    clocks = {name for pair in between for name in pair}  # Times of day have no sum.
    # A column in several currencies has a summary for each.
    summaries = [
        defaultdict[str, _Summary](
            functools.partial(_Summary, "text" if name in clocks else column.kind, adds=not table.unsummable)
        )
        for name, column in money.columns.items()
    ]
    for record in money.records():
        for each, value, by in zip(summaries, record, currencies, strict=True):
            each["" if by is None else f" in {text_of(record[by]).upper() or 'no currency'}"].add(value)
    lines = (
        f"{name}{currency}: {summary}"
        for name, each in zip(names, summaries, strict=True)
        for currency, summary in each.items() or [("", "")]
    )
    notes = [f"{table.count:,} rows of data.", *money.notes(), *marks.notes()]
    return "\n".join([*heading(book, grid), *notes, *lines, *between.values()])
