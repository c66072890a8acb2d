"""Adds, moves and deletes slides. A slide is a part of its own, so its notes, charts and links go with it."""

from collections.abc import Sequence
from typing import Any

from lxml import etree  # type: ignore[import-untyped]
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from skills.presentations.building import add_slides
from skills.presentations.slides import Changes


def sections(deck: Any) -> dict[int, Any]:
    """Each slide's section, by the slide's id."""
    found = deck.element.iterfind(".//{*}sectionLst/{*}section")
    return {int(member.get("id")): section for section in found for member in section.iter("{*}sldId")}


def _order(count: int, changes: Changes) -> list[int]:
    """The old numbers in their new order, with the deleted. Added slides have the numbers past `count`."""
    placed = [(move.slide, move.after) for move in changes.move]
    moved = [slide for slide, _ in placed]
    if len({*moved, *changes.delete}) < len(moved) + len(set(changes.delete)):
        raise Problem("Nothing was changed: a slide is moved twice, or both moved and deleted.")
    added = range(count + 1, count + 1 + len(changes.add))
    placed += [(number, changes.after) for number in added if changes.after is not None]
    followers: dict[int, list[int]] = {}
    for slide, after in placed:
        followers.setdefault(after, []).append(slide)
    staying = sorted({*range(count + 1), *added} - {slide for slide, _ in placed})
    order, waiting = [], staying[::-1]
    while waiting:
        order.append(number := waiting.pop())
        waiting += followers.get(number, [])[::-1]
    if len(order) <= count + len(added):
        raise Problem("Nothing was changed: a slide is to follow itself, or two each other. Move just one of them.")
    return order[1:]


def arrange(deck: Any, changes: Changes, paths: Paths) -> str:
    count, remarks = len(deck.slides), ""
    order = [number for number in _order(count, changes) if number not in changes.delete]
    if not order:
        raise Problem("Nothing was changed: a deck needs at least one slide.")
    if changes.add:
        near = deck.slides[max(count if changes.after is None else changes.after, 1) - 1] if count else None
        remarks = add_slides(deck, near.slide_layout.slide_master if near else deck.slide_master, changes.add, paths)
    entries, slides = list(listed := deck.slides._sldIdLst), list(deck.slides)
    listed[:] = [entries[number - 1] for number in order]
    placed = {*range(count + 1, len(entries) + 1), *(move.slide for move in changes.move)}
    _regroup(deck, [(entries[number - 1].id, number in placed) for number in order])
    gone = sorted(set(changes.delete))
    remarks += _unlink(deck, {slides[number - 1].part for number in gone}, [slides[number - 1] for number in order])
    _drop_summary(deck)
    names = [str(number) if number <= count else "new" for number in order]
    return f" The order, by the old numbers, is now {_ranges(names)}.{remarks}"


def _ranges(names: Sequence[str]) -> str:
    spans: list[list[str]] = []
    for name in names:
        if spans and name.isdigit() and spans[-1][-1] == str(int(name) - 1):
            spans[-1][1:] = [name]
        else:
            spans.append([name])
    return ", ".join(map("-".join, spans))


def _regroup(deck: Any, slides: list[tuple[int, bool]]) -> None:
    """A slide that was placed joins the section of the one before it, since a section's slides must be in a row."""
    if not (homes := sections(deck)):
        return
    section = next((homes[name] for name, placed in slides if not placed and name in homes), next(iter(homes.values())))
    for members in (each.find("{*}sldIdLst") for each in set(homes.values())):
        del members[:]
    for name, placed in slides:
        section = section if placed else homes.get(name, section)
        members = section.find("{*}sldIdLst")
        etree.SubElement(members, members.tag.removesuffix("Lst"), id=str(name))


def _unlink(deck: Any, gone: set[Any], kept: list[Any]) -> str:
    """A deleted slide stays in the file for as long as any part links to it, as a custom show or a button does."""
    numbers, buttons = {slide.part: number for number, slide in enumerate(kept, 1)}, set[int]()
    for part in list(deck.part.package.iter_parts()):
        names = [name for name, link in part.rels.items() if not link.is_external and link.target_part in gone]
        if not names or part in gone:
            continue
        xml = part._element if hasattr(part, "_element") else parse_xml(part.blob)
        for node in list(xml.iter()):
            if any("}" in key and value in names for key, value in node.items()):  # such as r:id
                node.getparent().remove(node)
        part._blob = etree.tostring(xml, encoding="UTF-8", standalone=True)  # for those kept only as bytes
        for name in names:
            part.rels.pop(name)
        buttons |= {numbers[part]} if part in numbers else set()
    return f" Links to deleted slides were removed from slides {sorted(buttons)}." if buttons else ""


def _drop_summary(deck: Any) -> None:
    """The file's properties list the slides' titles, deleted ones too. PowerPoint writes them anew."""
    for link in deck.part.package._rels.values():
        if link.reltype == RELATIONSHIP_TYPE.EXTENDED_PROPERTIES:
            xml = parse_xml(link.target_part.blob)
            etree.strip_elements(xml, *(f"{{*}}{name}" for name in ("TitlesOfParts", "HeadingPairs", "Slides")))
            link.target_part._blob = etree.tostring(xml, encoding="UTF-8", standalone=True)
