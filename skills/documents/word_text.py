"""A paragraph's words, links and pictures in Word."""

import io
from collections import Counter
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from markdown_it.token import Token

from brain.toolkit.formats.design.components import direction_of
from brain.toolkit.formats.design.document import Document
from brain.toolkit.formats.images import Embedded
from brain.toolkit.formats.text import runs
from skills.documents.word_xml import element, set_format, size_text

_FONTS = {"strong": "bold", "em": "italic", "s": "strike", "del": "strike", "ins": "underline", "a": "underline"}
_FONTS |= {"b": "bold", "i": "italic", "sup": "superscript", "sub": "subscript"}


def inline_of(text: str) -> Token:
    return Token("inline", "", 0, content=text, children=[Token("text", "", 0, content=text)])


def add_picture(run: Any, picture: Embedded, room: int, description: str) -> None:
    data, width, height = picture
    added = run.add_picture(io.BytesIO(data), width=min(Pt(width * 0.75), room, Mm(190) * width // height))
    added._inline.attrib.update({"distL": "0", "distR": "0"})
    added._inline.docPr.set("descr", description)


class Text:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._links: dict[str, str] = {}

    def write(
        self, paragraph: Any, inline: Token, room: int, *, bold: bool = False, colour: str = "", size: float = 0
    ) -> None:
        if direction_of(inline) == "rtl":
            set_format(paragraph._p, element("bidi"))
        active, parent = Counter({"strong": int(bold)}), paragraph._p
        for token in inline.children or ():
            if token.type == "link_open" and not (address := str(token.attrs["href"])).startswith("#"):
                if address not in self._links:
                    self._links[address] = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, True)
                paragraph._p.append(parent := element("hyperlink"))
                parent.set(qn("r:id"), self._links[address])
            elif token.type == "link_close":
                parent = paragraph._p
            if (tag := token.tag.lstrip("/")) in _FONTS:
                active[tag] += token.nesting or (-1 if token.tag[0] == "/" else 1)
            elif token.content or token.type != "text":
                for run in self._runs(paragraph, token, room):
                    font = run.font
                    for tag in +active:
                        setattr(font, _FONTS[tag], True)
                    if font.rtl:
                        font.cs_bold, font.cs_italic = font.bold, font.italic
                    if colour or active["a"]:
                        font.color.rgb = RGBColor.from_string(colour or self._document.theme.accent)
                    if size:
                        size_text(font, size)
                    parent.append(run._r)

    def _runs(self, paragraph: Any, token: Token, room: int) -> list[Any]:
        if token.type == "text":
            made = [(paragraph.add_run(piece), rtl) for piece, rtl in runs(token.content)]
            for run in (run for run, rtl in made if rtl):
                run.font.rtl = True
            return [run for run, _ in made]
        run = paragraph.add_run()
        if token.tag in ("br", "pagebreak"):
            run._r.append(element("br") if token.tag == "br" else element("br", type="page"))
        elif token.type == "footnote_ref":
            run.text, run.font.superscript = str(token.meta["id"] + 1), True
        elif token.type != "image":
            run.text, run.font.name = token.content, "Courier New"
        elif loaded := self._document.load(str(token.attrs["src"])):
            add_picture(run, loaded, room, token.content)
        else:
            run.text = f"[Image: {token.content}]"
        return [run]
