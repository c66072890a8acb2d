"""Gives a new sheet a theme's look: its header, totals, number formats, widths and direction."""

import math
import re
from datetime import date
from typing import Any

from brain.toolkit.formats.design import figures, fitting
from brain.toolkit.formats.design.tables import is_total
from brain.toolkit.formats.design.themes import HAIRLINE, WHITE, Theme
from brain.toolkit.formats.text import direction
from skills.spreadsheets.cells import column_number, is_number, letters, text_of
from skills.spreadsheets.charts import closed_by_totals
from skills.spreadsheets.printing import column_widths
from skills.spreadsheets.specs import Formula, Sheet, Style
from skills.spreadsheets.styles import Ruled
from skills.spreadsheets.worksheet import Worksheet

MOST_RULED, MOST_MEASURED, WIDEST = 2000, 1000, 60
_DIGIT = 0.55  # ems, the unit of a column's width
_REFERENCE = re.compile(r"(?<![!\w$])\$?([A-Z]{1,3})\$?\d+(?![\w(])")
_CODES = re.compile(r"(?i)\b(id|no|number|code|zip|year|sku|ref|phone|account)\b|#|رقم|سنة|رمز")
Rows = list[list[Any]]


def _header(rows: Rows, spec: Sheet) -> int:
    """Its row's number, or 0. One that came among the rows is known by the figures under it."""
    if spec.columns:
        return 1
    number, row = next(((n, row) for n, row in enumerate(rows[:5], 1) if len(row) - row.count("") > 1), (0, []))
    words = all(isinstance(cell, str) for cell in row)
    designed = any(style.fill or style.color or style.size for style in spec.styles)
    return number if number and words and not designed and any(map(is_number, (rows[number:] or [[]])[0])) else 0


def apply_theme(sheet: Worksheet, rows: Rows, spec: Sheet, theme: Theme) -> int:
    """`rows` are the computed values. Returns the header's row. The caller's own styles win."""
    if not rows:
        return 0
    if direction(" ".join(cell for row in rows[:20] for cell in row if isinstance(cell, str))) == "rtl":
        sheet.view().set("rightToLeft", "1")
    if header := _header(rows, spec):
        _table(sheet, rows, header, spec, theme)
    # A table that stands over its chart is as wide.
    least = 84 if spec.charts and closed_by_totals(rows) else 0
    _fit(sheet, rows, least, bool(header) and not any(style.size or style.wrap for style in spec.styles))
    for style in spec.styles:
        sheet.style(style)
    return header


def _table(sheet: Worksheet, rows: Rows, header: int, spec: Sheet, theme: Theme) -> None:
    names, turned = rows[header - 1], bool(sheet.root.xpath("*/*[@rightToLeft='1']"))
    count = len(spec.columns) or max(number for number, name in enumerate(names, 1) if name != "")
    filled = [number for number, row in enumerate(rows, 1) if any(cell != "" for cell in row[:count])]
    last, edge = max(filled, default=header), letters(count)
    labels = ((n, next((c for c in rows[n - 1][:count] if c != ""), "")) for n in filled[-MOST_RULED:] if n > header)
    totals = [n for n, label in labels if isinstance(label, str) and is_total(label, marked=n == last > header + 2)]
    if last <= MOST_RULED:
        sheet.style(Ruled(range=f"A{header}:{edge}{last}", rule=HAIRLINE))
    sheet.style(Style(range=f"A{header}:{edge}{header}", bold=True, color=WHITE, fill=theme.accent))
    if header > 1 and rows[0][0] != "":
        sheet.style(Style(range="A1", bold=True, size=14, color=theme.accent))
    for number in totals:
        sheet.style(Style(range=f"A{number}:{edge}{number}", bold=True, fill=theme.tint))
    # What follows the totals is of another kind, such as a rate.
    body = rows[header : totals[-1] if totals and totals[-1] > last - 4 else last]
    for column in range(1, count + 1):
        first, name = next((row[column - 1] for row in body if row[column - 1] != ""), ""), letters(column)
        # Dates, and numbers that head their rows, would otherwise touch the words in the next column.
        if last <= MOST_RULED and (isinstance(first, date) or column == 1 < count):
            sheet.style(Style(range=f"{name}{header}:{name}{last}", align="right" if turned else "left"))
        elif not isinstance(first, str):
            sheet.style(Style(range=f"{name}{header}", align="right"))
    for column, code in _formats(sheet, [text_of(name) for name in names[:count]], body, header, spec).items():
        # Dates in the column keep their own format.
        numbers = [number for number, row in enumerate(body, header + 1) if is_number(row[column - 1])]
        spans = [(numbers[0], numbers[-1])] if len(numbers) > numbers[-1] - numbers[0] else [(n, n) for n in numbers]
        for top, bottom in spans:
            cells = f"{letters(column)}{top}:{letters(column)}{bottom}"
            sheet.style(Style(range=cells, number_format=code, align="right"))


def _formats(sheet: Worksheet, names: list[str], body: Rows, header: int, spec: Sheet) -> dict[int, str]:
    """By column. Whole numbers may be codes or years, so they are amounts only if something is computed from them."""
    formulas = " ".join(value.formula for value in spec.values() if isinstance(value, Formula))
    charted = " ".join(reference for chart in spec.charts for reference in chart.values)
    used = {column_number(name) for name in set(_REFERENCE.findall(f"{formulas} {charted}".upper()))}
    first, places, large, formats = sheet.formulas(header + 1), dict[int, int](), set[int](), dict[int, str]()
    for column, name in enumerate(names, 1):
        values = [row[column - 1] for row in body if is_number(row[column - 1])]
        sizes = [abs(value) for value in values if value] or [1]
        counted = column in used or column in first or any(value % 1 for value in values)
        years = all(value % 1 == 0 and 1900 < value < 2100 for value in values)
        assorted = len(names) < 4 and min(sizes) < 1 and max(sizes) >= 100  # as a list of assumptions is
        dates = re.search(r"DATE|DAY|NOW|MONTH", first.get(column, ""))
        if not counted or years or assorted or dates or _CODES.search(name):
            continue
        if re.search("[%٪]", name) and "/" in first.get(column, "") and "100" not in first[column]:
            formats[column] = "0.0%"
            continue
        typed = [row[column - 1] for row in spec.rows if len(row) >= column and type(row[column - 1]) is float]
        places[column] = max(figures.decimals(values), figures.decimals(typed, 8))  # type: ignore[arg-type]
        large |= {column} if max(sizes) >= 1000 else set()
    # Sums of money stand side by side with the same decimals.
    cents = any(0 < places[column] <= 2 for column in large)
    for column, count in places.items():
        terms = first.get(column, "").upper()
        difference = not re.search(r"[/(]", terms) and large.intersection(map(column_number, _REFERENCE.findall(terms)))
        count = max(count, 2) if cents and (column in large or difference) else count
        formats[column] = f"#,##0.{'0' * count}" if count else "#,##0"
    return formats


def _fit(sheet: Worksheet, rows: Rows, least: float, roomy: bool) -> None:
    # A title alone in its row runs over into the empty cells beside it.
    numbered = dict(enumerate(rows, 1))
    numbered = {n: row for n, row in numbered.items() if len(row) - row.count("") > 1} or numbered
    measured = list(numbered.values())
    wanted = []
    # Totals are the widest figures.
    for cells in zip(*measured[:MOST_MEASURED], measured[-1], strict=True):
        texts = {f"{cell:,.2f} €" if type(cell) is float else text_of(cell) for cell in cells}
        needed = max(fitting.ems(line) for text in texts for line in text.split("\n")) / _DIGIT + 3
        wanted.append(min(max(needed, 10), WIDEST))
    stretch = max(1, least / sum(wanted))
    for column, width in enumerate(wanted, 1):
        sheet.set_width(column, round(width * stretch, 1), keep=True)
    if len(rows) > MOST_RULED:
        return
    widths = column_widths(sheet.root, len(rows[0]))
    for row in sheet.root.iterfind("{*}sheetData/{*}row"):
        lines = 1
        for column, cell in enumerate(numbered.get(number := int(row.get("r")), ()), 1):
            room = widths[column - 1] / 7 * _DIGIT
            if isinstance(cell, str) and ("\n" in cell or fitting.ems(cell) > max(room, WIDEST * _DIGIT)):
                sheet.style(Style(range=f"{letters(column)}{number}", wrap=True))
                lines = max(lines, math.ceil(fitting.height([(cell, 1)], room) / fitting.LINE - 0.01))
        if lines > 1 or roomy:  # Not every program makes a row taller by itself.
            row.attrib.update({"ht": str(min(15 * lines + 4.5, 409)), "customHeight": "1"})
