"""Replaces text in a deck, and in the links and properties that hold it too."""

import copy
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import qn

from brain.toolkit.formats.replacing import Link, Replacement, replace_all, still_held
from brain.toolkit.formats.symbols import as_shown

_PROPERTIES = ("title", "subject", "comments", "keywords", "category")


def shown(run: Any) -> str:
    """A run's text as it looks. The font for symbols applies only to codes from F000."""
    text = as_shown(run.text, run.xpath("string(a:rPr/a:latin/@typeface)"))
    font = run.xpath("string(a:rPr/a:sym/@typeface)")
    return "".join(as_shown(letter, font) if "\uf000" <= letter <= "\uf0ff" else letter for letter in text)


def replace(deck: Any, slides: list[Any], changes: list[Replacement]) -> str:
    """With all of the slides go their layouts and masters, and the deck's properties."""
    holders = [*slides, *(slide.notes_slide for slide in slides if slide.has_notes_slide)]
    properties = {}
    if len(slides) == len(deck.slides):
        holders += [page for master in deck.slide_masters for page in (master, *master.slide_layouts)]
        properties = {name: [text] for name in _PROPERTIES if (text := getattr(deck.core_properties, name))}
    # A line break parts a paragraph, so that no match reaches over one.
    lines: list[list[Any]] = []
    for node in (node for holder in holders for node in holder.element.iter(qn("a:p"), qn("a:br"), qn("a:r"))):
        if node.tag != qn("a:r"):
            lines.append([])
        elif not node.xpath("ancestor::p:sp[p:nvSpPr/p:nvPr/p:ph[not(@type='ftr')]][not(/p:sld | /p:notes)]"):
            lines[-1].append(node)  # A layout's prompts, such as "Click to edit", are on no slide.
    texts = [list(map(shown, runs)) for runs in lines]
    links = [(holder.part, *link) for holder in holders for link in _links(holder)]
    remarks = replace_all(texts, changes, [link for *_, link in links], list(properties.values()))
    for part, name, nodes, link in links:
        if link.address != (old := part.rels[name]).target_ref:
            part.rels.pop(name)
            for node in nodes:
                node.set(qn("r:id"), part.relate_to(link.address, old.reltype, is_external=True))
    for runs, pieces in zip(lines, texts, strict=True):
        for run, piece in zip(runs, pieces, strict=True):
            if piece != shown(run):
                _rewrite(run, piece)
    for name, (text,) in properties.items():
        setattr(deck.core_properties, name, text[:255])
    related = (link for slide in slides for link in slide.part.rels.values())
    unedited = [link.target_part for link in related if link.reltype.endswith(("/chart", "/diagramData"))]
    return remarks + still_held(changes, [parse_xml(part.blob) for part in unedited])


def _links(holder: Any) -> list[tuple[str, list[Any], Link]]:
    nodes: dict[str, list[Any]] = {}
    for node in holder.element.iter(qn("a:hlinkClick")):
        if (target := holder.part.rels.get(name := node.get(qn("r:id")))) and target.is_external:
            nodes.setdefault(name, []).append(node)
    links = []
    for name, own in nodes.items():
        text = "".join(text for node in own for text in node.getparent().getparent().xpath("a:t/text()"))
        links.append((name, own, Link(text, holder.part.rels[name].target_ref)))
    return links


def _rewrite(run: Any, text: str) -> None:
    if shown(run) != run.text:  # New letters in a font such as Symbol would show as other signs.
        for font in run.xpath("a:rPr/a:latin | a:rPr/a:sym"):
            font.getparent().remove(font)
    run.text, *others = text.split("\n")
    for line in reversed(others):
        run.addnext(following := copy.deepcopy(run))
        following.text = line
        run.addnext(run.makeelement(qn("a:br")))
