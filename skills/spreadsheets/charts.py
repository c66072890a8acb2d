"""XlsxWriter draws a chart in a scratch workbook, and its parts move from there into ours."""

import functools
import io
import itertools
import re
from datetime import date, time, timedelta
from typing import Any

import xlsxwriter  # type: ignore[import-untyped]
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from brain.core.base.errors import Problem
from brain.toolkit.formats.design import charts, office_charts
from brain.toolkit.formats.design.tables import is_total, label_of
from brain.toolkit.formats.design.themes import DEFAULT, HAIRLINE, INK, MUTED, Theme
from brain.toolkit.formats.text import direction, pin_if_rtl
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import LAST_COLUMN, area_of, is_number, letters, position, split_sheet, text_of
from skills.spreadsheets.package import LINK_ID, Element, Package, add, child
from skills.spreadsheets.printing import column_widths, drawn_cells, row_heights
from skills.spreadsheets.references import parse
from skills.spreadsheets.specs import Chart
from skills.spreadsheets.styles import Styles
from skills.spreadsheets.worksheet import ORDER

WIDTH, HEIGHT, WIDEST_BESIDE = 560, 340, 720  # pixels
LONGEST_ABOVE = 30  # rows
_DRAWING = b'<xdr:wsDr xmlns:xdr="http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing"/>'


def _series(book: Book, sheet: str, reference: str) -> tuple[list[Any], list[Any], str]:
    """The range as XlsxWriter takes it, its values, and the text before it."""
    named, cells = split_sheet(reference)
    grid, (top, left, bottom, right) = book.grid(named or sheet), area_of(cells)
    if (top != bottom and left != right) or bottom - top + right - left > 10_000:
        raise Problem(f"{reference}: a chart takes part of one row or column, such as B2:B9, of at most 10,000 cells.")
    rows = list(itertools.islice(grid.rows(), bottom))

    def at(row: int, column: int) -> Any:
        return rows[row - 1][column - 1] if 0 < row <= len(rows) and 0 < column <= len(rows[row - 1]) else ""

    values = [at(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)]
    name = text_of(at(top - 1, left) if left == right else at(top, left - 1))
    stored = [value if is_number(value) else text_of(value) for value in values]
    return [grid.name, top - 1, left - 1, bottom - 1, right - 1], stored, name


def _literal(text: str) -> str:
    """XlsxWriter takes a name that looks like a reference for one."""
    return f"\u200b{text}" if "!" in text else text


def _cell_format(package: Package, cells: list[Any]) -> str:
    """That of a range's first cell."""
    sheet = package.xml(package.sheets()[cells[0]] or "")
    cell = sheet.find(f"{{*}}sheetData/{{*}}row/{{*}}c[@r='{letters(cells[2] + 1)}{cells[1] + 1}']")
    return "" if cell is None else Styles(package).number_format(int(cell.get("s", 0)))


def _numbers(spec: Chart, labels: list[Any], columns: list[list[Any]], code: str) -> tuple[dict[str, Any], Any]:
    """The value axis, and the values' labels if they fit, in the cells' own currency or as their percentages."""
    percent, symbol = "%" in code, re.search(r"[$€£¥₹₪]", code.replace("[$", ""))
    scaled = ([None if isinstance(v, str) else v * (100 if percent else 1) for v in values] for values in columns)
    series = [charts.Series("", list(map(text_of, labels)), values) for values in scaled]
    kind = spec.type if spec.type != "radar" else "area"
    chart = charts.Chart(kind, series, unit="%" if percent else symbol[0] if symbol else "")
    axis: dict[str, Any] = {"line": {"none": True}, "num_font": {"color": f"#{MUTED}"}, "major_tick_mark": "none"}
    axis["major_gridlines"] = {"visible": True, "line": {"color": "#E4E7EB"}}
    # The cells may change, so the scale is the program's unless it would cut the foot off the bars.
    low, high = min(chart.values), max(chart.values)
    axis |= {"min": 0} if office_charts.starts_at_zero(chart) and low > high * 0.8 else {}
    if high - low >= 20:
        axis["num_format"] = "0%" if percent else f'"{chart.unit}"#,##0' if chart.unit else "#,##0"
    # The label of a bar below zero may run into the names.
    if low < 0 or not (fitted := office_charts.labels(chart, WIDTH * 0.75, HEIGHT * 0.75, (9, 8))):
        return axis, {}
    shown = {"value": True, "num_format": fitted[0].replace('"%"', "%"), "font": {"size": fitted[1]}}
    return axis, shown | {"position": "above" if spec.type == "line" else "outside_end"}


def _look(spec: Chart, theme: Theme, index: int, count: int) -> dict[str, Any]:
    colour = {"color": f"#{theme.series(index)}"}
    marker = {"type": "circle", "size": 6, "border": {"none": True}, "fill": colour}
    if spec.type in ("pie", "doughnut"):
        points = [{"fill": {"color": f"#{theme.series(n)}"}, "border": {"color": "#FFFFFF"}} for n in range(count)]
        placed = {"position": "outside_end"} if spec.type == "pie" else {"font": {"color": "#FFFFFF", "bold": True}}
        return {"points": points, "data_labels": {"percentage": True, "num_format": office_charts.SHARES} | placed}
    if spec.type in ("line", "radar"):
        return {"line": colour | {"width": 2}, "marker": marker if count <= 24 else {"type": "none"}}
    if spec.type == "scatter":
        return {"marker": marker}
    return {"fill": colour | {"transparency": 45 if spec.type == "area" and len(spec.values) > 1 else 0}}


def _draw(package: Package, book: Book, sheet: str, spec: Chart, theme: Theme, scratch: Any) -> Any:
    kind = {"type": "column", "subtype": "stacked"} if spec.type == "stacked_bar" else {"type": spec.type}
    chart, is_round = scratch.add_chart(kind), spec.type in ("pie", "doughnut")
    labels, label_values, _ = _series(book, sheet, spec.labels)
    found = [_series(book, sheet, reference) for reference in spec.values]
    for reference, (_, values, _) in zip(spec.values, found, strict=True):
        if len(values) != len(label_values) or all(isinstance(value, str) for value in values):
            raise Problem(f"The chart needs numbers in {reference}, and as many as the labels in {spec.labels}.")
    shown, turned = dict[str, Any](), direction(spec.title or " ".join(map(text_of, label_values))) == "rtl"
    if not is_round:
        axis, shown = _numbers(spec, label_values, [each[1] for each in found], _cell_format(package, found[0][0]))
        # Names stay clear of bars that go below zero, and lying bars run down in the table's order.
        names = {"line": {"color": f"#{HAIRLINE}"}, "major_tick_mark": "none", "reverse": spec.type == "bar"}
        names |= {"label_position": "low"} if spec.type != "radar" else {}
        chart.set_x_axis(axis | {"label_position": "high", "reverse": turned} if spec.type == "bar" else names)
        chart.set_y_axis(names if spec.type == "bar" else axis)
    for index, (cells, values, name) in enumerate(found):
        series: dict[str, Any] = {"name": _literal(name), "categories": labels, "values": cells}
        # Previews on phones draw from these stored copies.
        series |= {"categories_data": label_values, "values_data": [None if v == "" else v for v in values]}
        series |= {"gap": office_charts.gap(len(values))} | ({"data_labels": shown} if shown else {})
        chart.add_series(series | _look(spec, theme, index, len(values)))
    font = {"size": 12, "color": f"#{INK}"}
    chart.set_title({"name": _literal(pin_if_rtl(spec.title)), "name_font": font} if spec.title else {"none": True})
    side = "bottom" if not is_round else "left" if turned else "right"
    chart.set_legend({"position": side} if is_round or len(spec.values) > 1 else {"none": True})
    chart.set_chartarea({"border": {"color": f"#{HAIRLINE}"}})
    return chart


def closed_by_totals(rows: list[list[Any]]) -> bool:
    """Rows are inserted into such a table, so a chart under it moves down."""
    return 0 < len(rows) <= LONGEST_ABOVE and is_total(label_of(list(map(text_of, rows[-1]))), marked=True)


def _free_cell(package: Package, book: Book, sheet: str, part: str) -> tuple[int, int]:
    """Beside the cells, so that rows can be added, unless totals close them or they are too wide."""
    lowest = max((bottom for _, bottom, _ in drawn_cells(package, part)), default=0)
    columns = len(rows[0]) if (rows := list(book.grid(sheet).rows())) else 0
    if closed_by_totals(rows) or sum(column_widths(package.xml(part), columns)) > WIDEST_BESIDE:
        return max(lowest, len(rows) + 1) + 1, 1
    return lowest + 1, columns + 2


def add_chart(package: Package, book: Book, sheet: str, part: str, spec: Chart, theme: Theme = DEFAULT) -> str:
    """Returns where it is: clear of the cells and of other drawings, unless the model said where."""
    drawing = next(iter(package.linked(part, "drawing").values()), "")
    if not drawing:
        drawing, link = package.add_part(part, "drawing", "drawing", _DRAWING)
        child(package.xml(part), "drawing", ORDER).set(LINK_ID, link)
    elif drawing not in package.parts:
        raise Problem(f"The file has lost the drawings of {sheet}. Put the chart on a new sheet.")
    anchors, at = package.xml(drawing), position(spec.at) if spec.at else _free_cell(package, book, sheet, part)
    with xlsxwriter.Workbook(result := io.BytesIO(), {"in_memory": True}) as workbook:
        page = workbook.add_worksheet()
        for index, width in enumerate(column_widths(package.xml(part), min(at[1] + 30, LAST_COLUMN))):
            page.set_column_pixels(index, index, width)
        for index, height in enumerate(row_heights(package.xml(part), at[0] + 30)[at[0] - 1 :], at[0] - 1):
            page.set_row_pixels(index, height)
        chart = _draw(package, book, sheet, spec, theme, workbook)
        # Under a table, it is as wide as the table.
        table = sum(column_widths(package.xml(part), len(next(book.grid(sheet).rows(), []))))
        chart.set_size({"width": min(table, 900) if at[1] == 1 and table > WIDTH * 0.9 else WIDTH, "height": HEIGHT})
        page.insert_chart(at[0] - 1, at[1] - 1, chart)
    scratch = Package(result.getvalue())
    _, link = package.add_part(drawing, "chart", "drawingml.chart", scratch.parts["xl/charts/chart1.xml"])
    anchor = scratch.xml("xl/drawings/drawing1.xml")[0]
    anchor.find(".//{*}chart").set(LINK_ID, link)
    number = max((int(shape.get("id")) for shape in anchors.iter("{*}cNvPr")), default=1) + 1
    anchor.find(".//{*}cNvPr").attrib.update({"id": str(number), "name": f"Chart {number}"})
    anchors.append(anchor)
    return f"{letters(at[1])}{at[0]}"


def renew_charts(package: Package, book: Book) -> None:
    """A chart stores a copy of its cells, from which previews on phones are drawn."""
    rows_of = functools.cache(lambda sheet: list(book.grid(sheet).rows()))
    epoch = MAC_EPOCH if package.counts_from_1904() else WINDOWS_EPOCH
    for name in [name for name in package.parts if re.search(r"charts/chart\d*\.xml$", name)]:
        with package.visiting(name) as chart:
            for cache in chart.iter("{*}numCache", "{*}strCache"):
                reference = parse(cache.getparent().findtext("{*}f") or "")
                if reference and reference.top and reference.left and book.find(reference.sheet):
                    top, left, bottom, right = area_of(str(reference._replace(prefix="")))
                    rows = rows_of(reference.sheet)[top - 1 : bottom]
                    cells = itertools.chain.from_iterable((row + [""] * right)[left - 1 : right] for row in rows)
                    _renew(cache, list(cells), (bottom - top + 1) * (right - left + 1), epoch)


def _renew(cache: Element, cells: list[Any], size: int, epoch: Any) -> None:
    def stored(cell: Any) -> str:
        if cache.tag.endswith("strCache"):
            return text_of(cell)
        is_moment = isinstance(cell, date | time | timedelta)
        number = to_excel(cell, epoch) if is_moment else cell  # type: ignore[no-untyped-call]
        return text_of(number) if is_number(number) else ""

    points = {str(index): text for index, cell in enumerate(cells) if (text := stored(cell))}
    old, count = cache.findall("{*}pt"), cache.find("{*}ptCount")
    if count is None or (count.get("val") == str(size) and points == {p.get("idx"): p.findtext("{*}v") for p in old}):
        return
    count.set("val", str(size))
    for point in old:
        cache.remove(point)
    for index, text in reversed(points.items()):
        add(point := add(cache, "pt", idx=index), "v").text = text
        count.addnext(point)
