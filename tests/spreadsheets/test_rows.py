import re
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.spreadsheets.references import copied
from skills.spreadsheets.shifting import Shift
from skills.spreadsheets.specs import Sheet
from skills.spreadsheets.writing import write

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")
FILES = Path(__file__).parents[1] / "files"


def change(path, *sheets):
    return write(path, path, [Sheet(**sheet) for sheet in sheets])


def values(path):
    return openpyxl.load_workbook(path, data_only=True)


def part(path, name):
    return zipfile.ZipFile(path).read(name).decode()


@pytest.mark.parametrize("row", [["Tape", 4, 20], ["Tape", 4, 20, 80], ["Tape", 4, 20, {"formula": "B5*C5"}]])
def test_summaries_and_charts_take_in_an_appended_row(tmp_path, row):
    path = Path(shutil.copy(FILES / "orders.xlsx", tmp_path))
    assert "Summary!B1, 1 chart" in change(path, {"rows": [row]})
    assert values(path)["Summary"]["B1"].value == 180
    assert re.findall("<f>(.*?)</f>", part(path, "xl/charts/chart1.xml"))[1:] == [
        "'Orders'!$A$2:$A$5",
        "'Orders'!$D$2:$D$5",
    ]
    assert "values took the place of the formulas in D2 (=B2*C2)" in change(path, {"cells": {"D2": 25}})


def test_a_template_computes_as_in_excel(tmp_path):
    path = Path(shutil.copy(FILES / "month-template.xlsx", tmp_path))
    assert "Errors: 0" in change(path, {"name": "Log", "rows": [["2026-02-10", 70]]})
    assert [cell.value for cell in values(path)["Summary"]["B"]] == ["Spent", 0, 70]
    assert openpyxl.load_workbook(path)["Summary"]["B3"].value.startswith("=IFERROR(SUMPRODUCT((MONTH(Log!A2:A50)=A3)")


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("10.1+20.2=30.3", True),
        ("B2+B3<B4", False),
        ("B2+B3-B4", 0),
        ('"Due: "&(B2+B3)', "Due: 30.3"),
        ("SUMPRODUCT(LEN(A2:A4))", 7),
        ("SUMPRODUCT(1/COUNTIF(A2:A4,A2:A4))", 2),
        ('SUM(COUNTIF(A2:A4,{"ab","abc"}))', 3),
        ('SUMPRODUCT(--ISNUMBER(SEARCH("c",A2:A5000)),B2:B5000)', 20.2),
        ("SUMPRODUCT((MOD(ROW(B2:B4),2)=0)*ROUND(B2:B4,0))", 40),
    ],
)
def test_formulas_give_what_excel_gives(tmp_path, formula, value):
    rows = [["ab", 10.1], ["abc", 20.2], ["ab", 30.3]]
    sheet = Sheet(columns=["a", "b"], rows=rows, cells={"D1": {"formula": formula}})
    assert "Formulas computed: 1. Errors: 0." in write(path := tmp_path / "a.xlsx", None, [sheet])
    assert values(path).active["D1"].value == value and len(values(path).sheetnames) == 1


@pytest.fixture
def ledger(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "ledger.xlsx") as book:
        sheet, other = book.add_worksheet("It's May"), book.add_worksheet("Sum")
        sheet.write_row("A1", ["Item", "Cost", "Running", "Share"])
        for n, (item, cost, running) in enumerate([("a", 10, 10), ("b", 20, 30), ("c", 70, 100)], 2):
            sheet.write_row(f"A{n}", [item, cost])
            sheet.write_formula(f"C{n}", f"=N(C{n - 1})+B{n}", None, running)
            sheet.write_formula(f"D{n}", f"=B{n}/SUM(B$2:B$4)", None, cost / 100)
        sheet.write("A5", "Total")
        sheet.write_formula("B5", "=SUM(B2:B4)", None, 100)
        sheet.merge_range("A7:C7", "Checked")
        sheet.write_comment("B4", "large")
        sheet.write_url("A4", "https://example.com/", string="c")
        sheet.data_validation("B2:B4", {"validate": "custom", "value": "=B2<$B$5"})
        sheet.conditional_format("A2:A4", {"type": "formula", "criteria": "=$B2>15", "format": book.add_format()})
        sheet.conditional_format("B2:B4", {"type": "data_bar", "bar_solid": True})
        sheet.autofilter("A1:D4")
        book.define_name("Costs", "='It''s May'!$B$2:$B$4")
        (chart := book.add_chart({"type": "column"})).add_series({"values": "='It''s May'!$B$2:$B$4"})
        sheet.insert_chart("A9", chart)
        other.write_formula("A1", "='It''s May'!B5&\" in B5\"", None, "100 in B5")
        other.write_formula("A2", "=SUM(Costs)+B4", None, 100)
    return path


@pytest.mark.parametrize(
    ("edit", "costs", "commented"),
    [
        ({"rows": [["d", 100]]}, [10, 20, 70, 100], 4),
        ({"rows": [["d", 100], ["e", 1]], "insert_at": 2}, [100, 1, 10, 20, 70], 6),
        ({"rows": [["d", 100]], "insert_at": 4}, [10, 20, 100, 70], 5),
        ({"delete_rows": [3]}, [10, 70], 3),
        ({"delete_rows": [2]}, [20, 70], 3),
        ({"delete_rows": ["3:4"], "rows": [["d", 5]]}, [10, 5], None),
    ],
)
def test_everything_follows_the_rows(ledger, edit, costs, commented):
    assert "Errors: 0" in change(ledger, edit)
    last, total = len(costs) + 1, sum(costs)
    sheet, other = values(ledger)
    running = [(cost, sum(costs[: n + 1]), pytest.approx(cost / total)) for n, cost in enumerate(costs)]
    assert [row[1:] for row in sheet.values][1 : last + 1] == [*running, (total, None, None)]
    assert (other["A1"].value, other["A2"].value) == (f"{total} in B5", total)
    assert [cell.row for cell in sheet["B"] if cell.comment] == [cell.row for cell in sheet["A"] if cell.hyperlink]
    assert re.findall(r"<x:Row>(\d+)", part(ledger, "xl/drawings/vmlDrawing1.vml")) == [
        str(n - 1) for n in [commented] if n
    ]
    (rule,) = sheet.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == (f"B2:B{last}", f"B2<$B${last + 1}")
    formats = {str(entry.sqref): entry.rules[0].formula for entry in sheet.conditional_formatting}
    assert formats == {f"A2:A{last}": ["$B2>15"], f"B2:B{last}": []}
    assert f"<xm:sqref>B2:B{last}<" in part(ledger, "xl/worksheets/sheet1.xml")
    assert (sheet.auto_filter.ref, str(sheet.merged_cells)) == (f"A1:D{last}", f"A{last + 3}:C{last + 3}")
    assert re.findall("<c:v>(.*?)</c:v>", chart := part(ledger, "xl/charts/chart1.xml")) == list(map(str, costs))
    assert f"$B$2:$B${last}<" in chart and f"<xdr:row>{last + 4}<" in part(ledger, "xl/drawings/drawing1.xml")


def test_what_cannot_follow_is_said(ledger):
    change(ledger, {"name": "Sum", "cells": {"A3": {"formula": "'It''s May'!B3"}, "A4": {"formula": 'INDIRECT("A2")'}}})
    text = change(ledger, {"delete_rows": [3]})
    assert "#REF! in Sum!A3" in text and "could not follow, so check them: INDIRECT in Sum!A4" in text
    budget = Path(shutil.copy(FILES / "budget-footer.xlsx", ledger.parent))
    assert "rows 5, 7 to 8 are typed, not formulas" in change(budget, {"rows": [["Bus", 50]]})


def test_an_excel_table_grows_above_its_totals_and_keeps_its_header(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        columns = [{"header": "Item", "total_string": "Total"}, {"header": "Cost", "total_function": "sum"}]
        options = {"data": [["a", 1], ["b", 2]], "columns": columns, "total_row": True, "name": "T"}
        book.add_worksheet().add_table("A1:B4", options)
    change(path, {"rows": [["c", 4]]})
    table = (sheet := values(path).active).tables["T"]
    assert (table.ref, table.autoFilter.ref, sheet["B5"].value) == ("A1:B5", "A1:B4", 7)
    with pytest.raises(Problem, match="must keep its header"):
        change(path, {"delete_rows": [1]})


def test_a_forms_empty_lines_are_filled_first(tmp_path):
    cells = {f"C{n}": {"formula": f"B{n}*2"} for n in (2, 3, 4)} | {"A5": "Total", "C5": {"formula": "SUM(C2:C4)"}}
    write(path := tmp_path / "a.xlsx", None, [Sheet(columns=["Item", "Qty", "Sum"], rows=[["a", 1]], cells=cells)])
    assert "wrote rows 3 to 4" in change(path, {"rows": [["b", 2], ["c", 3]]})
    assert values(path).active["C5"].value == 12


def test_only_references_move():
    text = 'LOG10(A5)+T[[#This Row],[A5]]+"A5"&Other!A5+S!A5:B$6+[1]S!A5+SUM(5:6,A:A)+rate_A5+1E5'
    moved = 'LOG10(A7)+T[[#This Row],[A5]]+"A5"&Other!A5+S!A7:B$8+[1]S!A5+SUM(7:8,A:A)+rate_A5+1E5'
    assert Shift("s", 3, 2).formula(text, "s") == moved
    assert copied("$A1+B$2+'x y'!C3", 2, 1) == "$A3+C$2+'x y'!D5"


@given(st.integers(1, 12), st.integers(0, 8), st.integers(1, 20), st.integers(1, 6))
def test_a_range_keeps_the_rows_that_are_not_deleted(top, height, at, count):
    shift = Shift("s", at, -count)
    kept = [new for row in range(top, top + height + 1) if (new := shift.row(row))]
    assert shift.formula(f"A{top}:B{top + height}", "s") == (f"A{kept[0]}:B{kept[-1]}" if kept else "#REF!")


def test_a_workbook_from_a_mac_is_computed_and_keeps_its_extensions(tmp_path):
    extension = '<extLst><ext uri="{1}"><m:workbookPr xmlns:m="urn:mac" defaultImageDpi="32767"/></ext></extLst>'
    with zipfile.ZipFile(FILES / "orders.xlsx") as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</workbook>", f"{extension}</workbook>".encode()))
    change(path, {"rows": [["Tape", 4, 20]]})
    assert values(path)["Summary"]["B1"].value == 180 and "defaultImageDpi" in part(path, "xl/workbook.xml")
