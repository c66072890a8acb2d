"""Draws the comparison for the docs: python -m benchmarks.compare --json ... | python -m benchmarks.chart OUT.png"""

import json
import sys

from matplotlib.figure import Figure

COLOURS = ("#1f6feb", "#9aa4b2")
LEFT_OUT = ("twice", "25 chats", "after a tool")


def main():
    results = json.load(sys.stdin)
    rows = [row for row in next(iter(results.values())) if not any(words in row for words in LEFT_OUT)]
    figure = Figure(figsize=(9, 3.6), dpi=110, layout="constrained")
    for axes, row in zip(figure.subplots(3, 2).flat, rows, strict=True):
        bars = axes.barh(list(results), [figures[row] for figures in results.values()], color=COLOURS)
        axes.bar_label(bars, fmt="%.3g", padding=3)
        axes.set_title(row[0].upper() + row[1:], loc="left", fontsize=10)
        axes.set_xticks([])
        axes.margins(x=0.12)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(sys.argv[1])


if __name__ == "__main__":
    main()
