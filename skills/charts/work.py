"""The chart tool's work, which runs in a child process."""

from pathlib import Path

from brain.toolkit.formats.design.charts import Chart
from brain.toolkit.formats.design.drawing import draw
from brain.toolkit.formats.design.themes import THEMES
from brain.toolkit.formats.files import save


def create(output: Path, chart: Chart, theme: str) -> str:
    drawn = draw(chart, THEMES[theme])
    save(output, drawn.data)
    return " ".join([f"Wrote {output}. It is not sent: send_file does that.", *drawn.notes])
