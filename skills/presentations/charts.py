"""Charts on slides: PowerPoint's own where it has the kind, and otherwise a picture."""

import io
import math
from typing import Any

from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.dml import MSO_THEME_COLOR as COLOUR
from pptx.util import Pt

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import figures, office_charts
from brain.toolkit.formats.design.charts import Chart
from brain.toolkit.formats.text import clean
from skills.presentations.shapes import Box, paint

NATIVE = {"column": "COLUMN_CLUSTERED", "bar": "BAR_CLUSTERED", "stacked_bar": "COLUMN_STACKED", "line": "LINE_MARKERS"}
NATIVE |= {"area": "AREA", "scatter": "XY_SCATTER", "pie": "PIE", "donut": "DOUGHNUT", "radar": "RADAR"}

_CIRCLE = 8  # of PowerPoint's styles of marker


class _AsText:
    _workbook_writer: Any

    @property
    def xlsx_blob(self) -> bytes:
        """The library's own workbook would turn a label that begins with = into a formula."""
        import xlsxwriter  # type: ignore[import-untyped]

        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        with xlsxwriter.Workbook(out := io.BytesIO(), options) as book:
            self._workbook_writer._populate_worksheet(book, book.add_worksheet())
        return out.getvalue()


class _Categories(_AsText, CategoryChartData):
    pass


class _Points(_AsText, XyChartData):
    pass


def _data(chart: Chart) -> Any:
    data: Any = (_Points if chart.kind == "scatter" else _Categories)()
    if chart.kind == "scatter":
        places = [figures.read(label) for label in chart.labels]
        if not all(places):
            raise Problem("a scatter's categories are its x values, and must be numbers.")
        for name, _, values in chart.series:
            series = data.add_series(clean(name))
            for x, y in ((x, y) for x, y in zip(places, values, strict=True) if x and y is not None):
                series.add_data_point(float(x.value), y)
    elif chart.kind in ("pie", "donut"):
        sizes, labels = zip(*chart.slices(), strict=True)
        data.categories = map(clean, labels)
        data.add_series(clean(chart.series[0].name), sizes)
    else:
        data.categories = map(clean, chart.labels)
        for name, _, values in chart.series:
            data.add_series(clean(name), values)
    return data


def _colour(fill: Any, index: int) -> None:
    paint(fill, getattr(COLOUR, f"ACCENT_{index % 6 + 1}"))
    fill.fore_color.brightness = (0, 0.55, -0.4, 0.8)[index // 6 % 4]


def _label(series: Any, code: str, size: float, position: Any, *, share: bool = False) -> Any:
    labels = series.data_labels
    labels.show_value, labels.show_percentage = not share, share
    labels.number_format, labels.number_format_is_linked, labels.font.size = code, False, Pt(size)
    labels.position = position
    return labels


def add_chart(slide: Any, chart: Chart, box: Box, rtl: bool, size: float) -> None:
    """`size` is that of its letters."""
    frame = slide.shapes.add_chart(XL_CHART_TYPE[NATIVE[chart.kind]], *box.lengths(), _data(chart))
    drawn, is_round = frame.chart, chart.kind in ("pie", "donut")
    drawn.font.size, drawn.font.color.theme_color = Pt(size * (1.3 if is_round else 1)), COLOUR.TEXT_1
    drawn.has_title = False
    drawn.has_legend, drawn.plots[0].vary_by_categories = is_round or len(chart.series) > 1, is_round
    if drawn.has_legend:
        side = XL_LEGEND_POSITION.LEFT if rtl else XL_LEGEND_POSITION.RIGHT
        drawn.legend.position = side if is_round else XL_LEGEND_POSITION.BOTTOM
        drawn.legend.include_in_layout = False
    if is_round:
        _slices(drawn.plots[0], chart, size)
    else:
        _series(drawn.plots[0], chart, box, size)
        _axes(drawn, chart, rtl, size * 6 / 7)


def _slices(plot: Any, chart: Chart, size: float) -> None:
    series = plot.series[0]
    for index in range(len(chart.slices())):
        _colour((point := series.points[index]).format.fill, index)
        paint(point.format.line.fill, COLOUR.BACKGROUND_1)
    # A doughnut's labels can only lie on its ring.
    outside = XL_LABEL_POSITION.OUTSIDE_END if chart.kind == "pie" else None
    font = _label(series, office_charts.SHARES, size * 1.15, outside, share=True).font
    font.bold, font.color.theme_color = True, COLOUR.TEXT_1 if outside else COLOUR.BACKGROUND_1


def _series(plot: Any, chart: Chart, box: Box, size: float) -> None:
    fitted = office_charts.labels(chart, box.width, box.height, (size, size * 6 / 7, size * 11 / 14))
    for index, series in enumerate(plot.series):
        if chart.kind in ("line", "radar"):
            _colour(series.format.line.fill, index)
            series.format.line.width = Pt(2.5)
        if chart.kind in ("line", "scatter"):
            series.marker.style, series.marker.size = _CIRCLE, 8 if len(chart.labels) <= 40 else 3
            _colour(series.marker.format.fill, index)
            series.marker.format.line.fill.background()
        elif chart.kind != "radar":
            _colour(series.format.fill, index)
        if chart.kind == "area" and len(chart.series) > 1:  # or the last would hide the others
            colour = series._element.find("{*}spPr//{*}schemeClr")
            colour.append(colour.makeelement(colour.tag.replace("schemeClr", "alpha"), val="55000"))
        if chart.kind in ("column", "bar", "stacked_bar"):
            series.invert_if_negative, plot.gap_width = False, office_charts.gap(len(chart.labels))
        if fitted:
            _label(series, *fitted, XL_LABEL_POSITION.ABOVE if chart.kind == "line" else XL_LABEL_POSITION.OUTSIDE_END)


def _axes(drawn: Any, chart: Chart, rtl: bool, size: float) -> None:
    named, measured = drawn.category_axis, drawn.value_axis
    named.major_tick_mark = measured.major_tick_mark = XL_TICK_MARK.NONE
    measured.has_major_gridlines = True
    for line in (named.format.line, measured.major_gridlines.format.line):
        paint(line.fill, COLOUR.BACKGROUND_2)
        line.fill.fore_color.brightness = -0.08
    measured.format.line.fill.background()
    measured.minimum_scale = 0 if office_charts.starts_at_zero(chart) else None
    if chart.kind in ("column", "bar") and (low := min(chart.values)) < 0:  # room for the lowest bar's label
        step = 10 ** math.floor(math.log10(spread := max(0, *chart.values) - low))
        measured.major_unit = step = step * (0.5 if spread < 3 * step else 1 if spread < 7 * step else 2)
        measured.minimum_scale = math.floor((low - spread * 0.15) / step) * step
    ticks = measured.tick_labels
    ticks.number_format, ticks.number_format_is_linked = office_charts.axis_format(chart), False
    ticks.font.size = Pt(size)
    if chart.kind != "radar":  # Names stay clear of bars that go below zero.
        named.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    if chart.kind == "bar":
        named.reverse_order, measured.reverse_order = True, rtl
        measured.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
    if (measure := chart.measure()) and chart.kind != "radar":
        measured.axis_title.text_frame.text = clean(measure)
        for run in measured.axis_title.text_frame.paragraphs[0].runs:
            run.font.size, run.font.bold = Pt(size), False
