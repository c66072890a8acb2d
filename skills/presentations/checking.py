"""Finds what would look wrong on a slide."""

from collections.abc import Iterator
from typing import Any

from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from brain.toolkit.formats.design import fitting

_FOOTERS = ("DATE", "FOOTER", "SLIDE_NUMBER")


def _shapes(shapes: Any) -> Iterator[Any]:
    for shape in shapes:
        yield from _shapes(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def font_size(shape: Any, paragraph: Any, slide: Any) -> float:
    """The font size that a paragraph has or inherits."""
    level = f"a:lvl{paragraph.level + 1}pPr/a:defRPr/@sz"
    sizes = paragraph._p.xpath("a:r/a:rPr/@sz")
    holder = shape
    while not sizes and holder is not None:
        sizes, holder = holder._element.xpath(f".//{level}"), getattr(holder, "_base_placeholder", None)
    if not sizes and shape.is_placeholder:
        style = "titleStyle" if shape == slide.shapes.title else "bodyStyle"
        sizes = slide.slide_layout.slide_master.element.xpath(f"//p:{style}/{level}")
    return max(map(int, sizes), default=1800) / 100


def _needed(shape: Any, frame: Any, width: int, slide: Any) -> float:
    shrunk = frame._txBody.xpath("string(a:bodyPr/a:normAutofit/@fontScale)")
    scale = max(int(shrunk) / 100_000, 0.1) if shrunk.isdigit() else 1
    sized = [(paragraph.text, max(font_size(shape, paragraph, slide), 1) * scale) for paragraph in frame.paragraphs]
    room = 1e6 if frame.word_wrap is False else (width - frame.margin_left - frame.margin_right) / 12700
    gaps = sum(map(int, frame._txBody.xpath("a:p/a:pPr/*/a:spcPts/@val[not(../../self::a:lnSpc)]"))) / 100
    return float((fitting.height(sized, room) + gaps) * 12700 + frame.margin_top + frame.margin_bottom)


def faults(deck: Any, slide: Any) -> Iterator[str]:
    if any(name and name not in slide.part.rels for name in slide.element.xpath("//@r:id | //@r:embed | //@r:link")):
        yield "it refers to a picture or link that is missing from the file"
    for shape in _shapes(slide.shapes):
        text = shape.text_frame.text.strip() if shape.has_text_frame else ""
        name = repr(text[:30] or shape.name)
        if shape.is_placeholder and shape.placeholder_format.type.name in _FOOTERS:
            continue
        if shape.is_placeholder and shape.has_text_frame and not text:
            yield f"the placeholder {name} is empty"
        # In a group, sizes are in the group's own units.
        if None in (shape.left, shape.top) or not shape.height or shape._element.getparent().tag == qn("p:grpSp"):
            continue
        height = shape.height
        if getattr(shape, "has_table", False):
            height, widths = 0, [column.width for column in shape.table.columns]
            for row in shape.table.rows:
                cells = zip(row.cells, widths, strict=False)
                height += max(row.height, *(_needed(shape, cell.text_frame, width, slide) for cell, width in cells))
        elif text and _needed(shape, shape.text_frame, shape.width, slide) > height * 1.1 + 50_000:
            yield f"the text {name} probably overflows its box"
        right, bottom = shape.left + shape.width - deck.slide_width, shape.top + height - deck.slide_height
        if max(-shape.left, -shape.top, right, bottom) > 50_000 and not shape.rotation:
            yield f"{name} reaches past the slide's edge"
