"""Text in the colour of what lies behind it, such as white on white, which nobody sees."""

import array
import ctypes
import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.toolkit.formats.pdf_letters import Box, bare_call, framed

ALIKE = 14  # of 255, in each of red, green and blue
LONGEST_SIDE = 1200
_raw = pdfium.raw
_fill = bare_call(_raw.FPDFPageObj_GetFillColor, ctypes.c_int, *[ctypes.c_void_p] * 5)
Colour = tuple[int, ...]


class Painted(NamedTuple):
    handle: int
    colour: Colour
    box: Box


def fills(objects: list[int]) -> list[Colour]:
    """PDFium writes them into the arrays, and `sum` only drives the calls."""
    parts = [array.array("I", bytes(4 * len(objects))) for _ in range(4)]
    sum(map(_fill, objects, *(itertools.count(part.buffer_info()[0], 4) for part in parts)))
    return list(zip(*parts[:3], strict=True))


def unseen(page: Any, texts: list[Painted], paths: list[Painted], *, quick: bool) -> list[Any]:
    """Colours only point to such texts: the drawn page decides."""
    grounds = defaultdict(list)
    for path in paths:
        if min(path.box[2] - path.box[0], path.box[3] - path.box[1]) > 6:
            grounds[path.colour].append(path.box)
    suspects = [
        text
        for text in texts
        if min(text.colour) >= 255 - ALIKE or any(_holds(box, text.box) for box in grounds.get(text.colour, [])[:50])
    ]
    if quick:
        suspects = [text for text in suspects if not _is_on_a_banner(text, paths)]
    if not suspects:
        return []
    from PIL import ImageChops, ImageStat

    scale, angle = LONGEST_SIDE / max(page.get_size()), page.get_rotation()
    edges, shown = framed(page.get_bbox(), angle), page.render(scale=scale).to_pil().convert("RGB")
    found = []
    for text in suspects:
        sides = enumerate(framed(text.box, angle))
        left, top, right, bottom = (round((side - edges[at % 2]) * scale) for at, side in sides)
        if 0 <= left < right <= shown.width and 0 <= top < bottom <= shown.height:
            ground = ImageStat.Stat(shown.crop(area := (left, top, right, bottom))).median
            if all(abs(one - other) <= ALIKE for one, other in zip(ground, text.colour, strict=True)):
                found.append((ctypes.cast(text.handle, _raw.FPDF_PAGEOBJECT), area))
    if not found:
        return []
    # An outline or a gradient shows, whatever colour the letters are said to have.
    switch([item for item, _ in found], on=False)
    change = ImageChops.difference(shown, page.render(scale=scale).to_pil().convert("RGB")).convert("L")
    switch([item for item, _ in found], on=True)
    # Over other letters, white ones change a few dots.
    return [item for item, area in found if ImageStat.Stat(change.crop(area)).mean[0] <= ALIKE / 2]


def _is_on_a_banner(text: Painted, paths: list[Painted]) -> bool:
    """As a table's white headings are, which then costs a search no drawing."""
    under = next((path for path in reversed(paths) if _holds(path.box, text.box)), None)
    if not under or abs(sum(under.colour) - sum(text.colour)) < 10 * ALIKE:
        return False
    _raw.FPDFPath_GetDrawMode(ctypes.cast(under.handle, _raw.FPDF_PAGEOBJECT), filled := ctypes.c_int(), ctypes.c_int())
    return bool(filled)


def switch(items: list[Any], *, on: bool) -> None:
    for item in items:
        _raw.FPDFPageObj_SetIsActive(item, on)


def _holds(outer: Box, inner: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]
