"""An xlsx file as its parts. Only the parts that an edit touches are rewritten, so nothing else can be lost."""

import contextlib
import io
import itertools
import posixpath
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from brain.core.base.errors import Problem

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINK_ID = f"{{{LINKS}}}id"
LARGEST_MB = 100
BOOK_ORDER = """fileVersion fileSharing workbookPr AlternateContent revisionPtr workbookProtection bookViews sheets
    functionGroups externalReferences definedNames calcPr""".split()
_NO_LINKS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_PARSER = etree.XMLParser(resolve_entities=False)
Element = Any


def add(parent: Element, tag: str, /, **attributes: object) -> Element:
    name = etree.QName(etree.QName(parent).namespace, tag)
    return etree.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})


def child(parent: Element, tag: str, order: Sequence[str] = ()) -> Element:
    """Finds it or makes it. Excel refuses a file whose elements are out of order."""
    if (found := parent.find(f"{{*}}{tag}")) is None:
        earlier = order[: order.index(tag)] if order else ()
        place = max((n for n, other in enumerate(parent, 1) if str(other.tag).split("}")[-1] in earlier), default=0)
        parent.insert(place, found := add(parent, tag))
    return found


def formulas_in(sheet: Element) -> list[Element]:
    """Those of its cells."""
    return [formula for data in sheet.iterchildren("{*}sheetData") for formula in data.iter("{*}f")]


def _links_name(owner: str) -> str:
    return posixpath.join(posixpath.dirname(owner), "_rels", posixpath.basename(owner) + ".rels")


def _unpacked(content: bytes, changing: bool) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if changing and sum(part.file_size for part in archive.infolist()) > LARGEST_MB << 20:
            raise Problem(f"The workbook unpacks to over {LARGEST_MB} MB, too much to change. Make a new one.")
        return {name.replace("\\", "/"): archive.read(name) for name in archive.namelist()}


class Package:
    def __init__(self, content: bytes | dict[str, bytes], *, changing: bool = True) -> None:
        """`content` is the file, or those of its parts that are needed."""
        self.parts = content if isinstance(content, dict) else _unpacked(content, changing)
        self._trees: dict[str, Element] = {}
        self.main = next(iter(self.linked("", "officeDocument").values()), "")
        if changing and (not self.main.endswith(".xml") or self.xml(self.main).tag != f"{{{MAIN}}}workbook"):
            raise Problem("Only ordinary xlsx and xlsm workbooks can be changed without loss. Save this one as xlsx.")
        if changing and any(name.startswith("_xmlsignatures/") for name in self.parts):
            raise Problem("The workbook is signed, and a change would void the signature. Ask for an unsigned copy.")
        self.workbook = self.xml(self.main)

    def xml(self, name: str) -> Element:
        if name not in self._trees:
            self._trees[name] = etree.fromstring(self.parts[name], _PARSER)
        return self._trees[name]

    @contextlib.contextmanager
    def visiting(self, name: str) -> Iterator[Element]:
        """As `xml`, for a part that may need no change, and then keeps its bytes."""
        known, root = name in self._trees, self.xml(name)
        before = None if known else etree.tostring(root)
        yield root
        if before is not None and before == etree.tostring(root):
            self.close(name)

    def close(self, name: str) -> None:
        """The part keeps its bytes, whatever was done to its tree."""
        del self._trees[name]

    def is_open(self, name: str) -> bool:
        """If so, its bytes may be out of date."""
        return name in self._trees

    def counts_from_1904(self) -> bool:
        return bool(self.workbook.xpath("*[@date1904='1' or @date1904='true']"))

    def addresses(self, owner: str) -> dict[str, str]:
        """Where its hyperlinks lead, by their id."""
        return self._targets(owner, "hyperlink")

    def linked(self, owner: str, kind: str) -> dict[str, str]:
        """The names of parts, by their link's id."""
        folder, targets = "/" + posixpath.dirname(owner), self._targets(owner, kind)
        return {key: posixpath.normpath(posixpath.join(folder, path)).lstrip("/") for key, path in targets.items()}

    def linked_xml(self, owner: str, kind: str) -> list[Element]:
        return [self.xml(name) for name in self.linked(owner, kind).values() if name in self.parts]

    def _targets(self, owner: str, kind: str) -> dict[str, str]:
        links = self.xml(name) if (name := _links_name(owner)) in self.parts else []
        return {link.get("Id"): link.get("Target") for link in links if link.get("Type", "").endswith(f"/{kind}")}

    def add_part(self, owner: str, kind: str, content_type: str, content: bytes) -> tuple[str, str]:
        """Returns its name, and the id by which its owner refers to it."""
        taken = {name.lower() for name in self.parts}
        stem = f"xl/{kind}s/{kind.removeprefix('work')}"
        name = next(name for n in itertools.count(1) if (name := f"{stem}{n}.xml") not in taken)
        self.parts[name] = content
        full_type = f"application/vnd.openxmlformats-officedocument.{content_type}+xml"
        add(self.xml("[Content_Types].xml"), "Override", PartName=f"/{name}", ContentType=full_type)
        self.parts.setdefault(_links_name(owner), _NO_LINKS.encode())
        links = self.xml(_links_name(owner))
        used = {link.get("Id") for link in links}
        link = next(link for n in itertools.count(1) if (link := f"rId{n}") not in used)
        target = posixpath.relpath(f"/{name}", "/" + posixpath.dirname(owner))
        add(links, "Relationship", Id=link, Type=f"{LINKS}/{kind}", Target=target)
        return name, link

    def sheets(self) -> dict[str, str | None]:
        """The part of each sheet. A chart sheet has none here."""
        parts = self.linked(self.main, "worksheet")
        return {sheet.get("name"): parts.get(sheet.get(LINK_ID)) for sheet in child(self.workbook, "sheets")}

    def add_sheet(self, name: str) -> str:
        content = f'<worksheet xmlns="{MAIN}" xmlns:r="{LINKS}"><sheetData/></worksheet>'.encode()
        part, link = self.add_part(self.main, "worksheet", "spreadsheetml.worksheet", content)
        sheets = child(self.workbook, "sheets")
        number = max(int(sheet.get("sheetId")) for sheet in sheets) + 1
        add(sheets, "sheet", name=name, sheetId=number).set(LINK_ID, link)
        return part

    def drop_calculation_order(self) -> None:
        """Excel rebuilds it, but calls the file damaged if it lists a cell that no longer has a formula."""
        for link, name in self.linked(self.main, "calcChain").items():
            self.parts.pop(name, None)
            for index in (self.xml(_links_name(self.main)), self.xml("[Content_Types].xml")):
                index[:] = [entry for entry in index if entry.get("Id") != link and entry.get("PartName") != f"/{name}"]

    def retype(self, content_type: str) -> str:
        """Sets the workbook's kind, and returns the one that it had."""
        types = self.xml("[Content_Types].xml")
        entry = next((entry for entry in types if entry.get("PartName") == f"/{self.main}"), None)
        if entry is None:
            entry = add(types, "Override", PartName=f"/{self.main}", ContentType=content_type)
        before: str = entry.get("ContentType")
        entry.set("ContentType", content_type)
        return before

    def formulas(self) -> Iterator[str]:
        return (entry.text or "" for part in self.sheets().values() if part for entry in self.xml(part).iter("{*}f"))

    def has_formulas(self) -> bool:
        return next(self.formulas(), None) is not None

    def content(self, *, packed: bool = True) -> bytes:
        """Packing is wasted on a copy that is only read."""
        compression = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
        with zipfile.ZipFile(result := io.BytesIO(), "w", compression) as archive:
            for name, data in self.parts.items():
                if name in self._trees:
                    data = etree.tostring(self._trees[name], xml_declaration=True, encoding="UTF-8", standalone=True)
                archive.writestr(name, data)
        return result.getvalue()
