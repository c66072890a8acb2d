"""What a PDF's page shows that is neither its text nor a picture: ticks drawn as shapes, and buttons' captions."""

import bisect
import contextlib
import ctypes
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.toolkit.formats.pdf_letters import Box, framed, turned

SIDES = (2.5, 26)  # of a mark or its box, in points
MOST_SHAPES = 1500  # of that size; more are a drawing
NOTE = "[✓, ☒ and ☐ stand for ticks and boxes drawn as shapes. Check any that matter with pdf_render_pages.]"
_raw = pdfium.raw
Point = tuple[float, float]


class Shape(NamedTuple):
    box: Box  # as the file has it
    points: list[Point]  # as a reader sees them, from (0, 0) at its top left to (1, 1)
    filled: bool
    lightness: float

    @property
    def dark(self) -> bool:
        return self.lightness < 0.65


class Placed(NamedTuple):
    order: int  # of drawing
    handle: int
    box: Box


def is_small(box: Box) -> bool:
    width, height = box[2] - box[0], box[3] - box[1]
    return SIDES[0] < width < SIDES[1] and SIDES[0] < height < SIDES[1] and 0.5 < width / height < 2


def marks(paths: list[tuple[int, Any, Box]], angle: int) -> Iterator[tuple[str, Box]]:
    """Each small path comes with the matrix of what holds it, and its box on the page."""
    if len(paths) > MOST_SHAPES:
        return
    shapes = [shape for path in paths if (shape := _shape(*path, angle))]
    frames = [shape for shape in shapes if _is_frame(shape)]
    taken: list[Box] = []
    for shape in shapes:
        if any(_centred(shape.box, box) for box in taken):
            continue
        if (shape.dark or shape.lightness == 1) and _is_tick(shape):  # A pale one is a background's.
            yield "✓", shape.box
            taken.append(shape.box)
        elif frame := next((frame for frame in frames if _fills(shape, frame)), None):
            yield "☒", frame.box
            taken.append(frame.box)
    # Without the empty boxes, the mark in "Yes ☒ No" could be either's.
    marked = [frame.box for frame in frames if any(_centred(box, frame.box) for box in taken)]
    sides = {round(right - left) for left, _, right, _ in marked}
    for frame in frames:
        if round(frame.box[2] - frame.box[0]) in sides and not any(_centred(box, frame.box) for box in taken):
            yield "☐", frame.box
            taken.append(frame.box)


def _shape(handle: int, outer: Any, box: Box, angle: int) -> Shape | None:
    path = ctypes.cast(handle, _raw.FPDF_PAGEOBJECT)
    if not 2 <= (count := _raw.FPDFPath_CountSegments(path)) <= 80:
        return None
    _raw.FPDFPageObj_GetMatrix(path, own := _raw.FS_MATRIX())
    matrix, x, y = pdfium.PdfMatrix.from_raw(own).multiply(outer), ctypes.c_float(), ctypes.c_float()
    points = []
    for index in range(count):
        _raw.FPDFPathSegment_GetPoint(_raw.FPDFPath_GetPathSegment(path, index), x, y)
        across, up = matrix.on_point(x.value, y.value)
        points.append(turned(across, up, angle))
    (left, right), (top, bottom) = ((min(side), max(side)) for side in zip(*points, strict=True))
    if min(right - left, bottom - top) < 2:
        return None
    _raw.FPDFPath_GetDrawMode(path, filled := ctypes.c_int(), ctypes.c_int())
    colour = [ctypes.c_uint() for _ in range(4)]
    (_raw.FPDFPageObj_GetFillColor if filled else _raw.FPDFPageObj_GetStrokeColor)(path, *colour)
    scaled = [((x - left) / (right - left), (y - top) / (bottom - top)) for x, y in points]
    lightness = 1 - (1 - sum(part.value for part in colour[:3]) / 765) * colour[3].value / 255
    return Shape(box, scaled, bool(filled), lightness)


def _is_tick(shape: Shape) -> bool:
    """A short stroke down to the right, and a long one up from there."""
    left, low, high = min(shape.points), max(shape.points, key=lambda p: p[1]), min(shape.points, key=lambda p: p[1])

    def on_a_stroke(x: float, y: float) -> bool:
        start, end = (left, low) if x < low[0] else (low, (1.0, 0.0))
        return -0.5 < y - (start[1] + (end[1] - start[1]) * (x - start[0]) / (end[0] - start[0])) < 0.2

    if not (0.15 < low[0] < 0.55 and 0.25 < left[1] < 0.85 and high[0] > 0.75):
        return False
    # A filled one is an outline of both strokes, and not the triangle between them.
    notched = not shape.filled or any(abs(x - low[0]) < 0.15 and 0.45 < y < 0.95 for x, y in shape.points)
    return notched and all(itertools.starmap(on_a_stroke, shape.points))


def _is_frame(shape: Shape) -> bool:
    """An empty square or circle."""
    left, top, right, bottom = framed(shape.box, 0)
    square = 0.85 < (right - left) / (bottom - top) < 1.18 and right - left > 6
    return square and not (shape.filled and shape.dark) and _is_round_or_square(shape)


def _is_round_or_square(shape: Shape) -> bool:
    off_centre = max if len(shape.points) > 8 else min  # With few points, each must be a corner.
    return len(shape.points) > 3 and all(off_centre(abs(x - 0.5), abs(y - 0.5)) > 0.34 for x, y in shape.points)


def _fills(shape: Shape, frame: Shape) -> bool:
    """Whether it is a cross, a stroke or a blot in the middle of the frame."""
    if shape is frame or not shape.dark or not _centred(shape.box, frame.box):
        return False
    share = (shape.box[2] - shape.box[0]) / (frame.box[2] - frame.box[0])
    if shape.filled:
        return 0.3 < share < 0.85 and _is_round_or_square(shape)
    slanted = all(abs(abs(x - 0.5) - abs(y - 0.5)) < 0.1 for x, y in shape.points)
    across = any(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 0.8 for a, b in itertools.pairwise(shape.points))
    return 0.4 < share < 1.4 and slanted and across


def _centred(inner: Box, outer: Box) -> bool:
    room = (outer[2] - outer[0]) / 2
    return all(abs(inner[axis] + inner[axis + 2] - outer[axis] - outer[axis + 2]) < room for axis in (0, 1))


def covered(textpage: Any, texts: list[Placed], paths: list[Placed]) -> Iterator[str]:
    """Text under a box that was drawn over it, as when a figure is whited out and typed anew."""
    latest = {text.box: text.order for text in texts}  # Of text that is drawn twice, PDFium gives the first.
    if len(texts) - len(latest) > 10:  # The page is printed in bands, each of which draws over the last.
        return
    texts = sorted((text._replace(order=latest[text.box]) for text in texts), key=lambda text: text.box[1])
    bottoms, places = [text.box[1] for text in texts], {text.handle: text.order for text in texts}
    for order, handle, (left, bottom, right, top) in paths:
        level = texts[bisect.bisect_left(bottoms, bottom) : bisect.bisect_right(bottoms, top)]
        if not any(t.order < order and t.box[3] <= top and t.box[0] < right - 4 > left < t.box[2] - 4 for t in level):
            continue
        path = ctypes.cast(handle, _raw.FPDF_PAGEOBJECT)
        _raw.FPDFPath_GetDrawMode(path, filled := ctypes.c_int(), ctypes.c_int())
        if not filled or _raw.FPDFPath_CountSegments(path) > 5 or _raw.FPDFPageObj_HasTransparency(path):
            continue
        if _raw.FPDFClipPath_CountPaths(_raw.FPDFPageObj_GetClipPath(path)) > 0:  # It may not reach the text.
            continue
        hidden = ""
        for at in range(textpage.count_chars()):
            x0, y0, x1, y1 = textpage.get_charbox(at)
            if left <= x0 and x1 <= right and bottom <= y0 and y1 <= top:
                owner = ctypes.cast(_raw.FPDFText_GetTextObject(textpage, at), ctypes.c_void_p).value
                hidden += chr(_raw.FPDFText_GetUnicode(textpage, at)) * (places.get(owner or 0, 0) < order)
        yield " ".join(hidden.split())


def captions(document: Any, number: int, textpage: Any, buttons: list[Box]) -> Iterator[tuple[str, Box]]:
    """PDFium gives no text from a button's face, so the buttons are printed onto a copy of the page."""
    with contextlib.closing(pdfium.PdfDocument.new()) as copy:
        copy.import_pages(document, [number - 1])
        with contextlib.closing(copy[0]) as page:
            _raw.FPDFPage_Flatten(page, _raw.FLAT_NORMALDISPLAY)
        printed = copy[0].get_textpage()
        for box in buttons:
            caption = printed.get_text_bounded(*box).replace(textpage.get_text_bounded(*box), "", 1)
            if caption.strip():
                yield " ".join(caption.split()), box
