"""What an xlsx sheet holds beside its values: formulas, comments, links, hidden rows and columns, and drawings."""

import html
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO

from brain.core.base.phrases import shorten, some
from skills.spreadsheets.cells import LAST_COLUMN, column_number, letters, runs
from skills.spreadsheets.formats import Currencies, Formats
from skills.spreadsheets.references import copied

if TYPE_CHECKING:
    from skills.spreadsheets.package import Package

CHUNK, LONGEST_NOTE = 2**20, 2000
_SMALL_PARTS = re.compile(r".*\.rels|xl/(workbook|styles|persons/.*|.*omments?.*|drawings/[^/]*)\.xml")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")
_FORMULA = re.compile(rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b([^>]*?)(?:/>|>([^<]*))")
_SUM = re.compile(  # of cells in its own column
    rb'\br="([A-Z]+)(\d+)"[^>]*>\s*<f\b[^>]*>\+?(?:SUM\(|SUBTOTAL\((?:10)?9,)\$?\1\$?(\d+):\$?\1\$?(\d+)\)<'
)
_LINK = re.compile(rb"<(?:\w+:)?hyperlink\b([^>]*)>")
_ATTRIBUTE = re.compile(rb"""(?:\w+:)?(\w+)=(?:"([^"]*)"|'([^']*)')""")
_ADDRESS = re.compile(rb"""\br=["']([A-Z]+)(\d+)""")
_CORNER = re.compile(r"\$?([A-Z]+)\$?(\d+)")
_PREFIXES = re.compile(r"_xl(?:fn|ws|pm)\.")
_DRAWN = {"chart": "charts", "pic": "pictures"}
Sums = dict[int, tuple[int, bool]]  # by row, the column from 0 that sums its neighbours, and whether it heads them


@dataclass
class Marks:
    hidden_rows: dict[int, None] = field(default_factory=dict)
    hidden_columns: list[str] = field(default_factory=list)
    cells: defaultdict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # row, column
    drawn: list[str] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    currencies: Currencies = field(default_factory=dict)  # complete only where the formats differ
    sums: Sums = field(default_factory=dict)

    def hidden(self) -> list[str]:
        parts = [f"rows {some(runs(self.hidden_rows))}"] if self.hidden_rows else []
        if self.hidden_columns:
            parts.append(f"columns {some(self.hidden_columns)}")
        return [f"Hidden in the sheet, but included here: {'; '.join(parts)}."] if parts else []

    def notes(self) -> list[str]:
        """All that bears on a sum."""
        return self.hidden() + self.formats

    def note(self, address: str, text: str, rows: range) -> None:
        if (corner := _CORNER.match(address)) and int(corner[2]) in rows:
            self.cells[int(corner[2])].append((column_number(corner[1]), f"{address} {shorten(text, LONGEST_NOTE)}"))


def marks_of(file: BinaryIO, sheet: str, rows: range, *, sums: bool = False) -> Marks:
    """A sheet can be a gigabyte of XML, so it is searched as it unpacks, and never parsed."""
    from skills.spreadsheets.package import Package

    marks, formulas = Marks(), _Formulas(rows)
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        if "_rels/.rels" not in names:
            return marks
        package = Package({name: archive.read(name) for name in names if _SMALL_PARTS.fullmatch(name)}, changing=False)
        if not (part := package.sheets().get(sheet)) or part not in names:
            return marks
        formats = Formats(package)
        for chunk in chunks(archive, part):
            formats.find(chunk)
            # Plain cells have none of these letters, and one letter is far quicker to find than a word.
            if b"i" in chunk and b"hidden=" in chunk:
                _find_hidden(chunk, marks)
            if rows and b"f" in chunk and (b"<f" in chunk or b":f" in chunk):
                formulas.find(chunk)
            if sums and b"<f" in chunk:
                _find_sums(chunk, marks.sums)
            if rows and b"k" in chunk and b"hyperlink" in chunk:
                _find_links(chunk, package.addresses(part), marks, rows)
    marks.formats, marks.currencies = formats.notes(), formats.found
    if rows:
        formulas.note(marks)
        _find_comments(package, part, marks, rows)
        marks.drawn += _drawn(package, part)
    return marks


def chunks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Each ends between rows."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(CHUNK):
            if (end := block.rfind(b"row>")) < 0:
                rest += block
            else:
                yield rest + block[: end + 4]
                rest = block[end + 4 :]
    yield rest


def _attributes(tag: bytes) -> dict[str, str]:
    return {name.decode(): _text(one or other) for name, one, other in _ATTRIBUTE.findall(tag)}


def _text(xml: bytes) -> str:
    return html.unescape(xml.decode(errors="replace"))


def _find_hidden(chunk: bytes, marks: Marks) -> None:
    for found in _HIDDEN.finditer(chunk):
        tag = chunk[chunk.rfind(b"<", 0, found.start()) : chunk.find(b">", found.end())]
        if re.match(rb"<(\w+:)?row\b", tag) and (number := re.search(rb"""\br=["'](\d+)""", tag)):
            marks.hidden_rows[int(number[1])] = None
        elif re.match(rb"<(\w+:)?col\b", tag):
            first, last = (min(int(_attributes(tag).get(name, 1)), LAST_COLUMN) for name in ("min", "max"))
            marks.hidden_columns.append(letters(first) + (f" to {letters(last)}" if last > first else ""))


def _find_sums(chunk: bytes, sums: Sums) -> None:
    for column, *numbers in _SUM.findall(chunk):
        row, top, bottom = map(int, numbers)
        if 0 < top - row < 3 or 0 < row - bottom < 3:
            sums.setdefault(row, (column_number(column.decode()) - 1, top > row))


def _find_links(chunk: bytes, addresses: dict[str, str], marks: Marks, rows: range) -> None:
    for link in map(_attributes, _LINK.findall(chunk)):
        target = "#".join(filter(None, [addresses.get(link.get("id", "")), link.get("location")]))
        marks.note(link.get("ref", ""), f"links to {target}", rows)


class _Formulas:
    def __init__(self, rows: range) -> None:
        self._rows = rows
        self._shared: dict[str, tuple[int, int, str]] = {}
        self._found: dict[tuple[int, int], str] = {}  # by column and row
        self._unplaced = self._passed = False

    def find(self, chunk: bytes) -> None:
        for cell, kind, text in () if self._passed else _FORMULA.findall(chunk):
            if not (address := _ADDRESS.search(cell)):
                self._unplaced = True
                continue
            row = int(address[2])
            self._passed = row >= self._rows.stop
            if row not in self._rows and not (text and b"shared" in kind):
                continue
            column, formula, about = column_number(address[1].decode()), _text(text), _attributes(kind)
            if about.get("t") == "shared":
                top, left, first = self._shared.setdefault(about.get("si", ""), (row, column, formula))
                formula = formula or copied(first, row - top, column - left)
            if formula and row in self._rows:
                self._found[column, row] = _PREFIXES.sub("", formula)

    def note(self, marks: Marks) -> None:
        """A formula that is filled down is told once."""
        while self._found:
            (column, top), formula = next(iter(self._found.items()))
            bottom = top
            while self._found.get((column, bottom + 1)) == copied(formula, bottom + 1 - top):
                bottom += 1
            for row in range(top, bottom + 1):
                del self._found[column, row]
            further = " or beyond" if bottom + 1 == self._rows.stop else ""
            filled = f" (filled down to {letters(column)}{bottom}{further})" if bottom > top else ""
            marks.note(f"{letters(column)}{top}", f"={formula}{filled}", self._rows)
        if self._unplaced:
            marks.drawn.append("It has formulas that cannot be shown here.")


def _find_comments(package: "Package", part: str, marks: Marks, rows: range) -> None:
    persons = package.linked_xml(package.main, "person")
    people = {person.get("id"): person.get("displayName") for root in persons for person in root}
    threads = [c for root in package.linked_xml(part, "threadedComment") for c in root.iter("{*}threadedComment")]
    for comment in threads:
        author = people.get(comment.get("personId"), "someone")
        marks.note(comment.get("ref", ""), f"comment by {author}: {comment.findtext('{*}text', '')}", rows)
    threaded = {comment.get("ref") for comment in threads}  # Each also has a stand-in among the old comments.
    for root in package.linked_xml(part, "comments"):
        authors = {str(number): author.text for number, author in enumerate(root.iter("{*}author"))}
        for comment in root.iter("{*}comment"):
            text, author = "".join(t.text or "" for t in comment.iter("{*}t")), authors.get(comment.get("authorId"))
            if comment.get("ref") not in threaded:
                marks.note(comment.get("ref", ""), f"comment{f' by {author}' if author else ''}: {text}", rows)


def _drawn(package: "Package", part: str) -> list[str]:
    counts, notes = Counter[str](), []
    for root in package.linked_xml(part, "drawing"):
        counts.update({what: len(root.findall(f".//{{*}}{tag}")) for tag, what in _DRAWN.items()})
        for box in root.iter("{*}txBody"):
            if text := " ".join("".join(line.itertext("{*}t", with_tail=False)) for line in box.iter("{*}p")).strip():
                notes.append(f"A text box says: {shorten(text, 500)}")
    listed = " and ".join(f"{count} {what[:-1] if count == 1 else what}" for what, count in (+counts).items())
    if len(notes) > 10:
        notes[10:] = [f"It has {len(notes) - 10} more text boxes."]
    return [f"The sheet also has {listed}, which spreadsheet_render shows.", *notes] if listed else notes
