"""Reads, changes, checks and draws decks, in a child process."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.package import Package
from pptx.shapes.group import GroupShape

from brain.errors import Problem
from brain.formats.design import fitting
from brain.formats.files import load, parsing, save
from brain.formats.paging import page
from brain.formats.replacing import Replacement
from brain.formats.text import clean
from skills.presentations import replacing

MOST_FAULTS, RENDERED_WIDTH = 40, 1280
_FOOTERS = ("DATE", "FOOTER", "SLIDE_NUMBER")


def _open(path: Path) -> Any:
    with parsing(path):
        package: Any = Package.open(io.BytesIO(load(path)))
        return package.main_document_part.presentation


def _chosen(count: int, numbers: Sequence[int]) -> Sequence[int]:
    if wrong := [number for number in numbers if not 1 <= number <= count]:
        raise Problem(f"There is no slide {wrong[0]}. The deck has {count}.")
    return list(dict.fromkeys(numbers)) or range(1, count + 1)


def _shapes(shapes: Any) -> Iterator[Any]:
    for shape in shapes:
        yield from _shapes(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _row(cells: Sequence[object]) -> str:
    texts = ("" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return "| " + " | ".join(clean(text).replace("|", "\\|").replace("\n", "<br>") for text in texts) + " |"


def _run_text(run: Any) -> str:
    raised = run.xpath("number(translate(a:rPr/@baseline, '%', ''))")
    tag = "sup" if raised > 0 else "sub" if raised < 0 else ""
    text = replacing.shown(run)
    return f"<{tag}>{text}</{tag}>" if tag else text


def _frame_text(frame: Any) -> str:
    return "\n".join("".join(map(_run_text, paragraph._p.content_children)) for paragraph in frame.paragraphs)


def _paragraphs(frame: Any, part: Any) -> Iterator[str]:
    for paragraph in frame.paragraphs:
        if text := clean("".join(map(_run_text, paragraph._p.content_children))).strip():
            links = [part.rels.get(name) for name in paragraph._p.xpath(".//a:hlinkClick/@r:id")]
            addresses = dict.fromkeys(f" <{link.target_ref}>" for link in links if link and link.is_external)
            yield "  " * paragraph.level + text + "".join(addresses)


def _chart(xml: Any) -> Iterator[str]:
    """From the XML, since the library knows only some kinds of chart."""
    yield f"[Chart] {' '.join(xml.itertext('{*}t'))}".strip()
    last: list[object] = []
    for series in xml.iter("{*}ser"):
        for name in ("cat", "xVal", "val", "yVal", "bubbleSize"):
            points: dict[int, str] = {}
            for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
                index = int(point.get("idx"))
                points[index] = f"{point.findtext('{*}v')} {points.get(index, '')}".strip().removesuffix(".0")
            label = "" if name in ("cat", "xVal") else series.findtext("{*}tx//{*}v") or name
            row: list[object] = [label, *map(points.get, range(min(max(points, default=-1) + 1, 10**5)))]
            if points and row != last:
                yield _row(row)
                last = last if label else row


def _describe(shape: Any, part: Any) -> Iterator[str]:
    element = shape._element
    if shape.has_text_frame:
        yield from _paragraphs(shape.text_frame, part)
    elif getattr(shape, "has_table", False):
        yield from (_row([_frame_text(cell.text_frame) for cell in row.cells]) for row in shape.table.rows)
    elif getattr(shape, "has_chart", False):
        yield from _chart(parse_xml(shape.chart_part.blob))
    elif diagram := element.xpath(".//@r:dm"):
        yield f"[Diagram: {'; '.join(parse_xml(part.related_part(diagram[0]).blob).itertext('{*}t'))}]"
    elif element.tag != qn("p:cxnSp"):
        about = element.xpath("string(.//p:cNvPr/@descr)") or shape.name
        yield f"[{'Picture' if element.tag == qn('p:pic') else 'Object'}: {about}]"


def _slide(number: int, slide: Any) -> Iterator[str]:
    title, hidden = slide.shapes.title, slide.element.get("show") in ("0", "false")
    heading = " ".join(_frame_text(title.text_frame).split()) if title is not None and title.has_text_frame else ""
    yield f"\n## Slide {number}{' (hidden)' * hidden}: {heading}".removesuffix(": ")
    for shape in _shapes(slide.shapes):
        if shape != title and not shape._element.xpath(".//p:ph[@type='sldNum']"):
            yield from _describe(shape, slide.part)
    # The library passes over shapes that hold equations or other newer features.
    for newer in slide.element.iterfind(".//{*}AlternateContent/{*}Choice"):
        yield from filter(None, ("".join(paragraph.itertext("{*}t")) for paragraph in newer.iter(qn("a:p"))))
    frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if frame is not None and (notes := "\n".join(_paragraphs(frame, slide.notes_slide.part))):
        yield f"Notes: {notes}"
    for link in slide.part.rels.values():
        if link.reltype.endswith("/comments"):
            yield from (f"Comment: {text}" for text in parse_xml(link.target_part.blob).itertext("{*}text", "{*}t"))


def read(path: Path, numbers: list[int], offset: int, room: int, secrets: Sequence[str]) -> str:
    with parsing(path):
        slides = list(_open(path).slides)
        lines = [line for number in _chosen(len(slides), numbers) for line in _slide(number, slides[number - 1])]
    return page("\n".join([f"Slides: {len(slides)}.", *lines]), offset, room, secrets)


def modify(path: Path, output: Path, changes: list[Replacement], numbers: list[int]) -> str:
    slides = list((deck := _open(path)).slides)
    chosen = [slides[number - 1] for number in _chosen(len(slides), numbers)]
    told = replacing.replace(deck, chosen, changes)
    deck.save(out := io.BytesIO())
    save(output, out.getvalue())
    return told


def _size(shape: Any, paragraph: Any, slide: Any) -> float:
    """The font size that a paragraph has or inherits."""
    level = f"a:lvl{paragraph.level + 1}pPr/a:defRPr/@sz"
    sizes = paragraph._p.xpath("a:r/a:rPr/@sz")
    holder = shape
    while not sizes and holder is not None:
        sizes, holder = holder._element.xpath(f".//{level}"), getattr(holder, "_base_placeholder", None)
    if not sizes and shape.is_placeholder:
        style = "titleStyle" if shape == slide.shapes.title else "bodyStyle"
        sizes = slide.slide_layout.slide_master.element.xpath(f"//p:{style}/{level}")
    return max(map(int, sizes), default=1800) / 100


def _needed(shape: Any, frame: Any, width: int, slide: Any) -> float:
    shrunk = frame._txBody.xpath("string(a:bodyPr/a:normAutofit/@fontScale)")
    scale = max(int(shrunk) / 100_000, 0.1) if shrunk.isdigit() else 1
    sized = [(paragraph.text, max(_size(shape, paragraph, slide), 1) * scale) for paragraph in frame.paragraphs]
    room = 1e6 if frame.word_wrap is False else (width - frame.margin_left - frame.margin_right) / 12700
    gaps = sum(map(int, frame._txBody.xpath("a:p/a:pPr/*/a:spcPts/@val[not(../../self::a:lnSpc)]"))) / 100
    return float((fitting.height(sized, room) + gaps) * 12700 + frame.margin_top + frame.margin_bottom)


def _faults(deck: Any, slide: Any) -> Iterator[str]:
    if any(name and name not in slide.part.rels for name in slide.element.xpath("//@r:id | //@r:embed | //@r:link")):
        yield "it refers to a picture or link that is missing from the file"
    for shape in _shapes(slide.shapes):
        text = shape.text_frame.text.strip() if shape.has_text_frame else ""
        name = repr(text[:30] or shape.name)
        if shape.is_placeholder and shape.placeholder_format.type.name in _FOOTERS:
            continue
        if shape.is_placeholder and shape.has_text_frame and not text:
            yield f"the placeholder {name} is empty"
        # In a group, sizes are in the group's own units.
        if None in (shape.left, shape.top) or not shape.height or shape._element.getparent().tag == qn("p:grpSp"):
            continue
        height = shape.height
        if getattr(shape, "has_table", False):
            widths = [column.width for column in shape.table.columns]
            height = sum(
                max(
                    row.height,
                    *(_needed(shape, c.text_frame, w, slide) for c, w in zip(row.cells, widths, strict=False)),
                )
                for row in shape.table.rows
            )
        elif text and _needed(shape, shape.text_frame, shape.width, slide) > height * 1.1 + 50_000:
            yield f"the text {name} probably overflows its box"
        over = (
            -shape.left,
            -shape.top,
            shape.left + shape.width - deck.slide_width,
            shape.top + height - deck.slide_height,
        )
        if max(over) > 50_000 and not shape.rotation:
            yield f"{name} reaches past the slide's edge"


def validate(path: Path) -> str:
    with parsing(path):
        slides = list((deck := _open(path)).slides)
        faults = [f"Slide {n}: {fault}." for n, slide in enumerate(slides, 1) for fault in _faults(deck, slide)]
    more = [f"And {len(faults) - MOST_FAULTS} more."] if len(faults) > MOST_FAULTS else []
    return "\n".join([f"Slides: {len(slides)}. Faults: {len(faults) or 'none found'}.", *faults[:MOST_FAULTS], *more])


def draw(pdf: Path, numbers: list[int], most: int) -> tuple[dict[int, Path], list[int]]:
    """Pictures beside the PDF, by slide, and the slides that were left for later."""
    from brain.formats.pdf import open_pdf, page_picture

    with open_pdf(load(pdf)) as pages:
        chosen = _chosen(len(pages), numbers)
        drawn = {number: pdf.parent / f"{number}.png" for number in chosen[:most]}
        for number, path in drawn.items():
            page_picture(pages, number, 600, RENDERED_WIDTH).save(out := io.BytesIO(), "PNG")
            save(path, out.getvalue())
    return drawn, list(chosen[most:])
