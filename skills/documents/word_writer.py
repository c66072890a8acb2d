"""A document in Word, in real styles and lists so that it stays easy to edit."""

import itertools
from collections.abc import Iterator
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.parts.numbering import NumberingPart
from docx.shared import Mm, Pt
from docx.text.paragraph import Paragraph
from markdown_it.token import Token

from brain.toolkit.formats.design.components import direction_of, words
from brain.toolkit.formats.design.document import Document, Head
from brain.toolkit.formats.design.themes import HAIRLINE
from skills.documents.word_grids import CALLOUT_PADDING, EMU, Grids
from skills.documents.word_styles import blank
from skills.documents.word_text import Text, add_picture, inline_of
from skills.documents.word_xml import borders, element, field_mark, field_start, set_format

LONGEST_UNBROKEN = 1200  # characters of a callout that stays on one page


def new_word(document: Document) -> Any:
    word = blank(document)
    Writer(word, document, word.element.body.sectPr).write()
    return word


class Writer:
    """Adds before `anchor`, an element of the body. The library's own adding slows down as a document grows."""

    def __init__(self, word: Any, document: Document, anchor: Any) -> None:
        self._word, self._document, self._anchor = word, document, anchor
        self._styles = {(style.name or "").lower(): style.style_id for style in word.styles}
        self._width, self._text = word._block_width, Text(document)
        self._grids = Grids(document, word._body, self._text, self._width // EMU)
        self._marks = {id(inline): number for number, (_, inline) in enumerate(document.contents(), 1)}
        self._lists: list[int] = []
        self._quotes = 0
        self._item, self._note = False, ""  # what the next paragraph begins: a list's item, or a footnote
        self._number = 0  # the latest list's

    def write(self) -> None:
        if self._document.head:
            self._head(self._document.head)
        self._blocks(iter(self._document.body), parties=self._document.layout == "invoice")

    def _blocks(self, stream: Iterator[Token], *, parties: bool = False) -> None:
        for token in stream:
            if token.type == "grid":
                self._grid((self._grids.parties if parties else self._grids.table)(**token.meta))
                parties = False
            elif token.type == "tiles":
                self._grid(self._grids.tiles(token.meta["tiles"]))
            elif token.type == "chart":
                drawn = self._document.draw(chart := token.meta["chart"])
                add_picture(self._paragraph().add_run(), drawn[:3], self._width, chart.description())
            elif token.type in ("heading_open", "paragraph_open"):
                self._block(next(stream), int(token.tag[1:] or 0))
            elif token.type in ("fence", "code_block"):
                font = self._paragraph().add_run(token.content.rstrip("\n")).font
                font.name, font.size = "Courier New", Pt(9.5)
            elif token.type in ("hr", "footnote_block_open"):
                set_format(self._paragraph()._p, borders("pBdr", ("bottom",), HAIRLINE))
            elif token.tag in ("ul", "ol"):
                self._lists = [*self._lists, self._new_list(token)] if token.nesting == 1 else self._lists[:-1]
            elif "callout" in token.meta:
                self._callout(token, stream)
            elif token.tag == "blockquote":
                self._quotes += token.nesting
            elif token.type == "footnote_open":
                self._note = f"{token.meta['id'] + 1}. "
            self._item |= token.type == "list_item_open"

    def _paragraph(self, style: str = "") -> Any:
        self._anchor.addprevious(made := element("p"))
        made.style = self._styles.get(style)
        return Paragraph(made, self._word._body)

    def _grid(self, table: Any) -> None:
        """Word would join two tables that no paragraph parts."""
        self._anchor.addprevious(table)
        set_format(self._paragraph()._p, element("spacing", after=0, line=260, lineRule="exact"))

    def _callout(self, opening: Token, stream: Iterator[Token]) -> None:
        inside = list(itertools.takewhile(lambda token: token.level > opening.level, stream))
        short = sum(len(token.content) for token in inside) < LONGEST_UNBROKEN
        frame, cell = self._grids.callout(opening.meta["callout"], whole=short)
        self._grid(frame)
        outside = self._anchor, self._width, self._grids
        self._anchor, self._width = element("p"), self._width - 2 * CALLOUT_PADDING * EMU
        self._grids = Grids(self._document, self._word._body, self._text, self._width // EMU)
        cell.append(self._anchor)
        self._blocks(iter(inside))
        cell.remove(self._anchor)
        self._anchor, self._width, self._grids = outside

    def _head(self, head: Head) -> None:
        document, way = self._document, element("bidi", val=int(self._document.rtl))
        if head.logo and (logo := document.load(head.logo)):
            set_format((paragraph := self._paragraph())._p, way)
            add_picture(paragraph.add_run(), logo, min(Mm(55), Mm(16) * logo[1] // logo[2]), "")
        for style, inline in (("title", head.title), ("subtitle", head.subtitle or inline_of(""))):
            set_format((paragraph := self._paragraph(style))._p, element("bidi", val=int(document.rtl)))
            self._text.write(paragraph, inline, self._width)
        if document.layout == "report":
            self._contents()
            self._paragraph().add_run()._r.append(element("br", type="page"))

    def _contents(self) -> None:
        """Links. Their page numbers come once the pages are laid out: see word_contents."""
        entries = self._document.contents()
        top = min((level for level, _ in self._document.headings(1, 2, 3)), default=1)
        levels = f"{top}-{top + any(depth for depth, _ in entries)}"
        for number, (depth, inline) in enumerate(entries, 1):
            paragraph = self._paragraph(f"toc {depth + 1}")
            set_format(paragraph._p, element("bidi", val=int(self._document.rtl)))
            self._text.write(paragraph, inline_of(words(inline)), self._width)
            link = element("hyperlink", *paragraph._p.r_lst, anchor=f"_Toc{number}")
            start = field_start(f'TOC \\o "{levels}" \\h \\n') if number == 1 else []
            paragraph._p.extend([*start, link, *([field_mark("end")] if number == len(entries) else [])])

    def _block(self, inline: Token, level: int) -> None:
        style = "quote" if self._quotes else "list paragraph" if self._lists else ""
        paragraph = self._paragraph(style := f"heading {level}" if level else style)
        if self._document.rtl and not direction_of(inline):
            set_format(paragraph._p, element("bidi"))
        if self._item:
            depth = element("ilvl", val=min(len(self._lists) - 1, 8))
            set_format(paragraph._p, element("numPr", depth, element("numId", val=self._lists[-1])))
        elif self._lists:
            paragraph.paragraph_format.left_indent = Pt(24 * len(self._lists))
        if self._note:
            paragraph.add_run(self._note)
        self._item, self._note = False, ""
        if unstyled := bool(level) and style not in self._styles:
            set_format(paragraph._p, element("outlineLvl", val=level - 1))
        self._text.write(paragraph, inline, self._width, bold=unstyled)
        if mark := self._marks.get(id(inline)):
            paragraph._p.insert(1, element("bookmarkStart", id=mark, name=f"_Toc{mark}"))
            paragraph._p.append(element("bookmarkEnd", id=mark))

    def _new_list(self, token: Token) -> int:
        main, kind = self._word.part, RELATIONSHIP_TYPE.NUMBERING
        if not any(link.reltype == kind for link in main.rels.values()):
            content = "application/vnd.openxmlformats-officedocument.wordprocessingml.numbering+xml"
            empty = parse_xml(f"<w:numbering {nsdecls('w')}/>")
            main.relate_to(NumberingPart(PackURI("/word/numbering.xml"), content, empty, main.package), kind)
        root, depth, bullet = main.numbering_part.element, min(len(self._lists), 8), token.tag == "ul"
        level = element(
            "lvl",
            element("start", val=token.attrs.get("start", 1)),
            element("numFmt", val="bullet" if bullet else "decimal"),
            element("lvlText", val="•–"[depth % 2] if bullet else f"%{depth + 1}{token.markup}"),
            element("pPr", element("ind", left=480 * (depth + 1), hanging=360)),
            ilvl=depth,
        )
        last = next(root.iterchildren(qn("w:abstractNum"), reversed=True), None)
        if not self._number:
            self._number = max(map(int, root.xpath("*/@w:abstractNumId | */@w:numId")), default=0)
        self._number += 1
        rules = element("abstractNum", level, abstractNumId=self._number)
        root.insert(0, rules) if last is None else last.addnext(rules)
        root.append(element("num", element("abstractNumId", val=self._number), numId=self._number))
        return self._number
