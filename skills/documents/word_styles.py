"""An empty Word document in a theme's styles, with its running header and footer."""

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from brain.toolkit.formats.design.document import Document, cover_size
from brain.toolkit.formats.design.themes import HAIRLINE, INK, MARGIN, MUTED, WHITE
from brain.toolkit.formats.text import clean, direction, pin_if_rtl, runs
from skills.documents.word_xml import EDGES, borders, element, field_mark, field_start, set_format, shading, size_text

FONT = "Arial"  # on every Windows and Mac, with Arabic and Hebrew


def blank(document: Document) -> Any:
    word: Any = docx.Document()
    properties, section = word.core_properties, word.sections[0]
    properties.title, properties.author, properties.comments = clean(document.name)[:255], "", ""
    for stale in properties._element.xpath("*[local-name()='created' or local-name()='modified']"):
        properties._element.remove(stale)
    for mode in word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    section.page_width, section.page_height = map(Mm, document.look.size)
    section.left_margin = section.right_margin = section.top_margin = Mm(MARGIN)
    _styles(word.styles, document)
    _header_and_footer(word, document)
    return word


def _style(style: Any, size: float, colour: str, before: float, after: float, *, bold: bool = False) -> None:
    style.element._remove_rPr()
    font = style.font
    font.name, font.color.rgb, font.bold, font.cs_bold = FONT, RGBColor.from_string(colour), bold, bold
    font.element.rPr.rFonts.set(qn("w:cs"), FONT)
    size_text(font, size)
    style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)


def _styles(styles: Any, document: Document) -> None:
    accent, layout = document.theme.accent, document.layout
    _style(styles["Normal"], 10.5, INK, 0, 8)
    styles["Normal"].paragraph_format.line_spacing = 1.12
    for level, size in enumerate((22, 11.5 if layout in ("letter", "invoice") else 14.5, 11.5, 10.5, 10.5, 10.5), 1):
        _style(styles[f"Heading {level}"], size, INK if level == 3 else accent, 16, 6, bold=True)
    _style(styles["Quote"], 10.5, MUTED, 0, 8)
    styles["Quote"].paragraph_format.left_indent = Mm(10)
    for name in ("Header", "Footer"):
        _style(styles[name], 8.5, MUTED, 0, 0)
    end = element("tab", val="right", pos=round(document.look.width * 20))
    set_format(styles["Footer"].element, element("tabs", end), borders("pBdr", ("top",), HAIRLINE, space=6))
    title, subtitle = styles["Title"], styles["Subtitle"]
    for style in (title, subtitle):
        style.element._remove_pPr()
    if layout == "report" and document.head:
        _style(title, cover_size(document.head), WHITE, 90, 12, bold=True)
        _style(subtitle, 13, WHITE, 0, 36)
        for style in (title, subtitle):
            inset = element("ind", left=560, right=560)
            set_format(style.element, borders("pBdr", EDGES, accent, space=28), shading(accent), inset)
        for depth in (1, 2):
            entry = styles.add_style(f"toc {depth}", WD_STYLE_TYPE.PARAGRAPH, builtin=True)
            _style(entry, 12 - depth, INK if depth == 1 else MUTED, 5, 5)
            dotted = element("tab", val="right", leader="dot", pos=round(document.look.width * 20))
            set_format(entry.element, element("tabs", dotted), element("ind", left=300 * (depth - 1)))
    else:
        _style(title, 26 if layout == "invoice" else 19, accent, 0, 2, bold=True)
        _style(subtitle, 11 if layout == "invoice" else 9.5, MUTED, 0, 20)
        for style in (title, subtitle):
            set_format(style.element, borders("pBdr", ("bottom",), accent, 12, 10))


def _header_and_footer(word: Any, document: Document) -> None:
    section, look = word.sections[0], document.look
    # A cover has neither, and a letter's first page no number.
    bare_letter = document.layout == "letter" and not (look.header or look.footer)
    section.different_first_page_header_footer = document.layout == "report" or bare_letter
    for part, text in ((section.header, look.header), (section.footer, document.footer())):
        paragraph = part.paragraphs[0]
        for piece, rtl in runs(pin_if_rtl(clean(text))):
            paragraph.add_run(piece).font.rtl = rtl or None
        if direction(text) == "rtl" or (document.rtl and not direction(text)):
            set_format(paragraph._p, element("bidi"))
    paragraph.add_run("\t")
    paragraph._p.extend([*field_start("PAGE"), paragraph.add_run("1")._r, field_mark("end")])
