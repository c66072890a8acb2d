"""What the workbook library would leave out in silence."""

import struct
import zipfile

import pytest
import xlsxwriter

from brain.core.base.errors import Problem
from tests.formats.compound import compound_file
from tests.spreadsheets.test_kinds import answer, read


@pytest.mark.parametrize("inline", [False, True])
def test_a_space_between_styled_runs(tmp_path, inline):
    with xlsxwriter.Workbook(first := tmp_path / "first.xlsx", {"constant_memory": inline}) as book:
        book.add_worksheet().write_rich_string("A1", "Paid", book.add_format({"bold": True}), " in ", "full")
    with zipfile.ZipFile(first) as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b' xml:space="preserve"', b""))
    assert read(path, "A1").endswith("1: Paid in full")


def xls(*values):
    """A column of 5 and formulas, with these stored values."""

    def record(kind, data):
        return struct.pack("<HH", kind, len(data)) + data

    def part(kind, *records):
        return record(0x809, struct.pack("<HH12x", 0x600, kind)) + b"".join(records) + record(0x0A, b"")

    def book(start):
        return part(5, record(0x85, struct.pack("<I2xBx", start, 1) + b"S"))

    cells = [record(0x204, struct.pack("<6xHx", 6) + b"Amount"), record(0x203, struct.pack("<H4xd", 1, 5))]
    cells += [record(6, struct.pack("<H4x8s6xHBH", row, value, 3, 0x1E, 7)) for row, value in enumerate(values, 2)]
    return compound_file({"Workbook": book(len(book(0))) + part(0x10, *cells)})


def test_xls_formulas_without_values_are_not_taken_for_empty(tmp_path):
    empty = b"\3\0\0\0\0\0\xff\xff"
    (path := tmp_path / "a.xls").write_bytes(xls(empty))
    assert read(path).endswith("3: #UNCOMPUTED")
    with pytest.raises(Problem, match=r"stores no values for its formulas.*spreadsheet_convert"):
        answer(path)
    path.write_bytes(xls(empty, struct.pack("<d", 7)))
    assert answer(path) == "12"
