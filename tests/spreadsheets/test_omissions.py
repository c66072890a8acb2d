"""What the workbook library would leave out in silence."""

import zipfile

import pytest
import xlsxwriter

from skills.spreadsheets import converting, writing
from skills.spreadsheets.specs import Sheet
from tests.spreadsheets.test_kinds import answer, read


@pytest.mark.parametrize("inline", [False, True])
def test_a_space_between_styled_runs(tmp_path, inline):
    with xlsxwriter.Workbook(first := tmp_path / "first.xlsx", {"constant_memory": inline}) as book:
        book.add_worksheet().write_rich_string("A1", "Paid", book.add_format({"bold": True}), " in ", "full")
    with zipfile.ZipFile(first) as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b' xml:space="preserve"', b""))
    assert read(path, "A1").endswith("1: Paid in full")


@pytest.mark.parametrize(("part", "what"), [("tables", "a table's name"), ("drawings", "a sheet's charts, pictures")])
def test_a_link_to_a_lost_part_is_named(tmp_path, part, what):
    with xlsxwriter.Workbook(first := tmp_path / "first.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.add_table("A1:B3", {"data": [["a", 1], ["b", 2]], "columns": [{"header": "Item"}, {"header": "Amount"}]})
        sheet.insert_textbox("D1", "Draft")
    with zipfile.ZipFile(first) as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in (name for name in old.namelist() if not name.startswith(f"xl/{part}/")):
            new.writestr(name, old.read(name))
    said = f"Left out, because the file has lost it: {what}"
    assert "Left out" not in read(first) and said in read(path) and answer(path) == "3"
    assert said in converting.to_print(path, tmp_path / "print.xlsx", "", False)[0]
    assert said in writing.write(path, path, [Sheet(rows=[["c", 4]])]) and answer(path) == "7"
