"""Replaces text in a Word document, and in what would bring the old text back: links, properties and bound data."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from docx.opc.oxml import serialize_part_xml
from docx.oxml import OxmlElement
from lxml import etree  # type: ignore[import-untyped]

from brain.toolkit.formats.replacing import Link, Replacement, replace_all, still_held
from skills.documents.word_reader import CHARACTERS, font_of, related, shown
from skills.documents.word_xml import R, W

_PROPERTIES = "title subject description keywords category Company Manager lpwstr".split()
_BUILT_IN_STORES = {"{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "core", "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "app"}
_FIELD_LINK = re.compile(r'HYPERLINK +"([^"]+)"')


def atoms_of(paragraph: Any) -> list[Any]:
    """A paragraph's own text, without deleted text or that of text boxes inside it."""
    atoms = paragraph.iter(f"{W}t", f"{W}sym", *CHARACTERS)
    others = (f"{W}p", f"{W}pPr", f"{W}del", f"{W}moveFrom")
    return [atom for atom in atoms if next(atom.iterancestors(*others)) is paragraph]


def text_of(holder: Any) -> str:
    paragraphs = list(holder.iter(f"{W}p"))
    if not paragraphs:
        return "".join(map(shown, holder.iter(f"{W}t")))
    return "\n".join("".join(map(shown, atoms_of(paragraph))) for paragraph in paragraphs)


class Package:
    """The XML of a document's parts. The library keeps some only as bytes, which `editing` writes back."""

    def __init__(self, document: Any) -> None:
        self.document = document
        beside_the_body = related(document, "header", "footer", "footnotes", "endnotes")
        self.texts = [(document.part, document.element), *beside_the_body]
        self.properties = related(document, "core-properties", "extended-properties", "custom-properties")
        self.data = related(document, "customXml")

    def each(self, *tags: str) -> list[Any]:
        return [node for _, xml in self.texts for node in xml.iter(*tags)]

    def bound_to(self, binding: Any) -> Any:
        """The element that a content control shows, or None."""
        store = binding.get(f"{W}storeItemID", "").upper()
        stores = [xml for part, xml in self.properties if part.partname.endswith(f"/{_BUILT_IN_STORES.get(store)}.xml")]
        for part, xml in self.data:
            if any(store.encode() in link.target_part.blob.upper() for link in part.rels.values()):
                stores.append(xml)
        prefixes = dict(re.findall(r"""xmlns:(\w+)=['"]([^'"]+)""", binding.get(f"{W}prefixMappings", "")))
        with contextlib.suppress(etree.XPathError, IndexError, TypeError):
            found = stores[0].getroottree().xpath(binding.get(f"{W}xpath"), namespaces=prefixes)[0]
            return found if etree.iselement(found) else None
        return None


@contextlib.contextmanager
def editing(document: Any) -> Iterator[Package]:
    """Word fills a bound content control from its data on opening, so the data must follow an edit of the text."""
    package, controls = Package(document), []
    for control in package.each(f"{W}sdt"):
        binding = control.find(f"{W}sdtPr/{{*}}dataBinding")
        held = None if binding is None else package.bound_to(binding)
        controls.append((control, text_of(control), binding, held, "" if held is None else held.text or ""))
    yield package
    for control, before, binding, held, stored in controls:
        if (now := text_of(control)) == before:
            continue
        was_empty = _fill_placeholder(control)
        for date in control.iterfind(f"{W}sdtPr/{W}date"):
            date.attrib.pop(f"{W}fullDate", None)
        if held is not None and (stored == before or (was_empty and control.find(f"{W}sdtPr/{W}text") is not None)):
            held.text = now
        elif binding is not None:  # The data is in another form than the text, as a date's is.
            binding.getparent().remove(binding)
    for part, xml in (*package.texts[1:], *package.properties, *package.data):
        part._blob = serialize_part_xml(xml)


def _fill_placeholder(control: Any) -> bool:
    marks = control.findall(f"{W}sdtPr/{W}showingPlcHdr")
    grey = [style for style in control.iter(f"{W}rStyle") if style.get(f"{W}val") == "PlaceholderText"]
    for node in (marks + grey) if marks else ():
        node.getparent().remove(node)
    return bool(marks)


def replace(package: Package, changes: list[Replacement]) -> str:
    paragraphs = [atoms_of(paragraph) for paragraph in package.each(f"{W}p")]
    texts = [list(map(shown, atoms)) for atoms in paragraphs]
    art = [(node, [node.get("string")]) for node in package.each("{*}textpath") if node.get("string")]
    tags = [f"{{*}}{name}" for name in _PROPERTIES]
    properties = [(node, [node.text]) for _, xml in package.properties for node in xml.iter(*tags) if node.text]
    variables = [(node, [node.get(f"{W}val", "")]) for node in package.document.settings.element.iter(f"{W}docVar")]
    links, fields = list(_links(package)), list(_field_links(package))
    remarks = replace_all(
        texts + [text for _, text in art],
        changes,
        [link for _, _, link in links] + [link for _, _, _, link in fields],
        [text for _, text in (*properties, *variables)],
    )
    for atoms, pieces in zip(paragraphs, texts, strict=True):
        _rewrite(atoms, pieces)
    for node, (text,) in art:
        node.set("string", text)
    for node, (text,) in properties:
        node.text = text
    for node, (text,) in variables:
        node.set(f"{W}val", text)
    for part, node, link in links:
        if link.address != (old := part.rels[name := node.get(f"{R}id")]).target_ref:
            node.set(f"{R}id", part.relate_to(link.address, old.reltype, is_external=True))
            if not any(other is not node and other.get(f"{R}id") == name for owner, other, _ in links if owner is part):
                del part.rels[name]
    for nodes, code, old_address, link in fields:
        if link.address != old_address:
            _set_code(nodes, code.replace(f'"{old_address}"', f'"{link.address}"', 1))
    unedited = [xml for _, xml in related(package.document, "chart", "diagramData", "comments")]
    return remarks + still_held(changes, unedited)


def _rewrite(atoms: list[Any], pieces: list[str]) -> None:
    changed = [atom for atom, new in zip(atoms, pieces, strict=True) if new != shown(atom)]
    # New letters in a font such as Symbol would show as other signs, so the run gives that font up.
    symbolic = [run for atom in changed if font_of(run := atom.getparent())]
    for atom, new in zip(atoms, pieces, strict=True):
        if atom in changed or atom.getparent() in symbolic:
            (run := OxmlElement("w:r")).text = new
            for made in list(run):
                atom.addprevious(made)
            atom.getparent().remove(atom)
    for run in symbolic:
        etree.strip_elements(run, f"{W}rFonts")


def _links(package: Package) -> Iterator[tuple[Any, Any, Link]]:
    for part, xml in package.texts:
        for node in xml.iter(f"{W}hyperlink", "{*}hlinkClick"):
            if (target := part.rels.get(node.get(f"{R}id"))) and target.is_external:
                yield part, node, Link(text_of(node), target.target_ref)


def _field_links(package: Package) -> Iterator[tuple[list[Any], str, str, Link]]:
    """Links written as fields, whose code may be split over several runs."""
    fields = [([node], node.get(f"{W}instr", ""), text_of(node)) for node in package.each(f"{W}fldSimple")]
    begun: list[list[Any]] = []
    for node in package.each(f"{W}fldChar", f"{W}instrText", f"{W}t"):
        if (step := node.get(f"{W}fldCharType")) == "begin":
            begun.append([])
        elif begun and step == "end":
            codes = [held for held in begun[-1] if held.tag == f"{W}instrText"]
            words = "".join(shown(held) for held in begun.pop() if held.tag == f"{W}t")
            fields.append((codes, "".join(code.text or "" for code in codes), words))
        elif begun:
            begun[-1].append(node)
    for nodes, code, words in fields:
        if address := _FIELD_LINK.search(code):
            yield nodes, code, address[1], Link(words, address[1])


def _set_code(nodes: list[Any], code: str) -> None:
    if nodes[0].tag == f"{W}fldSimple":
        nodes[0].set(f"{W}instr", code)
        return
    for node in nodes:
        node.text, code = code, ""
        node.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
