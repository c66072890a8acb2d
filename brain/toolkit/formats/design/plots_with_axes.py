"""Bars, lines, areas and scatters."""

import math
from datetime import datetime

import numpy as np
from matplotlib import dates
from matplotlib.ticker import MaxNLocator

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import figures
from brain.toolkit.formats.design.charts import MOST_ROWS
from brain.toolkit.formats.design.lettering import width, wrap
from brain.toolkit.formats.design.plots import Plot, scale_of
from brain.toolkit.formats.design.themes import MUTED

MOST_BARS, MOST_LABELS = 2000, 240


def needs_rows(labels: list[str], columns: int) -> bool:
    """Dates and numbers can be thinned out, but every name must show."""
    if scale_of(labels) is not None or len(labels) > MOST_ROWS:
        return False
    room = max(columns // len(labels) - 1, 3 if len(labels) == 12 else 0)  # the months just fit
    return any(width(label) > 2 * room or any(width(word) > room for word in label.split()) for label in labels)


def _measure(plot: Plot, *, sideways: bool = False) -> None:
    axes, chart, values = plot.axes, plot.chart, plot.chart.values
    named, measured = (axes.yaxis, axes.xaxis) if sideways else (axes.xaxis, axes.yaxis)
    named.set_label_text(wrap(chart.x_label, 36))
    measured.set_label_text(wrap(plot.chart.measure(), 30))
    whole = all(value % 1 == 0 for value in values)
    measured.set_major_locator(MaxNLocator(4 if sideways else 6, steps=[1, 2, 2.5, 5, 10], integer=whole))

    def tick(value: float, _: int) -> str:
        ticks = measured.get_majorticklocs()
        short = max(abs(ticks)) >= 10_000 and all(float(f"{each:.3g}") == each for each in ticks)
        return chart.spell(value, short=short)

    measured.set_major_formatter(tick)
    measured.set_tick_params(labelcolor=f"#{MUTED}", labelsize=10)
    measured.grid(True)
    axes.spines["left"].set_visible(False)
    if len(chart.series) == 1:
        plot.key.clear()


def bars(plot: Plot) -> None:
    axes, labels, stacked = plot.axes, plot.chart.labels, plot.chart.kind == "stacked_bar"
    sideways = plot.chart.kind == "horizontal_bar" or needs_rows(labels, plot.columns)
    abreast, count = 1 if stacked else len(plot.arrays), len(labels) * len(plot.arrays)
    if count > MOST_BARS or (sideways and len(labels) > MOST_ROWS):
        raise Problem(f"A chart takes {MOST_BARS:,} bars, in {MOST_ROWS} rows if they lie. Group them, or use a line.")
    places, thickness = np.arange(len(labels)), (0.66 if abreast == 1 else 0.8) / abreast
    above, below = np.zeros(len(labels)), np.zeros(len(labels))
    for index, (each, values) in enumerate(zip(plot.chart.series, plot.arrays, strict=True)):
        at = places + (0 if stacked else (index - (abreast - 1) / 2) * thickness)
        sizes = np.nan_to_num(values)
        base = np.where(sizes < 0, below, above)
        drawn = (axes.barh if sideways else axes.bar)(at, sizes, thickness, base, color=plot.colour(index))
        plot.key.append((drawn, each.name))
        plot.bars += drawn
        if stacked:
            above, below = above + sizes.clip(min=0), below + sizes.clip(max=0)
        elif count <= MOST_LABELS:
            _label_ends(plot, at, values, sideways)
    if stacked and not below.any() and count <= MOST_LABELS:
        _label_ends(plot, places, above, sideways)
    (axes.axvline if sideways else axes.axhline)(0, color=f"#{MUTED}", linewidth=0.8)
    ends = [0, *above, *below] if stacked else [0, *plot.chart.values]
    low, high = min(ends), max(ends)
    room = (high - low or 1) * (0.12 if not sideways else (26 if low < 0 < high else 13) / plot.columns)
    limits = low - room if low < 0 else low, high + room if high > 0 or low == 0 else high
    (axes.set_xlim if sideways else axes.set_ylim)(limits)
    if sideways:
        plot.name_rows(labels, min(0.2 * abreast + 0.12, 0.92))
    else:
        spare = max(3 - len(labels), 0) / 2  # one or two bars would fill the plot
        axes.set_xlim(-0.6 - spare, len(labels) - 0.4 + spare)
        plot.name_ticks(labels, plot.columns)
    _measure(plot, sideways=sideways)


def _label_ends(plot: Plot, places: np.ndarray, values: np.ndarray, sideways: bool) -> None:
    for place, value in zip(places, values, strict=True):
        end, outward = np.nan_to_num(value), -1 if value < 0 else 1
        if sideways:
            outward *= -1 if plot.chart.right_to_left else 1
            at = {"xy": (end, place), "xytext": (4 * outward, 0), "va": "center"}
            at["ha"] = "left" if outward > 0 else "right"
        else:
            at = {"xy": (place, end), "xytext": (0, 3 * outward), "ha": "center"}
            at["va"] = "bottom" if outward > 0 else "top"
        label = plot.axes.annotate(plot.spell(value), textcoords="offset points", fontsize=9.5, in_layout=False, **at)
        plot.labels.append((label, value))


def curves(plot: Plot) -> None:
    axes, series, kind = plot.axes, plot.chart.series, plot.chart.kind
    labels = list(dict.fromkeys(label for each in series for label in each.labels))
    scale = scale_of(labels)
    place = dict(zip(labels, range(len(labels)) if scale is None else scale, strict=True))
    if scale is None and kind == "scatter":
        raise Problem("A scatter's x values must all be plain numbers, or all ISO dates.")
    # Labels that are names may repeat, as the months of two years do.
    shared = scale is None and all(each.labels == series[0].labels for each in series)
    for index, ((name, own, _), values) in enumerate(zip(series, plot.arrays, strict=True)):
        x = np.arange(len(own)) if shared else np.array([place[label] for label in own])
        order, colour = np.argsort(x, kind="stable"), plot.colour(index)
        x, y = x[order], values[order]
        if kind == "scatter":
            plot.key.append((axes.scatter(x, y, s=36 if len(x) < 200 else 8, color=colour, alpha=0.8, lw=0), name))
            continue
        # A value between two gaps has no line, so it needs a mark.
        gap = np.pad(np.isnan(y), 1, constant_values=True)
        marked = None if len(x) * len(series) <= 60 else list(gap[:-2] & gap[2:])
        style = {"ls": ("-", "--", ":")[index // 8], "lw": 2 if len(x) < 200 else 1, "ms": 4, "markevery": marked}
        plot.key.append((axes.plot(x, y, marker="o", color=colour, **style)[0], name))
        if kind == "area":
            axes.fill_between(x, y, color=colour, alpha=0.25 / math.sqrt(len(series)), lw=0)
        _label_last(plot, x[~np.isnan(y)], y[~np.isnan(y)])
    if kind == "area" and min(plot.chart.values) >= 0:
        axes.set_ylim(bottom=0)
    _scale_ticks(plot, scale, series[0].labels if shared else labels)
    _measure(plot)


def _label_last(plot: Plot, x: np.ndarray, y: np.ndarray) -> None:
    """Beside the line's end, the one place where no line runs through it."""
    if len(y):
        where = {"xytext": (6, 0), "textcoords": "offset points", "va": "center"}
        label = plot.axes.annotate(plot.spell(y[-1]), (x[-1], y[-1]), fontsize=9.5, fontweight="bold", **where)
        plot.labels.append((label, y[-1]))


def _scale_ticks(plot: Plot, scale: list[float] | list[datetime] | None, labels: list[str]) -> None:
    axis = plot.axes.xaxis
    if scale is None:
        plot.name_ticks(labels, plot.columns - 4)
    elif len(scale) == 1:
        axis.set_ticks(scale, labels)
    elif isinstance(scale[0], datetime):
        locator = dates.AutoDateLocator(minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
        axis.set_major_locator(locator)
        # Months' names would be English.
        digits = {"formats": ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S"], "show_offset": False}
        style = digits if plot.chart.right_to_left else {}
        axis.set_major_formatter(dates.ConciseDateFormatter(locator, **style))  # type: ignore[no-untyped-call]
    else:
        numbers = np.array(scale)
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=not (numbers % 1).any()))
        grouped, mark = numbers.max() >= 10_000, plot.chart.mark  # A year is not.
        axis.set_major_formatter(
            lambda value, _: figures.spell(value, mark=mark) if grouped else f"{value:.10g}".replace(".", mark)
        )
