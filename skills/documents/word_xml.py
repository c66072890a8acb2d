"""WordprocessingML that python-docx has no words for."""

from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

# Word refuses a file in which these are out of order.
_ORDER = [qn(f"w:{name}") for name in """pStyle keepNext keepLines pageBreakBefore numPr pBdr shd tabs bidi spacing ind
    contextualSpacing jc outlineLvl rPr""".split()]  # fmt: skip
EDGES = ("top", "left", "bottom", "right")


def element(name: str, /, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(text) for key, text in attributes.items()})
    made.extend(children)
    return made


def shape(paragraph: Any, *properties: Any) -> None:
    """Gives a paragraph's or a style's element these properties, in place of any of the same name."""
    held = paragraph.get_or_add_pPr()
    by_name = {each.tag: each for each in (*held, *properties)}
    held[:] = sorted(by_name.values(), key=lambda each: _ORDER.index(each.tag))


def shading(colour: str) -> Any:
    return element("shd", val="clear", color="auto", fill=colour)


def borders(name: str, edges: tuple[str, ...], colour: str, eighths: int = 4, space: int = 0) -> Any:
    return element(name, *(element(edge, val="single", sz=eighths, space=space, color=colour) for edge in edges))


def field_mark(kind: str) -> Any:
    return element("r", element("fldChar", fldCharType=kind))


def field_start(instruction: str) -> list[Any]:
    (code := element("instrText")).text = instruction
    return [field_mark("begin"), element("r", code), field_mark("separate")]


def size_text(font: Any, points: float) -> None:
    """Arabic and Hebrew have a size of their own."""
    (properties := font.element.get_or_add_rPr())._remove_sz()
    for other in properties.findall(qn("w:szCs")):
        properties.remove(other)
    properties.get_or_add_sz().set(qn("w:val"), str(round(points * 2)))
    properties.sz.addnext(element("szCs", val=round(points * 2)))
