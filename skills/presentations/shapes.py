"""Places shapes and writes in them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pptx.enum.text import PP_ALIGN
from pptx.util import Pt

from brain.toolkit.formats.design import fitting
from brain.toolkit.formats.text import clean, direction, pin_numbers, runs

SMALLEST = 12


class Box(NamedTuple):
    """In points."""

    left: float
    top: float
    width: float
    height: float

    def lengths(self) -> list[int]:
        return [Pt(number) for number in self]


class Line(NamedTuple):
    text: str
    size: float
    colour: Any = None
    bold: bool = False


def box_of(shape: Any) -> Box:
    return Box(*((length or 0) / 12700 for length in (shape.left, shape.top, shape.width, shape.height)))


def place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = box.lengths()


def paint(fill: Any, colour: Any) -> None:
    fill.solid()
    fill.fore_color.theme_color = colour


def write(paragraph: Any, text: str, rtl: bool) -> None:
    """`rtl` is the slide's direction, which decides the side. The text's own decides the order of its words."""
    own = direction(text) == "rtl"
    for number, line in enumerate(clean(pin_numbers(text) if own else text).split("\n")):
        if number:
            paragraph.add_line_break()
        for piece, backwards in runs(line):
            (run := paragraph.add_run()).text = piece
            if backwards:  # PowerPoint orders punctuation by the run's language.
                run.font._element.set("lang", "he-IL" if any("א" <= letter <= "ת" for letter in piece) else "ar-SA")
    if own or rtl:
        paragraph._p.get_or_add_pPr().set("rtl", str(int(own)))
        paragraph.alignment = PP_ALIGN.RIGHT


def style(paragraph: Any, line: Line, scale: float = 1) -> None:
    for run in paragraph.runs:
        run.font.size = Pt(max(round(line.size * scale), min(SMALLEST, line.size)))
        run.font.bold = line.bold or None
        if line.colour is not None:
            run.font.color.theme_color = line.colour


def scale_to_fit(lines: Sequence[Line], width: float, height: float, gap: float = 0) -> float:
    """No word is broken, and no line overflows, if a scale from 0.5 up allows that."""

    def fits(scale: float) -> bool:
        sized = [(line.text, max(line.size * scale, SMALLEST) * (1.06 if line.bold else 1)) for line in lines]
        whole = all(
            fitting.ems(word) * size <= width for text, size in sized for word in text.split() if len(word) < 20
        )
        return whole and fitting.height(sized, width) + gap * scale * (len(lines) - 1) <= height

    return next((step / 20 for step in range(20, 10, -1) if fits(step / 20)), 0.5)
