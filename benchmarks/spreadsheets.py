"""Times the table tools through the real server, beside openpyxl: python -m benchmarks.spreadsheets [ROWS]"""

import asyncio
import csv
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import xlsxwriter

from benchmarks.files import measure
from tests.support.server import prepared_server

HEADER = ["id", "customer", "region", "day", "amount", "count"]


def make_files(folder, count):
    days = [date(2024, 1, 1) + timedelta(n) for n in range(700)]
    rows = [
        [n, f"Customer {n % 5003}", "NESW"[n % 4], days[n % 700], n * 37 % 99991 / 100, n % 9] for n in range(count)
    ]
    with xlsxwriter.Workbook(folder / "big.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, *rows]):
            sheet.write_row(number, 0, row)
    with (folder / "big.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    with xlsxwriter.Workbook(folder / "formulas.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["item", "count", "price", "amount"])
        for number in range(1, count // 5 + 1):
            sheet.write_row(number, 0, [f"Item {number}", number, 2])
            sheet.write_formula(number, 3, f"=B{number + 1}*C{number + 1}", None, number * 2)
    (folder / "small.csv").write_text("a,b\n1,2\n")


async def main(count):
    total = {"query": "SELECT region, count(*), sum(amount) FROM data GROUP BY 1"}
    cases = [
        ("small.csv", "spreadsheet_read", {}, "2: 1 | 2"),
        ("big.xlsx", "spreadsheet_read", {"offset": count}, f"{count + 1}: {count - 1} |"),
        ("big.xlsx", "spreadsheet_analyze", {}, f"{count:,} numbers"),
        ("big.xlsx", "sql_query", total, f"N | {count // 4} |"),
        ("big.csv", "spreadsheet_read", {"offset": count}, f"{count + 1}: {count - 1} |"),
        ("big.csv", "sql_query", total, f"N | {count // 4} |"),
        ("formulas.xlsx", "spreadsheet_modify", {"sheets": [{"rows": [["More", 1, 2]]}]}, "were filled in"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        async with prepared_server(Path(folder)) as server:
            make_files(server.files, count)
            start = time.perf_counter()
            book = openpyxl.load_workbook(server.files / "big.xlsx", read_only=True, data_only=True)
            assert sum(1 for _ in book.active.values) == count + 1
            print(f"openpyxl, read-only: {time.perf_counter() - start:.2f} s\n")
            await server.start()
            print("| File | Tool | Turn | Server | Workers |\n|---|---|---|---|---|")
            for name, tool, arguments, expected in cases:
                seconds, own, workers = await measure(server, tool, {"path": name} | arguments, expected)
                print(f"| {name} | `{tool}` | {seconds:.2f} s | {own:.0f} MB | {workers:.0f} MB |", flush=True)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000))
