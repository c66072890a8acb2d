"""Draws a chart as a picture: its frame, its title and its legend."""

import io
import itertools
import math
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from brain.toolkit.formats.design.charts import Chart
from brain.toolkit.formats.design.lettering import fonts_for, width, wrap
from brain.toolkit.formats.design.plots import Plot
from brain.toolkit.formats.design.plots_with_axes import bars, curves
from brain.toolkit.formats.design.plots_without_axes import funnel, gauge, heatmap, pie, radar
from brain.toolkit.formats.design.themes import HAIRLINE, INK, MUTED, Theme
from brain.toolkit.formats.files import save

DPI = 200
# Inches. Letters are always 11 points, so a wider figure has smaller ones once it is scaled to its place.
PHONE, PAGE = (5.4, 4.2), (8.0, 3.1)
STYLE: Any = {
    "font.size": 11, "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False,
    "axes.edgecolor": f"#{HAIRLINE}", "axes.axisbelow": True, "grid.color": "#E8EBEE", "legend.frameon": False,
    "text.color": f"#{INK}", "axes.labelcolor": f"#{MUTED}", "xtick.labelcolor": f"#{INK}",
    "ytick.labelcolor": f"#{INK}", "xtick.major.size": 0, "ytick.major.size": 0, "xtick.major.pad": 6,
    "ytick.major.pad": 6, "agg.path.chunksize": 1000, "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
}  # fmt: skip
_PLOTS = {"line": curves, "area": curves, "scatter": curves, "pie": pie, "donut": pie}
_PLOTS |= {"heatmap": heatmap, "radar": radar, "gauge": gauge, "funnel": funnel}


class Drawn(NamedTuple):
    data: bytes
    width: int
    height: int
    notes: list[str]


def draw(chart: Chart, theme: Theme, size: tuple[float, float] = PHONE, form: str = "png") -> Drawn:
    families, missing = fonts_for(chart.words)
    with matplotlib.rc_context(STYLE | {"font.family": families}), warnings.catch_warnings(action="ignore"):
        plot = lay_out(chart, theme, size)
        plot.figure.savefig(out := io.BytesIO(), format=form)
    if missing:
        plot.notes.append(f"No installed font has {missing[:20]}, so boxes show. The owner can install Noto fonts.")
    across, down = plot.figure.get_size_inches() * DPI
    return Drawn(out.getvalue(), round(across), round(down), plot.notes)


def save_png(output: Path, chart: Chart, theme: Theme) -> list[str]:
    """Returns what the model should know."""
    save(output, (drawn := draw(chart, theme)).data)
    return drawn.notes


def lay_out(chart: Chart, theme: Theme, size: tuple[float, float]) -> Plot:
    plot = Plot(chart, theme, Figure(figsize=size, dpi=DPI, layout="constrained"))
    _PLOTS.get(chart.kind, bars)(plot)
    _frame(plot)
    plot.figure.draw_without_rendering()
    # Shorter labels are tried before none.
    if _crowded(plot):
        for label, value in plot.labels:
            label.set_text(plot.spell(value, short=True))
            label.set_fontsize(8.5)
    if _crowded(plot):
        for label, _ in plot.labels:
            label.remove()
        plot.labels.clear()
    plot.figure.set_layout_engine("none")
    return plot


def _crowded(plot: Plot) -> bool:
    """Whether a value's label touches another, or a bar."""
    boxes = [label.get_window_extent() for label, _ in plot.labels]
    solid = [bar.get_window_extent() for bar in plot.bars] if boxes else []
    touching = any(one.expanded(1.1, 0.8).overlaps(other) for one, other in itertools.combinations(boxes, 2))
    return touching or any(box.count_overlaps(solid) for box in boxes)


def _frame(plot: Plot) -> None:
    """The title and the legend get room of their own."""
    figure, rtl = plot.figure, plot.chart.right_to_left
    title, lines = wrap(plot.chart.title, plot.columns - 2, 6), 0.0
    if title:
        side = "right" if rtl else "left"
        figure.suptitle(title, x=0.985 if rtl else 0.015, ha=side, ma=side, fontsize=13.5, fontweight="bold")
    if plot.key:
        handles, names = zip(*plot.key, strict=True)
        names = tuple(name if "\n" in name else wrap(name, plot.columns) for name in names)
        longest = max(width(line) for name in names for line in name.split("\n"))
        columns = max(1, min(len(names), 6, (plot.columns + 8) // (longest + 7)))
        style: Any = {"markerfirst": not rtl, "handlelength": 1.2, "columnspacing": 1.4}
        if plot.chart.kind in ("pie", "donut") and plot.columns > 55:
            style["loc"] = f"outside {'left' if rtl else 'right'} center"
            figure.legend(handles, names, **style)
        else:
            one_row = rtl and columns == len(names)
            figure.legend(handles, names, loc="outside lower center", ncols=columns, reverse=one_row, **style)
            lines = math.ceil(sum(name.count("\n") + 1 for name in names) / columns)
    figure.set_figheight(figure.get_figheight() + 0.25 * (lines + len(title.splitlines())))
