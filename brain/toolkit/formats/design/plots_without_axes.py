"""Pies, donuts, heatmaps, radars, gauges and funnels, whose values are written on them."""

import numpy as np
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, Normalize
from matplotlib.patches import Wedge
from matplotlib.ticker import MaxNLocator

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import figures
from brain.toolkit.formats.design.lettering import wrap
from brain.toolkit.formats.design.plots import Plot
from brain.toolkit.formats.design.themes import HAIRLINE, INK, MUTED, paler

MOST_STAGES, MOST_COLUMNS = 20, 400


def _bare(plot: Plot) -> None:
    plot.axes.spines[:].set_visible(False)
    plot.axes.set_xlabel(wrap(plot.chart.measure(), plot.columns))


def pie(plot: Plot) -> None:
    slices, total, donut = plot.chart.slices(), sum(plot.chart.values), plot.chart.kind == "donut"
    if (joined := len(plot.chart.values) - len(slices)) > 0:
        plot.notes.append(f"The {joined + 1} smallest slices are joined as one.")
    wedges = plot.axes.pie(
        [value for value, _ in slices], colors=[plot.colour(n) for n in range(len(slices))], startangle=90,
        counterclock=False, pctdistance=1.18, autopct=lambda share: f"{share:.0f}%" if share >= 4 else "",
        wedgeprops={"edgecolor": "white", "linewidth": 1.5 if len(slices) > 1 else 0, "width": 0.38 if donut else None},
    )[0]  # fmt: skip
    unit = "" if any(figures.affixes(plot.chart.unit)) else plot.chart.unit
    if donut and plot.chart.unit != "%":
        middle = f"{plot.spell(total, short=total >= 1e5)}\n{unit}".strip()
        plot.axes.text(0, 0, middle, ha="center", va="center", fontsize=15, fontweight="bold")
    names = (f"{wrap(label, 30)}: {plot.spell(value)} {unit}".strip() for value, label in slices)
    plot.key += zip(wedges, names, strict=True)


def heatmap(plot: Plot) -> None:
    """A row for each series, and a column for each label."""
    chart, axes, grid = plot.chart, plot.axes, np.array(plot.arrays)
    rows, columns = [each.name for each in chart.series], chart.labels
    if len(columns) > MOST_COLUMNS:
        raise Problem(f"A heatmap takes {MOST_COLUMNS} labels at most. Group them.")
    signed = min(chart.values) < 0 < max(chart.values)
    ends = [plot.colour(1), "#FFFFFF"] if signed else [f"#{plot.theme.tint}"]
    colours = LinearSegmentedColormap.from_list("", [*ends, plot.colour(0)])
    norm = CenteredNorm() if signed else Normalize()
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, grid, cmap=colours, norm=norm, ec="white", lw=1.5 if len(columns) <= 40 else 0)
    plot.name_rows(rows, 0.42)
    room = plot.columns - min(max(map(len, rows)), plot.columns // 2)
    written = max(len(plot.spell(value, short=True)) for value in chart.values) * len(columns) <= room * 0.95
    plot.name_ticks(columns, room if written else room - 8)
    short = max(len(plot.spell(value)) + 1 for value in chart.values) * len(columns) > room
    if written:
        for (row, column), value in np.ndenumerate(grid):
            ink = "white" if norm(value) > (0.8 if signed else 0.6) else f"#{INK}"
            axes.text(column, row, plot.spell(value, short=short), ha="center", va="center", fontsize=9.5, color=ink)
    else:
        plot.figure.colorbar(mesh, format=lambda value, _: chart.spell(value)).outline.set_visible(False)
    _bare(plot)


def radar(plot: Plot) -> None:
    axes, chart = plot.axes, plot.chart
    angles = np.linspace(0, 2 * np.pi, len(chart.labels) + 1)
    axes.set(theta_offset=np.pi / 2, theta_direction=-1)
    for index, (each, values) in enumerate(zip(chart.series, plot.arrays, strict=True)):
        around, colour = np.append(values, values[0]), plot.colour(index)
        line = axes.plot(angles, around, color=colour, lw=2, marker="o", ms=4)[0]
        if len(chart.series) > 1:
            plot.key.append((line, each.name))
        if not np.isnan(values).any():
            axes.fill(angles, around, color=colour, alpha=0.12)
    rings = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(min(0, *chart.values), max(0, *chart.values))
    axes.set_ylim(rings[0], rings[-1])
    axes.set_yticks(rings[1:], [chart.spell(ring, short=True) for ring in rings[1:]], fontsize=8.5)
    axes.tick_params(axis="y", labelcolor=f"#{MUTED}")
    axes.set_rlabel_position(180 / len(chart.labels))
    axes.set_xticks(angles[:-1], [wrap(label, 14, 3) for label in chart.labels])
    axes.tick_params(axis="x", pad=0)
    for label, sine in zip(axes.get_xticklabels(), np.sin(angles), strict=False):
        label.set_ha("left" if sine > 0.1 else "right" if sine < -0.1 else "center")
    axes.grid(color=f"#{HAIRLINE}")
    plot.figure.set_figheight(max(plot.figure.get_figheight(), 3.8))


def gauge(plot: Plot) -> None:
    axes, chart = plot.axes, plot.chart
    reading, target = [*chart.values, 100][:2]
    share = min(max(reading / target, 0), 1)
    axes.add_patch(Wedge((0, 0), 1, 0, 180, width=0.26, color=f"#{paler(plot.theme.accent, 0.86)}", lw=0))
    axes.add_patch(Wedge((0, 0), 1, 180 * (1 - share), 180, width=0.26, color=plot.colour(0), lw=0))
    axes.text(0, 0.2, plot.spell(reading), ha="center", fontsize=26, fontweight="bold", color=plot.colour(0))
    part = f" ({reading / target:.0%})" if len(chart.values) == 2 else ""
    axes.text(0, 0.13, wrap(chart.labels[0] + part, 24), ha="center", va="top")
    ends = chart.spell(0), "\n".join([chart.spell(target), *(wrap(name, 16) for name in chart.labels[1:])])
    for x, text in zip((-0.87, 0.87), ends, strict=True):
        axes.text(x, -0.05, text, ha="center", va="top", color=f"#{MUTED}", fontsize=10)
    axes.set(xlim=(-1.15, 1.15), ylim=(-0.3, 1.05), aspect="equal", xticks=[], yticks=[])
    plot.figure.set_figheight(2.9)
    _bare(plot)


def funnel(plot: Plot) -> None:
    axes, values = plot.axes, plot.arrays[0]
    if len(values) > MOST_STAGES:
        raise Problem(f"A funnel takes {MOST_STAGES} stages at most. Use bars.")
    sizes, rtl = np.nan_to_num(values) / np.nanmax(values), plot.chart.right_to_left
    colours = [f"#{paler(plot.theme.accent, 0.55 * n / len(values))}" for n in range(len(values))]
    axes.barh(range(len(values)), sizes, 0.82, -sizes / 2, color=colours)
    mark = plot.chart.mark
    for row, value in enumerate(values):
        share = value / values[0] if row and values[0] else np.nan
        of_first = "" if np.isnan(share) else f"  ({share:.{1 if share < 0.1 else 0}%})".replace(".", mark)
        axes.text(0.54, row, plot.spell(value) + of_first, ha="right" if rtl else "left", va="center")
    axes.set(xlim=(-0.52, 0.54 + 30 / plot.columns), xticks=[])
    plot.name_rows(plot.chart.labels, 0.46)
    _bare(plot)
