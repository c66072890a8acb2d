import shutil
from datetime import datetime
from pathlib import Path

import openpyxl
import pypdf
import pytest

from skills.spreadsheets import converting

FILES = Path(__file__).parents[1] / "files"


def test_a_sheet_as_csv_says_what_it_left_out(tmp_path):
    text = converting.to_text(FILES / "orders.xlsx", path := tmp_path / "a.csv", "", "")
    assert path.read_text("utf-8-sig") == "Item,Qty,Price,Amount\nPens,10,2,20\nPaper,5,6,30\nInk,2,25,50\n"
    assert "values only" in text and "Left out: Summary" in text
    converting.to_text(FILES / "bank-cp1252.csv", path, "", "")
    assert path.read_bytes().decode("utf-8-sig") == (FILES / "bank-cp1252.csv").read_bytes().decode("cp1252")


def test_an_export_becomes_a_workbook_of_numbers_and_dates(tmp_path):
    converting.to_xlsx(FILES / "bank-html.xls", path := tmp_path / "a.xlsx", "")
    assert list(openpyxl.load_workbook(path).active.values)[1] == (datetime(2026, 1, 15), "Rent", -900)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
async def test_a_workbook_as_pdf_and_as_pictures(server, chat):
    shutil.copy(FILES / "orders.xlsx", server.files)
    assert "Saved" in await chat.use("spreadsheet_convert", source="orders.xlsx", path="orders.pdf")
    pages = [page.extract_text().split() for page in pypdf.PdfReader(server.files / "orders.pdf").pages]
    assert pages[0][:8] == ["Item", "Qty", "Price", "Amount", "Pens", "10", "2", "20"] and pages[1:] == [
        ["Spent", "100"]
    ]
    assert "Pages 1 to 1 of 1." in await chat.use("spreadsheet_render", path="orders.xlsx", sheet="Summary")


@pytest.mark.parametrize(("hidden", "orientation"), [(False, "landscape"), (True, None)])
def test_hidden_columns_do_not_turn_the_page(tmp_path, hidden, orientation):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Notes", "Amount"])
    notes = book.active.column_dimensions["B"]
    notes.width, notes.hidden = 200, hidden
    book.save(path := tmp_path / "a.xlsx")
    converting.to_print(path, ready := tmp_path / "ready.xlsx", "", False)
    assert openpyxl.load_workbook(ready).active.page_setup.orientation == orientation
