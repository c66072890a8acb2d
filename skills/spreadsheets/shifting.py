"""Inserts and deletes a sheet's rows, and makes everything that points at them follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from skills.spreadsheets.cells import LAST_ROW, area_of, position
from skills.spreadsheets.engine import unshare
from skills.spreadsheets.package import Element, Package, formulas_in
from skills.spreadsheets.references import Reference, copied, parse, rewritten

_RULES = ("conditionalFormatting", "dataValidation")
_RULE_FORMULAS = ("{*}formula", "{*}formula1", "{*}formula2", "{*}f")
_PLACED = ("hyperlink", "autoFilter", "sortState", "sortCondition", "protectedRange", "ignoredError", "mergeCell")
_MAY_GROW = re.compile(r":|INDIRECT\(", re.IGNORECASE)
_OLD_ANCHOR = re.compile(rb"(<(?:\w+:)?Anchor>)([^<]*)")
_OLD_SHAPE = re.compile(rb"<(\w+):shape\b.*?</\1:shape>", re.DOTALL)
_OLD_ROW = re.compile(rb"(<(?:\w+:)?Row>)(\d+)")


@dataclass(frozen=True)
class Shift:
    """`count` rows come in before row `at`, or go from there on if it is negative."""

    sheet: str
    at: int
    count: int
    data: tuple[int, int] = (0, 0)  # a table's first and last row of data: a range over all of them takes in new ones
    moves: bool = True  # False where the new rows were empty already

    def row(self, number: int) -> int | None:
        if number < self.at or not self.moves:
            return number
        return None if number < self.at - self.count else min(number + self.count, LAST_ROW)

    def nearest(self, number: int) -> int:
        return self.row(number) or self.at

    def span(self, top: int, bottom: int, *, grows: bool = True) -> tuple[int, int] | None:
        new_top, new_bottom = self.nearest(top), bottom if bottom == LAST_ROW else self.row(bottom) or self.at - 1
        first, last = self.data
        if grows and self.count > 0 and top <= first <= self.at <= last + 1 and bottom >= max(first, last):
            new_top, new_bottom = top, max(new_bottom, last + self.count)
        return (new_top, new_bottom) if new_top <= new_bottom else None

    def formula(self, text: str, sheet: str, *, filled: bool = False) -> str:
        """`sheet` holds it. In a column that is filled down, a range such as D$2:D4 is meant to end where it does."""

        if self.count > 0 and not self.moves and ":" not in text:  # Only ranges grow.
            return text

        def moved(reference: Reference) -> object:
            if not reference.top or (reference.sheet or sheet).casefold() != self.sheet.casefold():
                return reference
            top, bottom = reference.rows()
            downward = top < bottom or bool(reference.left and reference.left == reference.right)
            rows = self.span(top, bottom, grows=downward and (not filled or reference.bottom[0] == "$"))
            if rows and filled and downward and reference.top[0] == "$" and top == self.at == self.data[0]:
                rows = top, rows[1]  # A running total still starts at the first row.
            return reference.with_rows(*rows) if rows else f"{reference.prefix}#REF!"

        return rewritten(text, moved)

    def areas(self, text: str, *, grows: bool = True) -> str:
        """Of the sheet itself, such as "A2:A9 C2", without those that are gone."""
        kept = []
        for word in text.split():
            if not (reference := parse(word)) or not reference.top:
                kept.append(word)
            elif rows := self.span(*reference.rows(), grows=grows):
                if rows[0] < rows[1] and not reference.bottom:
                    reference = reference._replace(right=reference.left, bottom=reference.top)
                kept.append(str(reference.with_rows(*rows)))
        return " ".join(kept)


def shift_rows(package: Package, shift: Shift) -> list[str]:
    """Returns what the model should know."""
    part = package.sheets()[shift.sheet]
    assert part
    root, followed, lost = package.xml(part), list[str](), list[str]()
    for name, other in package.sheets().items():
        if other and (other == part or _has_formulas(package, other)):
            with package.visiting(other) as sheet:
                followed += _formulas(sheet, name, shift, lost)
    _tables(package, part, shift)
    if shift.moves:
        _cells(root, shift)
        _comments(package, part, shift)
        _drawings(package, part, shift)
    _places(root, shift)
    for name in package.workbook.iterfind("{*}definedNames/{*}definedName"):
        followed += [f"the name {name.get('name')}"] * _follow(name, "", shift)
    charts = 0
    for name in [name for name in package.parts if re.search(r"charts/chart\w*\.xml$", name)]:
        with package.visiting(name) as chart:
            changed = [_follow(formula, "", shift) for formula in chart.iter("{*}f")]
            charts += any(changed)
    if charts:
        followed.append(f"{charts} chart{'s' if charts > 1 else ''}")
    lost += _pivots(package, part, shift)
    if shift.moves and any(name.endswith("vbaProject.bin") or "ctrlProp" in name for name in package.parts):
        lost.append("the addresses in macros and form controls")
    notes = [f"These now refer to the changed rows: {some(followed)}."] if followed else []
    return notes + ([f"These could not follow, so check them: {some(lost)}."] if lost else [])


def _has_formulas(package: Package, part: str) -> bool:
    return package.is_open(part) or bool(re.search(rb"[</:](f|formula\d?)>|location=", package.parts.get(part, b"")))


def _follow(element: Element, sheet: str, shift: Shift, *, filled: bool = False) -> bool:
    before = element.text or ""
    element.text = shift.formula(before, sheet, filled=filled) or element.text
    return bool(before) and element.text != before


def _formulas(root: Element, sheet: str, shift: Shift, lost: list[str]) -> list[str]:
    formulas, own, followed = formulas_in(root), sheet == shift.sheet, []
    if own or any(shift.sheet.replace("'", "''").casefold() in (entry.text or "").casefold() for entry in formulas):
        unshare(formulas)
    last = root.iterfind(f"{{*}}sheetData/*[@r='{shift.data[1]}']/*/{{*}}f") if own else ()
    filled = {position(entry.getparent().get("r", "A1"))[1] for entry in last}
    if shift.count > 0 and not shift.moves:  # Only ranges grow, and most formulas of a large sheet have none.
        formulas = [entry for entry in formulas if entry.get("ref") or _MAY_GROW.search(entry.text or "")]
    for formula in formulas:
        row, column = position(formula.getparent().get("r", "A1"))
        address, in_table = formula.getparent().get("r"), own and shift.data[0] <= row <= shift.data[1]
        if own and shift.row(row) is None:
            continue
        if _follow(formula, sheet, shift, filled=in_table and column in filled) and not own:
            followed.append(f"{sheet}!{address}")
        if "INDIRECT(" in (formula.text or "").upper():
            lost.append(f"INDIRECT in {sheet}!{address}")
        if own and (block := formula.get("ref")):
            _move_block(formula, block, shift)
    for link in root.iterfind("{*}hyperlinks/*[@location]"):
        link.set("location", shift.formula(link.get("location"), sheet))
    for rule in list(root.iter(*(f"{{*}}{name}" for name in _RULES))):
        _rule(rule, sheet, shift)
    for line in list(root.iter("{*}sparkline")):
        for formula in line.iter("{*}f"):
            _follow(formula, sheet, shift)
        for place in line.iter("{*}sqref") if own else ():
            place.text = shift.areas(place.text, grows=False)
            if not place.text:
                _remove(line)
    return followed


def _move_block(formula: Element, block: str, shift: Shift) -> None:
    """An array formula's cells, or a what-if table's."""
    old, moved = area_of(block), shift.areas(block, grows=False)
    if not formula.getparent().get("cm") and (not moved or area_of(moved)[2] - area_of(moved)[0] != old[2] - old[0]):
        raise Problem(f"That would cut through the array formula in {block}. Nothing was changed.")
    formula.set("ref", moved)
    for name in ("r1", "r2"):
        if formula.get(name):
            formula.set(name, shift.areas(formula.get(name), grows=False) or formula.get(name))


def _rule(rule: Element, sheet: str, shift: Shift) -> None:
    """Its formulas are written for the first of its cells, which may be another one afterwards."""
    holder = rule.find("{*}sqref")
    before = rule.get("sqref") if holder is None else holder.text
    old = new = kept = 0
    if sheet == shift.sheet and before:
        if not (after := shift.areas(before)):
            _remove(rule)
            return
        old, new = (min(area_of(word).top for word in text.split()) for text in (before, after))
        kept = old if shift.row(old) else shift.at - shift.count
        if holder is None:
            rule.set("sqref", after)
        else:
            holder.text = after
    for formula in rule.iter(*_RULE_FORMULAS):
        if formula.text and formula.text.strip():
            moved = shift.formula(copied(formula.text, kept - old), sheet, filled=True)
            formula.text = copied(moved, new - shift.nearest(kept) if old else 0)


def _remove(element: Element) -> None:
    """With the lists that it leaves empty, which Excel takes for damage."""
    (parent := element.getparent()).remove(element)
    if parent.get("count"):
        parent.set("count", str(len(parent)))
    if parent.tag.endswith("}sparklines") and not len(parent):
        _remove(parent.getparent())
    elif not len(parent) and parent.getparent() is not None:
        _remove(parent)


def _places(root: Element, shift: Shift) -> None:
    for element in list(root.iter(*(f"{{*}}{name}" for name in _PLACED))):
        name = "sqref" if element.get("sqref") else "ref"
        single = element.tag.endswith(("mergeCell", "hyperlink"))
        if not element.get(name):
            continue
        moved = shift.areas(element.get(name), grows=not single)
        if moved and not (element.tag.endswith("mergeCell") and len(set(moved.split(":"))) == 1):
            element.set(name, moved)
        else:
            _remove(element)
    for mark in root.iterfind("{*}rowBreaks/*"):
        mark.set("id", str(shift.nearest(int(mark.get("id", 0)) + 1) - 1))


def _cells(root: Element, shift: Shift) -> None:
    for row in root.findall("{*}sheetData/{*}row"):
        if (old := int(row.get("r"))) < shift.at:
            continue
        if old + shift.count > LAST_ROW:
            if row.find("*/*") is not None:
                raise Problem(f"A sheet has at most {LAST_ROW:,} rows.")
            row.getparent().remove(row)
        elif (new := shift.row(old)) is None:
            row.getparent().remove(row)
        else:
            row.set("r", str(new))
            for cell in row.iterfind("{*}c[@r]"):
                cell.set("r", f"{cell.get('r').rstrip('0123456789')}{new}")


def _tables(package: Package, part: str, shift: Shift) -> None:
    for sheet, other in package.sheets().items():
        for table in _parts(package, other, "table") if other else ():
            for formula in table.iter("{*}calculatedColumnFormula", "{*}totalsRowFormula"):
                _follow(formula, sheet, shift, filled=formula.tag.endswith("ColumnFormula"))
            if other == part:
                _table(table, shift)


def _table(table: Element, shift: Shift) -> None:
    area, moved = area_of(table.get("ref")), shift.areas(table.get("ref"))
    header, totals = int(table.get("headerRowCount", 1)), int(table.get("totalsRowCount", 0))
    gone = (header and not shift.row(area.top)) or (totals and not shift.row(area.bottom))
    if gone or not moved or area_of(moved).bottom - area_of(moved).top < header + totals:
        keeps = "its header, its totals and one row"
        raise Problem(f"The Excel table {table.get('displayName')} must keep {keeps}. Clear the cells instead.")
    table.set("ref", moved)
    _places(table, shift)


def _parts(package: Package, part: str, kind: str) -> Iterator[Element]:
    for name in package.linked(part, kind).values():
        if name in package.parts:
            with package.visiting(name) as root:
                yield root


def _comments(package: Package, part: str, shift: Shift) -> None:
    for kind in ("comments", "threadedComment"):
        for root in _parts(package, part, kind):
            for comment in root.findall(".//*[@ref]"):
                if moved := shift.areas(comment.get("ref"), grows=False):
                    comment.set("ref", moved)
                else:
                    comment.getparent().remove(comment)

    def shape(found: re.Match[bytes]) -> bytes:
        if not (row := _OLD_ROW.search(found[0])):
            return found[0]
        if (new := shift.row(int(row[2]) + 1)) is None:
            return b""

        def anchor(corners: re.Match[bytes]) -> bytes:
            down, rows = new - 1 - int(row[2]), (2, 6)  # Of its eight numbers, these are the top and bottom row.
            numbers = [max(int(n) + (down if i in rows else 0), 0) for i, n in enumerate(corners[2].split(b","))]
            return corners[1] + b", ".join(b"%d" % number for number in numbers)

        return _OLD_ANCHOR.sub(anchor, _OLD_ROW.sub(rb"\g<1>%d" % (new - 1), found[0]))

    # Each comment's box. Excel does not always write these as well-formed XML.
    for name in package.linked(part, "vmlDrawing").values():
        if name in package.parts:
            package.parts[name] = _OLD_SHAPE.sub(shape, package.parts[name])


def _drawings(package: Package, part: str, shift: Shift) -> None:
    """Each keeps its size."""
    for root in _parts(package, part, "drawing"):
        for start in root.iterfind(".//{*}from/{*}row"):
            down = shift.nearest(int(start.text) + 1) - 1 - int(start.text)
            for row in start.getparent().getparent().iterfind("*/{*}row"):
                row.text = str(int(row.text) + down)


def _pivots(package: Package, part: str, shift: Shift) -> list[str]:
    for root in _parts(package, part, "pivotTable"):
        for place in root.iterfind("{*}location"):
            old = area_of(place.get("ref"))
            if shift.moves and shift.at <= old.bottom and shift.at - min(shift.count, 0) > old.top:
                raise Problem(f"That would cut through the pivot table in {place.get('ref')}. Nothing was changed.")
            place.set("ref", shift.areas(place.get("ref"), grows=False))
    stale = False
    for root in _parts(package, package.main, "pivotCacheDefinition"):
        for source in root.iter("{*}worksheetSource"):
            own = source.get("sheet", "").casefold() == shift.sheet.casefold()
            if own and source.get("ref"):
                source.set("ref", shift.areas(source.get("ref")) or source.get("ref"))
            if own or source.get("name"):
                root.set("refreshOnLoad", "1")
                stale = True
    return ["the figures in pivot tables, until Excel opens the file"] if stale else []
