"""Pages as pictures, and the pictures that pages hold."""

import contextlib
import hashlib
import io
from collections.abc import Iterator
from pathlib import Path

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.core.base.files import replace_resolved, replacing
from brain.core.base.worker import progress
from brain.toolkit.formats.pdf import Document, page_picture
from skills.pdf.opening import opened
from skills.pdf.pages import select, spell

MOST_RENDERED = 8
MOST_EXTRACTED = 50
LONGEST_SIDE = 5000


def render(path: Path, password: str, pages: str, dpi: int, kind: str, stem: Path) -> tuple[list[Path], str]:
    """The files, and the pages that are left for another call."""
    with opened(path, password) as (_, document):
        chosen, files = select(pages, len(document)), []
        for number in chosen[:MOST_RENDERED]:
            picture = page_picture(document, number, dpi, LONGEST_SIDE)
            files.append(target := stem.with_name(f"{stem.name}-page-{number}.{kind}"))
            with replacing(target) as draft:
                picture.save(draft, kind, quality=88, compress_level=3)
        return files, spell(chosen[MOST_RENDERED:], 20)


def extract(path: Path, password: str, pages: str, smallest: int, stem: Path, room: int) -> str:
    lines: list[str] = []
    seen: set[bytes] = set()
    with opened(path, password) as (_, document):
        chosen = select(pages, len(document))
        for at, number in enumerate(chosen):
            if len(lines) >= MOST_EXTRACTED or sum(map(len, lines)) > room / 2:
                lines.append(f'[More may follow: call again with pages="{spell(chosen[at:], 20)}"]')
                break
            with contextlib.closing(document[number - 1]) as page:
                for count, (size, kind, data) in enumerate(_images(page, smallest, seen), 1):
                    replace_resolved(target := stem.with_name(f"{stem.name}-page-{number}-{count}.{kind}"), data)
                    lines.append(f"Page {number}, {size}: {target}")
    if not lines:
        raise Problem(f"These pages store no image of {smallest} pixels or more. For a drawing, use pdf_render_pages.")
    return "\n".join(lines)


def _images(page: Document, smallest: int, seen: set[bytes]) -> Iterator[tuple[str, str, bytes]]:
    """A logo that is on every page comes once."""
    progress()
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        width, height = image.get_px_size()
        if min(width, height) < smallest:
            continue
        stored = bytes(image.get_data())
        if (digest := hashlib.sha256(stored).digest()) in seen:
            continue
        seen.add(digest)
        if image.get_filters(skip_simple=True) == ["DCTDecode"]:
            yield f"{width}x{height}", "jpg", bytes(image.get_data(decode_simple=True))
        else:
            # Rendered, so that its transparency comes along.
            image.get_bitmap(render=True).to_pil().save(encoded := io.BytesIO(), "png", compress_level=3)
            yield f"{width}x{height}", "png", encoded.getvalue()
