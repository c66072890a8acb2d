import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter
from PIL import Image

from brain.core.base.errors import Problem
from skills.spreadsheets.reading import read
from skills.spreadsheets.specs import Hints, Sheet
from skills.spreadsheets.writing import write

BUDGET = {
    "name": "Q1 budget",
    "columns": ["Item", "Due", "Cost", "With tax"],
    "rows": [
        ["Rent", "2026-03-01", 900, {"formula": "=C2*1.2"}],
        ["=1+1", "007", 100.5, {"formula": "C3*1.2"}],
        ["Total", 12345678901234567, {"formula": "SUM(C2:C3)"}, {"formula": 'ifna(C4/0,"concat(")'}],
    ],
    "styles": [{"range": "C2:D4", "number_format": "#,##0.00", "bold": True}],
    "charts": [{"type": "column", "labels": "A2:A3", "values": ["C2:C3", "D2:D3"], "title": "Costs"}],
}


def change(path, *sheets):
    return write(path, path, [Sheet(**sheet) for sheet in sheets])


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


async def test_the_tools_through_a_chat(server, chat):
    assert "#DIV/0! in Q1 budget!D4" in (await chat.use("spreadsheet_create", path="b.xlsx", sheets=[BUDGET])).replace(
        "'", ""
    )
    values = openpyxl.load_workbook(server.files / "b.xlsx", data_only=True).active
    assert [cell.value for cell in values[2]] == ["Rent", datetime(2026, 3, 1), 900, 1080]
    assert (values["A3"].value, values["B3"].value, values["B4"].value) == ("=1+1", "007", "12345678901234567")
    assert (values["C4"].value, values["C4"].number_format, values["C4"].font.b) == (1000.5, "#,##0.00", True)
    assert len(values._charts) == 1
    assert b'_xlfn.IFNA(C4/0,"concat(")' in parts(server.files / "b.xlsx")["xl/worksheets/sheet1.xml"]
    assert "Errors: 0" in await chat.use("spreadsheet_modify", path="b.xlsx", sheets=[{"cells": {"C2": 1, "D4": None}}])
    assert "4: 101.5" in await chat.use("spreadsheet_read", path="b.xlsx", range="C4")
    assert "Rent | 1.2" in await chat.use("sql_query", path="b.xlsx", query='SELECT item, "With tax" FROM data')
    assert "max 120.6" in await chat.use("spreadsheet_analyze", path="b.xlsx")
    (server.files / "log.jsonl").write_text('{"level": "error"}\n' * 3)
    assert '"error": 3' in await chat.use("jsonl", path="log.jsonl", count_by="level")


@pytest.mark.filterwarnings("ignore:Sparkline")
def test_a_change_keeps_all_that_it_does_not_touch(tmp_path):
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "PNG")
    with xlsxwriter.Workbook(path := tmp_path / "old.xlsm", {"date_1904": True}) as book:
        book.add_vba_project(io.BytesIO(b"macros"), is_stream=True)
        sheet = book.add_worksheet("Data")
        sheet.add_table("A1:B3", {"data": [["a", 1], ["b", 2]], "columns": [{"header": "k"}, {"header": "v"}]})
        sheet.write_formula("D1", "=SUM(B2:B9)", None, 3)
        sheet.merge_range("F1:G1", "merged")
        sheet.add_sparkline("E1", {"range": "B2:B3"})
        sheet.insert_image("H1", "p.png", {"image_data": picture})
        sheet.insert_textbox("H5", "a shape")
        (chart := book.add_chart({"type": "pie"})).add_series({"values": "=Data!B2"})
        sheet.insert_chart("H15", chart)
    before = parts(path)
    for sheet, cause in [
        ({"cells": {"G1": 1}}, "merged"),
        ({"cells": {"A1": "x"}}, "Excel table"),
        ({"cells": {"C1": {"formula": "C1+1"}}}, "its own cell"),
        ({"cells": {"C1": {"formula": "SUM(1"}}}, "not a formula"),
        ({"name": "a/b"}, "cannot name"),
    ]:
        with pytest.raises(Problem, match=cause):
            change(path, sheet)
    assert parts(path) == before
    line = {"type": "line", "labels": "A2:A4", "values": ["B2:B4"]}
    change(path, {"rows": [["c", 4]], "charts": [line]}, {"name": "New", "rows": [["2026-03-01", "a\x01_x0041_"]]})
    after = parts(path)
    for name in ("xl/vbaProject.bin", "xl/media/image1.png", "xl/charts/chart1.xml"):
        assert after[name] == before[name]
    assert b"macroEnabled" in after["[Content_Types].xml"]
    assert b"sparkline" in after["xl/worksheets/sheet1.xml"]
    assert b"a shape" in after["xl/drawings/drawing1.xml"]
    book = openpyxl.load_workbook(path, data_only=True)
    assert (book["Data"]["D1"].value, book["Data"].tables["Table1"].ref, len(book["Data"]._charts)) == (7, "A1:B4", 2)
    assert book["New"]["A1"].value == datetime(2026, 3, 1)


def test_formulas_over_whole_ranges_are_stored_as_arrays(tmp_path):
    formulas = {"D1": "SUM(A1:A2*B1:B2)", "D2": 'SUMIF(A1:A2,">1",B1:B2)', "E1": "A1:A2*2"}
    cells = {address: {"formula": text} for address, text in formulas.items()}
    write(path := tmp_path / "a.xlsx", None, [Sheet(rows=[[1, 10], [2, 20]], cells=cells)])
    assert list(openpyxl.load_workbook(path, data_only=True).active.values) == [
        (1, 10, None, 50, 2),
        (2, 20, None, 20, 4),
    ]
    stored = openpyxl.load_workbook(path).active
    assert (stored["D1"].value.ref, stored["D2"].value, stored["E1"].value.ref) == ("D1", f"={formulas['D2']}", "E1:E2")


def test_values_that_only_excel_can_compute_are_kept(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "own.xlsx") as book:
        book.add_worksheet().write_formula("A1", "=MYMACRO(1)", None, 42)
    assert "A1 would turn from 42 to #NAME?" in change(path, {"cells": {"B1": 1}})
    assert openpyxl.load_workbook(path, data_only=True).active["A1"].value == 42


def test_csv_keeps_its_dialect_and_text_stays_text(tmp_path):
    old = 'sep=;\nname;amount\n"Müller";1,5\n'
    (path := tmp_path / "a.csv").write_bytes(old.encode("cp1252"))
    change(path, {"rows": [["=1+1", -2.5], ["@x;y", "-3"]]})
    assert path.read_bytes().decode("cp1252") == old + "'=1+1;-2,5\n\"'@x;y\";-3\n"
    write(path, None, [Sheet(columns=["=a", "b"], rows=[["é", 1]])])
    assert path.read_bytes() == "'=a,b\r\né,1\r\n".encode("utf-8-sig")
    change(path, {"rows": [["Total", 1]]})
    assert "The figures in rows 4 were not updated" in change(path, {"rows": [["x", 1]]})
    change(path, {"delete_rows": [2], "insert_at": 3, "rows": [["y", 2]]})
    assert path.read_bytes() == b"\xef\xbb\xbf'=a,b\r\ny,2\r\nx,1\r\nTotal,1\r\n"


def test_a_range_may_name_a_sheet_with_an_apostrophe_as_excel_spells_it(tmp_path):
    chart = {"type": "column", "labels": "'Ann''s list'!A2:A3", "values": ["'Ann''s list'!B2:B3"]}
    sheet = Sheet(name="Ann's list", columns=["Item", "Cost"], rows=[["Rent", 900], ["Food", 300]], charts=[chart])
    assert "the column chart is at" in write(path := tmp_path / "list.xlsx", None, [sheet])
    assert read(path, "", "'Ann''s list'!B3", Hints(), 0, 0, 1000).endswith("3: 300")
