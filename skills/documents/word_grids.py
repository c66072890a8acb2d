"""New tables and tiles in Word, as wide as the text."""

from typing import Any

from docx.oxml.ns import qn
from docx.table import _Cell
from docx.text.paragraph import Paragraph
from markdown_it.token import Token

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.components import Tile, tile_size, tiles_across, words
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.design.tables import Table
from brain.toolkit.formats.design.themes import HAIRLINE, MUTED, WHITE, paler
from brain.toolkit.formats.text import direction
from skills.documents.word_text import Text, inline_of
from skills.documents.word_xml import borders, element, set_format, shading

MOST_COLUMNS = 63  # Word's own limit
CALLOUT_PADDING = 220
EMU = 635  # python-docx's units in a twentieth of a point
_OPPOSITE = {"left": "right", "right": "left"}


class Grids:
    """Lengths are in twentieths of a point."""

    def __init__(self, document: Document, body: Any, text: Text, width: int) -> None:
        self._document, self._body, self._text, self._width = document, body, text, width

    def _frame(self, widths: list[int], rtl: bool, lines: Any, padding: int, above: int = 0) -> Any:
        edges = {"top": above, "left": padding, "right": padding}
        margins = element("tblCellMar", *(element(edge, w=size, type="dxa") for edge, size in edges.items()))
        settings = [element("tblW", w=sum(widths), type="dxa"), lines, element("tblLayout", type="fixed"), margins]
        columns = element("tblGrid", *(element("gridCol", w=width) for width in widths))
        return element("tbl", element("tblPr", *([element("bidiVisual")] if rtl else []), *settings), columns)

    def _cell(self, row: Any, width: int, fill: str = "", span: int = 1) -> Any:
        settings = ([element("gridSpan", val=span)] if span > 1 else []) + ([shading(fill)] if fill else [])
        row.append(cell := element("tc", element("tcPr", element("tcW", w=width, type="dxa"), *settings)))
        return cell

    def _line(self, cell: Any, inline: Token, side: str, spacing: tuple[int, int], **font: Any) -> Any:
        cell.append(made := element("p"))
        # In a right-to-left paragraph, Word's left is the right.
        rtl = direction(words(inline)) == "rtl"
        aligned = element("jc", val=_OPPOSITE.get(side, side) if rtl else side)
        gaps = element("spacing", before=spacing[0], after=spacing[1], line=240, lineRule="auto")
        made.append(element("pPr", element("bidi", val=0), gaps, aligned))
        room = (int(cell[0][0].get(qn("w:w"))) - 220) * EMU  # the cell's width, less its padding
        self._text.write(Paragraph(made, _Cell(cell, self._body)), inline, room, **font)
        return made

    def table(self, table: Table, rows: list[list[Token]]) -> Any:
        if len(rows[0]) > MOST_COLUMNS:
            raise Problem(f"A table in Word takes {MOST_COLUMNS} columns at most. Split it, or use a spreadsheet.")
        points, size = table.fit(self._width / 20, 9.5, 6)
        widths, theme = [int(width * 20) for width in points], self._document.theme
        lines = borders("tblBorders", ("bottom", "insideH"), HAIRLINE)
        frame = self._frame(widths, table.rtl, lines, int(size * 11))
        for index, row in enumerate(rows) if table.headed else enumerate(rows[1:], 1):
            frame.append(line := element("tr", element("trPr", element("cantSplit" if index else "tblHeader"))))
            cells = list(zip(row, widths, table.sides, [1] * len(row), strict=True))
            if index in table.closing:
                label = row[table.label_column(index)]
                cells[:-1] = [(label, sum(widths[:-1]), "left" if table.rtl else "right", len(row) - 1)]
            fill = theme.accent if not index else theme.tint if index in table.totals else ""
            font: dict[str, Any] = {"bold": bool(fill), "colour": "" if index else WHITE, "size": size}
            for inline, width, side, span in cells:
                made = self._line(self._cell(line, width, fill, span), inline, side, (70, 70), **font)
                if not index or (index < len(rows) - 1 and (len(rows) <= 8 or index + 1 in table.closing)):
                    set_format(made, element("keepNext"))
        return frame

    def parties(self, table: Table, rows: list[list[Token]]) -> Any:
        widths = [self._width // len(rows[0])] * len(rows[0])
        frame = self._frame(widths, table.rtl, element("tblBorders"), 0)
        fonts: list[dict[str, Any]] = [{"colour": MUTED, "size": 9}, {"size": 10}]
        for row, font in zip(rows, fonts, strict=True):
            frame.append(line := element("tr"))
            for inline, width in zip(row, widths, strict=True):
                self._line(self._cell(line, width), inline, "right" if table.rtl else "left", (0, 60), **font)
        return frame

    def callout(self, kind: str, *, whole: bool) -> tuple[Any, Any]:
        """A table and its one cell. Paragraphs with borders would part wherever their indents differ."""
        colour = self._document.theme.callout(kind)
        bar = borders("tblBorders", ("left",), colour, 24)
        frame = self._frame([self._width], self._document.rtl, bar, CALLOUT_PADDING, above=140)
        frame.append(row := element("tr", element("trPr", *([element("cantSplit")] if whole else []))))
        return frame, self._cell(row, self._width, paler(colour, 0.92))

    def tiles(self, tiles: list[Tile]) -> Any:
        across, theme, rtl = tiles_across(len(tiles)), self._document.theme, self._document.rtl
        widths, side = [self._width // across] * across, "right" if rtl else "left"
        frame = self._frame(widths, rtl, borders("tblBorders", ("insideH", "insideV"), WHITE, 48), 220)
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
