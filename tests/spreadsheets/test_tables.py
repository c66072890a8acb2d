import contextlib
import csv
import sqlite3
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.spreadsheets import analysis, reading, records, sql
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.values import read_date, read_number

CLEAN = "name,zip,day,amount\nMüller,01234,2024-01-15,1234.5\nCafé Été,90210,2024-02-01,-20\n"
EXPECTED = "name | zip | day | amount\nMüller | 01234 | 2024-01-15 | 1234.5\nCafé Été | 90210 | 2024-02-01 | -20"
GERMAN = "name;zip;day;amount\r\nMüller;01234;15.01.2024;1.234,50 €\r\nCafé Été;90210;01.02.2024;-20,00 €\r\n"
SAVED = [
    CLEAN.encode("utf-8-sig"),
    CLEAN.replace("amount\n", "amount\n,,,kg\n").replace("1234.5", "１２３４．５").replace("ller", "l\0ler").encode(),
    CLEAN.replace(",", "\t").encode("utf-16"),
    CLEAN.replace("\n", "\r").replace(",", " | ").encode(),
    f"sep=;\r\n{GERMAN}".encode("cp1252"),
    f"Sales, by day\nExported:;2024-03-01\n\n{GERMAN};;;\nSumme;;;1.214,50 €\n\nAll prices include tax".encode(),
    CLEAN.replace("\nC", "\n\nname,zip,day,amount\nC").replace("01234", '="01234"').encode(),
    'name,zip,day,amount\nMüller,01234,1/15/24,"$1,234.50"\nCafé Été,90210,2/1/24,($20.00)\nTotal,,,1214.5'.encode(),
    'name,zip,day,amount\nMüller,01234,15-Jan-24,1\'234.5\nCafé Été,90210,"Feb 1st, 2024",20-'.encode(),
]


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def query(path, text="SELECT * FROM data", seconds=60, **hints):
    return sql.run([path], text, Hints(**hints), seconds, 5000)


def read(path, cells="", offset=0, room=5000):
    return reading.read(path, "", cells, Hints(), offset, 0, room)


@pytest.mark.parametrize("content", SAVED, ids=range(len(SAVED)))
def test_a_table_as_people_save_it_equals_the_clean_one(save, content):
    assert query(save(content)).endswith(EXPECTED)


def test_what_is_ambiguous_is_never_guessed(save):
    path = save("item;day;amount\na;01/02/2024;1.234\nb;03/04/2024;2.500\n")
    assert "2: a | 01/02/2024 | 1.234" in read(path)
    assert 'pass dates="dmy" for 2024-02-01 or dates="mdy" for 2024-01-02' in read(path)
    with pytest.raises(Problem, match=r"amount, '.*' can be read in two ways"):
        query(path, "SELECT sum(amount) FROM data")
    assert query(path, "SELECT count(item) FROM data").endswith("\n2")
    assert query(path, "SELECT sum(amount), min(day) FROM data", decimal=",", dates="mdy").endswith("3734 | 2024-01-02")
    late = save("a;b\n" + "x;1.234\n" * 3000 + "y;0,5\n")
    assert query(late, "SELECT sum(b) FROM data").endswith("\n3702000.5")


def test_codes_mixed_money_and_customers_called_total_keep_their_meaning(save):
    path = save("who,card,price\nTotal Energies,1234567890123456789,$5\nB,42,€7\n")
    assert query(path).endswith("Total Energies | 1234567890123456789 | 5 | $\nB | 42 | 7 | €")
    assert "mixes $, €" in read(path)
    assert query(save("amount\n1,5\n2,25\n"), "SELECT sum(amount) FROM data").endswith("\n3.75")
    assert query(save("a,1\nb,2\n"), "SELECT sum(B) / 2 FROM data").endswith("\n1.5")


def test_a_version_keeps_its_zero_and_a_price_stays_a_number(save):
    path = save("app_version,python,conversion\n1.10,3.10,10.50\n1.1,3.9,9.5\n")
    assert read(path).endswith("2: 1.10 | 3.10 | 10.50\n3: 1.1 | 3.9 | 9.5")
    assert query(path, "SELECT count(DISTINCT app_version), max(conversion) FROM data").endswith("\n2 | 10.5")


def test_a_workbook_with_a_title_a_margin_and_formulas_without_values(tmp_path):
    book = openpyxl.Workbook()
    book.active.title, sheet = "Empty", book.create_sheet("Sales")
    for row in [[], ["Sales"], [], ["day", "amount"], [date(2024, 1, 2), 5], [date(2024, 1, 3), "7.5"]]:
        sheet.append([None, *row])
    sheet.append([None, "Total", "=C5*2"])
    book.save(path := tmp_path / "book.xlsx")
    lines = "4 (header): day | amount\n2 (above): Sales\n5: 2024-01-02 | 5\n6: 2024-01-03 | 7.5\n7 (total): Total | 10"
    assert read(path).endswith(lines + "\n  C7 =C5*2")
    assert read(path, "Sales!C5:C6").endswith("5: 5\n6: 7.5")
    assert "amount: 2 numbers, sum 12.5, mean 6.25, median 6.25, min 5, max 7.5" in analysis.analyze(path, "", Hints())
    assert query(path, "SELECT sum(amount) FROM sales").endswith("\n12.5")


def test_pages_hold_every_row_once(save):
    path, seen, offset = save("n,text\n" + "".join(f"{n},row {n}\n" for n in range(300))), [], 0
    while offset is not None:
        text = read(path, offset=offset, room=1000)
        assert len(text) < 1100
        seen += [int(line.split("row ")[1]) for line in text.splitlines() if "| row " in line]
        offset = int(text.split("offset=")[1][:-2]) if "offset=" in text else None
    assert seen == list(range(300))


def test_bad_files_get_their_cause(save, tmp_path):
    openpyxl.Workbook().save(whole := tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "word.zip", "w") as archive:
        archive.writestr("word/document.xml", "")
        archive.writestr("_rels/.rels", "")
    for content, cause in [
        (whole.read_bytes()[:2000], "cut short"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ((tmp_path / "word.zip").read_bytes(), "Word document"),
        (b"%PDF-1.7", "a PDF"),
        (b"<html><table>", "HTML"),
        (b"", "empty"),
        (bytes(range(256)) * 9, "neither a spreadsheet nor text"),
        (b'a,b\n1,"open\n2,3\n', "quote in line 2"),
    ]:
        with pytest.raises(Problem, match=cause):
            read(save(content, "bad.xlsx"))
    assert "plain text in spite of its name" in read(save(CLEAN, "text.xls"))


def test_sql_only_reads(tmp_path):
    with contextlib.closing(sqlite3.connect(path := tmp_path / "live.db")) as live:
        live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
        before = {file: file.read_bytes() for file in tmp_path.iterdir() if file.suffix != ".db-shm"}
        assert query(path, "SELECT sum(n) FROM t") == "sum(n)\n3"
        assert query(path, "") == "CREATE TABLE t (n)"
        other = tmp_path / "other.db"
        for text in [
            "DELETE FROM t RETURNING n",
            f"ATTACH '{other}' AS o",
            f"VACUUM INTO '{other}'",
            "PRAGMA query_only=0",
        ]:
            with pytest.raises(Problem, match="Only a query that reads"):
                query(path, text)
        with pytest.raises(Problem, match="stopped at its limit"):
            query(path, "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r", 0.05)
        assert before == {file: file.read_bytes() for file in tmp_path.iterdir() if file.suffix != ".db-shm"}


def test_json_lines(save):
    path = save(
        '\ufeff{"u": {"id": 1}, "m": "caf\\u00e9"}\r\n\r\n{"u": {"id": "1"}}\n{"u": {"id": true}}\n{"cut', "a.jsonl"
    )
    skipped = "\nLines skipped as not JSON: 1, first line 5."
    assert records.show(path, {}, "CAFÉ", 0, ["m"], 9, 900) == '1: {"m": "café"}' + skipped
    assert records.count(path, {"u.id": 1}, "", 0, "", 9) == "2 records." + skipped
    assert records.show(path, {}, "", 3, [], 1, 900).endswith("offset=4.]")
    with pytest.raises(Problem, match="not JSON Lines"):
        records.count(save('[\n{"a": 1}\n]'), {}, "", 0, "", 9)


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]), st.dates(date(1950, 1, 1)))
def test_spellings_read_back(cents, marks, day):
    assert read_number(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)), marks[1]) == cents / 100
    for form, order in [("%d.%m.%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%d %B %Y", "mdy"), ("%a, %b %d, %Y", "dmy")]:
        assert read_date(day.strftime(form), order).date() == day


@given(st.lists(st.lists(st.text('ab,;"\n|', min_size=1), min_size=3, max_size=3), min_size=1), st.sampled_from(",;\t"))
def test_any_quoted_text_keeps_its_rows(tmp_path_factory, rows, separator):
    with (path := tmp_path_factory.getbasetemp() / "quoted.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([["x", "y", "z"], *rows])
    assert list(reading.Book(path).grid().rows())[1:] == rows


def test_numbers_too_large_to_add(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column("A1", ["Size", 1e308, 1e308, 5])
    assert analysis.analyze(path, "", Hints()).endswith("3 numbers, too large to add, min 5, max 1e+308")
