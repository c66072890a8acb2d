"""What a chart shows, wherever it is drawn."""

import re
import typing
from dataclasses import dataclass
from typing import Literal, NamedTuple

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import figures
from brain.toolkit.formats.pipe_tables import cells_of, is_rule
from brain.toolkit.formats.text import right_to_left

Kind = Literal[
    "column", "bar", "horizontal_bar", "stacked_bar", "line", "area", "scatter",
    "pie", "donut", "heatmap", "radar", "gauge", "funnel",
]  # fmt: skip
KINDS: tuple[str, ...] = typing.get_args(Kind)
CURVES = ("line", "area", "scatter")
MOST_SERIES, MOST_ROWS, MOST_POINTS, MOST_SLICES = 20, 60, 100_000, 8


class Series(NamedTuple):
    name: str
    labels: list[str]
    values: list[float | None]


@dataclass
class Chart:
    kind: str
    series: list[Series]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    unit: str = ""
    mark: str = "."  # the decimal mark of its labels

    def __post_init__(self) -> None:
        most = MOST_ROWS if self.kind == "heatmap" else MOST_SERIES
        if len(self.series) > most or sum(len(each.values) for each in self.series) > MOST_POINTS:
            raise Problem(f"A chart takes {most} series and {MOST_POINTS:,} values. Sum or average them first.")
        if not self.values:
            raise Problem("There are no values to draw.")
        for number, (name, labels, values) in enumerate(self.series, 1):
            if len(labels) != len(values):
                counts = f"{len(values)} values for {len(labels)} labels"
                raise Problem(f"Series {name or number} has {counts}. Give one for each, with null for a gap.")
            if self.kind not in CURVES and labels != self.labels:
                raise Problem(f"The series of a {self.kind} chart share one list of labels. Leave x out.")
        parts = self.kind in ("pie", "donut", "funnel")
        if parts and (len(self.series) > 1 or min(self.values) < 0 or not any(self.values)):
            raise Problem(f"A {self.kind} takes one series, with no negative value and a sum above 0. Use bars.")
        if self.kind == "radar" and not 3 <= len(self.labels) <= 16:
            raise Problem("A radar takes 3 to 16 labels. Use bars.")
        if self.kind == "gauge" and not self._is_reading():
            raise Problem('A gauge takes one series of two values: the reading and its target. With unit "%", one.')

    def _is_reading(self) -> bool:
        values = self.values
        whole = len(values) == len(self.labels) and len(self.series) == 1
        return whole and ((len(values) == 2 and values[1] > 0) or (len(values) == 1 and self.unit == "%"))

    @property
    def labels(self) -> list[str]:
        return self.series[0].labels

    @property
    def values(self) -> list[float]:
        return [value for each in self.series for value in each.values if value is not None]

    @property
    def words(self) -> str:
        names = (" ".join([each.name, *each.labels]) for each in self.series)
        return " ".join([self.title, self.x_label, self.y_label, self.unit, *names])

    @property
    def right_to_left(self) -> bool:
        return right_to_left(self.title or self.words)

    def spell(self, value: float, places: int | None = None, *, short: bool = False) -> str:
        return figures.spell(value, self.unit, places, short=short, mark=self.mark)

    def measure(self) -> str:
        """What the values are of, with their unit unless each label carries it."""
        name = self.y_label or (self.series[0].name if len(self.series) == 1 else "")
        if any(figures.affixes(self.unit)) or self.unit in name:
            return name
        return f"{name} ({self.unit})" if name else self.unit

    def slices(self) -> list[tuple[float, str]]:
        """Largest first, and the smallest joined if there are more than colours."""
        pairs = zip(self.series[0].values, self.labels, strict=True)
        slices = sorted(((value, label) for value, label in pairs if value is not None), key=lambda s: -s[0])
        if len(slices) > MOST_SLICES:
            rest, word = slices[MOST_SLICES - 1 :], "أخرى" if re.search("[ء-ي]", self.words) else "Other"
            slices[MOST_SLICES - 1 :] = [(sum(value for value, _ in rest), f"{word} ({len(rest)})")]
        return slices

    def description(self) -> str:
        """For those who cannot see the picture."""
        remarks = [f"{self.title} ({self.kind} chart)".strip()]
        for name, labels, values in self.series:
            pairs = (f"{a} {self.spell(b)}" for a, b in zip(labels, values, strict=True) if b is not None)
            remarks.append(f"{name}: {'; '.join(pairs)}".removeprefix(": "))
        return whole if len(whole := ". ".join(remarks)) <= 3000 else f"{whole[:3000]}…"


def from_table(kind: str, text: str, mark: str = ".") -> Chart:
    """A title, if any, then a table whose first column holds the labels, and each other one a series. `mark` is the
    decimal mark of the text around it."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    title = re.sub(r"(?i)^(title:|#+)\s*", "", lines.pop(0)) if lines and "|" not in lines[0] else ""
    head, *rows = [[c.replace("\\|", "|") for c in cells_of(line)] for line in lines if not is_rule(line)] or [[]]
    if all(_marks(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in head[1:]) and kind != "heatmap":
        head, rows = [""] * len(head), [head, *rows]
    if len(head) < 2 or not rows or any(len(row) != len(head) for row in rows):
        raise Problem("A chart block holds a title line, then a table such as: Month | Sales, and under it: Jan | 120.")
    cells = [cell for row in rows for cell in row[1:] if not figures.is_gap(cell)]
    proven = {marks for marks in map(_marks, cells) if len(marks) == 1}
    written = next(iter(proven)) if len(proven) == 1 else mark
    read = {cell: figures.read(cell, written) for cell in cells}
    # Three decimals that end in 0 are more likely thousands.
    thousands = rf"\D*[1-9]\d{{0,2}}[{written}]\d\d0\D*"
    units = {figure.unit for figure in read.values() if figure} - {""}
    for cell, figure in read.items():
        scaled = figure and re.search(r"(?i)(^|\W)(k|m|b|bn|mn)$", figure.unit)
        if not figure or scaled or len(units) > 1 or re.fullmatch(thousands, cell):
            raise Problem(f"The chart's value {cell[:40]!r} is unclear. Write plain numbers, such as 1200 or 1.5.")
    labels = [row[0] for row in rows]
    series = [
        Series(name, labels, [float(figure.value) if (figure := read.get(row[column])) else None for row in rows])
        for column, name in enumerate(head[1:], 1)
    ]
    if kind == "heatmap":  # which lies as its table does
        series = [Series(label, head[1:], [each.values[n] for each in series]) for n, label in enumerate(labels)]
    unit, mark = next(iter(units), ""), "," if written == "," else mark
    return Chart(kind, series, title, head[0] if kind == "scatter" else "", unit=unit, mark=mark)


def _marks(cell: str) -> str:
    """The decimal marks with which it is a number."""
    return "".join(mark for mark in ".," if figures.read(cell, mark))
