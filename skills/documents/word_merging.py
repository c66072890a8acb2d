"""Joins Word documents. Each keeps its sections, with their paper, margins, headers and footers."""

import contextlib
import copy
from typing import Any

from docx.enum.section import WD_SECTION
from docx.opc.oxml import serialize_part_xml
from docx.opc.packuri import PackURI
from docxcompose.composer import Composer  # type: ignore[import-untyped]
from lxml import etree  # type: ignore[import-untyped]

from skills.documents.word_reader import related
from skills.documents.word_xml import R, W

_PARAGRAPH_ID = "{http://schemas.microsoft.com/office/word/2010/wordml}paraId"
_HEADERS_AND_FOOTERS = [f"{page}{kind}" for page in ("", "first_page_", "even_page_") for kind in ("header", "footer")]


class _Composer(Composer):  # type: ignore[misc]
    """The library drops a later file's headers and footers, and shifts its sections' settings."""

    def __init__(self, document: Any) -> None:
        super().__init__(document, preserve_styles=True)
        self._adopted: set[Any] = set()

    def remove_header_and_footer_references(self, source: Any, element: Any) -> None:
        for reference in element.iter(f"{W}headerReference", f"{W}footerReference"):
            link = source.part.rels[reference.get(f"{R}id")]
            if link.target_part not in self._adopted:
                self.add_styles(source, link.target_part.element)
                self._adopt(link.target_part)
            reference.set(f"{R}id", self.doc.part.relate_to(link.target_part, link.reltype))

    def _take_notes(self, source: Any, kind: str) -> None:
        """Comments or endnotes, which the library drops. They are numbered on from those that are there."""
        marks = list(source.element.iter(*(f"{W}{kind}{mark}" for mark in ("Reference", "RangeStart", "RangeEnd"))))
        if not marks or not (found := related(source, f"{kind}s")):
            return
        part, notes = found[0]
        added = [note for note in notes.iterfind(W + kind) if note.get(f"{W}type", "normal") == "normal"]
        own_part, own = next(iter(related(self.doc, f"{kind}s")), (part, notes))
        if own_part is part:
            self._adopt(part)
            self.doc.part.relate_to(part, f"{R[1:-1]}/{kind}s")
        else:
            shift = max((int(note.get(f"{W}id")) for note in own.iterfind(W + kind)), default=0) + 1
            for element in marks + added:
                element.set(f"{W}id", str(int(element.get(f"{W}id")) + shift))
            own.extend(added)
        for note in added:
            self.add_styles(source, note)
            for element in note.iter():
                element.attrib.pop(_PARAGRAPH_ID, None)  # The first file's threads of replies go by these.
                for name in [name for name in element.attrib if name.startswith(R) and own_part is not part]:
                    element.set(name, self._relink(part.rels[element.get(name)], own_part))
        if not hasattr(own_part, "element"):
            own_part._blob = serialize_part_xml(own)

    def _relink(self, link: Any, part: Any) -> str:
        if link.is_external:
            return str(part.relate_to(link.target_ref, link.reltype, is_external=True))
        if link.target_part not in self._adopted:
            self._adopt(link.target_part)
        return str(part.relate_to(link.target_part, link.reltype))

    def _adopt(self, part: Any) -> None:
        self._adopted.add(part)
        part.partname = PackURI(f"{part.partname.baseURI}/joined{len(self._adopted)}-{part.partname.filename}")
        taken = {other.partname for other in self.pkg.iter_parts()}
        while part.partname in taken:
            part.partname = PackURI(f"{part.partname.baseURI}/x{part.partname.filename}")
        for link in part.rels.values():
            if not link.is_external and link.target_part not in self._adopted:
                self._adopt(link.target_part)

    def retain_formatting_from_default_styles(self, source: Any) -> None:
        with contextlib.suppress(KeyError):  # It cannot find a built-in style that a file spells with a capital.
            super().retain_formatting_from_default_styles(source)
        for settings in source.element.xpath("//w:pPr/w:sectPr"):
            settings.getparent().append(settings)  # Word wants them last.
        # By now the library knows the file's styles, and has copied nothing.
        self._take_notes(source, "comment")
        self._take_notes(source, "endnote")

    def add_images(self, source: Any, element: Any) -> None:
        """The library takes only stored pictures, and not those that are linked."""
        linked = []
        for picture in element.iter("{*}blip"):
            link = source.part.rels.get(picture.get(f"{R}embed") or picture.get(f"{R}link"))
            if link and link.is_external:
                picture.attrib.pop(f"{R}embed", None)
                linked.append((picture, link))
        super().add_images(source, element)
        for picture, link in linked:
            picture.set(f"{R}link", self.doc.part.relate_to(link.target_ref, link.reltype, is_external=True))

    def fix_section_types(self, source: Any) -> None:
        """`merged` sees to the sections."""

    def fix_header_and_footers(self, source: Any) -> None:
        """Each file keeps its own."""


def merged(documents: list[tuple[Any, bool]]) -> Any:
    """Each comes with whether it has a page layout of its own. One without goes on in the layout before it."""
    (first, _), *others = documents
    composer, body = _Composer(first), first.element.body
    alternating = any(document.settings.odd_and_even_pages_header_footer for document, _ in documents)
    for document, _ in documents:
        document.element.body.get_or_add_sectPr()
        if alternating:
            _alternate(document)
    for document, laid_out in others:
        # Its bound fields would show the first file's title and data.
        etree.strip_elements(document.element, "{*}dataBinding")
        composer.preserve_styles = laid_out
        if not laid_out:
            first.add_page_break()
            composer.append(document)
            continue
        _stand_alone(document, first)
        _close_section(first)
        _close_section(document)
        composer.append(document)
        body.replace(body.sectPr, body.xpath("w:p/w:pPr/w:sectPr")[-1])
    return first


def _alternate(document: Any) -> None:
    """Whether even pages differ is set for a whole file, so where they did not, they get the same as odd ones."""
    if document.settings.odd_and_even_pages_header_footer:
        return
    document.settings.odd_and_even_pages_header_footer = True
    for reference in list(document.element.iter(f"{W}headerReference", f"{W}footerReference")):
        if (kind := reference.get(f"{W}type")) == "even":
            reference.getparent().remove(reference)
        elif kind == "default":
            reference.addnext(twin := copy.deepcopy(reference))
            twin.set(f"{W}type", "even")


def _stand_alone(document: Any, before: Any) -> None:
    """It starts on a new page, and inherits no header or footer."""
    opening = document.sections[0]
    if opening.start_type in (WD_SECTION.CONTINUOUS, WD_SECTION.NEW_COLUMN):
        opening.start_type = WD_SECTION.NEW_PAGE
    for name in _HEADERS_AND_FOOTERS:
        if any(not getattr(section, name).is_linked_to_previous for section in before.sections):
            getattr(opening, name).is_linked_to_previous = False


def _close_section(document: Any) -> None:
    """Only the last section's settings stand in the body. The others' stand in their last paragraph."""
    settings = document.element.body.sectPr
    last = settings.getprevious()
    if last is None or last.tag != f"{W}p" or last.find(f"{W}pPr/{W}sectPr") is not None:
        last = document.add_paragraph()._p
    last.set_sectPr(copy.deepcopy(settings))
