"""WordprocessingML that python-docx has no words for."""

from typing import Any

from docx.oxml.ns import qn
from docx.oxml.parser import oxml_parser

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
# Word refuses a file in which these are out of order.
_ORDER = [qn(f"w:{name}") for name in """pStyle keepNext keepLines pageBreakBefore numPr pBdr shd tabs bidi spacing ind
    contextualSpacing jc outlineLvl rPr""".split()]  # fmt: skip
_AFTER_SIZE = {qn(f"w:{name}") for name in ("u", "vertAlign", "rtl")}
_PREFIX = {"w": W.strip("{}")}
EDGES = ("top", "left", "bottom", "right")


def value(parent: Any, *names: str) -> str:
    """Of the setting at this path: "1" for a bare one, and nothing if it is absent."""
    found = None if parent is None else parent.find("/".join(W + name for name in names))
    return "" if found is None else str(found.get(f"{W}val", "1"))


def element(name: str, /, *children: Any, **attributes: object) -> Any:
    made = oxml_parser.makeelement(W + name, {W + key: str(text) for key, text in attributes.items()}, _PREFIX)
    made.extend(children)
    return made


def set_format(paragraph: Any, *properties: Any) -> None:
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
    """For a font that has no size yet. Arabic and Hebrew have one of their own."""
    properties, sizes = font.element.get_or_add_rPr(), (element(name, val=round(points * 2)) for name in ("sz", "szCs"))
    place = next((index for index, each in enumerate(properties) if each.tag in _AFTER_SIZE), len(properties))
    properties[place:place] = sizes
