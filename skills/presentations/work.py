"""The deck tools' work, which runs in a child process."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pptx.package import Package

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from brain.toolkit.formats.design.themes import THEMES
from brain.toolkit.formats.files import load, office_bytes, parsing, save
from brain.toolkit.formats.paging import page
from brain.toolkit.formats.replacing import Replacement
from skills.presentations import arranging, checking, reading, replacing
from skills.presentations.building import add_slides
from skills.presentations.master import blank
from skills.presentations.slides import Changes, Slide

MOST_FAULTS, RENDERED_WIDTH = 40, 1280
UNREAD_PICTURES = "[Text in pictures is not shown. To read it, use presentation_render, or pdf_read on its PDF.]"


def _open(path: Path) -> Any:
    with parsing(path):
        package: Any = Package.open(io.BytesIO(load(path)))
        return package.main_document_part.presentation


def _chosen(count: int, numbers: Sequence[int]) -> Sequence[int]:
    if wrong := [number for number in numbers if not 1 <= number <= count]:
        raise Problem(f"There is no slide {wrong[0]}. The deck has {count}.")
    return list(dict.fromkeys(numbers)) or range(1, count + 1)


def read(path: Path, numbers: list[int], offset: int, room: int, secrets: Sequence[str]) -> str:
    with parsing(path):
        deck = _open(path)
        lines = list(reading.Reader(deck).lines(_chosen(len(deck.slides), numbers)))
    if any("[Picture: " in line for line in lines):
        lines.insert(1, UNREAD_PICTURES)
    return page("\n".join(lines), offset, room, secrets)


def create(paths: Paths, path: Path, slides: list[Slide], theme: str) -> str:
    deck = blank(THEMES[theme], slides)
    remarks = add_slides(deck, deck.slide_master, slides, paths)
    save(path, office_bytes(deck))
    return remarks


def modify(
    path: Path,
    output: Path,
    replacements: list[Replacement],
    numbers: list[int],
    changes: Changes | None = None,
    paths: Paths | None = None,
) -> str:
    slides = list((deck := _open(path)).slides)
    chosen = [slides[number - 1] for number in _chosen(len(slides), numbers)]
    remarks = replacing.replace(deck, chosen, replacements) if replacements else ""
    if changes and paths:
        anchors = [changes.after, *(move.after for move in changes.move)]
        _chosen(len(slides), [*changes.delete, *(move.slide for move in changes.move), *filter(None, anchors)])
        remarks += arranging.arrange(deck, changes, paths)
    save(output, office_bytes(deck))
    return remarks


def validate(path: Path) -> str:
    with parsing(path):
        slides = list((deck := _open(path)).slides)
        faults = [f"Slide {n}: {fault}." for n, slide in enumerate(slides, 1) for fault in checking.faults(deck, slide)]
    more = [f"And {len(faults) - MOST_FAULTS} more."] if len(faults) > MOST_FAULTS else []
    return "\n".join([f"Slides: {len(slides)}. Faults: {len(faults) or 'none found'}.", *faults[:MOST_FAULTS], *more])


def draw(pdf: Path, numbers: list[int], most: int) -> tuple[dict[int, Path], list[int]]:
    """Pictures beside the PDF, by slide, and the slides that were left for later."""
    from brain.toolkit.formats.pdf import open_pdf, page_as_png

    with open_pdf(load(pdf)) as pages:
        chosen = _chosen(len(pages), numbers)
        drawn = {number: page_as_png(pages, number, pdf.parent, RENDERED_WIDTH) for number in chosen[:most]}
    return drawn, list(chosen[most:])
