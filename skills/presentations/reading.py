"""A deck as text: all that a person would see on its slides, in the order that they would read it."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from brain.toolkit.formats.text import clean, counted, direction
from skills.presentations.arranging import sections
from skills.presentations.replacing import shown
from skills.presentations.shapes import Box, box_of

MOST_ORDERED, MOST_POINTS = 200, 10**5
_LABELS = {"cat": "", "xVal": "", "bubbleSize": "its bubbles' sizes", "datalabelsRange": "its points' labels"}


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(clean(text).replace("|", "\\|").replace("\n", "<br>") for text in cells) + " |"


def _counted(scheme: str, number: int) -> str:
    """An automatic number, such as 3. or (c)."""
    text = counted(number, letters=scheme.startswith("alpha"), roman=scheme.startswith("roman"))
    text = text.upper() if "Uc" in scheme else text
    return f"({text})" if scheme.endswith("Both") else text + (")" if scheme.endswith("ParenR") else ".")


def _run_text(run: Any) -> str:
    raised = run.xpath("number(translate(a:rPr/@baseline, '%', ''))")
    tags = ["sup"] if raised > 0 else ["sub"] if raised < 0 else []
    text = shown(run) if run.tag == qn("a:r") else str(run.text)
    for tag in tags + (["s"] if run.xpath("a:rPr[@strike and @strike != 'noStrike']") else []):
        text = f"<{tag}>{text}</{tag}>"
    return text


def _point(text: str, code: str, epoch: Any) -> str:
    """A chart stores a date as a count of days, and 12% as 0.12."""
    with contextlib.suppress(ValueError, OverflowError):
        if code and is_date_format(code):
            return str(from_excel(float(text), epoch)).removesuffix(" 00:00:00")
        if code:
            percent = "%" in re.sub(r'"[^"]*"|\\.', "", code)
            return f"{float(text) * (100 if percent else 1):.12g}{'%' if percent else ''}"
    return text


def _chart(xml: Any) -> Iterator[str]:
    """From the XML, since the library knows only some kinds of chart."""
    plots = (series.getparent() for series in xml.iter("{*}ser"))
    kinds = dict.fromkeys(plot.tag.rpartition("}")[2].removesuffix("Chart") for plot in plots)
    # A label's field holds only a stand-in, such as [CELLRANGE].
    titles = ("".join(t.text or "" for t in p.iterfind("{*}r/{*}t")).strip() for p in xml.iter(qn("a:p")))
    yield f"[Chart: {', '.join(kinds)}] {'; '.join(filter(None, titles))}".strip()
    epoch = MAC_EPOCH if xml.find("{*}date1904[@val='1']") is not None else WINDOWS_EPOCH
    last: list[str] = []
    for series in xml.iter("{*}ser"):
        for name in ("cat", "xVal", "val", "yVal", "bubbleSize", "datalabelsRange"):
            points: dict[int, str] = {}
            path = f"{'{*}extLst//' if name == 'datalabelsRange' else ''}{{*}}{name}"
            usual = "" if name in ("cat", "datalabelsRange") else "General"
            code = series.findtext(f"{path}//{{*}}formatCode") or usual
            for point in series.iterfind(f"{path}//{{*}}pt"):
                index, value = int(point.get("idx")), _point(point.findtext("{*}v") or "", code, epoch)
                points[index] = f"{value} {points.get(index, '')}".strip()
            label = _LABELS.get(name, series.findtext("{*}tx//{*}v") or name)
            row = [label, *(points.get(n, "") for n in range(min(max(points, default=-1) + 1, MOST_POINTS)))]
            if points and row != last:
                yield _row(row)
                last = last if label else row


def _words_in(part: Any) -> str:
    return "; ".join(filter(None, ("".join(p.itertext(qn("a:t"))) for p in parse_xml(part.blob).iter(qn("a:p")))))


def _comes_before(one: Box, other: Box, rtl: bool) -> bool:
    """Whether it is right above the other, or beside it where the line begins."""
    across = min(one.left + one.width, other.left + other.width) - max(one.left, other.left)
    down = min(one.top + one.height, other.top + other.height) - max(one.top, other.top)
    if across > min(one.width, other.width) / 2 and down < min(one.height, other.height) / 2:
        return one.top < other.top
    beside = down > max(one.height, other.height) / 2 and across < min(one.width, other.width) / 2
    return beside and (one.left > other.left) == rtl


def _in_order(shapes: list[Any], rtl: bool) -> list[Any]:
    """The file's order, which keeps a label with its figure, except where the slide plainly reads otherwise."""
    if len(shapes) > MOST_ORDERED:
        return shapes
    boxes, waiting, order = list(map(box_of, shapes)), list(range(len(shapes))), list[int]()
    earlier = [{n for n, one in enumerate(boxes) if _comes_before(one, other, rtl)} for other in boxes]
    while waiting:
        order.append(ready := next((n for n in waiting if earlier[n].isdisjoint(waiting)), waiting[0]))
        waiting.remove(ready)
    return [shapes[n] for n in order]


class Reader:
    def __init__(self, deck: Any) -> None:
        self._deck, self._slides = deck, list(deck.slides)
        self._numbers = {slide.part: number for number, slide in enumerate(self._slides, 1)}
        self._rtl = False

    def lines(self, numbers: Sequence[int]) -> Iterator[str]:
        yield f"Slides: {len(self._slides)}."
        homes, ids = sections(self._deck), [entry.id for entry in self._deck.slides._sldIdLst]
        section, around = None, list[str]()
        for number in numbers:
            slide = self._slides[number - 1]
            if (home := homes.get(ids[number - 1])) is not section and home is not None:
                yield f"\n# Section: {(section := home).get('name')}"
            yield from self._slide(number, slide)
            if (shared := list(self._inherited(slide))) and shared != around:
                yield f"[From the layout, here and on like slides: {'; '.join(shared)}]"
            around = shared or around

    def _inherited(self, slide: Any) -> Iterator[str]:
        """Words such as "Confidential" are often on the layout or the master."""
        pages = (slide, slide.slide_layout, slide.slide_layout.slide_master)
        for above, page in itertools.pairwise(pages):
            if above.element.get("showMasterSp") in ("0", "false"):
                return
            for shape in page.shapes:
                if not shape.is_placeholder and shape._element.xpath(".//a:r"):
                    yield from self._describe(shape, page.part)

    def _slide(self, number: int, slide: Any) -> Iterator[str]:
        title_shapes = slide.element.xpath("p:cSld/p:spTree/p:sp[.//p:ph[@type='title' or @type='ctrTitle']]")
        holder = title_shapes[0] if title_shapes else None
        shapes = [shape for shape in slide.shapes if not shape._element.xpath(".//p:ph[@type='sldNum']")]
        titles = [shape for shape in shapes if shape._element is holder]
        self._rtl = direction(" ".join(slide.element.xpath("//a:t/text()"))) == "rtl"
        heading = " ".join(" ".join(self._all(titles, slide.part)).split())
        hidden = slide.element.get("show") in ("0", "false")
        yield f"\n## Slide {number}{' (hidden)' if hidden else ''}: {heading}".removesuffix(": ")
        yield from self._all([shape for shape in shapes if shape._element is not holder], slide.part)
        yield from self._passed_over(slide)
        frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if frame is not None and (notes := "\n".join(self._paragraphs(frame, slide.notes_slide.part))):
            yield f"Notes: {notes}"
        for link in slide.part.rels.values():
            if link.reltype.endswith("/comments"):
                yield from (f"Comment: {text}" for text in parse_xml(link.target_part.blob).itertext("{*}text", "{*}t"))

    def _passed_over(self, slide: Any) -> Iterator[str]:
        """The library leaves out shapes that hold equations or other newer features."""
        if slide.element.xpath("p:cSld/p:bg//a:blip"):
            yield "[Picture: the background]"
        for newer in slide.element.iterfind("{*}cSld//{*}AlternateContent/{*}Choice"):
            if newer.getparent().getparent().tag not in (qn("p:spTree"), qn("p:grpSp")):
                continue
            lines = list(filter(None, ("".join(each.itertext("{*}t")) for each in newer.iter(qn("a:p")))))
            if newer.find(".//{*}oMath") is not None:
                yield "[With an equation, which loses its layout here]"
            names = (each.get("descr") or each.get("name") for each in newer.iter("{*}cNvPr"))
            yield from lines or [f"[Object, whose content is not shown: {next(names, 'ink')}]"]

    def _all(self, shapes: list[Any], part: Any) -> Iterator[str]:
        described = {id(shape): list(self._describe(shape, part)) for shape in shapes}
        after_table = False  # Two tables must not run together as one.
        for shape in _in_order([shape for shape in shapes if described[id(shape)]], self._rtl):
            if mark := self._unseen(shape):
                yield f"[{mark}: {' / '.join(described[id(shape)])}]"
            else:
                if after_table and described[id(shape)][0].startswith("| "):
                    yield ""
                yield from described[id(shape)]
                after_table = described[id(shape)][-1].startswith("| ")

    def _unseen(self, shape: Any) -> str:
        if shape._element.xpath("*/p:cNvPr[@hidden='1' or @hidden='true']"):
            return "Hidden"
        left, top, width, height = box_of(shape)
        size = ((self._deck.slide_width or 10**9) / 12700, (self._deck.slide_height or 10**9) / 12700)
        outside = left > size[0] or top > size[1] or left + width < 0 or top + height < 0
        placed = shape._element.getparent().tag == qn("p:spTree") and not shape._element.xpath("*/a:xfrm/@rot")
        return "Off the slide" if outside and placed else ""

    def _links(self, element: Any, path: str, part: Any) -> str:
        links = (part.rels.get(name) for name in element.xpath(f"{path}/a:hlinkClick/@r:id"))
        targets = (
            link.target_ref if link.is_external else f"slide {self._numbers[link.target_part]}"
            for link in links
            if link and (link.is_external or link.target_part in self._numbers)
        )
        return "".join(dict.fromkeys(f" <{target}>" for target in targets))

    def _paragraphs(self, frame: Any, part: Any) -> Iterator[str]:
        counts: dict[int, tuple[tuple[str, str], int]] = {}
        for paragraph in frame.paragraphs:
            if not (text := clean("".join(map(_run_text, paragraph._p.content_children))).strip()):
                continue
            level, label = paragraph.level, ""
            before, counts = counts.get(level), {above: count for above, count in counts.items() if above < level}
            for auto in paragraph._p.xpath("a:pPr/a:buAutoNum"):
                series = (auto.get("type", ""), auto.get("startAt", "1"))
                counts[level] = series, before[1] + 1 if before and before[0] == series else int(series[1])
                label = f"{_counted(series[0], counts[level][1])} "
            yield "  " * level + label + text + self._links(paragraph._p, "*/a:rPr", part)

    def _cell(self, cell: Any, part: Any) -> str:
        if cell.is_spanned:
            return "←" if cell._tc.hMerge else "↑"
        return "\n".join(self._paragraphs(cell.text_frame, part))

    def _describe(self, shape: Any, part: Any) -> Iterator[str]:
        element = shape._element
        about = " ".join((element.xpath("string(*/p:cNvPr/@descr)") or shape.name).split())
        if isinstance(shape, GroupShape):
            yield from self._all(list(shape.shapes), part)
        elif shape.has_text_frame:
            if element.xpath("p:spPr/a:blipFill"):
                yield f"[Picture: {about}]"
            yield from self._paragraphs(shape.text_frame, part)
        elif getattr(shape, "has_table", False):
            yield from (_row([self._cell(cell, part) for cell in row.cells]) for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart(parse_xml(shape.chart_part.blob))
            for link in shape.chart_part.rels.values():
                if link.reltype.endswith("/chartUserShapes") and (words := _words_in(link.target_part)):
                    yield f"[Written on the chart: {words}]"
        elif diagram := element.xpath(".//@r:dm"):
            yield f"[Diagram, without its layout: {_words_in(part.related_part(diagram[0]))}]"
        elif element.tag == qn("p:cxnSp"):
            yield from _connection(element)
        elif element.xpath(".//a:videoFile | .//a:audioFile"):
            yield f"[Video or sound: {about}]"
        else:
            yield f"[{'Picture' if element.tag == qn('p:pic') else 'Object, whose content is not shown'}: {about}]"
        if link := self._links(element, "*/p:cNvPr", part):
            yield f"[Links to{link}]"


def _connection(line: Any) -> Iterator[str]:
    ends = (line.xpath(f"string(.//a:{end}Cxn/@id)") for end in ("st", "end"))
    names = [" ".join(line.xpath(f"//p:sp[*/p:cNvPr/@id={int(end or -1)}]//a:t/text()"))[:60] for end in ends]
    if all(names):
        back, on = (bool(line.xpath(f".//a:{end}End[@type != 'none']")) for end in ("head", "tail"))
        yield f"[{names[0]} {('—', '→', '←', '↔')[2 * back + on]} {names[1]}]"
