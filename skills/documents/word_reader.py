"""A Word document as Markdown, with all that a person would see in it."""

import functools
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docx.opc.part import PartFactory
from docx.oxml import parse_xml
from docx.package import Package
from docx.parts.document import DocumentPart
from lxml import etree  # type: ignore[import-untyped]

from brain.toolkit.formats.files import load, parsing
from brain.toolkit.formats.symbols import UNKNOWN, as_shown, is_symbolic
from skills.documents import markup
from skills.documents.numbering import Numbering
from skills.documents.word_xml import R, W, value

CHARACTERS = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_CHANGES = {"ins": "ins", "moveTo": "ins", "del": "del", "moveFrom": "del"}
_MARKS = {"b": "**", "i": "*", "strike": "~~", "dstrike": "~~", "superscript": "<sup>", "subscript": "<sub>"}
_AS_TAGS = {"**": "<b>", "*": "<i>", "~~": "<s>"}
_NOTES = {"footnote": "", "endnote": "e", "comment": "comment"}
_SKIPPED = frozenset("pPr rPr sdtPr sdtEndPr Fallback instrText delInstrText".split())
for _kind in ("openxmlformats-officedocument.wordprocessingml.template", "ms-word.document.macroEnabled"):
    PartFactory.part_type_for[f"application/vnd.{_kind}.main+xml"] = DocumentPart


def open_word(path: Path) -> Any:
    with parsing(path):
        return Package.open(io.BytesIO(load(path))).main_document_part.document


def related(document: Any, *kinds: str) -> list[tuple[Any, Any]]:
    """The parts of these kinds, each with its XML."""
    links = (*document.part.rels.values(), *document.part.package.rels.values())
    parts = [link.target_part for link in links if link.reltype.rpartition("/")[2] in kinds]
    return [(part, part.element if hasattr(part, "element") else parse_xml(part.blob)) for part in parts]


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def within(parent: Any, *names: str) -> Iterator[Any]:
    """Children by name, through content controls and other wrappers."""
    for child in parent:
        if (name := _name(child)) in names:
            yield child
        elif name not in _SKIPPED:
            yield from within(child, *names)


def font_of(run: Any) -> str:
    """The font of signs that a run or a style names, if any."""
    fonts = run.find(f"{W}rPr/{W}rFonts")
    name = "" if fonts is None else fonts.get(f"{W}ascii") or fonts.get(f"{W}hAnsi") or ""
    return name if is_symbolic(name) else ""


def shown(atom: Any) -> str:
    """What a piece of a run looks like."""
    if atom.tag != f"{W}sym":
        return CHARACTERS.get(atom.tag) or as_shown(atom.text or "", font_of(atom.getparent()))
    sign = as_shown(chr(int(atom.get(f"{W}char", "F000"), 16)), atom.get(f"{W}font", ""))
    return UNKNOWN if "\ue000" <= sign <= "\uf8ff" else sign


def _lifted(run: Any) -> list[str]:
    """An exponent that is raised by hand, as files made from PDFs have it. A long or slight lift only aligns words."""
    lift = value(run, "rPr", "position")
    if not lift.removeprefix("-").isdecimal() or abs(int(lift)) < 5 or len(run.findtext(f"{W}t", "").strip()) > 3:
        return []
    return ["subscript" if lift.startswith("-") else "superscript"]


def _marked(text: str, marks: tuple[str, ...]) -> str:
    if not marks or not (core := text.strip()):
        return text
    before, _, after = text.partition(core)
    for mark in marks:
        core = mark + core + mark.replace("<", "</")
    return before + core + after


class Reader:
    def __init__(self, document: Any, *, embed: bool) -> None:
        self._document, self._part, self._embed = document, document.part, embed
        self._styles = {style.get(f"{W}styleId"): style for style in document.styles.element.iterfind(f"{W}style")}
        self._numbering = Numbering(next((xml for _, xml in related(document, "numbering")), etree.Element("none")))
        self._symbolic = {name: font for name, style in self._styles.items() if (font := font_of(style))}
        self._style = functools.cache(self._inherited)
        self._authors: set[str] = set()
        self._indents: dict[int, int] = {}

    def markdown(self) -> str:
        body = self._blocks(self._document.element.body)
        around: dict[str, list[str]] = {"header": [], "footer": []}
        for kind, found in around.items():
            for xml in self._visit(kind):
                if text := self._line(xml):
                    found.append(f"[Page {kind}: {text}]")
        notes = []
        for kind, prefix in _NOTES.items():
            for xml in self._visit(f"{kind}s"):
                for note in xml.iterfind(W + kind):
                    if note.get(f"{W}type", "normal") == "normal":
                        author = f"{markup.escape(note.get(f'{W}author', ''))}: " if kind == "comment" else ""
                        notes.append(f"[^{prefix}{note.get(f'{W}id')}]: {author}{self._line(note)}")
        authors = markup.escape(", ".join(sorted(self._authors)))
        changes = f"[Tracked changes by {authors} are not yet accepted: <ins>inserted</ins>, <del>deleted</del>.]"
        blocks = [*dict.fromkeys(around["header"]), *body, *dict.fromkeys(around["footer"]), *notes]
        return "\n\n".join([changes, *blocks] if self._authors else blocks)

    def _visit(self, kind: str) -> Iterator[Any]:
        """Each part has its own links and pictures."""
        for part, xml in related(self._document, kind):
            self._part = part
            yield xml

    def _blocks(self, parent: Any, *, in_line: bool = False) -> list[str]:
        blocks: list[str] = []
        for child in within(parent, "p", "tbl", "altChunk"):
            listed = bool(self._indents)
            if _name(child) == "altChunk":
                blocks.append("[An embedded document, which is not shown. Convert the file to PDF to read it.]")
            elif _name(child) == "tbl":
                blocks.append(self._table(child, in_line))
                self._indents = {}
            elif text := self._paragraph(child, in_line):
                if listed and self._indents and blocks and not in_line:
                    blocks[-1] += f"\n{text}"
                else:
                    blocks.append(text)
        return blocks

    def _line(self, parent: Any) -> str:
        return "<br>".join(self._blocks(parent, in_line=True)).replace("\n", "<br>")

    def _table(self, table: Any, in_line: bool) -> str:
        rows = []
        for row in within(table, "tr"):
            cells = [""] * min(int(value(row, "trPr", "gridBefore") or 0), 63)
            change = tuple(f"<{name}>" for name in ("ins", "del") if value(row, "trPr", name))
            for cell in within(row, "tc"):
                text = "↑" if value(cell, "tcPr", "vMerge") in ("1", "continue") else self._line(cell)
                cells.append(_marked(text.replace("|", "\\|"), () if "".join(change) in text else change))
                cells += ["←"] * (min(int(value(cell, "tcPr", "gridSpan") or 1), 63) - 1)
            rows.append(cells)
        if in_line or not rows:
            return "<br>".join("; ".join(cells).replace("\\|", "|") for cells in rows)
        width = max(map(len, rows))
        rows.insert(1, ["---"] * width)
        return "\n".join(f"| {' | '.join(cells + [''] * (width - len(cells)))} |" for cells in rows)

    def _inherited(self, name: str) -> tuple[str, ...]:
        """A style's outline level, list and depth."""
        chain: list[Any] = []
        while (style := self._styles.get(name)) is not None and style not in chain:
            chain.append(style)
            name = value(style, "basedOn")
        named = chain and re.fullmatch(r"heading ([1-9])|title", value(chain[0], "name"), re.IGNORECASE)
        wanted = (("outlineLvl",), ("numPr", "numId"), ("numPr", "ilvl"))
        level, *rest = (next(filter(None, (value(s, "pPr", *names) for s in chain)), "") for names in wanted)
        return (str(int(named[1] or 1) - 1) if named else level, *rest)

    def _font(self, run: Any) -> str:
        """The font of signs that a run has from a style."""
        if not self._symbolic or run.find(f"{W}rPr/{W}rFonts[@{W}ascii]") is not None:
            return ""
        name = value(run, "rPr", "rStyle") or value(next(run.iterancestors(f"{W}p"), None), "pPr", "pStyle")
        return self._symbolic.get(name, "")

    def _paragraph(self, paragraph: Any, in_line: bool) -> str:
        own = paragraph.find(f"{W}pPr")
        level, series, steps = self._style(value(own, "pStyle"))
        depth = min(int(value(own, "numPr", "ilvl") or steps or 0), 8)
        series = value(own, "numPr", "numId") or series
        # A deleted item takes no number.
        label = "" if series and value(own, "rPr", "del") else self._numbering.next(series, depth)
        text = self._inline(paragraph).strip().replace("\n", "<br>")
        if not text or in_line:
            return text and f"{label} {text}".strip()
        indents, self._indents = self._indents, {}
        if (outline := int(value(own, "outlineLvl") or level or 9)) < 9:
            return f"{'#' * min(outline + 1, 6)} {f'{label} {text}'.strip()}"
        if not label:
            return markup.escape_start(text)
        marker = label if re.fullmatch(r"-|\d+[.)]", label) else "-"
        self._indents = {above: width for above, width in indents.items() if above < depth}
        indent = " " * sum(self._indents.values())
        self._indents[depth] = len(marker) + 1
        return f"{indent}{marker} {markup.escape_start(text) if marker == label else f'{label} {text}'}"

    def _inline(self, parent: Any) -> str:
        groups = itertools.groupby(self._pieces(parent, ()), key=lambda piece: piece[1])
        spans = [(" ", None), *(("".join(text for text, _ in group), marks) for marks, group in groups), (" ", None)]
        written = []
        for (before, _), (text, marks), (after, next_marks) in zip(spans, spans[1:], spans[2:], strict=False):
            # Markdown's own marks hold only at the edges of words.
            apart = text[-1:].isspace() or after[:1].isspace() or (not next_marks and after[:1] in tuple(".,;:!?)"))
            if marks and not (apart and (text[:1].isspace() or before[-1:].isspace())):
                marks = tuple(_AS_TAGS.get(mark, mark) for mark in marks)
            written.append(text if marks is None else _marked(markup.escape(text), marks))
        return "".join(written)

    def _pieces(self, parent: Any, marks: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...] | None]]:
        """Text with its marks, or finished Markdown with None."""
        for child in parent:
            name = _name(child)
            if name in ("t", "delText", "sym") or child.tag in CHARACTERS:
                text = shown(child)
                yield text if font_of(parent) else as_shown(text, self._font(parent)), marks
            elif name == "r":
                on = [(_name(item), item.get(f"{W}val")) for item in child.iterfind(f"{W}rPr/*")]
                names = [how if what == "vertAlign" else what for what, how in on if how not in ("0", "false", "off")]
                names += _lifted(child) if "position" in names else []
                if "vanish" in names and (hidden := self._inline(child)):
                    yield f"[Hidden: {hidden}]", None
                else:
                    yield from self._pieces(child, tuple(dict.fromkeys(_MARKS[n] for n in _MARKS if n in names)))
            elif name == "instrText" and (link := re.search(r'HYPERLINK +"([^"]+)"', child.text or "")):
                yield f"<{link[1]}> ", None
            elif name not in _SKIPPED:
                special = self._special(child, name)
                yield from self._pieces(child, marks) if special is None else [(special, None)]

    def _special(self, element: Any, name: str) -> str | None:
        link = self._part.rels.get(element.get(f"{R}id") or element.get(f"{R}embed") or element.get(f"{R}dm"))
        if name in _CHANGES:
            self._authors.add(element.get(f"{W}author") or "someone")
            return _marked(self._inline(element), (f"<{_CHANGES[name]}>",))
        if name == "hyperlink" and link:
            address = link.target_ref + (f"#{anchor}" if (anchor := element.get(f"{W}anchor")) else "")
            return f"[{self._inline(element)}]({address.replace(' ', '%20')})"
        if name.endswith("Reference") and (kind := name.removesuffix("Reference")) in _NOTES:
            return f"[^{_NOTES[kind]}{element.get(f'{W}id')}]"
        if name in ("blip", "imagedata"):
            about = element.xpath("string(ancestor::*/*[local-name()='docPr']/@descr)").split()
            stored = self._embed and link and not link.is_external
            address = markup.data_address(link.target_part.blob) if stored else "embedded"
            return f"![{markup.escape(' '.join(about))}]({address})"
        if name in ("chart", "relIds") and link:
            held = parse_xml(link.target_part.blob).iter("{*}t", "{*}v")
            return f"[Chart or diagram: {markup.escape('; '.join(item.text or '' for item in held))}]"
        if name == "txbxContent":
            return f" [Text box: {self._line(element)}] "
        if name == "oMath":
            return f"[Equation, without its layout: {markup.escape(' '.join(element.itertext('{*}t')))}]"
        if name == "ruby":
            base, reading = ("".join(map(self._inline, element.iterfind(W + part))) for part in ("rubyBase", "rt"))
            return f"{base}({reading})"
        if name == "checkBox":
            return "☒" if (value(element, "checked") or value(element, "default")) in ("1", "true") else "☐"
        if name == "ddList":
            entries = [entry.get(f"{W}val", "") for entry in element.iterfind(f"{W}listEntry")]
            chosen = int(value(element, "result") or value(element, "default") or 0)
            return markup.escape("".join(entries[chosen:][:1]))
        if name == "textpath" and element.get("string"):
            return f"[Watermark or WordArt: {markup.escape(element.get('string'))}]"
        if name == "OLEObject":
            return f"[An embedded {markup.escape(element.get('ProgID') or 'object')}, which is not shown]"
        return chr(int(element.xpath("string(@*[local-name()='char'])"), 16)) if name == "symEx" else None
