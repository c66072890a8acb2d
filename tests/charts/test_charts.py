import io
import itertools

import matplotlib
import numpy as np
import pytest
from PIL import Image

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import charts, drawing, figures, lettering
from brain.toolkit.formats.design.charts import Chart, Series
from brain.toolkit.formats.design.themes import DEFAULT

MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def plotted(kind, labels, *series, size=drawing.PHONE, **options):
    chart = Chart(kind, [Series(f"s{n}", labels, list(values)) for n, values in enumerate(series)], **options)
    with matplotlib.rc_context(drawing.STYLE):
        return drawing.lay_out(chart, DEFAULT, size)


@pytest.mark.parametrize("kind", charts.KINDS)
def test_each_kind_is_drawn_with_labels_as_text(kind):
    labels = ["1", "2", "3"] if kind == "scatter" else [r"$\nonsense{$", "الرياض", "A long name " * 9]
    series = [Series("a", labels, [3, None, 1]), Series(r"_$\frac$", labels, [-2, 5, 2])]
    series = series[: 1 if kind in ("pie", "donut", "funnel") else 2]
    series = [Series("", labels[:2], [3, 4])] if kind == "gauge" else series
    drawn = drawing.draw(Chart(kind, series, r"$\oops$", unit="$"), DEFAULT)
    with Image.open(io.BytesIO(drawn.data)) as image:
        assert (image.width, drawn.notes) == (1080, [])
        assert max(count for count, colour in image.getcolors(2**20) if colour[2] - colour[0] > 60) > 100


def test_values_land_where_they_belong():
    axes = plotted("stacked_bar", ["a"], [2], [-1], [None], [3]).axes
    assert [(bar.get_y(), bar.get_height()) for bar in axes.patches] == [(0, 2), (0, -1), (2, 0), (2, 3)]
    line = plotted("line", ["2026-03", "2026-01-01", "2026-01-02"], [3, 1, None]).axes.lines[0]
    assert np.array_equal(line.get_ydata(), [1, np.nan, 3], equal_nan=True)
    assert list(np.diff(line.get_xydata()[:, 0])) == [1, 58]
    assert list(plotted("line", MONTHS * 2, range(24)).axes.lines[0].get_xdata()) == list(range(24))
    assert plotted("gauge", ["Raised", "Goal"], [25, 100]).axes.patches[1].theta1 == 135
    assert [bar.get_width() for bar in plotted("funnel", ["a", "b"], [80, 20]).axes.patches] == [1, 0.25]


def test_labels_are_formatted():
    def texts(values, unit=""):
        return [label.get_text() for label, _ in plotted("bar", ["a", "b"], values, unit=unit).labels]

    assert texts([1200, -3.4], "$") == ["$1,200", "−$3"]
    assert texts([4.25, 3], "%") == ["4.25%", "3.00%"]
    assert texts([2_500_000, 0.004]) == ["2.5M", "0.004"]
    assert [figures.spell(value, short=True) for value in (999_999, -0.0, 12_345)] == ["1M", "0", "12.3K"]
    assert figures.number_format([1.2e6, -4e5], "€", short=True) == ('"€"#,##0.0,,"M"', "-€1.2M")


@pytest.mark.parametrize(("kind", "count"), [("column", 3), ("column", 6), ("column", 12), ("horizontal_bar", 6)])
def test_labels_touch_nothing_and_stay_in_the_picture(kind, count):
    values = [118_400 * (n + 1) * (-1) ** (n == 1) for n in range(count)]
    plot = plotted(kind, MONTHS[:count], values, values[::-1], size=drawing.PAGE, unit="$")
    boxes = [label.get_window_extent() for label, _ in plot.labels]
    assert len(boxes) == (0 if count == 12 else 2 * count)
    assert not any(a.overlaps(b) for a, b in itertools.product(boxes, (bar.get_window_extent() for bar in plot.bars)))
    assert all(plot.axes.bbox.contains(*box.min) and plot.axes.bbox.contains(*box.max) for box in boxes)


@pytest.mark.parametrize(("count", "letters"), [(4, 20), (7, 5), (12, 3), (13, 3), (22, 1), (25, 2)])
def test_every_bar_shows_its_name(count, letters):
    axes = plotted("bar", ["x" * letters] * count, [1] * count).axes
    assert count in (len(axes.get_xticks()), len(axes.get_yticks()))


def test_what_cannot_be_drawn_is_said():
    assert lettering.fonts_for("aب\n")[1] == ""
    wrong = [("pie", -1, "negative"), ("scatter", 2, "plain numbers"), ("radar", 2, "3 to"), ("gauge", 0, "target")]
    for kind, value, cause in wrong:
        with pytest.raises(Problem, match=cause):
            plotted(kind, ["a", "b"], [1, value])


def test_a_chart_is_read_from_a_table_or_refused():
    chart = charts.from_table("line", "Sales\n| Month | A |\n|-|-|\n| Jan | $1,200.5 |\n| Feb | (3) |\n| Mar | |")
    assert chart == Chart("line", [Series("A", MONTHS[:3], [1200.5, -3, None])], "Sales", unit="$")
    assert charts.from_table("pie", "Rent | 5\nFood | 3").values == [5, 3]
    for unclear in ("1,5,2", "1.200", "1.2M", "€4", "many"):
        with pytest.raises(Problem, match="unclear"):
            charts.from_table("bar", f"Month | A\nJan | {unclear}\nFeb | £2")


async def test_in_a_chat(server, chat):
    chart = {"output": "c.png", "kind": "line", "series": [{"name": 2026, "values": [1, None]}]}
    assert "2 values for 1 labels" in await chat.use("chart_create", labels=["a"], **chart)
    assert "Wrote" in await chat.use("chart_create", labels=[2025, 2026], unit="%", theme="teal", **chart)
    await chat.use("send_file", file="c.png")
    assert [sent.upload[:4] for sent in server.telegram.sent if sent.upload] == [b"\x89PNG"]
