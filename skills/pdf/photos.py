"""Photos and scans as the pages of a PDF."""

import io
from pathlib import Path

import PIL.ImageSequence
from pypdf import PaperSize, PdfReader, PdfWriter, Transformation

from brain.core.base.errors import Problem
from brain.toolkit.formats.images import on_white, open_image, upright

LONGEST_SIDE = 3508  # A4 at 300 dots an inch


def photo_pages(path: Path) -> PdfReader:
    """Upright, as large as fits on A4, and without the camera's data. Each page of a TIFF becomes one."""
    writer = PdfWriter()
    try:
        with open_image(path) as opened:
            for frame in PIL.ImageSequence.Iterator(opened) if opened.format == "TIFF" else [opened]:
                (image := on_white(upright(frame))).thumbnail((LONGEST_SIDE, LONGEST_SIDE))
                image.save(single := io.BytesIO(), "pdf", resolution=72, quality=88)
                width, height = sorted(PaperSize.A4, reverse=image.width > image.height)
                scale = min(width / image.width, height / image.height)
                offset = ((width - image.width * scale) / 2, (height - image.height * scale) / 2)
                placed = Transformation().scale(scale).translate(*offset)
                writer.add_blank_page(width, height).merge_transformed_page(PdfReader(single).pages[0], placed)
    except Problem as problem:
        raise Problem(f"{path.name} cannot be used. {problem}") from None
    writer.write(whole := io.BytesIO())
    return PdfReader(whole)
