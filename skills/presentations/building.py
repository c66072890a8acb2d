"""Lays slides out. Colours and fonts are the theme's, and titles are placeholders, so a deck stays easy to restyle."""

import copy
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION
from pptx.enum.dml import MSO_THEME_COLOR as COLOUR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from brain.errors import Problem
from brain.formats.design import fitting
from brain.formats.embedding import named_picture
from brain.formats.files import save
from brain.formats.text import clean, right_to_left
from brain.safety.paths import Paths
from skills.presentations.slides import Slide

ACCENTS = {"blue": "1D4E89", "green": "1B6B50", "plum": "6B2D6B", "rust": "A8431F", "slate": "334155"}
WIDTH, HEIGHT, LEFT, TOP, ACROSS, DOWN, GAP = 960, 540, 56, 128, 848, 362, 20  # points
SMALLEST = 12
Box = tuple[float, float, float, float]
Line = tuple[str, float, Any]  # text, size, and a colour, which also makes it bold
_COVERS = ("title", "section", "closing", "quote")
_FIELDS = dict.fromkeys(_COVERS, "") | dict.fromkeys(("columns", "cards", "stats", "steps"), "items")
_CHARTS = {"column": "COLUMN_CLUSTERED", "bar": "BAR_CLUSTERED", "line": "LINE_MARKERS", "pie": "PIE"}


def _points(box: Box) -> list[int]:
    return [Pt(number) for number in box]


def _place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = _points(box)


def _paint(fill: Any, colour: Any) -> None:
    fill.solid()
    fill.fore_color.theme_color = colour


def _blank(theme: str) -> Any:
    deck: Any = pptx.Presentation()
    master, layouts = deck.slide_master, list(deck.slide_layouts)
    for shape in (shape for holder in (master, *layouts) for shape in holder.placeholders):
        if shape._element.xpath("p:spPr/a:xfrm"):
            shape.left, shape.width = shape.left * 4 // 3, shape.width * 4 // 3
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = part.blob.decode().replace('latin typeface="Calibri"', 'latin typeface="Arial"')
    names = ("dk1", "lt2", *(f"accent{number}" for number in range(1, 7)))
    for name, colour in zip(
        names, f"1F2933 F1F4F8 {ACCENTS[theme]} E69F00 56B4E9 009E73 CC79A7 7B8794".split(), strict=True
    ):
        xml = re.sub(f"(?s)<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>', xml)
    part._blob = xml.encode()
    master.element.xpath("//p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    _place(master.placeholders[0], (LEFT, 30, ACROSS, 84))
    _place(master.placeholders[1], (LEFT, TOP, ACROSS, DOWN))
    _place(layouts[0].placeholders[0], (90, 90, 780, 210))
    _place(layouts[0].placeholders[1], (90, 316, 780, 130))
    _paint(layouts[0].background.fill, COLOUR.ACCENT_1)
    deck.core_properties.author = deck.core_properties.last_modified_by = deck.core_properties.comments = ""
    return deck


def _write(frame: Any, lines: Sequence[Line], scale: float = 1, *, gap: float = 0, bullets: bool = False) -> None:
    for index, (text, size, colour) in enumerate(lines):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        if bullets:
            paragraph.level = min((len(text) - len(text.lstrip(" "))) // 2, 4)
            text, size = text.strip().removeprefix("- "), size * (0.85 if paragraph.level else 1)
        paragraph.text, paragraph.alignment = clean(text), PP_ALIGN.LEFT
        paragraph.space_before = Pt(gap * scale * bool(index))
        if right_to_left(text):
            paragraph.alignment = PP_ALIGN.RIGHT
            paragraph._pPr.set("rtl", "1")
        for run in paragraph.runs:
            run.font.size, run.font.bold = Pt(max(round(size * scale), SMALLEST)), colour is not None
            run.font.color.theme_color = colour or COLOUR.TEXT_1


def _scale(lines: Sequence[Line], width: float, height: float, gap: float) -> float:
    def fits(scale: float) -> bool:
        needed = fitting.height([(text, max(size * scale, SMALLEST)) for text, size, _ in lines], width)
        return needed + gap * scale * (len(lines) - 1) <= height

    return next((step / 20 for step in range(20, 13, -1) if fits(step / 20)), 0.65)


def _fit(shape: Any, lines: Sequence[Line], *, gap: float = 0, bullets: bool = False) -> None:
    shape.text_frame.word_wrap = True
    scale = _scale(lines, shape.width.pt - 20 - 40 * bullets, shape.height.pt - 8, gap)
    _write(shape.text_frame, lines, scale, gap=gap, bullets=bullets)


def _cover(slide: Any, spec: Slide) -> None:
    title, below = slide.placeholders
    title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    light = spec.layout in ("section", "quote")
    if light:
        _paint(slide.background.fill, COLOUR.BACKGROUND_2)
    large, small = (f"“{spec.text}”", spec.title) if spec.layout == "quote" else (spec.title, spec.text)
    _fit(title, [(large, 32 if spec.layout == "quote" else 44, COLOUR.ACCENT_1 if light else COLOUR.BACKGROUND_1)])
    _fit(below, [(small, 22, None)])
    for run in () if light else below.text_frame.paragraphs[0].runs:
        run.font.color.theme_color = COLOUR.BACKGROUND_1


def _cards(slide: Any, spec: Slide, top: float, down: float) -> None:
    count = len(spec.items)
    across = count if count <= 3 or (count == 4 and spec.layout != "cards") else (count + 1) // 2
    rows, size = -(-count // across), 44 if spec.layout == "stats" else 22
    width, height = (ACROSS - GAP * (across - 1)) / across, (down - GAP * (rows - 1)) / rows
    cards: list[list[Line]] = []
    for number, item in enumerate(spec.items, 1):
        heading = f"{number}. {item.heading}" if spec.layout == "steps" else item.heading
        cards.append([(heading, size, COLOUR.ACCENT_1), *((line, 18, None) for line in item.text.splitlines())])
    scale = min(_scale(lines, (width - 32) * 0.9, height - 32, 8) for lines in cards)
    tallest = max(fitting.height([(t, s * scale + 2) for t, s, _ in c], width - 32) + 8 * len(c) for c in cards)
    height = min(height, max(tallest + 40, 170))
    top += (down - rows * height - GAP * (rows - 1)) / 3
    for index, lines in enumerate(cards):
        row, column = divmod(index, across)
        column = across - 1 - column if right_to_left(spec.title) else column
        box = (LEFT + column * (width + GAP), top + row * (height + GAP), width, height)
        card = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *_points(box))
        card._element.remove(card._element.xpath("p:style")[0])
        _paint(card.fill, COLOUR.BACKGROUND_2)
        frame = card.text_frame
        frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.TOP
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = Pt(16)
        _write(frame, lines, scale, gap=8)


def _table(slide: Any, rows: list[list[str]], box: Box) -> None:
    if not 0 < (count := max(map(len, rows))) <= 12:
        raise Problem("a table takes 1 to 12 columns.")
    rows = [row + [""] * (count - len(row)) for row in rows]
    frame = slide.shapes.add_table(len(rows), count, *_points((*box[:3], min(box[3], 44 * len(rows)))))
    frame.table._tbl.tblPr.set("rtl", str(int(right_to_left(" ".join(rows[0])))))
    shares = [min(max(map(len, column)), 40) + 6 for column in zip(*rows, strict=True)]
    size = 18 if len(rows) <= 8 and sum(shares) < 100 else 14 if len(rows) <= 12 else SMALLEST
    for column, share in enumerate(shares):
        frame.table.columns[column].width = Pt(box[2] * share / sum(shares))
        figures = all(re.fullmatch(r"\W*[\d.,\s]*\W*[kKmM]?", row[column]) for row in rows[1:])
        for index, row in enumerate(rows):
            cell = frame.table.cell(index, column)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            _paint(cell.fill, (COLOUR.BACKGROUND_2, COLOUR.BACKGROUND_1)[index % 2] if index else COLOUR.ACCENT_1)
            _write(cell.text_frame, [(row[column], size, None if index else COLOUR.BACKGROUND_1)])
            if figures:
                cell.text_frame.paragraphs[0].alignment = PP_ALIGN.RIGHT


class _ChartData(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        """The library's own workbook would turn a label that begins with = into a formula."""
        import xlsxwriter  # type: ignore[import-untyped]

        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        with xlsxwriter.Workbook(out := io.BytesIO(), options) as book:
            self._workbook_writer._populate_worksheet(book, book.add_worksheet())
        return out.getvalue()


def _chart(slide: Any, spec: Any, box: Box) -> None:
    data: Any = _ChartData()  # type: ignore[no-untyped-call]
    data.categories, pie = map(clean, spec.categories), spec.kind == "pie"
    for name, values in spec.series.items():
        if len(values) != len(spec.categories) or (pie and len(spec.series) > 1):
            raise Problem("each series needs one value for each category, and a pie takes one series.")
        data.add_series(clean(name), values)
    chart = slide.shapes.add_chart(XL_CHART_TYPE[_CHARTS[spec.kind]], *_points(box), data).chart
    chart.font.size, chart.has_title, chart.has_legend = Pt(16), False, True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    plot = chart.plots[0]
    plot.vary_by_categories = pie
    if len(spec.categories) * len(spec.series) <= 16:
        plot.has_data_labels = plot.data_labels.show_value = True
        for series in plot.series:
            series.data_labels.show_value, series.data_labels.position = True, 0 if spec.kind == "line" else 2
    if not pie:
        _paint(chart.value_axis.major_gridlines.format.line.fill, COLOUR.BACKGROUND_2)
        chart.category_axis.reverse_order = spec.kind == "bar"
        if spec.kind != "line" and all((v or 0) >= 0 for values in spec.series.values() for v in values):
            chart.value_axis.minimum_scale = 0


def _add(deck: Any, spec: Slide, paths: Paths) -> None:
    needed = _FIELDS.get(spec.layout, spec.layout)
    beside = ("bullets",) if spec.layout in ("image", "chart") else ()
    for name in ("bullets", "items", "table", "chart", "image"):
        if name not in beside and bool(getattr(spec, name)) != (name == needed):
            raise Problem(f"the layout {spec.layout} {'needs' if name == needed else 'has no place for'} {name}.")
    slide = deck.slides.add_slide(deck.slide_layouts[0 if not needed else 1 if spec.bullets else 5])
    if spec.notes:
        slide.notes_slide.notes_text_frame.text = clean(spec.notes)
    if needed:
        _body(slide, spec, paths)
    else:
        _cover(slide, spec)
    for shape in list(slide.placeholders):
        if not shape.text_frame.text:
            shape._element.getparent().remove(shape._element)


def _body(slide: Any, spec: Slide, paths: Paths) -> None:
    _fit(slide.shapes.title, [(spec.title, 30, COLOUR.ACCENT_1)])
    top, down = (TOP + 44, DOWN - 44) if spec.text else (TOP, DOWN)
    if spec.text:
        _fit(slide.shapes.add_textbox(*_points((LEFT, TOP - 14, ACROSS, 54))), [(spec.text, 18, None)])
    box: Box = (LEFT, top, ACROSS, down)
    if spec.bullets:
        slide.shapes._spTree.append(slide.placeholders[1]._element)  # so that it is read after the lead line
        _place(slide.placeholders[1], box if spec.layout == "bullets" else (LEFT, top, 320, down))
        size, box = 24 if spec.layout == "bullets" else 20, (LEFT + 340, top, ACROSS - 340, down)
        _fit(slide.placeholders[1], [(line, size, None) for line in spec.bullets], gap=14, bullets=True)
    if spec.items:
        _cards(slide, spec, top, down)
    elif spec.table:
        _table(slide, spec.table, box)
    elif spec.chart:
        _chart(slide, spec.chart, box)
    elif spec.image:
        data, width, height = named_picture(paths, paths.start, spec.image)
        scale = min(box[2] / width, down / height)
        where = (box[0] + (box[2] - width * scale) / 2, top, width * scale, height * scale)
        picture = slide.shapes.add_picture(io.BytesIO(data), *_points(where))
        picture._element.nvPicPr.cNvPr.set("descr", clean(spec.text or spec.title))
    footer = next(shape for shape in slide.slide_layout.placeholders if shape._element.xpath(".//*[@type='sldNum']"))
    slide.shapes.clone_placeholder(footer)
    slide.shapes[-1]._element.append(copy.deepcopy(footer._element.txBody))


def create(paths: Paths, path: Path, slides: list[Slide], theme: str) -> None:
    deck = _blank(theme)
    deck.core_properties.title = clean(slides[0].title)[:255]
    for number, spec in enumerate(slides, 1):
        try:
            _add(deck, spec, paths)
        except Problem as problem:
            raise Problem(f"Nothing was written. Slide {number}: {problem}") from None
    # PowerPoint wants the notes master listed, which the library leaves out.
    for name, link in deck.part.rels.items():
        if link.reltype == RELATIONSHIP_TYPE.NOTES_MASTER:
            listed = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{name}"/></p:notesMasterIdLst>'
            deck.element.sldMasterIdLst.addnext(parse_xml(listed))
    deck.save(out := io.BytesIO())
    save(path, out.getvalue())
