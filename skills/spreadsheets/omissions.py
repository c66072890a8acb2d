"""What the library would leave out in silence: spaces between styled runs, and xls formulas that have no value."""

import io
import itertools
import re
import struct
import zipfile
from collections.abc import Iterator
from typing import Any

UNCOMPUTED = "#UNCOMPUTED"
_SPACED_RUN = re.compile(rb"<t>(?=(?:\s[^<]*|[^<]*\s)</t>\s*</r>)")
_SHEET, _FORMULA, _BEGIN = 0x85, 0x06, 0x809
_NO_VALUE = b"\3\0\0\0\0\0\xff\xff" + bytes(6)  # empty text, with no flags and no place in the order of calculation
Cells = dict[int, list[int]]  # by row from 1, the columns from 0


def _holds_text(name: str) -> bool:
    return name.endswith(".xml") and ("worksheets/" in name or "sharedStrings" in name)


def loses_spaces(archive: zipfile.ZipFile) -> bool:
    """The library keeps a run's outer spaces only if the run asks for that, and some programs ask once for all."""
    for name in filter(_holds_text, archive.namelist()):
        with archive.open(name) as part:
            xml = part.read(2**20)
            if re.search(rb"<(?:worksheet|sst)\b[^>]*xml:space", xml[:4096]):
                xml += part.read()
        if b"</r>" in xml and _SPACED_RUN.search(xml):
            return True
    return False


def with_spaces(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(made := io.BytesIO(), "w") as new:
        for name in dict.fromkeys(old.namelist()):
            part = _SPACED_RUN.sub(b'<t xml:space="preserve">', old.read(name)) if _holds_text(name) else old.read(name)
            new.writestr(name, part, zipfile.ZIP_DEFLATED, 1)
    return made.getvalue()


def uncomputed_cells(content: bytes) -> dict[int, Cells]:
    """Of an xls file, by the sheet's position. Where any formula has a value, the empty ones are truly empty."""
    if _NO_VALUE[:8] not in content:
        return {}
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(content)) as file:
            stream = file.openstream("Workbook").read()
    except OSError:  # older than Excel 97, or damaged, which the library reports
        return {}
    starts: dict[int, int] = {}
    found: dict[int, Cells] = {}
    at = sheet = 0
    while at + 24 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == _SHEET:
            starts[struct.unpack_from("<I", stream, at + 4)[0]] = len(starts)
        elif kind == _BEGIN:
            sheet = starts.get(at, sheet)
        elif kind == _FORMULA:
            if stream[at + 10 : at + 24] != _NO_VALUE:
                return {}
            row, column = struct.unpack_from("<HH", stream, at + 4)
            found.setdefault(sheet, {}).setdefault(row + 1, []).append(column)
        at += 4 + size
    return found


def marked(rows: Iterator[list[Any]], cells: Cells) -> Iterator[list[Any]]:
    """As text, which no query calculates with."""
    for number, (given, _) in enumerate(itertools.zip_longest(rows, range(max(cells))), 1):
        row = given or []
        for column in cells.get(number, ()):
            row += [""] * (column + 1 - len(row))
            row[column] = UNCOMPUTED
        yield row
