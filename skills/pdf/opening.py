"""Opens a PDF in a worker, or says why it cannot be opened."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.toolkit.formats.files import open_file
from brain.toolkit.formats.kinds import kind_of, wrong_kind
from brain.toolkit.formats.pdf import Document, open_pdf
from skills.pdf.pages import MOST_PAGES


@contextlib.contextmanager
def opened(path: Path, password: str) -> Iterator[tuple[BinaryIO, Document]]:
    with open_file(path) as file:
        try:
            document = open_pdf(file, password)
        except pdfium.PdfiumError as error:
            raise _fault(path, file, error.err_code, password) from None
        with contextlib.closing(document):
            if len(document) > MOST_PAGES:
                raise Problem(f"{path.name} has {len(document):,} pages, and the limit is {MOST_PAGES:,}.")
            try:
                yield file, document
            except pdfium.PdfiumError:
                raise _fault(path, file, None, password) from None


def is_cut_short(file: BinaryIO) -> bool:
    size = os.fstat(file.fileno()).st_size
    return b"%%EOF" not in os.pread(file.fileno(), 2**16, max(size - 2**16, 0)).rpartition(b"endobj")[2]


def _fault(path: Path, file: BinaryIO, code: int | None, password: str) -> Problem:
    if code == pdfium.raw.FPDF_ERR_PASSWORD:
        cause = "that password is wrong" if password else "needs a password"
        return Problem(f"{path.name} is encrypted, and {cause}. Ask the owner for it, and pass it as password.")
    if code == pdfium.raw.FPDF_ERR_SECURITY:
        return Problem(f"{path.name} is encrypted with a certificate or DRM. Ask for a copy without it.")
    if (kind := kind_of(file)) != "pdf":
        return wrong_kind(path, kind)
    if is_cut_short(file):
        return Problem(f"{path.name} is cut short (truncated), as after a broken download. Ask for the file again.")
    return Problem(f"{path.name} is damaged, or has no pages. Ask for another copy.")
