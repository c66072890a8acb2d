"""The text in a PDF's scans and pictures. Recognition is slow, so each page's is kept."""

import contextlib
import hashlib
import os
import time
from pathlib import Path
from typing import BinaryIO

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.core.base.files import open_resolved, replace_resolved
from brain.toolkit.formats import pdf_letters
from brain.toolkit.formats.layout import Piece
from brain.toolkit.formats.pdf import Document, glyphs_of, is_garbled, legible, survey

SECONDS = 45  # for each call, which then says how to go on
LONGEST_SIDE = 2700
MOST_PIXELS_A_POINT = 6


def version_of(path: Path, file: BinaryIO) -> str:
    status = os.fstat(file.fileno())
    stamp = (bytes(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(repr(stamp).encode()).hexdigest()[:16]


class Scans:
    """Without a folder, nothing is kept."""

    def __init__(self, document: Document, version: str, folder: Path | None) -> None:
        self._document, self._version, self._folder = document, version, folder
        self._deadline = time.monotonic() + SECONDS

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def kept(self, number: int) -> str | None:
        with contextlib.suppress(FileNotFoundError):
            if cache := self._cache(number):
                with open_resolved(cache) as file:
                    return file.read().decode()
        return None

    def text(self, number: int, *, whole: bool) -> str:
        """Of the whole page, or of its pictures."""
        if (text := self.kept(number)) is None:
            text = recognise_page(self._document, number, whole=whole)
            if cache := self._cache(number):
                replace_resolved(cache, text.encode())
        return text

    def _cache(self, number: int) -> Path | None:
        return self._folder and self._folder / f"pdf-text-{self._version}-page-{number}.txt"


def recognise_page(document: Document, number: int, *, whole: bool) -> str:
    from brain.toolkit.formats.ocr import recognise

    with contextlib.closing(document[number - 1]) as page:
        drawn, angle, textpage = survey(page), page.get_rotation(), page.get_textpage()
        left, top, right, bottom = edges = pdf_letters.framed(page.get_bbox(), angle)
        if not whole:
            lefts, tops, rights, bottoms = zip(*(pdf_letters.framed(box, angle) for box in drawn.pictures), strict=True)
            left, top = max(min(lefts) - 2, left), max(min(tops) - 2, top)
            right, bottom = min(max(rights) + 2, right), min(max(bottoms) + 2, bottom)
        if min(right - left, bottom - top) < 5:
            return ""
        scale = min(LONGEST_SIDE / max(right - left, bottom - top), MOST_PIXELS_A_POINT)
        over: list[Piece] = []
        if not is_garbled(text := textpage.get_text_range()):
            # What is typed over a scanned form belongs beside its labels, but is known without recognition.
            pieces = pdf_letters.pieces(glyphs_of(textpage, text)).get(angle, [])
            for piece in pieces:
                point = pdf_letters.turned((piece.left + piece.right) / 2, piece.baseline, angle)
                if any(box[0] < point[0] < box[2] and box[1] < point[1] < box[3] for box in drawn.pictures):
                    lengths = (piece.left - left, piece.right - left, piece.baseline - top, piece.size)
                    over.append(Piece(legible(piece.text), *(length * scale for length in lengths)))
            for item in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
                pdfium.raw.FPDFPageObj_SetIsActive(item, False)
        crop = (left - edges[0], edges[3] - bottom, edges[2] - right, top - edges[1])
        picture = page.render(scale=scale, crop=crop, draw_annots=whole, may_draw_forms=whole).to_pil()
    return recognise(picture, over).text
