"""Makes PDFs from PDFs and photos. A result keeps the password of its source."""

import contextlib
import io
import logging
from collections.abc import Iterator
from pathlib import Path

import PIL.ImageSequence
from pypdf import PageObject, PaperSize, PdfReader, PdfWriter, Transformation
from pypdf.errors import PyPdfError
from pypdf.generic import NameObject

from brain.core.base.errors import Problem
from brain.core.base.files import replacing
from brain.core.base.worker import progress
from brain.toolkit.formats.images import on_white, open_image, upright
from brain.toolkit.formats.kinds import kind_at
from skills.pdf.carrying import carry
from skills.pdf.opening import is_cut_short, opened
from skills.pdf.pages import select

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It remarks on every flaw that it works around.
QUALITIES = {"high": (2400, 85), "medium": (1600, 70), "low": (1100, 50)}  # the longest side, and JPEG's quality
LONGEST_SIDE = 3508  # of a photo: A4 at 300 dots an inch


@contextlib.contextmanager
def reading(path: Path, password: str) -> Iterator[PdfReader]:
    with opened(path, password) as (file, _):
        if is_cut_short(file):
            raise Problem(f"{path.name} is cut short (truncated), so a copy would lack parts. Ask for the file again.")
        try:
            reader = PdfReader(file)
            if reader.is_encrypted and not reader.decrypt(""):
                reader.decrypt(password)
            yield reader
        except PyPdfError as error:
            raise Problem(f"{path.name} is too damaged to change ({error}). Ask for another copy.") from None


def save(writer: PdfWriter, output: Path, password: str, *sources: PdfReader) -> str:
    locked = bool(password) and any(source.is_encrypted for source in sources)
    if locked:
        writer.encrypt(password, algorithm="AES-256")
    with replacing(output) as draft:
        writer.write(draft)
        size = draft.tell()
    fields = (field for source in sources for field in (source.get_fields() or {}).values())
    notes = " It keeps the password." if locked else ""
    if any(field.get("/FT") == "/Sig" and field.get("/V") for field in fields):
        notes += " The original's digital signature does not hold for this copy."
    return f"Wrote {output}: {len(writer.pages):,} pages, {size:,} bytes.{notes}"


def _only(reader: PdfReader, pages: list[int], *, files: bool = True) -> tuple[PdfWriter, str]:
    """A new document, since a page that is only unlinked would stay in the file, and what to say of it."""
    if not pages:
        raise Problem("No page would be left. Nothing was written.")
    writer = PdfWriter()
    writer.append(reader, pages=[number - 1 for number in pages])
    return writer, carry(writer, [(reader, pages)], files=files)


def merge(paths: list[Path], output: Path, password: str) -> str:
    writer, readers = PdfWriter(), []
    names: set[str] = set()
    with contextlib.ExitStack() as stack:
        for number, path in enumerate(paths, 1):
            progress()
            reader = _photo_pages(path) if kind_at(path) == "image" else stack.enter_context(reading(path, password))
            readers.append(reader)
            fields = reader.get_fields() or {}
            if names & fields.keys():  # Fields of one name would share one value.
                reader.add_form_topname(f"part{number}")
            names |= fields.keys()
            writer.append(reader, outline_item=path.stem)
        remarks = carry(writer, [(reader, list(range(1, len(reader.pages) + 1))) for reader in readers])
        return save(writer, output, password, *readers) + remarks


def split(path: Path, password: str, ranges: list[str], outputs: list[Path]) -> str:
    with reading(path, password) as reader:
        lines = []
        for pages, output in zip([select(written, len(reader.pages)) for written in ranges], outputs, strict=True):
            # The parts may go to different people, and an attached file may tell of any page.
            writer, remarks = _only(reader, pages, files=False)
            lines.append(save(writer, output, password, reader) + remarks)
        return "\n".join(lines)


def modify(
    path: Path,
    password: str,
    output: Path,
    keep: str,
    remove: str,
    pages: str,
    rotate: int,
    watermark: str,
    metadata: dict[str, str],
) -> str:
    with reading(path, password) as reader:
        count = len(reader.pages)
        removed = set(select(remove, count)) if remove else set()
        kept = [number for number in select(keep, count) if number not in removed]
        writer, remarks = _only(reader, kept) if keep or removed else (PdfWriter(clone_from=reader), "")
        touched, stamp = set(select(pages, count)), _stamp(watermark)
        for number, page in zip(kept, writer.pages, strict=True):
            progress()
            if number in touched:
                page.rotation = (page.rotation + rotate) % 360
                if stamp is not None:
                    _lay_over(page, stamp)
        if metadata:
            writer.add_metadata(metadata)
            writer.xmp_metadata = None  # Viewers would prefer its old values.
        return save(writer, output, password, reader) + remarks


def _stamp(words: str) -> PageObject | None:
    if not words:
        return None
    from skills.pdf.typeset import watermark

    return PdfReader(io.BytesIO(watermark(words))).pages[0]


def _lay_over(page: PageObject, stamp: PageObject) -> None:
    box, side = page.cropbox, stamp.mediabox.width
    centred = Transformation().translate(-side / 2, -side / 2).scale(min(box.width, box.height) / side)
    placed = centred.rotate(page.rotation).translate((box.left + box.right) / 2, (box.bottom + box.top) / 2)
    page.merge_transformed_page(stamp, placed)
    page.compress_content_streams()


def secure(path: Path, password: str, output: Path, new_password: str) -> str:
    with reading(path, password) as reader:
        if not new_password and not reader.is_encrypted:
            raise Problem(f"{path.name} has no password to remove. To set one, give new_password.")
        writer = PdfWriter(clone_from=reader)
        if new_password:
            writer.encrypt(new_password, algorithm="AES-256")
        state = "It is encrypted with AES-256." if new_password else "It has no password."
        return f"{save(writer, output, '', reader)} {state}"


def compress(path: Path, password: str, output: Path, quality: str) -> str:
    with reading(path, password) as reader:
        writer, before = PdfWriter(clone_from=reader), path.stat().st_size
        done: set[int] = set()
        for page in writer.pages:
            progress()
            page.compress_content_streams()
            if quality in QUALITIES:
                _shrink_images(page, done, *QUALITIES[quality])
        writer.compress_identical_objects()
        writer.write(trial := io.BytesIO())
        if trial.tell() >= before:
            return f"{path.name} ({before:,} bytes) gets no smaller at this quality, so nothing was written."
        return f"{save(writer, output, password, reader)} It was {before:,} bytes."


def _shrink_images(page: PageObject, done: set[int], side: int, quality: int) -> None:
    for key in page.images.keys():  # noqa: SIM118 - iterating would decode each, and stop at the first that fails
        try:
            image = page.images[key]
        except (PyPdfError, OSError, ValueError, NotImplementedError):
            continue  # An image that cannot be decoded stays as it is.
        reference, picture = image.indirect_reference, image.image
        # JPEG has no transparency, and suits neither palettes nor black-and-white scans.
        if not reference or not picture or reference.idnum in done or picture.mode not in ("RGB", "L"):
            continue
        done.add(reference.idnum)
        stored = reference.get_object()
        if stored is None or NameObject("/Mask") in stored:  # type: ignore[operator]
            continue
        (smaller := picture.copy()).thumbnail((side, side))
        smaller.save(trial := io.BytesIO(), "jpeg", quality=quality)
        stored.write_to_stream(original := io.BytesIO())
        if trial.tell() < 0.9 * original.tell():
            image.replace(smaller, quality=quality)


def _photo_pages(path: Path) -> PdfReader:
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
