"""What belongs to a whole PDF and not to its pages, and so must be carried into a copy of some of them."""

from collections.abc import Sequence
from typing import Any

from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, TextStringObject

_SETTINGS = ("/Lang", "/Metadata", "/OutputIntents", "/PageLayout", "/ViewerPreferences")


def attachments(reader: Any) -> list[tuple[str, Any]]:
    """Each attached file's name and entry."""
    found, seen = [], set()
    nodes = [entry(reader.root_object, "/Names", "/EmbeddedFiles")]
    while nodes:
        if (node := nodes.pop()) and id(node) not in seen:
            seen.add(id(node))
            names = entry(node, "/Names") or []
            found += [(str(name), file) for name, file in zip(names[::2], names[1::2], strict=False)]
            nodes += [kid.get_object() for kid in entry(node, "/Kids") or []]
    return found


def entry(holder: Any, *keys: str) -> Any:
    """What lies at these keys, or None. Unlike `get`, it follows references."""
    for key in keys:
        holder = holder[key] if isinstance(holder, DictionaryObject) and key in holder else None
    return holder


def carry(writer: PdfWriter, parts: Sequence[tuple[Any, list[int]]], *, files: bool = True) -> str:
    """`parts` are the readers with the numbers of their pages, as the writer has them. Says what was not carried."""
    readers, root = [reader for reader, _ in parts], writer.root_object
    if len(readers) == 1:
        writer.add_metadata(readers[0].metadata or {})
        for key in _SETTINGS:
            if key in readers[0].root_object and (files or key != "/Metadata"):
                root[NameObject(key)] = readers[0].root_object.raw_get(key).clone(writer)
    _layers(writer, readers)
    _page_labels(writer, parts)
    attached = [pair for reader in readers for pair in attachments(reader)]
    remarks, names = "", ", ".join(name[:60] for name, _ in attached[:5])
    if attached and files:
        _attach(writer, attached)
        remarks = f" It keeps the attached files ({names})."
    elif attached:
        remarks = f" The attached files ({names}) are left out."
    if any("/StructTreeRoot" in reader.root_object for reader in readers):
        remarks += " The tags for screen readers could not be carried along."
    return remarks


def _attach(writer: PdfWriter, attached: list[tuple[str, Any]]) -> None:
    entries: dict[str, Any] = {}
    for name, file in attached:
        while name in entries:
            name += "+"
        entries[name] = file.clone(writer)
    names = ArrayObject(item for name in sorted(entries) for item in (TextStringObject(name), entries[name]))
    trees = writer.root_object.setdefault(NameObject("/Names"), DictionaryObject()).get_object()
    trees[NameObject("/EmbeddedFiles")] = DictionaryObject({NameObject("/Names"): names})
    # An electronic invoice's XML is found through this list.
    if associated := [file for file in entries.values() if "/AFRelationship" in file.get_object()]:
        writer.root_object[NameObject("/AF")] = ArrayObject(associated)


def _layers(writer: PdfWriter, readers: list[Any]) -> None:
    """Without their settings, hidden layers would show."""
    layered = [found for reader in readers if (found := entry(reader.root_object, "/OCProperties"))]
    if not layered:
        return
    first, *others = (settings.clone(writer) for settings in layered)
    for other in others:
        first[NameObject("/OCGs")] = ArrayObject([*(entry(first, "/OCGs") or []), *(entry(other, "/OCGs") or [])])
        for key in ("/ON", "/OFF", "/Order", "/AS") if "/D" in first else ():
            both = [*(entry(first, "/D", key) or []), *(entry(other, "/D", key) or [])]
            first["/D"][NameObject(key)] = ArrayObject(both)
    writer.root_object[NameObject("/OCProperties")] = first


def _page_labels(writer: PdfWriter, parts: Sequence[tuple[Any, list[int]]]) -> None:
    """Viewers show these, such as "iv", in place of the page's position."""
    if len(parts) > 1 or "/PageLabels" not in (reader := parts[0][0]).root_object:
        return
    labels, numbers = reader.page_labels, ArrayObject()
    for at, number in enumerate(parts[0][1]):
        numbers += [NumberObject(at), DictionaryObject({NameObject("/P"): TextStringObject(labels[number - 1])})]
    writer.root_object[NameObject("/PageLabels")] = DictionaryObject({NameObject("/Nums"): numbers})
