"""A PDF's page as text or as a picture."""

import array
import contextlib
import ctypes
import io
import itertools
import logging
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.core.base.phrases import shorten
from brain.core.base.worker import progress
from brain.toolkit.formats import pdf_leftward, pdf_letters, pdf_ligatures, pdf_marks, pdf_unseen
from brain.toolkit.formats.bidi import RIGHT_LETTER
from brain.toolkit.formats.files import save
from brain.toolkit.formats.layout import Piece, arrange
from brain.toolkit.formats.pdf_letters import HYPHEN, Box, Glyph, address, bare_call, framed
from brain.toolkit.formats.symbols import as_shown

Document = Any  # pypdfium2 has no types
FEW_CHARACTERS = 100  # a scanner's stamp or a page number is not the page's text
MANY_SHAPES = 150  # with few characters, these may be letters that were turned into outlines
LONG_BOOK = 200  # pages
SMALLEST_PICTURE = 0.01  # of the page
MISNAMED_SIGNS = "[Its fonts may misname signs, such as = as 5 or ¼. Check formulas with pdf_render_pages.]"
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_BROKEN_WORD = re.compile(r"\w [´ˆ˜¨]|\d\r\n[.,](?:\r\n)?\d")  # where PDFium puts an accent or a line's end wrongly
_NO_LETTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\uffff]")
logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # It remarks on every XFA form.
_raw = pdfium.raw
_TYPED = _raw.FPDF_ANNOT_FREETEXT
_MARKS = {
    _raw.FPDF_ANNOT_STRIKEOUT: "words struck out",
    _raw.FPDF_ANNOT_STAMP: "a stamp or a pasted picture",
    _raw.FPDF_ANNOT_INK: "handwriting",
}
_POINTER = ctypes.c_void_p
_page_object = bare_call(_raw.FPDFPage_GetObject, _POINTER, _POINTER, ctypes.c_int)
_form_object = bare_call(_raw.FPDFFormObj_GetObject, _POINTER, _POINTER, ctypes.c_ulong)
_object_kind = bare_call(_raw.FPDFPageObj_GetType, ctypes.c_int, _POINTER)
_bounds = bare_call(_raw.FPDFPageObj_GetBounds, ctypes.c_int, *[_POINTER] * 5)


class Content(NamedTuple):
    text: str
    scanned: bool  # It shows something, but not as text that can be taken out.
    pictures: int  # those that may hold more text
    recognised: bool  # The text lies unseen behind a scan, where a scanner's own recognition put it.


class Drawn(NamedTuple):
    """What a page holds besides text."""

    pictures: list[Box]
    shapes: int
    groups: list[tuple[list[int], Any]]  # all of its objects, by the matrix that places them


def open_pdf(source: object, password: str = "") -> Document:
    document = pdfium.PdfDocument(source, password=password or None)
    document.init_forms()  # or filled fields stay blank
    return document


def page_picture(document: Document, number: int, dpi: float, longest_side: int) -> Any:
    progress()
    with contextlib.closing(document[number - 1]) as page:
        return page.render(scale=min(dpi / 72, longest_side / max(page.get_size()))).to_pil()


def page_as_png(document: Document, number: int, folder: Path, longest_side: int) -> Path:
    page_picture(document, number, 600, longest_side).save(picture := io.BytesIO(), "PNG")
    save(path := folder / f"{number}.png", picture.getvalue())
    return path


def page_content(document: Document, number: int, *, columns: bool = False) -> Content:
    """`columns` sets the text out as it stands on the page, which is slower."""
    progress()
    with contextlib.closing(document[number - 1]) as page:
        hurried = not columns and len(document) > LONG_BOOK
        drawn = survey(page, hurried=hurried)
        unseen, textpage = "" if hurried else _take_out_unseen(page, drawn, quick=not columns), page.get_textpage()
        text = textpage.get_text_range()
        if not (hurried and "fi" in text):
            text = pdf_ligatures.restored(textpage, text)
        count, covered = len(text.strip()), _share(page, drawn.pictures)
        scanned = count < FEW_CHARACTERS and (covered > 0.5 or drawn.shapes > (MANY_SHAPES if count else 0))
        scanned |= bool(drawn.pictures and not count)
        recognised = covered > 0.5 and not scanned and _is_unseen(textpage)
        notes = list(_annotations(document, page))
        if buttons := [note.box for note in notes if note.button and not hurried]:
            for caption, box in pdf_marks.captions(document, number, textpage, buttons):
                notes.append(_Note(f"[On a button or box: {legible(caption)}]", _short(caption), box))
        if is_garbled(text):
            text, scanned = "", True
        elif columns:
            if _misnames_signs(textpage, text):
                notes.append(_Note(MISNAMED_SIGNS, "", (0, 0, 0, 0)))
            text = _laid_out(page, textpage, text, notes, drawn)
        elif not hurried and _BROKEN_WORD.search(text):
            text = _laid_out(page, textpage, text, [], drawn)
        elif not text.isascii() and RIGHT_LETTER.search(text):
            text = pdf_leftward.searchable(textpage, _with_signs(textpage, text))
    # A word that is hyphenated at a line's end is one word to search for.
    text = legible(text.replace(HYPHEN, "-" if columns else "\u00ad").replace("\r\n", "\n")).rstrip().lstrip("\n")
    added = [*dict.fromkeys(note.line for note in notes), _doubts(text) if columns else ""]
    if unseen and columns:
        added.append(f"[Written in the background's colour, so nobody sees it: {legible(unseen)}]")
    pictures = 0 if recognised else len(drawn.pictures)
    return Content("\n".join(filter(None, [text, *added])), scanned, pictures, recognised)


def _doubts(text: str) -> str:
    # Word often labels the stroke that stretches an Arabic word as some letter, and then others wrongly too.
    # Some fonts' small capitals come as letters of Indian scripts.
    if len(re.findall(r"([\u0621-\u063f\u0641-\u064a])\1\1|\b[A-Z][\u0900-\u0dff]{3}", text)) > 1:
        cure = "so do not rely on this text. See it with pdf_render_pages"
        return f"[Warning: its fonts name many letters wrongly, {cure}.]"
    if len(re.findall("[\u064e-\u0652]", text)) > max(len(text) / 10, 10):
        return "[Words with many vowel marks may have extra spaces or letters. To quote them, use pdf_render_pages.]"
    return "[\ufffd stands for a sign that its font does not name.]" if "\ufffd" in text else ""


def _misnames_signs(textpage: Any, text: str) -> bool:
    """Journals that are set with Advent's fonts store a sign as the digit or letter in its place."""
    suspects = re.finditer(r"[ðþ¼]|(?<= )[\d$#](?= )", pdf_letters.indexed_text(textpage, text))
    return any(re.search("AdvP|AdvMacMth", _font_at(textpage, sign.start())) for sign in suspects)


def _font_at(textpage: Any, index: int) -> str:
    _raw.FPDFText_GetFontInfo(textpage, index, name := ctypes.create_string_buffer(128), 128, None)
    return name.value.decode("latin-1")


def is_garbled(text: str) -> bool:
    """Whether its fonts do not say which letters they draw."""
    if text.replace("\r\n", "").replace(HYPHEN, "").isprintable():
        return False
    # Many fonts number their glyphs 29 below ASCII, so "and 12" comes as "DQG" and control codes.
    codes = re.findall("[\x03-\x08\x0b\x0c\x0e-\x1f]", text)
    if len(codes) > len(text) / 100 and len(set(codes)) > 2 and len(re.findall("[D-Z]", text)) > len(text) / 2:
        return True
    return len(_NO_LETTER.findall(text)) > max(len(text) / 10, 3)


def legible(text: str) -> str:
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), pdf_ligatures.spelled(text))
    return _NO_LETTER.sub("\ufffd", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def glyphs_of(textpage: Any, text: str) -> list[Glyph]:
    return pdf_letters.glyphs(textpage, _with_signs(textpage, text))


def _with_signs(textpage: Any, text: str) -> str:
    def sign(match: re.Match[str]) -> str:
        if match[0] == "\u00ad":  # Browsers and report writers give every hyphen and minus this name.
            _, bottom, _, top = textpage.get_charbox(match.start())
            return "-" if top - bottom > 0.1 else match[0]
        name = _font_at(textpage, match.start())
        if match[0] == "`":  # India's sign was put on that key before Unicode had it.
            return "₹" if "rupee" in name.lower() else "`"
        font = re.search("Symbol|Wingdings(?!.?[23])", name)
        return shown if len(shown := as_shown(match[0], font[0] if font else "")) == 1 else match[0]

    return re.sub("[`\u00ad\uf020-\uf0ff]", sign, pdf_letters.indexed_text(textpage, text))


def survey(page: Any, *, hurried: bool = False) -> Drawn:
    """Call it before the text is taken: it also brings back letters that PDFium would pass over."""
    pictures: list[Box] = []
    groups: list[tuple[list[int], Any]] = []
    handle = address(page)
    objects = list(map(_page_object, itertools.repeat(handle), range(_raw.FPDFPage_CountObjects(page))))
    shapes = _survey(objects, pdfium.PdfMatrix(), pictures, groups, depth=12, step=4 if hurried else 1)
    if not pictures:
        return Drawn([], shapes, groups)
    # A scan may be stored in strips, each too small to count.
    large = [box for box in pictures if _share(page, [box]) >= SMALLEST_PICTURE]
    return Drawn(pictures if _share(page, pictures) - _share(page, large) > 0.05 else large, shapes, groups)


def _survey(objects: list[int], matrix: Any, pictures: list[Box], groups: list[Any], depth: int, step: int) -> int:
    """Searching a book comes through here for every page, so the loops over all objects are left to `map`."""
    kinds = list(map(_object_kind, objects))
    groups.append((objects, matrix))

    def of_kind(kind: int) -> list[int]:
        return list(itertools.compress(objects, map(kind.__eq__, kinds))) if kind in kinds else []

    texts = of_kind(_raw.FPDF_PAGEOBJ_TEXT)
    lefts, _, rights, _ = _all_bounds(texts[::step])
    if step > 1 and any(map(operator.eq, lefts, rights)):  # Such letters come in rows, so a sample finds them.
        lefts, _, rights, _ = _all_bounds(texts)
    for text in itertools.compress(texts, map(operator.eq, lefts, rights)):
        _give_width(ctypes.cast(text, _raw.FPDF_PAGEOBJECT))
    if images := of_kind(_raw.FPDF_PAGEOBJ_IMAGE):
        pictures += itertools.starmap(matrix.on_rect, zip(*_all_bounds(images), strict=True))
    shapes = kinds.count(_raw.FPDF_PAGEOBJ_PATH) + kinds.count(_raw.FPDF_PAGEOBJ_SHADING)
    for item in of_kind(_raw.FPDF_PAGEOBJ_FORM) if depth else ():
        _raw.FPDFPageObj_GetMatrix(form := ctypes.cast(item, _raw.FPDF_PAGEOBJECT), own := _raw.FS_MATRIX())
        inner = list(map(_form_object, itertools.repeat(item), range(_raw.FPDFFormObj_CountObjects(form))))
        shapes += _survey(inner, pdfium.PdfMatrix.from_raw(own).multiply(matrix), pictures, groups, depth - 1, step)
    return shapes


def _small_paths(drawn: Drawn) -> Iterator[tuple[int, Any, Box]]:
    for objects, matrix in drawn.groups:
        paths = [item for item in objects if _object_kind(item) == _raw.FPDF_PAGEOBJ_PATH]
        boxes = itertools.starmap(matrix.on_rect, zip(*_all_bounds(paths), strict=True))
        yield from ((path, matrix, box) for path, box in zip(paths, boxes, strict=True) if pdf_marks.is_small(box))


def _covered(textpage: Any, drawn: Drawn) -> str:
    objects, _ = drawn.groups[0]
    placed = list(map(pdf_marks.Placed, itertools.count(), objects, zip(*_all_bounds(objects), strict=True)))
    texts, paths = (
        [each for each in placed if _object_kind(each.handle) == kind]
        for kind in (_raw.FPDF_PAGEOBJ_TEXT, _raw.FPDF_PAGEOBJ_PATH)
    )
    hidden = "; ".join(itertools.islice(filter(None, pdf_marks.covered(textpage, texts, paths)), 10))
    return f"[Of this text, a box covers what follows, so nobody sees it: {hidden[:500]}]" if hidden else ""


def _take_out_unseen(page: Any, drawn: Drawn, *, quick: bool) -> str:
    """Returns their words."""

    def painted(kind: int) -> Iterator[pdf_unseen.Painted]:
        for objects, matrix in drawn.groups:
            chosen = list(itertools.compress(objects, map(kind.__eq__, map(_object_kind, objects))))
            boxes: Iterator[Box] = zip(*_all_bounds(chosen), strict=True)
            boxes = boxes if objects is drawn.groups[0][0] else itertools.starmap(matrix.on_rect, boxes)
            yield from map(pdf_unseen.Painted, chosen, pdf_unseen.fills(chosen), boxes)

    texts = list(painted(_raw.FPDF_PAGEOBJ_TEXT))
    unseen = pdf_unseen.unseen(page, texts, list(painted(_raw.FPDF_PAGEOBJ_PATH)), quick=quick)
    # Some scanners write what they recognise in white.
    if not unseen or (len(unseen) * 2 > len(texts) and _share(page, drawn.pictures) > 0.5):
        return ""
    with contextlib.closing(page.get_textpage()) as textpage:
        words = " ".join(_string(_raw.FPDFTextObj_GetText, item, textpage) for item in unseen[:300])
    pdf_unseen.switch(unseen, on=False)
    return shorten(" ".join(words.split()), 500)


def _all_bounds(objects: list[int]) -> list["array.array[float]"]:
    """Their left, bottom, right and top edges. PDFium writes them into the arrays, and `sum` only drives the calls."""
    sides = [array.array("f", bytes(4 * len(objects))) for _ in range(4)]
    sum(map(_bounds, objects, *(itertools.count(side.buffer_info()[0], 4) for side in sides)))
    return sides


def _give_width(text: Any) -> None:
    """A letter whose font is neither embedded nor installed has no width, and is dropped. An outline gives it one."""
    if not _raw.FPDFFont_GetIsEmbedded(_raw.FPDFTextObj_GetFont(text)):
        mode = _raw.FPDFTextObj_GetTextRenderMode(text)
        _raw.FPDFTextObj_SetTextRenderMode(text, _raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
        _raw.FPDFPageObj_SetStrokeWidth(text, 1.0)
        _raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # This measures it again.
        _raw.FPDFTextObj_SetTextRenderMode(text, mode)


def _share(page: Any, boxes: list[Box]) -> float:
    if not boxes:
        return 0
    width, height = page.get_size()
    return float(sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) / (width * height or 1))


def _is_unseen(textpage: Any) -> bool:
    count = textpage.count_chars()
    sample = filter(None, (_raw.FPDFText_GetTextObject(textpage, at) for at in range(0, count, count // 20 + 1)))
    modes = [_raw.FPDFTextObj_GetTextRenderMode(item) for item in sample]
    return modes.count(_raw.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes) / 2


class _Note(NamedTuple):
    line: str  # for the end of the page
    placed: str  # for its place on the page
    box: Box
    button: bool = False


def _laid_out(page: Any, textpage: Any, text: str, notes: list[_Note], drawn: Drawn) -> str:
    glyphs = glyphs_of(textpage, text)
    if pdf_letters.runs_downward(glyphs):
        return text
    parts: list[str] = []
    outside, by_angle = [], pdf_letters.pieces(glyphs)
    paths = list(_small_paths(drawn)) if by_angle else []
    marks = [_Note("", sign, box) for sign, box in pdf_marks.marks(paths, next(iter(by_angle), 0))]
    for angle, pieces in by_angle.items():
        left, top, right, bottom = framed(page.get_bbox(), angle)
        seen = [p.right > left and p.left < right and top < p.baseline < bottom + p.size for p in pieces]
        outside += [piece.text for piece, shown in zip(pieces, seen, strict=True) if not shown]
        placed = [_piece(note, angle) for note in notes + marks if note.placed and not parts]
        parts.append(arrange([*itertools.compress(pieces, seen), *placed]))
    beyond = f"[Beyond the page's edges, where nobody sees it: {' '.join(outside)}]" if outside else ""
    return "\n".join(filter(None, [*parts, beyond, _covered(textpage, drawn), pdf_marks.NOTE if marks else ""]))


def _piece(note: _Note, angle: int) -> Piece:
    left, top, right, bottom = framed(note.box, angle)
    return Piece(note.placed, left, min(right, left + 5 * len(note.placed)), min((top + bottom) / 2 + 4, top + 14), 12)


def _annotations(document: Document, page: Any) -> Iterator[_Note]:
    """What people have filled in, typed over the page or noted beside it, none of which is the page's text."""
    for index in range(_raw.FPDFPage_GetAnnotCount(page)):
        note = _raw.FPDFPage_GetAnnot(page, index)
        try:
            if (kind := _raw.FPDFAnnot_GetSubtype(note)) in (_raw.FPDF_ANNOT_LINK, _raw.FPDF_ANNOT_POPUP):
                continue
            _raw.FPDFAnnot_GetRect(note, rect := _raw.FS_RECTF())
            box = (rect.left, rect.bottom, rect.right, rect.top)
            if kind == _raw.FPDF_ANNOT_WIDGET and (form := document.formenv):
                line, placed = _field(form, note)
                hidden = _raw.FPDFAnnot_GetFlags(note) & _raw.FPDF_ANNOT_FLAG_HIDDEN
                button = _raw.FPDFAnnot_GetFormFieldType(form, note) == _raw.FPDF_FORMFIELD_PUSHBUTTON
                yield _Note(line, "" if hidden else placed, box, button)
            elif kind == _raw.FPDF_ANNOT_WIDGET:  # Its page was cut out of a form, and only its face is left.
                yield _Note("", "", box, button=True)
            elif words := _string(_raw.FPDFAnnot_GetStringValue, note, b"Contents"):
                label, placed = ("Typed on the page", _short(words)) if kind == _TYPED else ("Comment", "")
                yield _Note(f"[{label}: {words}]", placed, box)
            elif mark := _MARKS.get(kind):
                yield _Note(f"[The page has {mark}: see it with pdf_render_pages.]", "", box)
        finally:
            _raw.FPDFPage_CloseAnnot(note)


def _short(words: str) -> str:
    return f"[{words if len(words) < 60 else words[:40] + '…'}]"


def _field(form: Any, widget: Any) -> tuple[str, str]:
    value = _string(_raw.FPDFAnnot_GetFormFieldValue, form, widget)
    value = value or _string(_raw.FPDFAnnot_GetStringValue, widget, b"V")  # Some viewers save it on the box.
    label = _string(_raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    line = f"[Field {label or _string(_raw.FPDFAnnot_GetFormFieldName, form, widget)}: {value}]"
    if _raw.FPDFAnnot_GetFormFieldType(form, widget) in (_raw.FPDF_FORMFIELD_CHECKBOX, _raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "" if value in ("", "Off") else line, "☒" if _raw.FPDFAnnot_IsChecked(form, widget) else "☐"
    return (line, _short(value)) if value else ("", "")


def _string(getter: Callable[..., int], *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
