"""Fills a Word table's cells, and adds and deletes its rows."""

import copy
from typing import Any

from docx.oxml import OxmlElement
from lxml import etree  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.toolkit.formats.design.tables import is_subtotal, is_total, label_of
from brain.toolkit.formats.text import clean, right_to_left
from skills.documents.specs import TableEdit
from skills.documents.word_reader import font_of, within
from skills.documents.word_replacing import text_of
from skills.documents.word_xml import W, value

LONGEST_CLOSE = 5  # rows


def locate(document: Any, edits: list[TableEdit]) -> list[tuple[TableEdit, Any, list[Any]]]:
    """Each edit's row, and the cells that it sets. All are found first, so every number and text is the original's."""
    tables = list(within(document.element.body, "tbl"))
    if edits and not tables:
        raise _refusal("the document has no table")
    places = []
    for edit in edits:
        if edit.table and edit.table > len(tables):
            raise _refusal(f"there is no table {edit.table}, only {len(tables)}")
        row, label = _row(tables[edit.table - 1 : edit.table] if edit.table else tables, edit)
        places.append((edit, row, _targets(row, label, edit) if edit.action == "set" else []))
    return places


def apply(places: list[tuple[TableEdit, Any, list[Any]]]) -> str:
    remarks: list[str] = []
    last_added: dict[Any, Any] = {}
    tables = dict.fromkeys(next(row.iterancestors(f"{W}tbl")) for _, row, _ in places)
    totals = [row for table in tables for row in _totals(list(within(table, "tr")))[-1:]]
    changed = [row for edit, row, _ in places if edit.action != "add_row"]
    stale = "".join(f" The total {_spelled(row)} is as it was: check it." for row in totals if row not in changed)
    for edit, row, cells in sorted(places, key=lambda place: place[0].action == "delete_row"):
        if edit.action == "delete_row":
            remarks.append(f" Deleted {_spelled(row)}.")
            _delete(row)
            continue
        if edit.action == "add_row":
            added = _blank_copy(row)
            last_added.get(row, row).addnext(added)
            last_added[row] = row = added
            cells = _fitting(list(within(row, "tc")), edit)
        for cell, text in zip(cells, edit.values, strict=False):
            _write(cell, text)
        remarks.append(f" {'Added' if edit.action == 'add_row' else 'Now'} {_spelled(row)}.")
    return "".join(remarks[:20]) + (f" And {len(remarks) - 20} more." if len(remarks) > 20 else "") + stale


def _refusal(cause: str) -> Problem:
    return Problem(f"Nothing was changed: {cause}.")


def _spelled(row: Any) -> str:
    return f"| {' | '.join(' '.join(text_of(cell).split())[:60] for cell in within(row, 'tc'))} |"


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip("*: ")


def _named(cells: list[Any], name: str) -> list[Any]:
    texts = [(cell, _plain(text_of(cell))) for cell in cells if cell.find(f"{W}tbl") is None]
    exact = [cell for cell, text in texts if text == _plain(name)]
    return exact or [cell for cell, text in texts if _plain(name) in text and not name.isdigit()]


def _row(tables: list[Any], edit: TableEdit) -> tuple[Any, Any]:
    """The row, and the cell whose text named it."""
    if isinstance(edit.row, str):
        found = _named([cell for table in tables for cell in table.iter(f"{W}tc")], edit.row)
        rows = list(dict.fromkeys(next(cell.iterancestors(f"{W}tr")) for cell in found))
        if len(rows) == 1:
            return rows[0], found[0]
        if rows or not edit.row.isdigit():
            raise _refusal(f"{edit.row!r} is in {len(rows)} rows. Give table and the row's number")
    if len(tables) > 1:
        starts = (f"{n}: {_spelled(row)[:80]}" for n, t in enumerate(tables[:20], 1) for row in t.findall(f"{W}tr")[:1])
        raise _refusal(f"there are {len(tables)} tables. Give table. They begin {'; '.join(starts)}")
    if edit.row is None and edit.action != "add_row":
        raise _refusal(f"{edit.action} needs row")
    rows = list(within(tables[0], "tr"))
    if not 1 <= (number := len(rows) - len(_totals(rows)) if edit.row is None else int(edit.row)) <= len(rows):
        raise _refusal(f"there is no row {number}: the rows are numbered 1 to {len(rows)}")
    return rows[number - 1], None


def _totals(rows: list[Any]) -> list[Any]:
    """The rows that close a table: from its subtotal, through any tax, to its total."""
    last = rows[1:][-LONGEST_CLOSE:]
    labels = [label_of([text_of(cell).strip() for cell in within(row, "tc")]) for row in last]
    if not labels or not is_total(labels[-1]):
        return []
    # Several subtotals belong to groups of rows.
    starts = [index for index, label in enumerate(labels[:-1]) if is_subtotal(label)]
    return last[starts[0] :] if len(starts) == 1 and not is_subtotal(labels[-1]) else last[-1:]


def _grid(row: Any) -> list[Any]:
    """The cell in each column, as reading shows them: a merged one is in several."""
    cells = [None] * min(int(value(row, "trPr", "gridBefore") or 0), 63)
    return cells + [c for c in within(row, "tc") for _ in range(min(int(value(c, "tcPr", "gridSpan") or 1), 63))]


def _continues(cell: Any) -> bool:
    return value(cell, "tcPr", "vMerge") in ("1", "continue")


def _targets(row: Any, label: Any, edit: TableEdit) -> list[Any]:
    if not edit.values:
        raise _refusal('set needs values, such as ["text"], or [""] to empty a cell')
    cells, grid, column = list(within(row, "tc")), _grid(row), edit.column
    if isinstance(column, str) and not (column := _column(row, column)):
        raise _refusal(f"no one column has the heading {edit.column!r}. Give its number")
    if column is None:
        start = 0 if label is None else cells.index(label) + 1
    elif not 1 <= column <= len(grid) or grid[column - 1] is None:
        raise _refusal(f"the row {_spelled(row)} has no column {column}")
    else:
        start = cells.index(grid[column - 1])
    chosen = _fitting(cells[start:], edit)
    if any(_continues(cell) and text for cell, text in zip(chosen, edit.values, strict=True)):
        raise _refusal(f"a cell of {_spelled(row)} is merged with the one above. Set that one")
    return chosen


def _column(row: Any, heading: str) -> int:
    for above in list(within(next(row.iterancestors(f"{W}tbl")), "tr"))[:3]:
        if found := _named(list(within(above, "tc")), heading):
            return _grid(above).index(found[0]) + 1 if len(found) == 1 else 0
    return int(heading) if heading.isdigit() else 0


def _fitting(cells: list[Any], edit: TableEdit) -> list[Any]:
    if len(edit.values) > len(cells):
        raise _refusal(f"there are {len(edit.values)} values for {len(cells)} cells. Give column, or fewer values")
    return cells[: len(edit.values)]


def _write(cell: Any, text: str) -> None:
    """In the look of the cell's first text, and inside its content control if it has one."""
    paragraph, *others = within(cell, "p")
    first = next((run for run in paragraph.iter(f"{W}r") if run.find(f"{W}t") is not None), None)
    look = paragraph.find(f"{W}pPr/{W}rPr") if first is None or font_of(first) else first.find(f"{W}rPr")
    (run := OxmlElement("w:r")).text = clean(text)
    if look is not None:
        run.insert(0, copy.deepcopy(look))
        etree.strip_elements(run, f"{W}ins", f"{W}del", f"{W}rPrChange", f"{W}vanish")
    if right_to_left(text):
        run.get_or_add_rPr().get_or_add_rtl()
    control = paragraph.find(f"{W}sdt/{W}sdtContent")
    holder = paragraph if control is None else control
    # Pictures, notes and bookmarks stay.
    kept = (f"{W}drawing", f"{W}pict", f"{W}footnoteReference", f"{W}endnoteReference", f"{W}commentReference")
    for old in [node for each in (paragraph, *others) for node in each.iter(f"{W}r", f"{W}fldSimple")]:
        if next(old.iter(*kept), None) is None and next(old.iterancestors(f"{W}txbxContent"), None) is None:
            old.getparent().remove(old)
    for other in others:
        if other.find(f".//{W}r") is None and other.getprevious() is not None and other.getprevious().tag == f"{W}p":
            other.getparent().remove(other)
    holder.append(run)


def _blank_copy(row: Any) -> Any:
    """A row in this one's look. Below a heading, it is in the look of the row after."""
    rows = list(within(next(row.iterancestors(f"{W}tbl")), "tr"))
    model = rows[1] if row is rows[0] and len(rows) > 1 else row
    below = _grid(rows[at]) if (at := rows.index(row) + 1) < len(rows) else []
    added = OxmlElement("w:tr")
    added.extend(copy.deepcopy(node) for node in model if node.tag in (f"{W}tblPrEx", f"{W}trPr"))
    for cell in within(model, "tc"):
        added.append(made := OxmlElement("w:tc"))
        made.extend(map(copy.deepcopy, cell.findall(f"{W}tcPr")))
        etree.strip_elements(made, f"{W}vMerge")
        under = below[_grid(model).index(cell) :][:1]
        if under and _continues(under[0]):  # The new row lies inside a merged cell.
            made.get_or_add_tcPr().vMerge_val = "continue"
        made.append(paragraph := OxmlElement("w:p"))
        paragraph.extend(map(copy.deepcopy, next(within(cell, "p")).findall(f"{W}pPr")))
        if (look := cell.find(f".//{W}r/{W}rPr")) is not None and not font_of(look.getparent()):
            etree.strip_elements(paragraph, f"{W}rPr")
            paragraph.get_or_add_pPr().append(copy.deepcopy(look))
    etree.strip_elements(added, f"{W}tblHeader", f"{W}ins", f"{W}del", f"{W}rStyle")
    return added


def _delete(row: Any) -> None:
    if (table := next(row.iterancestors(f"{W}tbl"), None)) is None:  # It was named twice.
        return
    if len(rows := list(within(table, "tr"))) == 1:
        table.getparent().remove(table)
        return
    for below in rows[rows.index(row) + 1 :][:1]:
        for top, under in zip(_grid(row), _grid(below), strict=False):
            if value(top, "tcPr", "vMerge") == "restart" and _continues(under):
                under[:] = copy.deepcopy(top)[:]  # A merged cell's text is stored in its first row.
    row.getparent().remove(row)
