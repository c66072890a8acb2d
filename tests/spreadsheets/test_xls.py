import shutil
import struct

import openpyxl
import pytest

from brain.core.base.errors import Problem
from tests.formats.compound import compound_file
from tests.spreadsheets.test_kinds import answer, query, read

EMPTY, ZERO, SEVEN = b"\3\0\0\0\0\0\xff\xff", bytes(8), struct.pack("<d", 7)
A2 = b"\x44\1\0\0\xc0"
DOUBLED, SUMMED = A2 + b"\x1e\2\0\x05", b"\x25\1\0\1\0\0\xc0\0\xc0\x19\x10\0\0"


def record(kind, data=b""):
    return struct.pack("<HH", kind, len(data)) + data


def formula(row, value, tokens=DOUBLED, flags=0):
    return record(6, struct.pack("<H4x8sH4xH", row - 1, value, flags, len(tokens)) + tokens)


def xls(folder, *cells, styles=b""):
    """A column with 5 in row 2."""

    def part(kind, *records):
        return record(0x809, struct.pack("<HH12x", 0x600, kind)) + b"".join(records) + record(0x0A)

    def book(start):
        return part(5, styles, record(0x85, struct.pack("<I2xBx", start, 1) + b"S"))

    top = record(0x204, struct.pack("<6xHx", 6) + b"Amount"), record(0x203, struct.pack("<H4xd", 1, 5))
    (path := folder / "a.xls").write_bytes(compound_file({"Workbook": book(len(book(0))) + part(0x10, *top, *cells)}))
    return path


@pytest.mark.parametrize(
    "cells",
    [
        [formula(3, EMPTY, A2)],
        [formula(3, EMPTY), formula(4, SEVEN)],
        [formula(3, EMPTY, SUMMED), formula(4, SEVEN)],
        [formula(3, ZERO, flags=2)],
        [formula(3, ZERO, flags=2), formula(4, SEVEN)],
    ],
    ids=["all empty", "one product", "one sum", "all zero", "one zero"],
)
def test_formulas_that_were_never_computed_are_not_summed(tmp_path, cells):
    path = xls(tmp_path, *cells)
    assert "3: #UNCOMPUTED" in read(path)
    with pytest.raises(Problem, match=r"stores no values for formulas.*spreadsheet_convert"):
        answer(path)


@pytest.mark.parametrize("cell", [formula(3, EMPTY, b"\x17\0\0"), formula(3, ZERO), formula(3, ZERO, flags=2)])
def test_formulas_that_are_truly_empty_or_zero(tmp_path, cell):
    result = query(xls(tmp_path, cell, formula(4, SEVEN, flags=2)), "SELECT sum(Amount) FROM data")
    assert result.endswith("\n12") and "spreadsheet_convert" not in result


@pytest.mark.parametrize(
    ("cell", "note"),
    [(formula(3, EMPTY, A2), "formulas in S!A3, which count as empty"), (record(0x5E, bytes(2)), "stale")],
)
def test_values_in_doubt_are_named(tmp_path, cell, note):
    assert note in query(xls(tmp_path, cell, formula(4, SEVEN)), "SELECT sum(Amount) FROM data")


def test_currencies_in_formats(tmp_path):
    code = '0.00\\ "zł"'
    styles = record(0x41E, struct.pack("<HHB", 164, len(code), 1) + code.encode("utf-16-le"))
    styles += b"".join(record(0xE0, struct.pack("<2xH16x", number)) for number in (7, 164))
    run = record(0xBD, struct.pack("<HHHIHIH", 2, 0, 1, 20 << 2 | 2, 0, 1 << 2 | 2, 1))
    header = record(0x204, struct.pack("<2xH2xHx", 1, 3) + b"Fee")
    path = xls(tmp_path, header, run, record(0x27E, struct.pack("<HHHI", 3, 0, 1, 30 << 2 | 2)), styles=styles)
    with pytest.raises(Problem, match="currencies"):
        answer(path)
    result = query(path, "SELECT Amount_currency, sum(Amount) FROM data GROUP BY 1")
    assert result.endswith("local currency | 5\nzł | 50")


async def test_a_protected_file_is_tried_with_libreoffice(server, chat):
    path = xls(server.files, styles=record(0x2F, struct.pack("<HHH48x", 1, 1, 1)))
    with pytest.raises(Problem, match=r"protected or encrypted.*spreadsheet_convert"):
        read(path)
    assert "asks for a password" in await chat.use("spreadsheet_convert", source="a.xls", path="new.xlsx")


def early(folder):
    """Excel 2, with 5 in A1."""
    cell = record(3, struct.pack("<7xd", 5))
    (path := folder / "early.xls").write_bytes(record(9, struct.pack("<HH", 2, 0x10)) + cell + record(0x0A))
    return path


def test_an_early_format_is_refused_as_such(tmp_path):
    with pytest.raises(Problem, match=r"early Excel.*spreadsheet_convert"):
        read(early(tmp_path))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
async def test_an_early_format_is_converted(server, chat):
    early(server.files)
    assert "Saved" in await chat.use("spreadsheet_convert", source="early.xls", path="new.xlsx")
    assert openpyxl.load_workbook(server.files / "new.xlsx").active["A1"].value == 5
