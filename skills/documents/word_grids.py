"""New tables and tiles in Word, as wide as the text."""

from typing import Any

from docx.oxml.ns import qn
from docx.table import _Cell
from docx.text.paragraph import Paragraph
from markdown_it.token import Token

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.components import Tile, tile_size, tiles_across, words
from brain.toolkit.formats.design.direction import direction
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.tables import Table
from brain.toolkit.formats.design.themes import HAIRLINE, MUTED, WHITE, paler
from skills.documents.word_text import Text, inline_of
from skills.documents.word_xml import borders, element, shading, shape

MOST_COLUMNS = 63  # Word's own limit
CALLOUT_PADDING = 220
_OPPOSITE = {"left": "right", "right": "left"}


class Grids:
    """Lengths are in twentieths of a point."""

    def __init__(self, document: Document, body: Any, text: Text, width: int) -> None:
        self._document, self._body, self._text, self._width = document, body, text, width

    def _frame(self, widths: list[int], turned: bool, lines: Any, padding: int, above: int = 0) -> Any:
        edges = {"top": above, "left": padding, "right": padding}
        margins = element("tblCellMar", *(element(edge, w=size, type="dxa") for edge, size in edges.items()))
        settings = [element("tblW", w=sum(widths), type="dxa"), lines, element("tblLayout", type="fixed"), margins]
        columns = element("tblGrid", *(element("gridCol", w=width) for width in widths))
        return element("tbl", element("tblPr", *[element("bidiVisual")] * turned, *settings), columns)

    def _cell(self, row: Any, width: int, fill: str = "", span: int = 1) -> Any:
        settings = [element("gridSpan", val=span)] * (span > 1) + [shading(fill)] * bool(fill)
        row.append(cell := element("tc", element("tcPr", element("tcW", w=width, type="dxa"), *settings)))
        return cell

    def _line(self, cell: Any, inline: Token, side: str, spacing: tuple[int, int], **font: Any) -> Any:
        cell.append(made := element("p"))
        # In a right-to-left paragraph, Word's left is the right.
        turned = direction(words(inline)) == "rtl"
        aligned = element("jc", val=_OPPOSITE.get(side, side) if turned else side)
        gaps = element("spacing", before=spacing[0], after=spacing[1], line=240, lineRule="auto")
        made.append(element("pPr", element("bidi", val=0), gaps, aligned))
        self._text.write(
            Paragraph(made, _Cell(cell, self._body)), inline, (int(cell[0][0].get(qn("w:w"))) - 220) * 635, **font
        )
        return made

    def table(self, table: Table, rows: list[list[Token]]) -> Any:
        if len(rows[0]) > MOST_COLUMNS:
            raise Problem(f"A table in Word takes {MOST_COLUMNS} columns at most. Split it, or use a spreadsheet.")
        points, size = table.fit(self._width / 20, 9.5, 6)
        widths, theme = [int(width * 20) for width in points], self._document.theme
        frame = self._frame(
            widths, table.turned, borders("tblBorders", ("bottom", "insideH"), HAIRLINE), int(size * 11)
        )
        for index, row in list(enumerate(rows))[not table.headed :]:
            frame.append(line := element("tr", element("trPr", element("cantSplit" if index else "tblHeader"))))
            cells = list(zip(row, widths, table.sides, [1] * len(row), strict=True))
            if index in table.closing:
                label = next(cell for cell, text in zip(row, table.texts[index], strict=True) if text)
                cells[:-1] = [(label, sum(widths[:-1]), "left" if table.turned else "right", len(row) - 1)]
            fill = theme.accent if not index else theme.tint if index in table.totals else ""
            font: dict[str, Any] = {"bold": bool(fill), "colour": WHITE * (not index), "size": size}
            for inline, width, side, span in cells:
                made = self._line(self._cell(line, width, fill, span), inline, side, (70, 70), **font)
                if not index or (index < len(rows) - 1 and (len(rows) <= 8 or index + 1 in table.closing)):
                    shape(made, element("keepNext"))
        return frame

    def parties(self, table: Table, rows: list[list[Token]]) -> Any:
        widths = [self._width // len(rows[0])] * len(rows[0])
        frame = self._frame(widths, table.turned, element("tblBorders"), 0)
        fonts: list[dict[str, Any]] = [{"colour": MUTED, "size": 9}, {"size": 10}]
        for row, font in zip(rows, fonts, strict=True):
            frame.append(line := element("tr"))
            for inline, width in zip(row, widths, strict=True):
                self._line(self._cell(line, width), inline, "right" if table.turned else "left", (0, 60), **font)
        return frame

    def callout(self, kind: str, *, whole: bool) -> tuple[Any, Any]:
        """A table and its one cell. Paragraphs with borders would part wherever their indents differ."""
        colour = self._document.theme.callout(kind)
        bar = borders("tblBorders", ("left",), colour, 24)
        frame = self._frame([self._width], self._document.turned, bar, CALLOUT_PADDING, above=140)
        frame.append(row := element("tr", element("trPr", *[element("cantSplit")] * whole)))
        return frame, self._cell(row, self._width, paler(colour, 0.92))

    def tiles(self, tiles: list[Tile]) -> Any:
        across, theme, turned = tiles_across(len(tiles)), self._document.theme, self._document.turned
        widths, side = [self._width // across] * across, "right" if turned else "left"
        frame = self._frame(widths, turned, borders("tblBorders", ("insideH", "insideV"), WHITE, 48), 220)
        size = tile_size(tiles, self._width / 20)
        for index, tile in enumerate(tiles):
            if index % across == 0:
                frame.append(line := element("tr", element("trPr", element("cantSplit"))))
            cell = self._cell(line, widths[0], theme.tint)
            self._line(cell, inline_of(tile.label), side, (160, 20), colour=MUTED, size=9)
            gaps = (0, 20 if tile.note else 160)
            self._line(cell, inline_of(tile.value), side, gaps, bold=True, colour=theme.accent, size=size)
            if tile.note:
                self._line(cell, inline_of(tile.note), side, (0, 160), colour=MUTED, size=8.5)
        return frame
