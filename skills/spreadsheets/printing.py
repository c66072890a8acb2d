"""Sets a sheet up so that it prints one page wide, and no chart is cut in two. Lengths are in pixels."""

import bisect
import itertools
import math

from skills.spreadsheets.package import BOOK_ORDER, Element, Package, add, child
from skills.spreadsheets.references import quoted
from skills.spreadsheets.worksheet import ORDER

ROW, COLUMN = 20, 64
_SHORT, _LONG = 690, 960  # the sides of what both A4 and Letter can print
_SMALLEST_SCALE = 0.55


def column_widths(sheet: Element, count: int) -> list[int]:
    widths = [COLUMN] * count
    for span in sheet.iterfind("{*}cols/{*}col[@width]"):
        for index in range(int(span.get("min")) - 1, min(int(span.get("max")), count)):
            widths[index] = 0 if span.get("hidden") in ("1", "true") else round(float(span.get("width")) * 7)
    return widths


def row_heights(sheet: Element, count: int) -> list[int]:
    own = {int(row.get("r", 0)): float(row.get("ht")) for row in sheet.iterfind("{*}sheetData/{*}row[@ht]")}
    return [round(own[number] * 4 / 3) if number in own else ROW for number in range(1, count + 1)]


def drawn_cells(package: Package, part: str) -> list[tuple[int, int, int]]:
    """The top and bottom row and the last column of each drawing, from 1."""
    drawings = package.linked_xml(part, "drawing")
    paths = ("{*}from/{*}row", "{*}to/{*}row", "{*}to/{*}col")
    anchors = (anchor for drawing in drawings for anchor in drawing.iterfind(".//{*}twoCellAnchor"))
    found = ([int(anchor.findtext(path)) + 1 for path in paths] for anchor in anchors)
    return [(top, bottom, right) for top, bottom, right in found]


def is_set_up(sheet: Element) -> bool:
    """By its owner, whose choices stay."""
    chosen = "*/*[@fitToPage='1' or @fitToPage='true'] | *[@scale != 100] | */*[local-name()='brk']"
    return bool(sheet.xpath(chosen))


def scale_to_pages(sheet: Element, across: int, down: int) -> Element:
    """0 is as many as it takes. Returns the page's settings."""
    child(child(sheet, "sheetPr", ORDER), "pageSetUpPr", ("tabColor", "outlinePr", "pageSetUpPr")).set("fitToPage", "1")
    setup = child(sheet, "pageSetup", ORDER)
    setup.attrib.update({"fitToWidth": str(across), "fitToHeight": str(down)})
    return setup


def fit_to_page(package: Package, part: str, rows: int, columns: int) -> None:
    sheet, drawn = package.xml(part), drawn_cells(package, part)
    rows, columns = max([rows, *(each[1] for each in drawn)]), max([columns, *(each[2] for each in drawn)])
    width = max(sum(column_widths(sheet, columns)), 1)
    landscape = width > _SHORT * 1.15
    across, down = (_LONG, _SHORT - 50) if landscape else (_SHORT, _LONG)
    pages = math.ceil(width * _SMALLEST_SCALE / across)
    room = down / min(1, across * pages / width)
    edges = [0, *itertools.accumulate(row_heights(sheet, rows if drawn else 0))]
    one_page = bool(drawn) and edges[-1] <= max(room, down / 0.7)
    scale_to_pages(sheet, pages, int(one_page)).set("orientation", "landscape" if landscape else "portrait")
    if drawn and not one_page:
        _break_pages(sheet, drawn, edges, room * 0.97)


def _break_pages(sheet: Element, drawn: list[tuple[int, int, int]], edges: list[int], room: float) -> None:
    """Each page down to the last chart ends at a row that no chart lies across."""
    ends = [0]
    while (end := max(bisect.bisect(edges, edges[ends[-1]] + room) - 1, ends[-1] + 1)) < max(d[1] for d in drawn):
        ends.append(min((top - 1 for top, bottom, _ in drawn if ends[-1] + 1 < top <= end < bottom), default=end))
    if 1 < len(ends) <= 1024:  # Excel's limit
        breaks = child(sheet, "rowBreaks", ORDER)
        breaks.attrib.update({"count": str(len(ends) - 1), "manualBreakCount": str(len(ends) - 1)})
        for end in ends[1:]:
            add(breaks, "brk", id=end, max=16383, man=1)


def new_page(package: Package, part: str, name: str, header: int) -> None:
    """A4, with the sheet's name and the page's number, and the header row on each page."""
    sheet = package.xml(part)
    margins = {"left": "0.5", "right": "0.5", "top": "0.9", "bottom": "0.7", "header": "0.45", "footer": "0.35"}
    child(sheet, "pageMargins", ORDER).attrib.update(margins)
    child(sheet, "pageSetup", ORDER).set("paperSize", "9")
    side = "R" if sheet.xpath("*/*[@rightToLeft='1']") else "L"
    around = child(sheet, "headerFooter", ORDER)
    add(around, "oddHeader").text = f'&{side}&14&"Arial,Bold"{name.replace("&", "&&")}'
    add(around, "oddFooter").text = "&C&9&P / &N"
    if header:
        names = child(package.workbook, "definedNames", BOOK_ORDER)
        titles = add(names, "definedName", name="_xlnm.Print_Titles", localSheetId=list(package.sheets()).index(name))
        titles.text = f"{quoted(name)}${header}:${header}"
