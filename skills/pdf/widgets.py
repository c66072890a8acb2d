"""The boxes of a PDF's form, and the words that are printed beside them."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from brain.toolkit.formats import pdf_letters
from brain.toolkit.formats.layout import Piece
from brain.toolkit.formats.pdf import Document, glyphs_of, legible, survey
from brain.toolkit.formats.pdf_letters import Box, Glyph, framed
from brain.toolkit.formats.text import right_to_left
from skills.pdf.carrying import entry

LONGEST_LABEL = 80


class Widget(NamedTuple):
    """One place where a field shows. A group of radio buttons has several."""

    name: str
    page: int
    own: Any  # its dictionary
    field: Any  # the one that holds the value, which may be the same

    def get(self, key: str, default: Any = None) -> Any:
        return next((holder[key] for holder in _lineage(self.own) if key in holder), default)

    @property
    def box(self) -> Box:
        x0, y0, x1, y1 = (float(side.get_object()) for side in self.own["/Rect"])
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)

    @property
    def states(self) -> list[str]:
        """A button's, other than off."""
        looks = entry(self.own, "/AP", "/N") or {}
        return [] if "/BBox" in looks else [name for name in looks if name != "/Off"]


def _lineage(node: Any) -> Iterator[Any]:
    for _ in range(50):
        yield node
        if "/Parent" not in node:
            return
        node = node["/Parent"]


def widgets_of(pages: Any) -> list[Widget]:
    found = []
    for number, page in enumerate(pages, 1):
        for note in (note.get_object() for note in page.annotations or []):
            if isinstance(note, dict) and note.get("/Subtype") == "/Widget" and "/Rect" in note:
                named = [holder for holder in _lineage(note) if "/T" in holder]
                name = ".".join(str(holder["/T"]) for holder in reversed(named))
                found += [Widget(name, number, note, holder) for holder in named[:1]]
    return found


def printed_labels(document: Document, widgets: list[Widget]) -> list[tuple[str, str]]:
    """For each widget its label, and the question that a button answers. Either may be empty."""
    labels = []
    for number, group in itertools.groupby(widgets, key=lambda widget: widget.page):
        with contextlib.closing(document[number - 1]) as page:
            survey(page)
            textpage = page.get_textpage()
            by_angle = pdf_letters.pieces(_without_blanks(glyphs_of(textpage, textpage.get_text_range())))
        angle, pieces = next(iter(by_angle.items()), (0, []))
        pieces = [piece for piece in pieces if any(map(str.isalnum, piece.text))]
        on_page = list(group)
        boxes = [framed(widget.box, angle) for widget in on_page]
        if right_to_left(" ".join(piece.text for piece in pieces)):
            pieces = [piece._replace(left=-piece.right, right=-piece.left) for piece in pieces]
            boxes = [(-right, top, -left, bottom) for left, top, right, bottom in boxes]
        for widget, box in zip(on_page, boxes, strict=True):
            label = _label(box, pieces, boxes, tick=(tick := widget.get("/FT") == "/Btn"))
            labels.append((_tidy(label), _tidy(_question(box, pieces, boxes, label)) if tick else ""))
    return labels


def _tidy(label: str) -> str:
    return legible(label.replace(pdf_letters.HYPHEN, "-")).strip(" :*�")[:LONGEST_LABEL]


def _question(box: Box, pieces: list[Piece], boxes: list[Box], answer: str) -> str:
    """What stands before a group's first button, or else right above it."""
    left, top, _, bottom = box
    free = [piece for piece in pieces if piece.text != answer and not _follows_a_box(piece, boxes)]
    before = [p for p in free if p.right < left + 6 and top - 1 < p.baseline - p.size / 3 < bottom]
    above = [p for p in free if p.left < left + 9 and p.right > left and -2 < top - p.baseline < 14]
    return max(before or above, key=lambda piece: piece.right).text if before or above else ""


def _without_blanks(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """Rows of dots and printed boxes would join two labels into one."""
    for text, group in itertools.groupby(glyphs, key=lambda glyph: glyph.text):
        if text not in "_…☐□❑" and (len(row := list(group)) < 3 or text != "."):
            yield from row


def _label(box: Box, pieces: list[Piece], boxes: list[Box], *, tick: bool) -> str:
    left, top, right, bottom = box
    middle = min((top + bottom) / 2, top + 10)

    def off(piece: Piece) -> float:
        return abs(piece.baseline - piece.size / 3 - middle)

    level = [piece for piece in pieces if top - 1 < piece.baseline - piece.size / 3 < bottom]
    over = [piece for piece in pieces if piece.left < right - 2 and piece.right > left + 2]
    # Each with how far off it is. A box's label is before it or above it, and a tick's is more often after it.
    before = [(left - piece.right + off(piece), piece) for piece in level if left > max(piece.left, piece.right - 6)]
    after = [(piece.left - right + off(piece), piece) for piece in level if piece.left > right - 6]
    above = [(top - piece.baseline, piece) for piece in over if piece.baseline < top + 4]
    below = [(gap, piece) for piece in over if (gap := piece.baseline - piece.size - bottom) > -4]
    inside = [(piece.baseline - top, piece) for piece in over if piece in level and piece.left > left - 4]
    first, then, upper, lower, within = (min(side, default=None) for side in (before, after, above, below, inside))

    def crossed(piece: Piece) -> bool:
        """Whether another field lies over the label, or between it and this one."""
        return any(
            other != box and piece.left < other[2] and other[0] < left - 2 and other[1] < middle < other[3]
            for other in boxes
        )

    if tick and then and then[0] < 25 and not (first and first[0] < then[0] and not _follows_a_box(first[1], boxes)):
        return then[1].text
    if within and not tick:
        return within[1].text
    over_it = upper if upper and (upper[0] < 12 or _heads(upper[1], box, boxes)) else None
    under_it = lower if lower and lower[0] < 6 and not _stands_on_a_box(lower[1], boxes) else None
    closer = under_it or (upper and upper[0] < 8 and upper[1].left < left + 9)
    if first and not crossed(first[1]) and not (closer and first[0] > 30):
        return first[1].text
    if under_it and not (over_it and over_it[0] < under_it[0]):
        return under_it[1].text
    if first and over_it and over_it[0] >= 12:  # a cell of a table
        return f"{first[1].text[:40]} / {over_it[1].text[:40]}"
    return upper[1].text if upper and (over_it or (upper[0] < 30 and not first)) else ""


def _stands_on_a_box(piece: Piece, boxes: list[Box]) -> bool:
    tops = (top for left, top, right, _ in boxes if left < piece.right and right > piece.left)
    return any(-4 < top - piece.baseline < 6 for top in tops)


def _heads(piece: Piece, box: Box, boxes: list[Box]) -> bool:
    """Whether it stands right above a column of boxes like this one."""
    tops = (top for left, top, right, _ in boxes if abs(left - box[0]) + abs(right - box[2]) < 4)
    return any(-4 < top - piece.baseline < 20 for top in tops)


def _follows_a_box(piece: Piece, boxes: list[Box]) -> bool:
    return any(-6 < piece.left - right < 25 and top < piece.baseline - 2 < bottom for _, top, right, bottom in boxes)
