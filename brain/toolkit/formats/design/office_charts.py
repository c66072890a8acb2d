"""Settles what Excel's and PowerPoint's own charts would leave to chance: number formats, and labels that fit."""

import math
from collections.abc import Sequence

from brain.toolkit.formats.design import figures, fitting
from brain.toolkit.formats.design.charts import Chart

SHARES = '[<0.035]"";0%'  # the labels of thin slices would run together


def axis_format(chart: Chart) -> str:
    """It must suit whichever ticks the program chooses, which are at most twelve."""
    spread = max(chart.values) - min(chart.values) or abs(chart.values[0])
    if chart.kind not in ("line", "scatter", "radar"):
        spread = max(0, *chart.values) - min(0, *chart.values)
    step = 10 ** math.floor(math.log10(spread / 12)) if spread else 1
    thousands = min(int(math.log10(step)) // 3, 4) if step >= 1000 else 0
    code = figures.office_code("#,##0" if step >= 1 else "General", chart.unit, thousands)
    return f"{code};-{code};0" if thousands else code


def gap(groups: int) -> int:
    """Between groups of bars, as a percentage of one bar. One or two bars would otherwise fill the plot."""
    return {1: 300, 2: 150}.get(groups, 50)


def labels(chart: Chart, width: float, height: float, sizes: Sequence[float]) -> tuple[str, float] | None:
    """The number format and font size at which each value's label stays within its own bar's room, if any."""
    count, abreast = len(chart.labels), len(chart.series)
    # A line that turns, or a second line, would run through the labels.
    clear = chart.kind == "line" and abreast == 1 and sorted(chart.values) in (chart.values, chart.values[::-1])
    if chart.kind not in ("column", "bar") and not clear:
        return None
    slots = count if abreast == 1 else count * (abreast + gap(count) / 100)
    # Shorter numbers come before smaller letters.
    for size in sizes:
        for short in (max(map(abs, chart.values)) >= 1e6, True):
            code, longest = figures.number_format(chart.values, chart.unit, short=short)
            room = (height - 6 * size) / slots if chart.kind == "bar" else (width - 8 * size) / slots
            if room >= (size * 1.1 if chart.kind == "bar" else size * (fitting.ems(longest) + 0.6)):
                return code, size
    return None


def starts_at_zero(chart: Chart) -> bool:
    """Left alone, the programs cut the foot off bars of like heights."""
    return chart.kind not in ("line", "scatter") and min(chart.values) >= 0
