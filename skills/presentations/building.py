"""Lays slides out in a deck's own layouts, colours and fonts, whoever made the deck."""

import copy
import io
import math
from collections.abc import Sequence
from typing import Any

from pptx.enum.dml import MSO_THEME_COLOR as COLOUR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from brain.toolkit.formats.design import arithmetic, charts, fitting
from brain.toolkit.formats.design.tables import Table
from brain.toolkit.formats.images import Embedded, named_picture
from brain.toolkit.formats.text import clean, direction
from skills.presentations.charts import NATIVE, add_chart
from skills.presentations.checking import font_size
from skills.presentations.master import theme_of
from skills.presentations.shapes import SMALLEST, Box, Line, box_of, paint, place, scale_to_fit, style, write
from skills.presentations.slides import Slide, run_right_to_left

GAP, MOST_COLUMNS = 20, 12
# With the types of PowerPoint's layouts that suit each, best first.
_COVERS = {"title": ("title",), "closing": ("title",), "section": ("secHead", "title"), "quote": ("secHead", "title")}
_FIELDS = dict.fromkeys(_COVERS, "") | dict.fromkeys(("columns", "cards", "stats", "steps"), "items")
_TITLES, _BODIES = ("TITLE", "CENTER_TITLE"), ("BODY", "OBJECT", "SUBTITLE")
_NO_GRID = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's table style without fills or lines


def add_slides(deck: Any, master: Any, specs: Sequence[Slide], paths: Paths) -> str:
    """At the end. Returns what the model should know."""
    notes, rtl = list[str](), run_right_to_left(specs)
    for number, spec in enumerate(specs, 1):
        try:
            notes += (f" Slide {number}: {note}" for note in _Builder(deck, master, spec, rtl).build(paths))
        except Problem as problem:
            raise Problem(f"Nothing was written. Slide {number}: {problem}") from None
    # PowerPoint wants the notes master listed, which the library leaves out.
    for name, link in deck.part.rels.items():
        if link.reltype == RELATIONSHIP_TYPE.NOTES_MASTER and deck.element.find("{*}notesMasterIdLst") is None:
            listed = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{name}"/></p:notesMasterIdLst>'
            deck.element.sldMasterIdLst.addnext(parse_xml(listed))
    return "".join(notes)


def _holders(page: Any, *kinds: str) -> list[Any]:
    return [shape for shape in page.placeholders if shape.placeholder_format.type.name in kinds]


def _at_top(box: Box, page: Any) -> bool:
    height: float = page.part.package.presentation_part.presentation.slide_height.pt
    return box.top + box.height < height * 0.36


def _layout(master: Any, *wanted: str) -> Any:
    """By its type or, since designers' layouts often have none, by the placeholders that it has."""

    def rank(layout: Any) -> tuple[bool, int, bool, int]:
        kind, others = layout.element.get("type"), len(list(layout.iter_cloneable_placeholders())) - 1
        centred = bool(_holders(layout, "CENTER_TITLE", "SUBTITLE"))
        misfits = (centred != ("title" in wanted), wanted[0] == "obj" and not _holders(layout, *_BODIES))
        unlike = abs(others - (0 if wanted[0] == "titleOnly" else 1)) + 2 * sum(misfits)
        titles = _holders(layout, *_TITLES)
        in_the_way = "title" not in wanted and not any(_at_top(box_of(title), layout) for title in titles)
        return in_the_way, wanted.index(kind) if kind in wanted else len(wanted), not titles, unlike

    return min(master.slide_layouts, key=rank)


class _Builder:
    def __init__(self, deck: Any, master: Any, spec: Slide, rtl: bool) -> None:
        needed = _FIELDS.get(spec.layout, spec.layout)
        beside = ("bullets",) if spec.layout in ("image", "chart") else ()
        for name in ("bullets", "items", "table", "chart", "image"):
            if name not in beside and bool(getattr(spec, name)) != (name == needed):
                raise Problem(f"the layout {spec.layout} {'needs' if name == needed else 'has no place for'} {name}.")
        self._spec, self._master, self._notes = spec, master, list[str]()
        self._rtl = way == "rtl" if (way := direction(f"{spec.title} {spec.text}")) else rtl
        self._width, self._height = deck.slide_width.pt, deck.slide_height.pt
        self._unit = self._height / 540  # Sizes here are for a slide of that height.
        wanted = _COVERS.get(spec.layout) or (("obj", "tx") if spec.bullets else ("titleOnly", "obj", "tx"))
        self._slide = deck.slides.add_slide(_layout(master, *wanted))

    def build(self, paths: Paths) -> list[str]:
        slide, spec = self._slide, self._spec
        if spec.notes:
            slide.notes_slide.notes_text_frame.text = clean(spec.notes)
        if spec.layout in _COVERS:
            large, small = (f"“{spec.text}”", spec.title) if spec.layout == "quote" else (spec.title, spec.text)
            self._fill(_TITLES, [large], self._part(0.17, 0.39), 44, most=32 if spec.layout == "quote" else 200)
            self._fill(_BODIES, [small], self._part(0.58, 0.24), 22)
        else:
            self._body(paths)
        for shape in list(slide.placeholders):
            if not (shape.has_text_frame and shape.text_frame.text):
                shape._element.getparent().remove(shape._element)
        for shape in _holders(slide.slide_layout, "FOOTER", "SLIDE_NUMBER"):
            if shape.text_frame.text and spec.layout not in _COVERS:
                slide.shapes.clone_placeholder(shape)
                slide.shapes[-1]._element.append(copy.deepcopy(shape._element.txBody))
        return self._notes

    def _part(self, top: float, height: float) -> Box:
        """A band of the slide, for a deck that has no placeholder to say where."""
        return Box(self._width * 0.06, self._height * top, self._width * 0.88, self._height * height)

    def _fill(self, kinds: Sequence[str], texts: list[str], spare: Box, size: float, *, most: float = 200) -> Any:
        """A placeholder's text keeps the size that it inherits, unless it must shrink."""
        listed = bool(self._spec.bullets) and kinds == _BODIES
        holders = _holders(self._slide, *kinds)
        # A small one is meant for a caption.
        holders = [shape for shape in holders if not listed or box_of(shape).height > self._height / 4]
        shape = holders[0] if holders else self._slide.shapes.add_textbox(*spare.lengths())
        if listed and shape.is_placeholder:
            self._slide.shapes._spTree.append(shape._element)  # so that it is read after the lead line
            if spare != box_of(shape):
                place(shape, spare)
        frame, lines, box = shape.text_frame, list[Line](), box_of(shape)
        frame.word_wrap = True
        for index, text in enumerate(texts):
            paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
            if listed:
                paragraph.level = min((len(text) - len(text.lstrip(" "))) // 2, 4)
                text = ("• " if not shape.is_placeholder else "") + text.strip().removeprefix("- ")
            own = font_size(shape, paragraph, self._slide) if shape.is_placeholder else size * self._unit
            lines.append(Line(text, own, bold=kinds == _TITLES))
            write(paragraph, text, self._rtl)
        gap, limit = 14 * self._unit if listed else 0, min(1, most * self._unit / lines[0].size)
        scale = min(limit, scale_to_fit(lines, box.width - (60 if listed else 20), box.height - 8, gap))
        for index, (paragraph, line) in enumerate(zip(frame.paragraphs, lines, strict=True)):
            if index:
                paragraph.space_before = Pt(gap * scale)
            if scale < 1 or not shape.is_placeholder:
                style(paragraph, line._replace(bold=line.bold and not shape.is_placeholder), scale)
        return shape

    def _room(self, title: Box) -> Box:
        """Where the deck puts a slide's content."""
        pages = (self._slide.slide_layout, _layout(self._master, "obj", "tx"), self._master)
        boxes = (box_of(shape) for page in pages for shape in _holders(page, *_BODIES))
        box = next((box for box in boxes if box.width * box.height > self._width * self._height / 3), None)
        box = box or self._part(0.24, 0.67)
        below = title.top + title.height
        top = below if box.top < below < self._height / 2 else box.top
        return box._replace(top=top, height=box.top + box.height - top)

    def _body(self, paths: Paths) -> None:
        spec = self._spec
        band, most = self._part(0.055, 0.155), 200
        for title in _holders(self._slide, *_TITLES):
            if not _at_top(box_of(title), self._slide):  # The deck has only layouts for covers.
                place(title, band)
                most = 30
        box = self._room(box_of(self._fill(_TITLES, [spec.title], band, 30, most=most)))
        if spec.text:
            lead = box._replace(top=box.top - 14 * self._unit, height=54 * self._unit)
            self._fill((), [spec.text], lead, 18)
            box = box._replace(top=box.top + 44 * self._unit, height=box.height - 44 * self._unit)
        if spec.layout == "bullets":
            self._fill(_BODIES, spec.bullets, box, 24)
        elif spec.bullets:
            narrow, wide = box.width * 0.38, box.width * 0.62 - GAP
            lefts = (box.left + wide + GAP, box.left) if self._rtl else (box.left, box.left + narrow + GAP)
            self._fill(_BODIES, spec.bullets, box._replace(left=lefts[0], width=narrow), 20, most=20)
            box = box._replace(left=lefts[1], width=wide)
        if spec.items:
            self._cards(box)
        elif spec.table:
            self._table(box)
        elif spec.chart:
            self._chart(spec.chart, box)
        elif spec.image:
            self._picture(named_picture(paths, paths.start, spec.image), box, spec.text or spec.title)

    def _picture(self, picture: Embedded, box: Box, description: str) -> None:
        data, width, height = picture
        scale = min(box.width / width, box.height / height)
        where = Box(box.left + (box.width - width * scale) / 2, box.top, width * scale, height * scale)
        added = self._slide.shapes.add_picture(io.BytesIO(data), *where.lengths())
        added._element.nvPicPr.cNvPr.set("descr", clean(description))

    def _chart(self, spec: Any, box: Box) -> None:
        series = [charts.Series(name, spec.categories, values) for name, values in spec.series.items()]
        chart = charts.Chart(spec.kind, series, unit=spec.unit)
        if chart.kind in ("pie", "donut") and (joined := len(chart.values) - len(chart.slices())):
            self._notes.append(f"the {joined + 1} smallest slices are joined as one.")
        if chart.kind in NATIVE:
            return add_chart(self._slide, chart, box, self._rtl, 14 * self._unit)
        from brain.toolkit.formats.design.drawing import draw

        drawn = draw(chart, theme_of(self._master), (box.width / 110 / self._unit, 3.2))
        self._notes += drawn.notes
        return self._picture(drawn[:3], box, chart.description())

    def _cards(self, box: Box) -> None:
        spec, unit, count = self._spec, self._unit, len(self._spec.items)
        across = count if count <= 3 or (count == 4 and spec.layout != "cards") else (count + 1) // 2
        rows, inset, steps = math.ceil(count / across), 18 * unit, spec.layout == "steps"
        width, height = (box.width - GAP * (across - 1)) / across, (box.height - GAP * (rows - 1)) / rows
        cards: list[list[Line]] = []
        for number, item in enumerate(spec.items, 1):
            lines = [Line(str(number), 32 * unit, COLOUR.ACCENT_1, True)] if steps and rows == 1 else []
            heading = f"{number}. {item.heading}" if steps and rows > 1 else item.heading
            size = 22 * unit
            if spec.layout == "stats":  # A figure is large, but stays on one line.
                size = min(44 * unit, max((width - 2 * inset) / (fitting.ems(heading) * 1.1 or 1), 24))
            lines.append(Line(heading, size, COLOUR.ACCENT_1, True))
            cards.append(lines + [Line(text, 18 * unit, COLOUR.TEXT_1) for text in item.text.splitlines()])
        if spec.layout == "stats":
            least = min(lines[0].size for lines in cards)
            cards = [[lines[0]._replace(size=least), *lines[1:]] for lines in cards]
        room = width - 2 * inset
        scale = min(scale_to_fit(lines, room, height - 2 * inset, 8) for lines in cards)
        tallest = max(fitting.height([(x.text, x.size * scale + 1) for x in c], room) + 8 * len(c) for c in cards)
        height = min(height, max(tallest + 2 * inset + 8, 120 * unit))
        top = box.top + (box.height - rows * height - GAP * (rows - 1)) / 3
        for index, lines in enumerate(cards):
            row, column = divmod(index, across)
            left = box.left + (across - 1 - column if self._rtl else column) * (width + GAP)
            self._card(Box(left, top + row * (height + GAP), width, height), lines, scale, inset)

    def _card(self, box: Box, lines: list[Line], scale: float, inset: float) -> None:
        card = self._slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *box.lengths())
        card._element.remove(card._element.xpath("p:style")[0])
        paint(card.fill, COLOUR.BACKGROUND_2)
        frame = card.text_frame
        frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.TOP
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = Pt(inset)
        for index, line in enumerate(lines):
            paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
            paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(8 * scale if index else 0)
            write(paragraph, line.text, self._rtl)
            style(paragraph, line, scale)

    def _table(self, box: Box) -> None:
        if not 0 < (count := max(map(len, self._spec.table))) <= MOST_COLUMNS:
            raise Problem(f"a table takes 1 to {MOST_COLUMNS} columns.")
        rows = [row + [""] * (count - len(row)) for row in self._spec.table]
        table = Table(rows, [""] * count, self._rtl)
        self._notes += arithmetic.check([table])
        for largest in (18, 16, 14, SMALLEST):
            widths, size = fitting.columns(rows, table.figures, box.width, largest * self._unit, SMALLEST * self._unit)
            cells = ([fitting.height([(text, size)], w - 14) for text, w in zip(r, widths, strict=True)] for r in rows)
            if sum(heights := [max(each) + 7.2 for each in cells]) + 2 * len(rows) <= box.height:
                break
        spare = min(max(box.height - sum(heights), 0) / len(rows), 20 * self._unit)
        drawn = self._slide.shapes.add_table(len(rows), count, *box.lengths()).table
        way = -1 if table.rtl else 1  # LibreOffice ignores a table's own direction.
        drawn._tbl.tblPr.find("{*}tableStyleId").text = _NO_GRID
        for column, width in zip(drawn.columns, widths[::way], strict=True):
            column.width = Pt(width)
        for index, (row, texts) in enumerate(zip(drawn.rows, rows, strict=True)):
            row.height = Pt(heights[index] + spare)
            for cell, text, side in zip(row.cells, texts[::way], table.sides[::way], strict=True):
                line = Line(text, size, COLOUR.TEXT_1 if index else COLOUR.BACKGROUND_1, index in (0, *table.totals))
                _cell(cell, line, side, COLOUR.BACKGROUND_2 if index else COLOUR.ACCENT_1)


def _cell(cell: Any, line: Line, side: str, ground: Any) -> None:
    """The header and totals are bold, and filled."""
    cell.vertical_anchor, paragraph = MSO_ANCHOR.MIDDLE, cell.text_frame.paragraphs[0]
    write(paragraph, line.text or " ", True)  # An empty cell would be as tall as the default letters.
    style(paragraph, line)
    paragraph.alignment = PP_ALIGN.RIGHT if side == "right" else PP_ALIGN.LEFT
    paint(cell.fill, ground) if line.bold else cell.fill.background()
    rule = '<a:solidFill><a:schemeClr val="bg2"><a:lumMod val="88000"/></a:schemeClr></a:solidFill>'
    cell._tc.tcPr.insert(0, parse_xml(f'<a:lnB {nsdecls("a")} w="9525">{rule}</a:lnB>'))
