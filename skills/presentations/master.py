"""An empty deck whose master and layouts hold a theme, so that slides inherit their look and are easy to restyle."""

import re
from collections.abc import Sequence
from typing import Any

import pptx
from pptx.enum.dml import MSO_THEME_COLOR as COLOUR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from brain.toolkit.formats.design.themes import INK, MUTED, THEMES, Theme
from brain.toolkit.formats.text import clean
from skills.presentations.shapes import Box, paint, place, write
from skills.presentations.slides import Slide, run_right_to_left

WIDTH, HEIGHT, LEFT, ACROSS = 960, 540, 56, 848  # points
_KEPT = ("title", "obj", "secHead", "twoObj", "titleOnly", "blank")


def theme_of(master: Any) -> Theme:
    """For pictures of charts, which cannot follow the deck's colours by themselves."""
    xml = parse_xml(master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob)
    found = xml.find(".//{*}accent1/{*}srgbClr")
    accent = THEMES["slate"].accent if found is None else found.get("val").upper()
    return next((theme for theme in THEMES.values() if theme.accent == accent), Theme(accent, "0072B2"))


def _colour(master: Any, theme: Theme) -> None:
    part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = re.sub(r'(latin typeface|cs typeface|"(?:Arab|Hebr)" typeface)="[^"]*"', r'\1="Arial"', part.blob.decode())
    colours = {"dk1": INK, "dk2": MUTED, "lt2": theme.tint, "hlink": theme.accent}
    for name, colour in (colours | {f"accent{n + 1}": theme.series(n) for n in range(6)}).items():
        xml = re.sub(f"(?s)<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>', xml)
    part._blob = xml.encode()


def _style(shape: Any, box: Box, size: int, colour: str, anchor: str, side: str, *, bold: bool = False) -> None:
    place(shape, box)
    body = shape._element.txBody
    body.bodyPr.set("anchor", anchor)
    fill = f'<a:solidFill><a:schemeClr val="{colour}"/></a:solidFill>'
    body.find("{*}lstStyle")[:] = [
        parse_xml(
            f'<a:lvl1pPr {nsdecls("a")} marL="0" indent="0" algn="{side}"><a:buNone/>'
            f'<a:defRPr sz="{size}00" b="{int(bold)}">{fill}</a:defRPr></a:lvl1pPr>'
        )
    ]


def blank(theme: Theme, slides: Sequence[Slide]) -> Any:
    deck: Any = pptx.Presentation()
    for layout in [layout for layout in deck.slide_layouts if layout.element.get("type") not in _KEPT]:
        deck.slide_layouts.remove(layout)
    master, layouts, rtl = deck.slide_master, list(deck.slide_layouts), run_right_to_left(slides)
    for shape in (shape for holder in (master, *layouts) for shape in holder.placeholders):
        if shape._element.xpath("p:spPr/a:xfrm"):
            shape.left, shape.width = shape.left * 4 // 3, shape.width * 4 // 3
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    _colour(master, theme)
    start, end = ("r", "l") if rtl else ("l", "r")
    title, body, date, footer, number = master.placeholders
    _style(title, Box(LEFT, 30, ACROSS, 84), 30, "accent1", "ctr", start, bold=True)
    place(body, Box(LEFT, 128, ACROSS, 362))
    for depth, level in enumerate(master.element.xpath("//p:bodyStyle/*/a:defRPr")):
        level.set("sz", "2000" if depth else "2400")
    for shape, left, width, side in ((footer, 0, 620, start), (date, 630, 130, end), (number, 768, 80, end)):
        box = Box(LEFT + (ACROSS - left - width if rtl else left), 500, width, 26)
        _style(shape, box, 12, "tx2", "ctr", side)
    covers = ((layouts[0], COLOUR.ACCENT_1, "bg1", "bg1"), (layouts[2], COLOUR.BACKGROUND_2, "accent1", "tx1"))
    for layout, ground, large, small in covers:
        paint(layout.background.fill, ground)
        _style(layout.placeholders[0], Box(90, 90, 780, 210), 44, large, "b", start, bold=True)
        _style(layout.placeholders[1], Box(90, 316, 780, 130), 22, small, "t", start)
    name = " ".join(clean(slides[0].title).split())
    if slides[0].layout == "title" and len(name) <= 90:
        for shape in (shape for holder in (master, *layouts) for shape in holder.placeholders):
            if shape.placeholder_format.type.name == "FOOTER":
                write(shape.text_frame.paragraphs[0], name, rtl)
    properties = deck.core_properties
    properties.title, properties.author, properties.last_modified_by, properties.comments = name[:255], "", "", ""
    return deck
