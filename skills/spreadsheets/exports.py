"""Tables in text that is not CSV: web pages and XML that banks name .xls, JSON, and contacts."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from brain.toolkit.formats.decoding import BOM, as_text, label_of
from brain.toolkit.formats.files import load, open_file
from skills.spreadsheets.cells import LAST_COLUMN, LAST_ROW
from skills.spreadsheets.delimited import lines_of

LARGEST_MB, MOST_CELLS, DEEPEST = 100, 20_000_000, 6
Cells = list[list[Any]]
_MARKUP = re.compile(
    r"\s*<(!|\?xml|(html|head|body|meta|table|div|style|title|link|h\d|p|b|br|font|Workbook)[\s>/])", re.I
)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|[-\d.]+\s*[,\]]))')
_AROUND = re.compile(r"^[ \t]*(```\w*\s*$|//.*)", re.MULTILINE)  # a chat's fence, or a line of comment
_SPACE = re.compile(r"\s*")
_VALUE = ["value"]  # the header of a list of plain values
_OFFICE = "{urn:schemas-microsoft-com:office:spreadsheet}"


@dataclass
class Export:
    sheets: dict[str, Cells]
    header_row: int | None = None
    notes: list[str] = field(default_factory=list)


def read_export(path: Path, encoding: str) -> Export | None:
    """None for any other text."""
    with open_file(path) as file:
        start = file.read(4096).decode(encoding, "ignore").removeprefix(BOM)
    start = _AROUND.sub("", start)
    is_vcard = start.lstrip().upper().startswith("BEGIN:VCARD")
    if re.match(r"\s*MIME-Version:", start, re.IGNORECASE):
        raise Problem(f"{path.name} is a mail or a web archive. Use mail_file_read, or save it again as xlsx.")
    if not (is_vcard or _MARKUP.match(start) or _JSON.match(start)):
        return None
    if path.stat().st_size > LARGEST_MB << 20:
        raise Problem(f"{path.name} is over the limit of {LARGEST_MB} MB for its kind. Use jsonl, or save it as CSV.")
    if is_vcard:
        from brain.toolkit.formats.vcard import contacts

        cards = [{name: "; ".join(values) for name, values in card.items()} for card in contacts(load(path))]
        return Export({path.stem: _records(cards)}, 1)
    if _JSON.match(start):
        return _from_json(path, _AROUND.sub("", "".join(lines_of(path, encoding, 2**28))))
    label = label_of(markup=start.encode())
    text = as_text(load(path), label) if label else "".join(lines_of(path, encoding, 2**28))
    return _from_office_xml(path, text) if re.search(r"<(\w+:)?Workbook\b", start) else _from_html(path, text)


def _checked(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS or columns > LAST_COLUMN or rows > LAST_ROW:
        size = f"{rows:,} rows of {columns:,} columns"
        raise Problem(f"As a table it would have {size}, which is too many. Use file_grep.")


def _from_html(path: Path, text: str) -> Export:
    from brain.toolkit.formats.html import parse_html

    root = parse_html(text)
    for element in root.xpath("//script | //style"):
        element.drop_tree()
    for element in root.iter("br", "p", "div", "li"):
        element.tail = f" {element.tail or ''}"
    # One that holds other tables only lays out the page.
    tables = [cells for table in root.xpath("//table[not(.//table)]") if any(map(any, cells := _html_rows(table)))]
    if not tables:
        what = "XML or a web page (HTML) with no table, perhaps a sign-in page that was saved in its place"
        raise Problem(f"By its content, {path.name} is {what}. Use document_read.")
    notes = []
    if "</table" not in text[text.lower().rfind("<table") :].lower():
        notes.append("Its last table is never closed, so the file may be cut short.")
    for table in root.xpath("//table[not(.//table)]"):
        table.drop_tree()
    if rest := " ".join(root.text_content().split()):
        shown = rest if len(rest) <= 300 else f"{rest[:300]}… (document_read has it all)"
        notes.append(f"Outside its tables it says: {shown}")
    if len(tables) == 1:
        return Export({path.stem: tables[0]}, notes=notes)
    largest_first = sorted(enumerate(tables, 1), key=lambda pair: -sum(map(len, pair[1])))
    return Export({f"table{number}": cells for number, cells in largest_first}, notes=notes)


def _html_rows(table: Any) -> Cells:
    from brain.toolkit.formats.html import fill_spans

    fill_spans(table, "", "")
    rows = table.xpath("thead/tr") + table.xpath("tr | *[not(self::thead or self::tfoot)]/tr") + table.xpath("tfoot/tr")
    return [[" ".join(cell.text_content().split()) for cell in row.iterchildren("td", "th")] for row in rows]


def _from_office_xml(path: Path, text: str) -> Export:
    from lxml import etree  # type: ignore[import-untyped]

    sheets: dict[str, Cells] = {}
    try:
        root = etree.fromstring(text.strip().encode(), etree.XMLParser(encoding="utf-8", resolve_entities=False))
        for sheet in root.iter("{*}Worksheet"):
            rows = sheets[sheet.get(f"{_OFFICE}Name") or f"Sheet{len(sheets) + 1}"] = []
            for row in sheet.iter("{*}Row"):
                cells: list[Any] = []
                for cell in row.iterfind("{*}Cell"):
                    column, across = int(cell.get(f"{_OFFICE}Index", 0)), int(cell.get(f"{_OFFICE}MergeAcross", 0))
                    _checked(len(rows), column + across + len(cells))
                    cells += [""] * (column - 1 - len(cells)) + [_office_value(cell.find("{*}Data"))] + [""] * across
                _checked(number := int(row.get(f"{_OFFICE}Index", 0)), 1)
                rows += [[] for _ in range(number - 1 - len(rows))] + [cells]
    except (etree.XMLSyntaxError, ValueError) as error:
        raise Problem(f"{path.name} is cut short or damaged ({error}). Ask for it again.") from None
    if not sheets:
        raise Problem(f"{path.name} has no sheet of cells that can be read. Save it again as xlsx.")
    return Export(sheets)


def _office_value(data: Any) -> Any:
    text = "" if data is None else "".join(data.itertext())
    match data.get(f"{_OFFICE}Type") if text else "":
        case "Number":
            return float(text)
        case "Boolean":
            return text == "1"
        case "DateTime":
            moment = datetime.fromisoformat(text)
            return moment.time() if moment.year < 1900 else moment
    return text


def _from_json(path: Path, text: str) -> Export:
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while (start := _SPACE.match(text, end)) and start.end() < len(text):  # JSON Lines has many values.
            value, end = decoder.raw_decode(text, start.end())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise Problem(f"{path.name} is cut short or is not JSON ({error}). jsonl skips bad lines.") from None
    whole = values[0] if len(values) == 1 else values
    if isinstance(whole, list):
        rows = _list_rows(whole)
        bare_rows = whole and rows[0] is not _VALUE and isinstance(whole[0], list)  # whose header must be found
        return Export({path.stem: rows}, None if bare_rows else 1)
    kinds = set(map(type, whole.values()))
    if kinds == {list} and len(set(map(len, whole.values()))) == 1 and not any(map(_has_records, whole.values())):
        records = [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]
        return Export({path.stem: _records(records)}, 1)  # It held a list for each column.
    if kinds == {dict} and len(whole) > 1 and len({frozenset(record) for record in whole.values()}) * 2 <= len(whole):
        return Export({path.stem: _records([{"(key)": key} | record for key, record in whole.items()])}, 1)
    lists = {name: value for name, value in _fields(whole) if _has_records(value)}
    rest = {name: value for name, value in _fields(whole) if name not in lists}
    if not lists:
        return Export({path.stem: _records([whole])}, 1)
    beside = [f"{name} = {str(_cell(value))[:80]}" for name, value in rest.items()]
    sheets = {name: _list_rows(value) for name, value in sorted(lists.items(), key=lambda pair: -len(pair[1]))}
    return Export(sheets, 1, [f"Beside its lists it has: {some(beside, 20)}."] if beside else [])


def _has_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _list_rows(items: list[Any]) -> Cells:
    if _has_records(items):
        return _records(items)
    if items and all(isinstance(item, list) for item in items):
        return [list(map(_cell, item)) for item in items]
    return [_VALUE, *([_cell(item)] for item in items)]


def _fields(record: dict[str, Any], prefix: str = "", depth: int = DEEPEST) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and value and depth:
            yield from _fields(value, f"{prefix}{name}.", depth - 1)
        else:
            yield prefix + name, value


def _records(records: list[dict[str, Any]]) -> Cells:
    flat = [dict(_fields(record)) for record in records]
    names = list(dict.fromkeys(itertools.chain.from_iterable(flat)))
    _checked(len(flat), len(names))
    return [list(map(_cell, names)) or _VALUE, *([_cell(record.get(name)) for name in names] for record in flat)]


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict) or (type(value) is int and abs(value) >= 10**15):  # A float would round it.
        value = json.dumps(value, ensure_ascii=False)
    if type(value) is str and not (value.isascii() and value.isprintable()):
        return value.replace("\0", "").encode(errors="backslashreplace").decode()  # JSON can hold half a character
    return "" if value is None else value
