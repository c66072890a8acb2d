"""Where each letter of a PDF's page stands, and the pieces of text that the letters make."""

import array
import collections
import ctypes
import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.toolkit.formats.bidi import MIRRORED, OPENING, RIGHT_LETTER, in_reading_order
from brain.toolkit.formats.layout import Piece
from brain.toolkit.formats.text import right_to_left

HYPHEN = "\ufffe"  # PDFium's mark for one at the end of a line, after which it gives no line break
Box = tuple[float, float, float, float]  # left, bottom, right and top, as the file has them
BEARING = 0.02  # of a letter's size, on each side of its ink
_DIRECTION_MARKS = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_raw = pdfium.raw


class Glyph(NamedTuple):
    """It is measured along its own line, which is turned by `angle` degrees."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int
    spaced: bool  # whether a space comes before it


def bare_call(function: Any, result: Any, *arguments: Any) -> Any:
    """The same call with bare addresses, which takes a third of the time."""
    return ctypes.PYFUNCTYPE(result, *arguments)(ctypes.cast(function, ctypes.c_void_p).value or 0)


def address(handle: Any) -> int:
    return ctypes.cast(handle.raw, ctypes.c_void_p).value or 0


_POINTER, _INT = ctypes.c_void_p, ctypes.c_int
_loose_box = bare_call(_raw.FPDFText_GetLooseCharBox, _INT, _POINTER, _INT, _POINTER)
_origin = bare_call(_raw.FPDFText_GetCharOrigin, _INT, _POINTER, _INT, _POINTER, _POINTER)
_matrix = bare_call(_raw.FPDFText_GetMatrix, _INT, _POINTER, _INT, _POINTER)
_is_generated = bare_call(_raw.FPDFText_IsGenerated, _INT, _POINTER, _INT)
_text_object = bare_call(_raw.FPDFText_GetTextObject, _POINTER, _POINTER, _INT)
_font_size = bare_call(_raw.FPDFText_GetFontSize, ctypes.c_double, _POINTER, _INT)


def turned(x: float, y: float, angle: int) -> tuple[float, float]:
    """How far along a line of that angle a point is, and how far down. It is a reflection, so it undoes itself."""
    if not angle:
        return x, -y
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cosine + y * sine, x * sine - y * cosine


def framed(box: Box, angle: int) -> Box:
    """Left, top, right and bottom, for a reader of lines of that angle."""
    across, down = zip(*(turned(x, y, angle) for x in box[::2] for y in box[1::2]), strict=True)
    return min(across), min(down), max(across), max(down)


def loose_boxes(textpage: Any, indexes: Sequence[int]) -> "array.array[float]":
    """The left, top, right and bottom of each, in one row. PDFium writes them, and `sum` only drives the calls."""
    boxes = array.array("f", bytes(16 * len(indexes)))
    sum(map(_loose_box, itertools.repeat(address(textpage)), indexes, itertools.count(boxes.buffer_info()[0], 16)))
    return boxes


def indexed_text(textpage: Any, text: str) -> str:
    """The text with one character at each of PDFium's indexes."""
    if len(text) == (count := textpage.count_chars()):
        return text
    codes = (_raw.FPDFText_GetUnicode(textpage, at) for at in range(count))
    return "".join(HYPHEN if code == 2 else chr(code if 0 < code < 0x110000 else 0xFFFD) for code in codes)


def glyphs(textpage: Any, text: str) -> list[Glyph]:
    """In the order of drawing, except that a line with Arabic or Hebrew in it goes from left to right."""
    found: list[Glyph] = []
    for start, end in _lines(textpage, text):
        if RIGHT_LETTER.search(text, start, end):
            found += _as_seen(list(_measured(textpage, text, start, end, spaces=True)))
        else:
            more = list(_measured(textpage, text, start, end, spaces=False))
            if found and more and _touch(found[-1], more[0]):  # PDFium may end a line in the middle of a number.
                more[0] = more[0]._replace(spaced=False)
            found += more
    return _accented(found)


def _lines(textpage: Any, text: str) -> Iterator[tuple[int, int]]:
    """PDFium may end a line of Arabic wherever its font changes, so such parts are joined."""
    spans = [line.span() for line in re.finditer(r"[^\r\n]+", text)]
    if not RIGHT_LETTER.search(text):
        yield from spans
        return

    def level(span: tuple[int, int]) -> int:
        letters = (at for at in range(*span) if not (text[at].isspace() or _is_mark(text[at])))
        _raw.FPDFText_GetCharOrigin(textpage, next(letters, span[0]), ctypes.c_double(), y := ctypes.c_double())
        return round(y.value)

    for parts in (list(group) for _, group in itertools.groupby(spans, level)):
        whole = parts[0][0], parts[-1][1]
        yield from [whole] if RIGHT_LETTER.search(text, *whole) else parts


def _touch(one: Glyph, two: Glyph) -> bool:
    return one.baseline == two.baseline and abs(two.left - one.right) < 0.03 * two.size


def _is_drawn(page: int, at: int) -> bool:
    """PDFium adds spaces of its own, and does not own up to all of them."""
    return not _is_generated(page, at) and bool(_text_object(page, at))


def _with_bearings(box: Any, ink: Box, size: float) -> None:
    """A letter that browsers label by hand is measured by its ink alone, so gaps would open inside its word."""
    if abs(box[0] - ink[0]) + abs(box[1] - ink[3]) + abs(box[2] - ink[2]) < 0.01 < ink[2] - ink[0]:
        box[0], box[2] = box[0] - BEARING * size, box[2] + BEARING * size


def _as_it_looks(textpage: Any, at: int, sign: str, angle: int) -> str:
    """Beside Arabic, some programs name a bracket by its look and others by its meaning, so it is drawn to see."""
    page, (left, top, right, bottom) = textpage.page, framed(textpage.get_charbox(at), angle)
    edges = framed(page.get_bbox(), angle)
    crop = (left - edges[0], edges[3] - bottom - 1, edges[2] - right, top - edges[1] - 1)  # with a strip of its ground
    if angle % 90 or min(crop) < 0 or min(right - left, bottom - top) < 0.5:
        return sign
    scale, turn = 30 / max(bottom - top, right - left), (angle - page.get_rotation()) % 360
    picture = page.render(scale, turn, crop, may_draw_forms=False, draw_annots=False, grayscale=True)
    dots, width, strip = bytes(picture.buffer), picture.width, math.ceil(scale)
    rows = [dots[y * picture.stride :][:width] for y in range(strip, picture.height - strip)]
    ground, height = dots[width // 2], len(rows)

    def centre(band: list[bytes]) -> float:
        ink = [sum(abs(dot - ground) for dot in column) for column in zip(*band, strict=True)]
        return sum(x * amount for x, amount in enumerate(ink)) / (sum(ink) or math.nan)

    # The middle of (, [, { and < lies to the left of their ends.
    lean = centre(rows[: height // 6] + rows[-(height // 6) :]) - centre(rows[height * 2 // 5 : height * 3 // 5])
    if not abs(lean) > width / 20:
        return sign
    return sign if (lean > 0) == (sign in OPENING) else MIRRORED[sign]


def _measured(textpage: Any, text: str, start: int, end: int, *, spaces: bool) -> Iterator[Glyph]:
    page, box = address(textpage), (ctypes.c_float * 4)()
    point, matrix = (ctypes.c_double * 2)(), (ctypes.c_float * 6)()
    x_at, spaced, angle, size, level = ctypes.addressof(point), True, 0, 0.0, math.inf
    for at in range(start, end):
        if (letter := text[at]).isspace() and not (spaces and _is_drawn(page, at)):
            spaced = True
            continue
        if letter in _DIRECTION_MARKS:
            continue
        _loose_box(page, at, box)
        _origin(page, at, x_at, x_at + 8)
        if spaced or point[1] != level:
            _matrix(page, at, matrix)
            size = _font_size(page, at)
            angle = round(math.degrees(math.atan2(matrix[1] * size, matrix[0] * size)) / 10) * 10 % 360
            size = abs(size) * math.hypot(matrix[2], matrix[3])
            if size < 2:  # A Type 3 font keeps its scale to itself.
                size = max(box[2] - box[0], box[1] - box[3], 1) * 1.5
        level = point[1]
        if spaces and letter in MIRRORED:
            letter = _as_it_looks(textpage, at, letter, angle)
        if spaces and not angle and box[1] - box[3] < size and letter.isprintable() and not _is_mark(letter):
            _with_bearings(box, textpage.get_charbox(at), size)
        if angle:
            left, _, right, _ = framed((box[0], box[3], box[2], box[1]), angle)
            yield Glyph(letter, left, right, turned(point[0], level, angle)[1], size, angle, spaced)
        else:
            # A font's own raised digits stand on the line like any others, and only their ink is higher.
            follows = not spaced and letter.isdigit() and text[at - 1].isdigit()
            raised = follows and textpage.get_charbox(at)[1] > max(level, textpage.get_charbox(at - 1)[1]) + size / 4
            yield Glyph(letter, box[0], box[2], -level - raised * size / 4, size, 0, spaced)
        spaced = letter.isspace()


def turned_round(ligature: str) -> str:
    """PDFium reverses the letters of one glyph, unless the file already has them reversed."""
    backward = RIGHT_LETTER.search(ligature) and not re.fullmatch("ل[اأإآ]|ا?لله", ligature)
    return ligature[::-1] if backward else ligature


def _as_seen(line: list[Glyph]) -> Iterator[Glyph]:
    """PDFium reverses such a line by letters, even the letters of one glyph, so its order is not used."""
    groups = collections.defaultdict(list)
    for glyph in line:
        groups[glyph[1:4]].append(glyph)
    joined = []
    for first, *others in groups.values():
        if not others:
            joined.append(first)
            continue
        text = turned_round(first.text + "".join(glyph.text for glyph in others))
        # A vowel mark's glyph may be labelled with its letter too, which has a glyph of its own.
        if (vowels := "".join(filter(unicodedata.combining, text))) and first.right - first.left < first.size / 3:
            near = (glyph.text for glyph in line if 0 < abs(glyph.left - first.left) < first.size / 2)
            text = vowels if set(text) <= {*vowels, *near} else "".join(sorted(text, key=unicodedata.combining))
        joined.append(first._replace(text=text))
    marks = [glyph for glyph in joined if _is_mark(glyph.text)]
    bases = sorted((glyph for glyph in joined if not _is_mark(glyph.text)), key=lambda glyph: glyph.left + glyph.right)
    solid = [at for at, base in enumerate(bases) if base.left < base.right]
    for mark in marks if solid else ():
        at = min(solid, key=lambda at: abs(bases[at].left + bases[at].right - mark.left - mark.right))
        base = bases[at]
        text = base.text if mark.text in base.text else base.text + mark.text
        bases[at] = base._replace(text=text, left=min(base.left, mark.left), right=max(base.right, mark.right))
    yield from _with_spaces(bases)


def _with_spaces(line: list[Glyph]) -> Iterator[Glyph]:
    """Word draws spaces inside letters to kern them, and one with no width may be said to stand anywhere."""
    edge, least_gap = -math.inf, 0.17
    for at, glyph in enumerate(line):
        if not glyph.text.isspace():
            spaced = glyph.left - edge > least_gap * glyph.size
            yield glyph if spaced == glyph.spaced else glyph._replace(spaced=spaced)
            edge, least_gap = max(edge, glyph.right), 0.17
        elif glyph.left == glyph.right:
            least_gap = min(least_gap, 0.05)
        elif not any(
            other.left + other.size / 20 < glyph.left and glyph.right < other.right
            for other in line[max(at - 1, 0) : at + 2]
        ):
            least_gap = -math.inf


@functools.lru_cache(maxsize=4096)
def _is_mark(text: str) -> bool:
    return all(map(unicodedata.combining, text))


def runs_downward(found: list[Glyph]) -> bool:
    """Whether it is vertical writing, as Japanese may be."""
    pairs = itertools.pairwise(glyph for glyph in found if "\u3040" <= glyph.text <= "\u9fff")
    steps = [abs(two.left - one.left) < 0.3 * one.size < two.baseline - one.baseline for one, two in pairs]
    return sum(steps) > max(len(found) / 2, 10)


def pieces(found: Iterable[Glyph], page_is_right: bool = False) -> dict[int, list[Piece]]:
    """For each angle, starting with that of the most text."""
    runs = _untangled(_runs(found))
    page_is_right = page_is_right or right_to_left("".join(glyph.text for run in runs for glyph in run))
    by_angle = collections.defaultdict(list)
    for run in runs:
        main = sorted(run, key=lambda glyph: glyph.size)[len(run) * 3 // 4]
        right = max(glyph.right for glyph in run)
        by_angle[main.angle].append(Piece(_spelled(run, page_is_right), run[0].left, right, main.baseline, main.size))
    return dict(sorted(by_angle.items(), key=lambda item: -sum(len(piece.text) for piece in item[1])))


def _runs(found: Iterable[Glyph]) -> list[list[Glyph]]:
    runs: list[list[Glyph]] = []
    for glyph in found:
        if runs and _continues(runs[-1][-1], glyph):
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    return runs


def _untangled(runs: list[list[Glyph]]) -> list[list[Glyph]]:
    """A line may be drawn twice, or some of its letters later. Taken as drawn, "1.9" could read "19."."""
    lines = collections.defaultdict(list)
    for at, run in enumerate(runs):
        lines[run[0].angle, round(run[0].baseline)].append(at)
    for places in lines.values():
        line = [glyph for at in sorted(places, key=lambda at: runs[at][0].left) for glyph in runs[at]]
        goes_back = any(two.left < one.left - 0.1 * one.size for one, two in itertools.pairwise(line))
        if goes_back and (woven := _woven(line)):
            for at in places:
                runs[at] = []
            runs[places[0]] = woven
    return [part for run in runs for part in _runs(run)]


def _woven(line: list[Glyph]) -> list[Glyph]:
    """The glyphs from left to right, each once. Empty if different words lie over one another."""
    woven: list[Glyph] = []
    for _, drawn in itertools.groupby(line, key=lambda glyph: glyph[1:4]):
        first, *others = drawn
        text = first.text + "".join(glyph.text for glyph in others)
        woven.append(first._replace(text=text if text in ("ff", "tt") or len(set(text)) > 1 else first.text))
    last, *rest = sorted(woven, key=lambda glyph: glyph.left)
    woven, collisions = [last], 0
    for glyph in rest:
        last = woven[-1]
        if glyph.text != last.text or glyph.left - last.left > 0.1 * last.size:
            collisions += last.right - glyph.left > 0.6 * min(last.right - last.left, glyph.right - glyph.left)
            woven.append(glyph._replace(spaced=glyph.left - last.right > 0.15 * last.size))
    return woven if collisions < 2 else []


def _continues(last: Glyph, glyph: Glyph) -> bool:
    size = max(last.size, glyph.size)
    level = abs(glyph.baseline - last.baseline) < (0.4 if last.size == glyph.size else 0.7) * size
    return level and last.angle == glyph.angle and last.left - size / 2 < glyph.left < last.right + size


def _spelled(run: list[Glyph], page_is_right: bool) -> str:
    parts = [run[0].text]
    gaps = [1, *((two.left - one.right) / two.size for one, two in itertools.pairwise(run)), 1]
    for at, (last, glyph) in enumerate(itertools.pairwise(run), 1):
        # PDFium misses the narrow spaces of a tight line. Letters that are all set apart are one word.
        tight = gaps[at] > 0.11 and max(gaps[at - 1], gaps[at + 1]) < 0.03 and _are_like_letters(last, glyph)
        if glyph.spaced or tight:
            parts.append(" ")
        elif last.baseline - glyph.baseline > 0.2 * last.size and re.fullmatch(r"\d[\d–−-]", last.text + glyph.text):
            parts.append("^")
        parts.append(glyph.text)
    text = "".join(parts)
    return in_reading_order(parts, page_is_right) if RIGHT_LETTER.search(text) else text


def _are_like_letters(one: Glyph, two: Glyph) -> bool:
    pair = one.text + two.text
    return pair.isascii() and pair.isalpha() and (one.size, one.baseline) == (two.size, two.baseline)


def _accented(found: list[Glyph]) -> list[Glyph]:
    """TeX and others draw an accent apart, and PDFium may put it as late as the end of the line."""
    for at in reversed([at for at, glyph in enumerate(found) if glyph.text in _ACCENTS]):
        accent, around = found[at], range(max(at - 150, 0), min(at + 2, len(found)))
        if (near := next((near for near in reversed(around) if _is_under(found[near], accent)), None)) is not None:
            text = unicodedata.normalize("NFC", found[near].text.replace("ı", "i") + _ACCENTS[accent.text])
            found[near] = found[near]._replace(text=text)
            del found[at]
            for after in {min(near + 1, at), at} - {0, len(found)}:  # The accent upset PDFium's spaces there.
                gap = found[after].left - found[after - 1].right
                found[after] = found[after]._replace(spaced=gap > 0.1 * accent.size)
    return found


def _is_under(letter: Glyph, accent: Glyph) -> bool:
    level = abs(letter.baseline - accent.baseline) < 0.4 * letter.size
    below = level and letter.left < (accent.left + accent.right) / 2 < letter.right
    return below and letter.text.isalpha() and letter.text not in _ACCENTS
