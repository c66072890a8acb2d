"""A summary of each column."""

import math
import statistics
from array import array
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import line_of, text_of
from skills.spreadsheets.reading import heading
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table
from skills.spreadsheets.values import read_hours

MOST_DISTINCT = 50_000


class _Summary:
    def __init__(self, kind: str) -> None:
        self._kind = kind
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
        if numbers := self._numbers:
            mean = statistics.fmean(numbers)
            figures = {"sum": math.fsum(numbers), "mean": mean, "median": statistics.median(numbers)}
            figures |= {"min": min(numbers), "max": max(numbers)}
            if len(numbers) > 1:
                figures["sample deviation"] = math.sqrt(
                    math.fsum((n - mean) ** 2 for n in numbers) / (len(numbers) - 1)
                )
            what = "times, in hours" if self._kind == "time" else "numbers"
            parts.append(", ".join([f"{len(numbers):,} {what}", *(f"{k} {text_of(v)}" for k, v in figures.items())]))
        if self._dates:
            parts.append(f"{self._dates:,} dates, from {self._span[0]} to {self._span[1]}")
        if self._uncounted:
            parts.append(f"{self._others.total() + self._uncounted:,} texts, over {MOST_DISTINCT:,} distinct")
        elif self._others:
            common = ", ".join(f"{line_of([text])} ({count:,})" for text, count in self._others.most_common(5))
            parts.append(f"{self._others.total():,} texts, {len(self._others):,} distinct, commonest {common}")
        return "; ".join(parts + [f"{self._empty:,} empty"] * bool(self._empty))


def analyze(path: Path, sheet: str, hints: Hints) -> str:
    book = Book(path, encoding=hints.encoding)
    table = Table(grid := book.grid(sheet), hints)
    summaries = [_Summary(table.columns[index].kind) for index in table.names]
    for record in table.records():
        for summary, value in zip(summaries, record, strict=True):
            summary.add(value)
    lines = (f"{name}: {summary}" for name, summary in zip(table.names.values(), summaries, strict=True))
    return "\n".join(
        [
            *heading(book, grid),
            f"{table.count:,} rows of data.",
            *table.notes(),
            *book.marks(grid.name).notes(),
            *lines,
        ]
    )
