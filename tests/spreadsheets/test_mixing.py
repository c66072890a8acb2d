"""Sums over several currencies, or over subtotals and their parts."""

import openpyxl
import pytest
from openpyxl.styles.numbers import BUILTIN_FORMATS

from brain.core.base.errors import Problem
from skills.spreadsheets import analysis
from skills.spreadsheets.specs import Hints
from tests.spreadsheets.test_kinds import answer, query

ROWS = [("a", 10, "$"), ("a", 20, "$"), ("b", 5, "€")]


def saved(folder, text):
    (path := folder / "a.csv").write_text(text)
    return path


@pytest.fixture(params=["column", "signs", "formats", "built-in"])
def mixed(request, tmp_path):
    """A file, and the name of its currency column."""
    if request.param == "column":
        return saved(tmp_path, "Item,Qty,Amount,Unit\n" + "".join(f"{i},2,{n},{c}\n" for i, n, c in ROWS)), "Unit"
    if request.param == "signs":
        return saved(tmp_path, "Item,Qty,Amount\n" + "".join(f"{i},2,{c}{n}\n" for i, n, c in ROWS)), "Amount_currency"
    (sheet := (book := openpyxl.Workbook()).active).append(["Item", "Qty", "Amount"])
    for row, (item, amount, sign) in enumerate(ROWS, 2):
        sheet.append([item, 2, amount])
        sheet.cell(row, 3).number_format = f"[${sign}-409]0.00"
    if request.param == "built-in":  # The file holds only this format's number.
        sheet["C2"].number_format = BUILTIN_FORMATS[7]
    book.save(path := tmp_path / "a.xlsx")
    return path, "Amount_currency"


def test_a_sum_across_currencies_is_refused(mixed):
    path, by = mixed
    for text in (
        "SELECT sum(Amount) FROM data",
        'SELECT round(AVG(d."Amount"), 2) FROM data d',
        "SELECT sum(Qty * Amount) FROM data",
        "SELECT sum(Amount) OVER (ORDER BY Item) FROM data",
        "SELECT sum(x) FROM (SELECT Amount AS x FROM data)",
        f"SELECT sum(x) FROM (SELECT sum(Amount) x FROM data GROUP BY {by})",
        f"WITH t AS (SELECT {by}, sum(Amount) AS x FROM data GROUP BY 1) SELECT sum(x) FROM t",
        f"SELECT sum(Amount) FROM data WHERE {by} IN ('$', '€')",
    ):
        with pytest.raises(Problem, match=f'currencies.*"{by}"'):
            query(path, text)


def test_a_sum_within_one_currency_works(mixed):
    path, by = mixed
    for text, end in {
        f"SELECT {by}, sum(Amount) FROM data GROUP BY 1": " | sum(Amount)\n$ | 30\n€ | 5",
        f"SELECT sum(Amount) FROM data WHERE {by} = '$'": "\n30",
        "SELECT sum(Amount) FROM data WHERE Item = 'a'": "\n30",
        f"SELECT sum(Amount) FROM (SELECT Amount FROM data WHERE {by} = '$')": "\n30",
        f"SELECT sum(CASE WHEN {by} = '€' THEN Amount ELSE 0 END) FROM data": "\n5",
        f"SELECT sum(Amount * CASE {by} WHEN '€' THEN 2 ELSE 1 END) FROM data": "\n40",
        f"SELECT sum(Amount) OVER (PARTITION BY {by}) FROM data": "\n30\n30\n5",
        "SELECT sum(Qty) FROM data": "\n6",
    }.items():
        assert query(path, text).endswith(end), text
    summary = analysis.analyze(path, "", Hints())
    assert "Amount in $: 2 numbers, sum 30," in summary
    assert "sum 35" not in summary


def test_amounts_that_are_converted_are_summed(tmp_path):
    header = "Amount,Currency,Original amount,Original currency,Rate,Fee EUR\n"
    path = saved(tmp_path, header + "5,EUR,10,usd,0.5,1\n40,EUR,20,XAF,2,1\n")
    assert answer(path, 'sum(Amount), sum("Original amount" * Rate), sum("Fee EUR")') == "45 | 45 | 2"
    with pytest.raises(Problem, match="USD, XAF"):
        answer(path, 'sum("Original amount")')


@pytest.mark.parametrize(
    "rows",
    [
        "North,30 x,10 y,20 South,70 x,30 y,40 Grand_Total,100",
        "North,30 x,10 y,20 South,70 x,30 y,40",
        "x,10 y,20 North,30 x,30 y,40 South,70 Grand_Total,100",
        "Old,30 North,30 x,10 y,20 New,70 North,25 x,25 South,45 x,5 y,40 Grand_Total,100",
        "North,2 x,0.5 y,1.5 " * 50 + "Grand_Total,100",
        "x,25 y,25 z,25 w,25",
        "x,30 y,10 z,20 w,40 Grand_Total,100",
    ],
)
def test_a_pivot_tables_subtotals_are_left_out(tmp_path, rows):
    path = saved(tmp_path, "Row Labels,Amount\n" + rows.replace(" ", "\n").replace("_", " "))
    assert answer(path) == "100"
    assert analysis.analyze(path, "", Hints()).startswith(f"{answer(path, 'count(*)')} rows of data")


def test_subtotals_in_a_pivot_table_with_gaps(tmp_path):
    rows = "Row Labels,Blue,Red,Amount\nA,,2,2\nx,,2,2\nB,7,5,12\nx,4,,4\ny,3,5,8\nGrand Total,7,7,14\n"
    assert answer(saved(tmp_path, rows), "sum(Blue), sum(Red), sum(Amount)") == "7 | 7 | 14"


def test_subtotals_that_cannot_be_told_are_refused(tmp_path):
    path = saved(tmp_path, "Item,Amount\nNorth,30\nSouth,70\nx,45\ny,55\nTotal,100\n")
    with pytest.raises(Problem, match=r"total in row 6.*keep_totals"):
        answer(path)
    assert "sum 200" not in analysis.analyze(path, "", Hints())
    assert query(path, "SELECT sum(Amount) FROM data WHERE Item IN ('x', 'y')", keep_totals=True).endswith("\n100")


@pytest.mark.parametrize(("out", "into"), [("DR", "CR"), ("S", "H"), ("Af", "Bij"), ("Expense", "Income")])
def test_debits_and_credits_without_signs_are_not_added_up(tmp_path, out, into):
    rows = f"Item,Amount,Side\nRent,100,{out}\nPay,500,{into}\nTea,20,{out}\n"
    path = saved(tmp_path, rows)
    with pytest.raises(Problem, match=rf'debits and credits.*{out}.*GROUP BY "Side"'):
        answer(path)
    assert answer(path, f"sum(CASE Side WHEN '{out}' THEN -Amount ELSE Amount END)") == "380"
    assert query(path, "SELECT sum(Amount) FROM data WHERE Item != 'Pay'").endswith("\n120")
    assert f"Amount in {out.upper()}: 2 numbers, sum 120," in analysis.analyze(path, "", Hints())
    assert answer(saved(tmp_path, rows.replace("100", "-100").replace("20", "-20"))) == "380"


def test_sides_with_transfers_among_them_and_grades_that_are_none(tmp_path):
    with pytest.raises(Problem, match="debits and credits"):
        answer(saved(tmp_path, "Amount,Side\n5,支出\n7,收入\n9,不计收支\n"))
    assert answer(saved(tmp_path, "Amount,Grade\n5,B\n7,C\n9,D\n")) == "21"
    assert "no signs" not in query(
        saved(tmp_path, "Date,Amount,Balance,Side\n20260115,-5,9,DR\n20260116,7,16,CR\n"), ""
    )


@pytest.mark.parametrize(
    "rows",
    [
        [("Home", "=SUM(B3:B4)"), ("Rent", 900), ("Power", 100), ("Car", "=SUM(B6:B7)"), ("Fuel", 80), ("Tax", 20)],
        [("Rent", 900), ("Power", 100), ("Home", "=SUBTOTAL(9,B2:B3)"), ("Fuel", 100), ("Car", "=SUM($B$5:$B$5)")],
        [("Rent", 900), ("Food", 200), (None, "=SUM(B2:B3)"), ("Income", 2000), ("Left", "=B5-B4")],
        [("Rent", 900, None, 1), ("Food", 150, None, 2), ("Bus", 50, None, "=SUM(D2:D3)")],
    ],
)
def test_a_row_whose_formula_sums_its_neighbours_is_no_data(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in [("Item", "Amount"), *rows]:
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert answer(path) == "1100"
