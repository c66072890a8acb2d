import shutil
import subprocess

import openpyxl
import pypdfium2
import pytest

from skills.spreadsheets.specs import Sheet
from skills.spreadsheets.writing import write

CHART = {"type": "column", "labels": "A2:A3", "values": ["C2:C3", "D2:D3"], "title": "Costs"}


def budget(names=("Item", "Account", "Plan", "Actual", "Used %", "Rent", "Food", "Total"), **more):
    rows = [[names[5], 10023, 12000, 12450.5, {"formula": "D2/C2"}], [names[6], 10024, 800, 700, {"formula": "D3/C3"}]]
    total = [names[7], None, {"formula": "SUM(C2:C3)"}, {"formula": "SUM(D2:D3)"}, {"formula": "D4/C4"}]
    return Sheet(**{"columns": names[:5], "rows": [*rows, total], "charts": [CHART]} | more)


def made(path, *sheets):
    write(path, None, list(sheets), "green")
    return openpyxl.load_workbook(path).active


def test_a_plain_call_is_dressed(tmp_path):
    sheet = made(tmp_path / "a.xlsx", budget(styles=[{"range": "D3", "number_format": "0"}]))
    assert [cell.number_format for cell in sheet[2]] == ["General", "General", "#,##0.00", "#,##0.00", "0.0%"]
    assert (sheet["D3"].number_format, sheet["C1"].fill.fgColor.rgb) == ("0", "FF1B6B50")
    assert [sheet[f"A{row}"].font.b for row in range(1, 5)] == [True, False, False, True]
    anchor = sheet._charts[0].anchor
    assert (anchor._from.row, anchor._from.col, anchor.to.col, anchor.to.colOff) == (5, 0, 5, 0)
    assert not sheet.sheet_view.rightToLeft
    assert made(tmp_path / "b.xlsx", budget("بند حساب خطة فعلي نسبة إيجار طعام المجموع".split())).sheet_view.rightToLeft


def test_a_format_hides_no_typed_digit_and_groups_no_year(tmp_path):
    sheet = made(tmp_path / "a.xlsx", Sheet(columns=list("abcd"), rows=[[2026, 0.00125, 90210, {"formula": "A2+1"}]]))
    assert [cell.number_format for cell in sheet[2]] == ["General", "#,##0.00000", "General", "General"]
    assert sheet.print_title_rows == "$1:$1"


def test_an_owners_print_setup_stays(tmp_path):
    (book := openpyxl.Workbook()).active.append(["a", 1])
    book.active.page_setup.scale = 80
    book.save(path := tmp_path / "a.xlsx")
    write(path, path, [Sheet(charts=[{"type": "pie", "labels": "A1", "values": ["B1"]}])])
    setup = openpyxl.load_workbook(path).active.page_setup
    assert (setup.scale, setup.fitToWidth) == (80, None)


def test_no_page_break_crosses_a_chart(tmp_path):
    sheet = made(tmp_path / "a.xlsx", Sheet(rows=[[f"r{n}", 0, n, n] for n in range(150)], charts=[CHART] * 6))
    ends = [each.id for each in sheet.row_breaks.brk]
    assert ends and not any(c.anchor._from.row < end <= c.anchor.to.row for end in ends for c in sheet._charts)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_table_and_its_chart_print_on_one_page(tmp_path):
    open_ended = budget(name="Beside")
    del open_ended.rows[-1]
    made(tmp_path / "a.xlsx", budget(name="Under"), open_ended)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "a.xlsx"], cwd=tmp_path, check=True)
    texts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(tmp_path / "a.pdf")]
    assert len(texts) == 2 and all("12,450.50" in text and "Costs" in text for text in texts)


def test_bars_stack(tmp_path):
    chart = made(tmp_path / "a.xlsx", budget(charts=[CHART | {"type": "stacked_bar"}]))._charts[0]
    assert (chart.type, chart.grouping, chart.overlap, len(chart.series)) == ("col", "stacked", 100, 2)


def test_a_small_difference_of_money_has_its_cents(tmp_path):
    rows = [["Food", 1500, 1720.5, {"formula": "B2-C2"}]]
    sheet = made(tmp_path / "a.xlsx", Sheet(columns=["Item", "Plan", "Actual", "Left"], rows=rows))
    assert {cell.number_format for cell in sheet[2][1:]} == {"#,##0.00"}
