"""Draws what a form's boxes show. Left to viewers, each draws it differently, and some not at all."""

import io
import math
import re
import tempfile
from pathlib import Path
from typing import Any

import typst
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject, StreamObject

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.typesetting import FONT_CURE, FONTS, compiled, without_glyph
from brain.toolkit.formats.design.typst_markup import literal
from brain.toolkit.formats.text import direction
from skills.pdf.carrying import entry
from skills.pdf.widgets import Widget

SMALLEST_POINTS = 5
_MULTILINE, _PASSWORD, _RADIO, _COMB = 1 << 12, 1 << 13, 1 << 15, 1 << 24
# Text is made smaller until it fits. In a box for one line, it wraps only if it would become very small.
_TYPST = f"""#set text(font: {FONTS}, hyphenate: false, top-edge: 0.8em, bottom-edge: -0.2em, overhang: false)
#set par(leading: 0.15em)
#let field(number, width, height, size, lines, side, strict, words) = page(
  width: width, height: height, margin: 0pt, fill: none, context {{
    let (room, sizes) = (width - 4pt, range(int(size * 2), {2 * SMALLEST_POINTS - 1}, step: -1).map(n => n * 0.5pt))
    let whole = sizes.find(size => not lines and measure(text(size, words)).width <= room and size <= height)
    let widest(size) = calc.max(..words.split().map(word => measure(text(size, word)).width), 0pt)
    let wrapped = if whole == none or whole < 7pt {{
      sizes.find(size => widest(size) <= room and measure(text(size, words), width: room).height <= height - 2pt)
    }}
    let fits = (whole, wrapped).filter(size => size != none)
    assert(fits != () or not strict, message: "field " + str(number))
    let body = box(width: room, align(side, text(calc.max(..fits, {SMALLEST_POINTS}pt), words)))
    place(center + if lines {{ top }} else {{ horizon }}, dy: if lines {{ 1.5pt }} else {{ 0pt }}, body)
  }})
#let comb(width, height, size, count, words) = page(width: width, height: height, margin: 0pt, fill: none, place(
  grid(columns: (width / count,) * count, rows: height, align: center + horizon,
    ..words.clusters().map(letter => text(size * 1pt, dir: ltr, letter)))))
"""


def draw_texts(writer: PdfWriter, texts: list[tuple[Widget, str]], new: dict[str, str]) -> None:
    """`new` has a name to call each field by that was just filled: only those are refused if they do not fit."""
    if not texts:
        return
    form: Any = writer.root_object["/AcroForm"]
    calls = (_call(number, widget, text, form, widget.name in new) for number, (widget, text) in enumerate(texts))
    with tempfile.TemporaryDirectory() as root:
        if missing := without_glyph("".join(text for widget, text in texts if widget.name in new), Path(root)):
            raise Problem(f"No font has these characters: {missing}. {FONT_CURE} Nothing was written.")
        try:
            pages = PdfReader(io.BytesIO(compiled(_TYPST + "\n".join(calls), Path(root)))).pages
        except typst.TypstError as error:
            if not (number := re.search(r"field (\d+)", error.message)):
                raise
            name = new[texts[int(number[1])][0].name]
            cure = "Shorten it. Nothing was written"
            raise Problem(f"The text does not fit in {name}, even in small print. {cure}.") from None
    for (widget, _), page in zip(texts, pages, strict=True):
        drawing = page.get_contents()
        look = _look(writer, widget, b"" if drawing is None else drawing.get_data(), page["/Resources"].clone(writer))
        widget.own[NameObject("/AP")] = DictionaryObject({NameObject("/N"): look})


def _call(number: int, widget: Widget, text: str, form: Any, strict: bool) -> str:
    (width, height), flags = _size(widget), widget.get("/Ff", 0)
    named = re.search(r"([\d.]+)\s+Tf", str(widget.get("/DA") or form.get("/DA", "")))
    size = max(min(float(named[1] if named else 0) or 11, height - 1), SMALLEST_POINTS)
    words = literal("•" * len(text) if flags & _PASSWORD else re.sub("\r\n?", "\n", text))
    if flags & _COMB and len(text) <= (count := int(widget.get("/MaxLen", 0))) > 0:
        return f"#comb({width}pt, {height}pt, {size}, {count}, {words})"
    side = {1: "center", 2: "right"}.get(widget.get("/Q", form.get("/Q")), "start")
    settings = f"{str(bool(flags & _MULTILINE)).lower()}, {side}, {str(strict).lower()}"
    call = f"field({number}, {width}pt, {height}pt, {size}, {settings}, {words})"
    return f"#{{set text(dir: {direction(text) or 'ltr'}); {call}}}"


def draw_ticks(writer: PdfWriter, widget: Widget) -> None:
    """Where a tick has no drawing, as in LaTeX's forms, or is a letter of a font that a viewer may not have."""
    looks = {state: entry(widget.own, "/AP", "/N", state) for state in widget.states or ["/Yes"]}
    if not all(isinstance(look, StreamObject) for look in looks.values()):
        drawings = dict.fromkeys(looks, _tick(widget, 0, 0, *_size(widget))) | {"/Off": b""}
        made = {NameObject(state): _look(writer, widget, path, DictionaryObject()) for state, path in drawings.items()}
        widget.own[NameObject("/AP")] = DictionaryObject({NameObject("/N"): DictionaryObject(made)})
        return
    for state, look in looks.items():
        frame, letters = re.subn(rb"(?s)\bBT\b.*?\bET\b", b"", look.get_data())
        if letters and "/BBox" in look:
            plain = StreamObject()
            plain.update({key: look.raw_get(key) for key in look if key not in ("/Filter", "/DecodeParms", "/Length")})
            plain.set_data(b"q " + frame + b"\nQ " + _tick(widget, *map(float, look["/BBox"])))
            widget.own["/AP"]["/N"][NameObject(state)] = writer._add_object(plain)


def _tick(widget: Widget, left: float, bottom: float, right: float, top: float) -> bytes:
    side = min(right - left, top - bottom)
    mark = ".45 w .5 .5 m .5 .501 l" if widget.get("/Ff", 0) & _RADIO else ".12 w .22 .5 m .42 .26 l .78 .78 l"
    return f"{side} 0 0 {side} {(left + right - side) / 2} {(bottom + top - side) / 2} cm 0 G 1 J {mark} S".encode()


def _size(widget: Widget) -> tuple[float, float]:
    left, bottom, right, top = widget.box
    width, height = round(max(right - left, 6), 2), round(max(top - bottom, 6), 2)
    return (height, width) if (entry(widget.own, "/MK", "/R") or 0) % 180 else (width, height)


def _look(writer: PdfWriter, widget: Widget, content: bytes, resources: Any) -> Any:
    """The content over the box's own background and border."""
    width, height = _size(widget)
    thickness = 1 if (given := entry(widget.own, "/BS", "/W")) is None else float(given)
    outline = f"{thickness / 2} {thickness / 2} {width - thickness} {height - thickness} re"
    if entry(widget.own, "/BS", "/S") == "/U":
        outline = f"0 {thickness / 2} m {width} {thickness / 2} l"
    steps = []
    border = f"{thickness} w {outline} S" if thickness else ""
    for key, paint in (("/BG", f"0 0 {width} {height} re f"), ("/BC", border)):
        if space := {1: "g", 3: "rg", 4: "k"}.get(len(colour := entry(widget.own, "/MK", key) or [])):
            operator = space.upper() if key == "/BC" else space  # Capitals set the colour of lines.
            steps.append(f"{' '.join(f'{part:.3f}' for part in colour)} {operator} {paint}")
    turn = math.radians(entry(widget.own, "/MK", "/R") or 0)
    cosine, sine = round(math.cos(turn)), round(math.sin(turn))
    (look := StreamObject()).set_data(f"q {' '.join(steps)} Q\n".encode() + content)
    look[NameObject("/Type")], look[NameObject("/Subtype")] = NameObject("/XObject"), NameObject("/Form")
    look[NameObject("/BBox")] = ArrayObject(map(FloatObject, (0, 0, width, height)))
    look[NameObject("/Matrix")] = ArrayObject(map(FloatObject, (cosine, sine, -sine, cosine, 0, 0)))
    look[NameObject("/Resources")] = getattr(resources, "indirect_reference", None) or resources
    return writer._add_object(look)
