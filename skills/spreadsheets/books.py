"""Opens a file by what it holds, whatever its name says."""

import contextlib
import functools
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import python_calamine as calamine

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from brain.toolkit.formats.decoding import guess_note
from brain.toolkit.formats.files import open_file
from brain.toolkit.formats.kinds import COMPOUND, TEXTS, ZIP, kind_of, wrong_kind
from skills.spreadsheets.delimited import Delimited, encoding_in
from skills.spreadsheets.exports import Export, read_export
from skills.spreadsheets.formats import Currencies, currency_notes, has_padding, padded, padded_cells
from skills.spreadsheets.marks import Marks, Sums, marks_of
from skills.spreadsheets.ods import CONTENT, Ods, currencies_in
from skills.spreadsheets.repairs import needs_repair, repaired
from skills.spreadsheets.xls import Xls, marked

LARGEST_MB, LARGEST_UNPACKED_MB = 100, 1000
LARGEST_WITH_MERGES_MB = 2  # Finding merged cells takes a second pass, and larger files are exports without any.
LONGEST_WITH_SUMS = 5000  # rows; the same holds for the formulas that mark a total
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NO_VALUE = re.compile(rb'(?<!t="str")><f[ >][^<]*</f>(?:<v ?/>|<v></v>)</c>|</f></c>')
_ZERO = re.compile(rb"\A(?!.*</f><v>(?!0<)).*</f><v>0<", re.DOTALL)
_STALE = re.compile(rb'calcCompleted="(0|false)"')
_XLS_PASSWORD = re.compile(rb"\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?\x2f\0", re.DOTALL)  # BOF, then FILEPASS
_BARE_XLS = re.compile(rb"\x09[\0\2\4\x08][\4\6\x08\x10]\0")  # BOF, with no compound file around it
_PARTS = {
    "tables": "a table's name and style",
    "drawings": "a sheet's charts, pictures or text boxes",
    "charts": "a chart",
}
_LINKED_PART = re.compile(rf"""Target=["'](?:\.\.|/xl)/(({"|".join(_PARTS)})/[\w.]+\.xml)["']""")
_COPY = "make an xlsx copy with spreadsheet_convert"
Rows = Callable[[], Iterator[list[Any]]]


class OldWorkbook(Problem):
    """Only LibreOffice reads it."""

    kind = "xls"


class ProtectedWorkbook(OldWorkbook):
    """Excel also encrypts an xls file that is only protected against changes, with a key that LibreOffice knows."""

    kind = "protected xls"


@dataclass
class Grid:
    """`rows()` starts at cell A1 each time."""

    name: str
    rows: Rows
    delimited: bool = False
    merged: Sequence[tuple[int, int, int]] = ()  # top and bottom row, and the column from 0
    header_row: int | None = None  # where the format settles it, and every other row is data
    sums: Sums = field(default_factory=dict)


def _lost_parts(archive: zipfile.ZipFile) -> list[str]:
    """Some programs drop a part of a workbook, and keep the link to it."""
    names = {name.lower() for name in archive.namelist()}
    links = (
        archive.read(name) for name in archive.namelist() if re.fullmatch(r"xl/(worksheets|drawings)/.*\.rels", name)
    )
    found = (match for text in links for match in _LINKED_PART.finditer(text.decode(errors="replace")))
    lost = dict.fromkeys(_PARTS[match[2]] for match in found if f"xl/{match[1]}".lower() not in names)
    return [f"Left out, because the file has lost it: {what}. The cells are whole." for what in lost]


class Book:
    def __init__(self, path: Path, content: bytes | None = None, *, encoding: str = "") -> None:
        """`content` is a workbook that is not saved yet."""
        self.path = path
        self.notes: list[str] = []
        self.lost: list[str] = []  # those of the notes that say what the file lacks
        self.text: Delimited | None = None
        self.export: Export | None = None
        self.is_xlsx, self._content = False, content
        self._computed_content = b""
        self._xls: Xls | None = None
        self._ods: Ods | None = None
        self._sheet: calamine.CalamineSheet | None = None  # the latest, which is often asked for again
        self._padded, self._merges = b"", False  # the whole file, if it has such formats
        self.names, self.hidden = [path.stem], list[str]()
        with self._file() as file:
            head, kind = file.read(4), kind_of(file)
        # The library reads some old workbooks that are not quite in order, and says what is wrong with the rest.
        if kind not in ("workbook", "compound", "damaged", "binary", *TEXTS):
            raise wrong_kind(path, kind)
        if _BARE_XLS.match(head):
            raise OldWorkbook(f"{path.name} is in the format of an early Excel. To read it, {_COPY}.")
        if head in (ZIP, COMPOUND):
            with self._explained():
                self._book = self._open(head)
            sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            self.names = [sheet.name for sheet in sheets]
            self.hidden = [sheet.name for sheet in sheets if sheet.visible != calamine.SheetVisibleEnum.Visible]
            if not sheets:
                raise Problem(f"{path.name} has no sheet of cells that can be read. Save it again as xlsx.")
            self.notes += self._xls.notes(path.name, self._book.sheet_names) if self._xls else []
            return
        found = encoding_in(path, encoding)
        if not encoding and (note := guess_note(found)):
            self.notes.append(f"{note} If its letters look wrong, pass encoding.")
        if export := read_export(path, found):
            self.export, self.names = export, list(export.sheets)
            self.notes += export.notes
            return
        self.text = Delimited(path, found)
        if path.suffix.lower() in WORKBOOKS:
            self.notes.append(f"{path.name} is plain text in spite of its name, and is read as CSV.")

    def _file(self) -> BinaryIO:
        return io.BytesIO(self._content) if self._content else open_file(self.path)

    def _open(self, head: bytes) -> calamine.CalamineWorkbook:
        """Excel opens zips whose names have backslashes or whose headers disagree, so those are packed anew."""
        with self._file() as file:
            checked = self._checked(file, head)
            if head == COMPOUND:
                return calamine.CalamineWorkbook.from_filelike(checked)
            if not any("\\" in name for name in zipfile.ZipFile(file).namelist()):
                checked.seek(0)
                with contextlib.suppress(calamine.CalamineError):
                    return calamine.CalamineWorkbook.from_filelike(checked)
            file.seek(0)
            self._content = repaired(file.read())
        self.notes.clear()
        return calamine.CalamineWorkbook.from_filelike(self._checked(self._file(), head))

    def content(self) -> bytes:
        """With its values, if it was saved without."""
        with self._file() as file:
            return self._computed_content or file.read()

    def _checked(self, file: BinaryIO, head: bytes) -> BinaryIO:
        name = self.path.name
        self._merges = file.seek(0, 2) <= LARGEST_WITH_MERGES_MB << 20
        if file.tell() > LARGEST_MB << 20:
            raise Problem(f"{name} is over the limit of {LARGEST_MB} MB for a workbook. Save its sheets as CSV.")
        file.seek(0)
        if head == COMPOUND:
            data = file.read()
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise calamine.PasswordError
            if _XLS_PASSWORD.search(data):
                raise ProtectedWorkbook(f"{name} is protected or encrypted. To read it if it has no password, {_COPY}.")
            self._xls = Xls(data)
            return io.BytesIO(data)
        with zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            if sum(part.file_size for part in parts) > LARGEST_UNPACKED_MB << 20:
                raise Problem(f"{name} unpacks to over {LARGEST_UNPACKED_MB} MB, the limit. Save its sheets as CSV.")
            main = b"".join(archive.open(part).read(2**20) for part in parts if part.filename == "xl/workbook.xml")
            self.is_xlsx = bool(main)
            if CONTENT in archive.namelist():
                self._ods, self._merges = Ods(archive), False  # The library finds no merged cells in ods.
                if self._ods.lacks_values:
                    self.notes.append(f"Some formulas have no stored value, and look empty. To compute them, {_COPY}.")
            self.lost = _lost_parts(archive) if main else []
            self.notes += self.lost
            if main and has_padding(archive):
                file.seek(0)
                self._padded = file.read()
            if _STALE.search(main):
                self.notes.append("Formulas' values are stale or missing until Excel opens and saves this file.")
                uncomputed = False
            else:
                # Some scripts store 0 for every formula, and ask the program that opens the file to compute them.
                lacking = (_NO_VALUE, _ZERO) if b'fullCalcOnLoad="1"' in main else (_NO_VALUE,)
                sheets = (archive.open(part).read(2**20) for part in parts if "worksheets/" in part.filename)
                uncomputed = any(b"</f>" in sheet and sign.search(sheet) for sheet in sheets for sign in lacking)
            faulty = needs_repair(archive)
        file.seek(0)
        if faulty:
            file = io.BytesIO(repaired(file.read()))
        return self._computed(file.read()) if uncomputed else file

    def _computed(self, data: bytes) -> BinaryIO:
        """Scripts save formulas without values, which would read as empty cells."""
        from skills.spreadsheets.engine import recalculate
        from skills.spreadsheets.rewording import Uncomputable

        try:
            self._computed_content = recalculate(data)["bytes"]
            return io.BytesIO(self._computed_content)
        except Uncomputable:
            self.notes.append("Some formulas have no stored value, and look empty or 0. Save the file in Excel.")
            return io.BytesIO(data)

    def marks(self, name: str, rows: range = range(0), *, sums: bool = False) -> Marks:
        """What a sheet holds beside its values. Formulas, comments and links are read only for `rows`."""
        if self.text or self.export:
            return Marks()
        if self.is_xlsx:
            with self._file() as file, self._explained():
                return marks_of(file, name, rows, sums=sums)
        if self._currencies is None:
            return Marks(formats=[f"Currencies in number formats are not read. If amounts may mix them, {_COPY}."])
        found = self._currencies.get(self._book.sheet_names.index(name), {})
        return Marks(formats=currency_notes(found), currencies=found)

    @functools.cached_property
    def _currencies(self) -> dict[int, Currencies] | None:
        """By the sheet's position. They are unknown in xlsb, and in xls before Excel 97."""
        if self._ods:
            with self._file() as file, self._explained():
                return currencies_in(file)
        return self._xls.currencies() if self._xls and self._xls.is_read else None

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except calamine.PasswordError:
            raise Problem(f"{self.path.name} is encrypted. Ask for a copy saved without its password.") from None
        except BaseException as error:
            # A panic in the library is not an Exception.
            damage = isinstance(error, calamine.CalamineError | zipfile.BadZipFile | zlib.error | EOFError)
            if not damage and type(error).__name__ != "PanicException":
                raise
            raise Problem(f"{self.path.name} is cut short or damaged ({error}). Ask for it again.") from None

    def find(self, name: str) -> str | None:
        wanted = name.strip().casefold()
        return name if name in self.names else next((n for n in self.names if n.strip().casefold() == wanted), None)

    def grid(self, name: str = "") -> Grid:
        """Without a name, the first sheet that is visible and has cells."""
        if self.text:
            return Grid(self.names[0], self.text.rows, delimited=True)
        if not name:
            for other in sorted(self.names, key=self.hidden.__contains__):
                if next((grid := self.grid(other)).rows(), None):
                    return grid
            name = self.names[0]
        found = self.find(name) or (name.isdecimal() and dict(enumerate(self.names, 1)).get(int(name)))
        if not found:
            raise Problem(f"{self.path.name} has no sheet {name!r}. It has: {some(self.names, 50)}.")
        if export := self.export:
            cells = export.sheets[found]
            return Grid(found, lambda: map(list, cells), header_row=export.header_row)
        with self._explained():
            if self._sheet is None or self._sheet.name != found:
                self._sheet = None  # One sheet is in memory at a time.
                self._sheet = self._book.get_sheet_by_name(found, load_merged_cells=self._merges)
            sheet = self._sheet
            spans = (sheet.merged_cell_ranges or []) if self._merges else []
        formats = padded_cells(self._padded, found) if self._padded else {}
        uncomputed = self._xls.uncomputed.get(self._book.sheet_names.index(found)) if self._xls else None

        def rows() -> Iterator[list[Any]]:
            # The library gives the empty rows above the first cell, but not the empty columns before it.
            margin: list[Any] = [""] * (sheet.start or (0, 0))[1]
            every = sheet.iter_rows(preserve_errors=True)
            whole: Iterator[list[Any]]
            whole = (list(itertools.chain(margin, row)) for row in every) if margin else iter(every)
            whole = marked(whole, uncomputed) if uncomputed else whole
            whole = self._ods.with_durations(whole) if self._ods and self._ods.durations else whole
            return padded(whole, formats) if formats else whole

        merged = [(top + 1, end + 1, left) for (top, left), (end, _) in spans if end > top]
        sums = self.marks(found, sums=True).sums if self.is_xlsx and sheet.height <= LONGEST_WITH_SUMS else {}
        return Grid(found, rows, merged=merged, sums=sums)
