"""A chart while it is being drawn."""

import contextlib
import math
import re
from datetime import UTC, datetime
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from brain.toolkit.formats.design import figures
from brain.toolkit.formats.design.charts import Chart
from brain.toolkit.formats.design.lettering import width, wrap
from brain.toolkit.formats.design.themes import Theme


class Plot:
    def __init__(self, chart: Chart, theme: Theme, figure: Figure) -> None:
        self.chart, self.theme, self.figure = chart, theme, figure
        self.axes: Any = figure.add_subplot(polar=chart.kind == "radar")
        self.columns = round(figure.get_figwidth() * 8.15)  # letters that fit across the plot
        self.arrays = [np.array(each.values, dtype=float) for each in chart.series]  # with NaN for a gap
        self.key: list[tuple[Any, str]] = []  # what the legend shows
        self.labels: list[tuple[Any, float]] = []  # the values written on the plot, which give way if crowded
        self.bars: list[Any] = []
        self.notes: list[str] = []
        self._places = figures.label_decimals(chart.values, chart.unit)
        self._large = max(map(abs, chart.values)) >= 1e6

    def colour(self, index: int) -> str:
        return f"#{self.theme.series(index)}"

    def spell(self, value: float, *, short: bool = False) -> str:
        if math.isnan(value):
            return "–"
        places = None if value and not round(value, self._places) else self._places
        return self.chart.spell(value, places, short=short or self._large)

    def name_ticks(self, labels: list[str], columns: int) -> None:
        """As many as fit without touching."""
        longest = min(16, max((width(word) for label in labels for word in label.split()), default=1))
        each = longest + 1 if scale_of(labels) is None else longest * 1.3 + 1  # digits are wider than letters
        step = math.ceil(len(labels) * each / (columns + 4))
        room = max(longest, columns * step // len(labels) - 1)
        self.axes.set_xticks(range(0, len(labels), step), [wrap(label, room, 3) for label in labels[::step]])

    def name_rows(self, labels: list[str], least: float = 0.3) -> None:
        """Names down the side that the text begins on, and a figure tall enough for them."""
        texts = [wrap(label, self.columns // 2, 3) for label in labels]
        row = max(0.19 * max(text.count("\n") + 1 for text in texts) + 0.12, least)
        self.axes.set_yticks(range(len(labels)), texts)
        self.axes.set_ylim(len(labels) - 0.45, -0.55)
        self.figure.set_figheight(max(1.6, 0.8 + row * len(labels)))
        if self.chart.right_to_left:
            self.axes.invert_xaxis()
            self.axes.yaxis.set(ticks_position="right", label_position="right")


def scale_of(labels: list[str]) -> list[Any] | None:
    """The labels as numbers or as times, if all are. Other spellings of dates are ambiguous, so they stay text."""
    with contextlib.suppress(ValueError):
        numbers = [float(label) for label in labels]
        return numbers if all(map(math.isfinite, numbers)) else None
    with contextlib.suppress(ValueError):
        times = [datetime.fromisoformat(re.sub(r"^\d{4}-\d\d$", r"\g<0>-01", label.strip())) for label in labels]
        # All on the first one's clock.
        zone = times[0].tzinfo or UTC
        return [(time.astimezone(zone) if time.tzinfo else time).replace(tzinfo=None) for time in times]
    return None
