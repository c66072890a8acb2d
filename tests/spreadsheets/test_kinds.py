"""Everyday files that give a plausible wrong number unless they are read as a person reads them."""

import contextlib
import json
import re
import sqlite3
import zipfile
from datetime import time, timedelta
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from brain.core.base.errors import Problem
from skills.spreadsheets import analysis, reading, sql
from skills.spreadsheets.specs import Hints

FILES = Path(__file__).parents[1] / "files"


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv", encoding="utf-8"):
        (path := tmp_path / name).write_bytes(content.encode(encoding))
        return path

    return save


def query(path, text, **hints):
    return sql.run([path], text, Hints(**hints), 5, 5000)


def answer(path, expression="sum(Amount)", **hints):
    return query(path, f"SELECT {expression} FROM data", **hints).rpartition("\n")[2]


def read(path, cells="", offset=0):
    return reading.read(path, "", cells, Hints(), offset, 0, 5000)


@pytest.mark.parametrize(
    ("name", "column", "total"),
    [
        ("yen.csv", "金額", "118400"),
        ("cr-dr.csv", "Amount", "1254.5"),
        ("hours.xlsx", "Hours", "23"),
        ("statement-balance.csv", "Amount", "-920"),
        ("budget-footer.xlsx", "Planned", "1400"),
        ("bank-html.xls", "Amount", "-920"),
        ("list.json", "amount", "30"),
        ("bank-cp1252.csv", "MONTANT", "695.5"),
    ],
)
def test_sums(name, column, total):
    assert answer(FILES / name, f"sum({column})") == total
    assert f" sum {total}," in analysis.analyze(FILES / name, "", Hints())


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1,200.00", "45.50", "200.00 CR"], "1045.5"),
        (["1,200.00", "200.00Dr"], "1000"),
        (["1.200,00 H", "200,50 S"], "999.5"),
        (["1,000元", "△250.5元"], "749.5"),
        (["1 200,50 руб.", "300 руб."], "1500.5"),
        (["$1,200", "$900"], "2100"),
        (["د.ا.\u200f4.750", "د.ا.\u200f0.250"], "5"),
        (["12 kg", "0.5 kg"], "12.5"),
        (["7:45", "10:15", "-0:30"], "17.5"),
    ],
)
def test_amounts_as_they_are_written(save, cells, total):
    assert answer(save("Text\tAmount\n" + "".join(f"row\t{cell}\n" for cell in cells))) == total


def test_pounds_from_windows_add_up_and_the_guess_can_be_corrected(save):
    path = save('Text,Amount\nRent,"£1,900.50"\nShop,£20.00\n', encoding="cp1252")
    assert answer(path) == "1920.5"
    assert "Amount is in £" in query(path, "", encoding="cp1252")


@pytest.mark.parametrize(
    "expression",
    [
        "sum(Amount)",
        "avg(d.Amount)",
        'sum("Amount" * 2)',
        "1 + Amount",
        "round(Amount, 1)",
        "sum(CAST(Amount AS REAL))",
        "CAST(replace(Amount, ' crates', '') AS INTEGER)",
        "Amount > 5",
        "max(Day) - min(Day)",
        "sum(Amount) OVER ()",
    ],
)
def test_arithmetic_on_text_is_refused(save, expression):
    path = save('Day,Amount\n2026-01-15,"1,200 crates"\n2026-02-01,3 crates\n')
    with pytest.raises(Problem, match="calculates with the text"):
        query(path, f"SELECT {expression} FROM data d")


def test_arithmetic_on_numbers_is_left_alone(save, tmp_path):
    path = save("Day,Amount,end\n2026-01-15,5,a\n2026-02-01,tbd,b\n2026-02-03,7,c\n")
    with pytest.raises(Problem, match="'tbd'"):
        answer(path)
    text = (
        "SELECT sum(Amount * 2), count(*) * 1, CAST(substr(Day, 1, 4) AS INT) FROM data WHERE typeof(Amount) = 'real'"
    )
    assert query(path, text).endswith("sum(Amount * 2) | count(*) * 1 | CAST(substr(Day, 1, 4) AS INT)\n24 | 2 | 2026")
    assert answer(path, "julianday(max(Day)) - julianday(min(Day)), CASE WHEN 1 THEN 2 END * -1") == "19 | -2"
    with contextlib.closing(sqlite3.connect(path := tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE data (n, t); INSERT INTO data VALUES (1, '1,5'), (2, '2'), (NULL, '3')")
    assert answer(path, "sum(n) / 2, avg(n), total(n)") == "1 | 1.5 | 3"
    assert answer(path, "sum(n) OVER (ROWS 1 PRECEDING)") == "2"
    with pytest.raises(Problem, match="'1,5'"):
        answer(path, "t * 2")


def test_times_calculate_in_hours_and_sort_as_times(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Start", "Stop", "Spent"], [time(9), time(17, 30), timedelta(hours=26)], [time(10), time(11), "8:30"]]:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert (
        answer(path, "sum(Stop - Start), sum(Spent * 10), max(Spent), sum(Start < '9:30')")
        == "9.5 | 345 | 26:00:00 | 1"
    )
    assert "7:45 is 7.75" in query(path, "SELECT count(*) FROM data WHERE Spent > 9")


ROWS = "Date,Text,Amount\n2026-01-15,Rent,-900\n2026-01-16,Shop,-20\n"


@pytest.mark.parametrize(
    "content",
    [
        f"{ROWS},Closing balance,1080\n",
        f"{ROWS}2026-01-31,Balance carried forward,1080\n",
        ROWS.replace("t\n", "t\n2026-01-01,Opening balance,2000\n", 1),
        f"{ROWS}\nKontostand am 31.01.2026,,1080\n",
        f"{ROWS}\nOverdraft limit,,500\nAvailable,,1580\n",
        f"{ROWS},Subtotal,-920\n,VAT 20%,-184\n,Total,-1104\n,Paid,100\n",
        f"{ROWS}Total,,-920\n\n,Per day,-460\n\nExported by the bank\n",
        f"{ROWS}\nAccount,Kind,Limit\n" + "Savings,Fixed,100\n" * 99,
        ROWS.replace("-900\n", "-900\n\n"),
        ROWS.replace("2026-01-16,Shop,-20", "Total,,-900\n2026-01-16,Shop,-20"),
        ROWS.replace("2026-01-16,Shop", ",Shop"),
        f"Details,,Values\n{ROWS}",
        f"```csv\n{ROWS}```\n",
        ROWS.replace("Shop", "Balance transfer fee"),
        ROWS.replace("-900\n", "-900\n2026-01-15,Balance c/f,1100\n2026-01-15,Balance b/f,1100\n"),
        ROWS.replace("-900\n", "-900\n2026-01-15,SALDO DO DIA,1100\n") + "2026-01-16,SALDO DO DIA,1080\n",
        ROWS.replace("Rent,-900", "Deposit,-400\n2026-01-15,Balance,-500"),
        *(
            f"{ROWS}2026-01-31,{balance},1080\n"
            for balance in ("Utgående saldo", "Kapanış bakiyesi", "期末余额", "Исходящий остаток", "رصيد ختامي")
        ),
    ],
)
def test_rows_under_a_table_are_not_data(save, content):
    assert answer(save(content)) == "-920"


def test_balances_between_the_days_of_a_long_statement(save):
    day = "2026-01-15,Shop,-2\n" * 9 + "2026-01-15,Closing balance,500\n"
    assert answer(save("Date,Text,Amount\n" + day * 450), "sum(Amount), count(*)") == "-8100 | 4050"


@pytest.mark.parametrize("last", ["2026-01-31,Záró egyenleg,1080", ",Záró egyenleg,77"])
def test_a_closing_line_in_an_unknown_language_is_named(save, last):
    assert "check: rows 5" in read(save(f"{ROWS}2026-01-17,Pay,2000\n{last}\n"))


def test_a_decimal_comma_settles_the_order_of_dates(save):
    assert answer(save("Day;Amount\n02.11.2026;-8,40\n03.11.2026;5,00\n"), "min(Day)") == "2026-11-02"


def test_a_timesheet_with_am_and_pm(save):
    assert answer(save("Start,Stop\n9:00 AM,5:30 PM\n12:15 pm,4pm\n"), "sum(Stop - Start)") == "12.25"


def test_a_header_of_two_rows_names_each_column(save):
    path = save("Shop,Plan,,Actual,\n,May,June,May,June\na,1,2,3,4\nb,5,6,7,8\n")
    assert query(path, "SELECT * FROM data").startswith("Shop | Plan May | Plan June | Actual May | Actual June\na | 1")


def test_what_is_left_out_or_in_doubt_is_said():
    text = read(FILES / "budget-footer.xlsx")
    assert "rows 4 (total), 6 to 7 (under the table)" in text and "7 (under the table): Left over | 1600" in text
    assert answer(FILES / "budget-footer.xlsx", "sum(Planned)", keep_totals=True) == "7400"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"page": 1, "items": [{"Amount": 10, "by": {"id": 1}}, {"Amount": "20"}]}, indent=2),
        '\ufeff{"Amount": 10}\n{"Amount": 20, "Text": "Total"}\n',
        '```json\n// exported\n[{"Amount": 30, "Text": "a\\u0000"}]\n```',
        '[["Text", "Amount"], ["a", 10], ["b", 20]]',
        '{"Text": ["a", "b"], "Amount": [10, 20]}',
        '{"a": {"Amount": 10}, "b": {"Amount": 20}}',
        "<!-- bank --><table><tr><td><table><tr><td colspan=2>May<tr><th>Text<th>Amount<tr><td rowspan=2>a<td>10&nbsp;€"
        "<tr><td>20 €<tfoot><tr><td>Total<td>30 €</table></table>",
        '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-'
        'microsoft-com:office:spreadsheet"><Worksheet ss:Name="A"><Table><Row><Cell ss:Index="2">'
        '<Data ss:Type="String">Amount</Data></Cell></Row>'
        '<Row><Cell/><Cell><Data ss:Type="Number">30</Data></Cell></Row></Table></Worksheet>'
        "</Workbook>",
    ],
)
def test_tables_in_other_formats(save, content):
    assert answer(save(content, "export.xls")) == answer(save(content.lstrip("\ufeff"), "b.xls", "utf-16")) == "30"


def test_formulas_and_comments_are_shown():
    text = read(FILES / "orders.xlsx")
    assert "2: Pens | 10 | 2 | 20\n  D2 =B2*C2 (filled down to D4)\n3:" in text
    assert text.endswith("  C4 comment by Reviewer: Price is per box of ten, and valid until March")
    assert "The sheet also has 1 chart" in text
    assert read(FILES / "orders.xlsx", "Summary!B1").endswith("1: 100\n  B1 =SUM(Orders!D2:D4)")


def test_links_text_boxes_and_what_is_hidden_are_shown(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Item", "Amount", "Cost"], ["a", 1, 5], ["b", 2, 6]]):
            sheet.write_row(number, 0, row)
        sheet.write_url("A2", "https://example.com/?a=1&b=2", string="a")
        sheet.write_comment("B9", "In an\nempty row")
        sheet.insert_textbox("E2", "Draft only")
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})
    text, hidden = read(path), "Hidden in the sheet, but included here: rows 3; columns C."
    assert text.endswith(
        "  A2 links to https://example.com/?a=1&b=2\n3 (hidden): b | 2 | 6\n  B9 comment: In an empty row"
    )
    assert "A text box says: Draft only" in text and hidden in text
    assert hidden in query(path, "SELECT sum(Amount) FROM data")


def test_zips_that_excel_forgives(tmp_path):
    with zipfile.ZipFile(FILES / "orders.xlsx") as old, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name.replace("/", "\\"), old.read(name))
    assert read(path) == read(FILES / "orders.xlsx")
    # Each part's own header now has another time than the list of parts.
    path.write_bytes(re.sub(rb"(PK\x03\x04.{6})..", rb"\1AA", (FILES / "orders.xlsx").read_bytes(), flags=re.DOTALL))
    assert read(path) == read(FILES / "orders.xlsx")


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("x,10 y,20 z,30 ,60", "60"),
        ("x,10 y,20 z,30 Average,20", "60"),
        ("x,10 y,20 z,30 Everything,60", "60"),
        ("All_regions,60 x,10 y,20 z,30", "60"),
        ("x,10 y,20 Genel_Toplam,30", "30"),
        ("Food, x,10 y,20 Total_Food,30 Home, z,70 Total_Home,70 Net,100", "100"),
        ("x,100 y,200 Subtotal,300 Shipping,5 VAT_20%,60 Total,365", "300"),
        ("x,7:30 y,1:45 ,9:15", "9.25"),
        # These only look like it.
        ("x,10 y,20 Total_Wine,45 z,5", "80"),
        ("Rent,50 Food,30 Travel,20", "100"),
        ("Food,10 Fuel,20 Gym,30 Rent,60", "120"),
        ("Pay,900 Total_income,900 Tax,100 Rent,500 Total_costs,600", "1500"),
        ("Minimum,1 Median,2 Maximum,4", "7"),
    ],
)
def test_a_total_is_known_by_its_figures(save, rows, total):
    assert answer(save("Item,Amount\n" + rows.replace(" ", "\n").replace("_", " "))) == total


def test_rows_that_may_be_totals_are_named(save):
    assert "so check: rows 5" in read(save("Item,Amount\nx,10\ny,20\nz,30\nSpent,60\n"))
    assert "subtotal" not in read(save("Item,Amount\na,10\nb,20\nTotal assets,30\nc,25\nd,5\nTotal debts,30\n"))


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1.200,- kr", "450,- kr"], "1650"),
        (["CHF 1'200.50", "CHF 1’000.–"], "2200.5"),
        (["Rs. 1,200", "Rs. 1,000/-"], "2200"),
        (["$1,200.00", "($450.00)", "$ -  "], "750"),
        (["7h 45m", "1h30", "8h"], "17.25"),
    ],
)
def test_whole_amounts_and_spans_of_time(save, cells, total):
    assert answer(save("Item;Amount\n" + "".join(f"x;{cell}\n" for cell in cells))) == total


def test_pounds_in_a_windows_file_are_pounds(save):
    assert "Amount is in £" in read(save("Item,Amount\nCafé,£4.50\nRent,£900\n", encoding="cp1252"))
    assert "Ł. Żak" in read(save("Kto,Amount\nŁ. Żak,4\nOpłata za prąd,9\n", encoding="cp1250"))


def test_currencies_and_struck_rows_are_told(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in (["Item", "Amount", "Fee", None, "Rate", 0.2], ["x", 100, 1], ["y", 200, 2]):
        sheet.append(row)
    for address, code in {"B2": '"$"#,##0', "B3": "[$€-407]#,##0", "C2": "£0", "A2": "[$-409]@"}.items():
        sheet[address].number_format = code
    sheet["A3"].font = Font(strike=True)
    book.save(path := tmp_path / "a.xlsx")
    assert query(path, "SELECT sum(Fee) FROM data").splitlines()[:4] == [
        "Amount has several currencies, which Amount_currency tells apart.",
        "Column B mixes currencies: $ (first in row 2), € (first in row 3).",
        "Shown in £: columns C.",
        "Struck out, but included here: cells in rows 3.",
    ]


def test_a_number_that_its_comma_parts_is_not_summed(save):
    with pytest.raises(Problem, match=r"in row 2, 1,200\.00 lacks its quotes"):
        answer(save("Item,Amount\nx,1,200.00\ny,20.00\nz,5.00\n"))
    assert answer(save("Item,Amount\nx,1.00,paid late\ny,20.00\nz,5.00\n")) == "26"


def test_a_sheet_whose_size_is_given_in_whole_rows(tmp_path):
    with zipfile.ZipFile(FILES / "hours.xlsx") as old, zipfile.ZipFile(path := tmp_path / "hours.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'(<dimension ref=")[^"]*', rb"\g<1>1:39", old.read(name)))
    assert read(path) == read(FILES / "hours.xlsx")


def test_a_query_on_an_empty_workbook_says_so(tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "a.xlsx")
    with pytest.raises(Problem, match="It has no tables"):
        answer(path)


SHIFTS = "Day,Start,End,Break\nMon,22:00,06:30,0:30\nTue,09:00,17:00,1:00\n"


@pytest.mark.parametrize(
    "expression",
    [
        'sum("End" - Start)',
        'sum("End") - sum(Start)',
        'sum("End" - Break - Start)',
        'sum((julianday("End") - julianday(Start)) * 24)',
        "sum(strftime('%s', \"End\") - strftime('%s', Start)) / 3600.0",
        'sum(("End" - Start + 24) % 24)',
    ],
)
def test_a_shift_past_midnight_is_never_24_hours_short(save, expression):
    with pytest.raises(Problem, match=re.escape('hours_between("Start", "End")')):
        answer(save(SHIFTS), expression)


def test_shifts_are_counted_across_midnight(save):
    path = save(SHIFTS)
    assert answer(path, 'sum(hours_between(Start, "End")), sum(hours_between(Start, "End") - Break)') == "16.5 | 15"
    assert answer(path, 'sum("End" - Start + CASE WHEN "End" < Start THEN 24 ELSE 0 END)') == "16.5"
    assert answer(path, 'min(hours("End") - hours(Start))') == "-15.5"
    assert answer(save(SHIFTS.replace("22:00", "02:00")), 'sum("End" - Start - Break)') == "11"
    for text in (SHIFTS, SHIFTS.replace("Start,End", "Alku,Loppu")):
        summary = analysis.analyze(save(text), "", Hints())
        assert ": 16.5 hours in 2 rows, of which 1 pass midnight" in summary
        assert re.findall(r"(?m)^(\w+): .* sum ", summary) == ["Break"]


PAYMENTS = ["2026-01-03,Lakbér,-900,100", "2026-01-09,Fizetés,500,600", "2026-01-12,Bolt,-20.5,579.5"]


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("2026-01-01,Nyitó egyenleg,1000,1000", "2026-01-31,Záró egyenleg,579.5,579.5"),
        ("2026-01-01,Nyitó egyenleg,1000,1000", ""),
        ("2026-01-01,Áthozat,1000,", ""),
        (",Áthozat,1000,1000", ""),
        ("", "2026-01-31,Zárás,579.5,579.5"),
        ("", "2026-01-31,Zárás,579.5,"),
    ],
)
def test_balances_are_known_by_the_running_balance_in_any_language(save, opening, closing, newest_first):
    rows = [row for row in (opening, *PAYMENTS, closing) if row][:: -1 if newest_first else 1]
    path = save("\n".join(["Dátum,Leírás,Amount,Egyenleg", *rows]))
    assert answer(path, "sum(Amount), count(*)") == "-420.5 | 3"
    assert "3 rows of data" in analysis.analyze(path, "", Hints())


def test_a_balance_that_cannot_be_told_from_a_payment_is_refused(save):
    def statement(*rows, balance=""):
        rows = [row if balance else row.rpartition(",")[0] for row in rows]
        return save("\n".join([f"Dátum,Leírás,Amount{balance}", *rows]))

    assert answer(statement("2026-01-01,Számla nyitó,1000,", *PAYMENTS, "2026-01-31,Számla záró,579.5,")) == "-420.5"
    with pytest.raises(Problem, match=r"row 6 may be a balance.*keep_totals"):
        answer(statement("2026-01-01,Áthozat,1000,", *PAYMENTS, "2026-01-31,Zárás,579.5,"))
    with pytest.raises(Problem, match="row 2 may be a balance"):
        answer(statement("2026-01-01,Áthozat,1000,1000", *PAYMENTS, balance=",Egyenleg"))
    assert answer(statement("2026-01-01,Salary,1000,1000", *PAYMENTS, balance=",Balance")) == "579.5"
    short = ["2026-01-01,Alkusaldo,1000,1000", "2026-01-02,Vuokra,-900,100", "2026-01-03,Kauppa,-20,80"]
    assert answer(statement(*short, balance=",Saldo")) == "-920"
    assert answer(save("Mi,Amount,Eddig\nTej,5,5\nKenyér,5,10\nSajt,7,17\nVaj,4,21\n")) == "21"
    assert answer(save("Mi,Amount,Eddig\nTej,55,55\nKenyér,55,110\nSajt,72,182\nVaj,41,223\n")) == "223"
    assert answer(save("Item,Amount,Box,Shelf\na,4,2,1\nb,1,3,3\nc,2,3,1\nd,4,,1\ne,5,3,3\nf,2,1,2\n")) == "18"


@pytest.mark.parametrize("first", [["Column1", "Column2", "Column3"], ["Bank export", "Spalte2", "Spalte3"]])
def test_placeholders_above_the_header_are_passed_over(tmp_path, save, first):
    book = openpyxl.Workbook()
    for row in [first, ["Date", "Payee", "Amount"], ["2026-01-02", "Shop", 5], ["2026-01-03", "Cafe", 7]]:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert answer(path) == "12" and "2 (header): Date | Payee | Amount" in read(path)
    assert answer(save("Column1,Column2\nShop,5\nCafe,7\nBar,1\n"), "sum(Column2)") == "13"
