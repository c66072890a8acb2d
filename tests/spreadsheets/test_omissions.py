"""What the workbook library would leave out in silence."""

import zipfile

import pytest
import xlsxwriter

from tests.spreadsheets.test_kinds import read


@pytest.mark.parametrize("inline", [False, True])
def test_a_space_between_styled_runs(tmp_path, inline):
    with xlsxwriter.Workbook(first := tmp_path / "first.xlsx", {"constant_memory": inline}) as book:
        book.add_worksheet().write_rich_string("A1", "Paid", book.add_format({"bold": True}), " in ", "full")
    with zipfile.ZipFile(first) as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b' xml:space="preserve"', b""))
    assert read(path, "A1").endswith("1: Paid in full")
