"""Computes a workbook as Excel would. The library is given reworded formulas, and the file keeps its own."""

import html
import re
import secrets
from typing import Any

import formualizer

from skills.spreadsheets.cells import area_of, letters, position
from skills.spreadsheets.package import Element, Package, add, formulas_in
from skills.spreadsheets.references import copied, quoted
from skills.spreadsheets.rewording import SCRATCH, Rewording, Uncomputable

CIRCULAR = "one depends on its own cell"
_FORMULA = re.compile(rb"[<:]f(?:\s[^>]*)?>([^<]+)")


def unshare(formulas: list[Element]) -> None:
    """Of one sheet. The other cells of a filled range hold no formula of their own, only a pointer to the first."""
    firsts: dict[str, tuple[str, int, int]] = {}
    for formula in formulas:
        if formula.get("t") == "shared" and (address := formula.getparent().get("r")):
            row, column = position(address)
            text, top, left = firsts.setdefault(formula.get("si"), (formula.text or "", row, column))
            formula.text = formula.text or copied(text, row - top, column - left)
            for name in ("t", "si", "ref"):
                formula.attrib.pop(name, None)


def recalculate(content: bytes) -> Any:
    """The library's report, with the computed workbook as "bytes"."""
    package = Package(content, changing=False)
    rewording, originals = Rewording(_ranges_by_name(package)), dict[str, dict[str, str]]()
    for sheet, part in package.sheets().items():
        if part and re.search(rb"</(\w+:)?f>", package.parts.get(part, b"")):
            tables = [table.get("displayName") for table in package.linked_xml(part, "table")]
            rewording.table = tables[0] if len(tables) == 1 else ""
            rewording.sheet = sheet
            if _stays(package.parts[part], rewording.trial()):
                continue
            originals[part] = _reword(sheet, package.xml(part), rewording)
            if not originals[part]:
                package.close(part)
    changed = {part: texts for part, texts in originals.items() if texts}
    index = {name: data for name, data in package.parts.items() if name.endswith((package.main, ".rels", "].xml"))}
    # The library takes what Excel for the Mac adds here for a forgery.
    extended = [e for e in package.workbook.findall("{*}extLst") if e.find(".//{*}workbookPr") is not None]
    for extension in extended:
        package.workbook.remove(extension)
    scratch = _add_scratch(package, rewording.scratch) if rewording.scratch else ""
    try:
        given = package.content() if changed or extended else content
        result = formualizer.recalculate_xlsx_bytes(given, error_location_limit=10**6, rng_seed=secrets.randbits(32))
    except OSError as error:
        raise Uncomputable(CIRCULAR if "#CIRC" in str(error) else str(error).rpartition("feature: ")[2]) from None
    if not changed and not extended:
        return result
    parts = Package(result["bytes"], changing=False).parts
    parts[package.main] = index[package.main]
    if scratch:
        if parts.keys() != package.parts.keys():  # The lists of parts could not be put back.
            raise Uncomputable("a formula both spills and works on each cell of a long range")
        del parts[scratch]
        parts |= index
        _forget_scratch(result, sum(map(len, rewording.scratch)))
    package = Package(parts, changing=False)
    for part, texts in changed.items():
        for formula in formulas_in(package.xml(part)):
            formula.text = texts.get(formula.getparent().get("r"), formula.text)
    return result | {"bytes": package.content()}


def _add_scratch(package: Package, rows: list[list[str]]) -> str:
    data = package.xml(part := package.add_sheet(SCRATCH))[0]
    for number, formulas in enumerate(rows, 1):
        row = add(data, "row", r=number)
        for column, formula in enumerate(formulas, 1):
            add(add(row, "c", r=f"{letters(column)}{number}"), "f").text = formula
    return part


def _forget_scratch(result: Any, cells: int) -> None:
    """Its errors, such as SEARCH's where a word is absent, count only where they reach a formula of the workbook."""
    result["formula_cells"] -= cells
    summary = result["summary"]
    for code, found in list(summary.get("error_summary", {}).items()):
        found["locations"] = [place for place in found["locations"] if SCRATCH not in place]
        if not found["locations"]:
            del summary["error_summary"][code]
    summary["errors"] = sum(len(found["locations"]) for found in summary.get("error_summary", {}).values())


def _stays(xml: bytes, trial: Rewording) -> bool:
    """No formula is reworded. Parsing a large sheet to learn that takes as long as computing it."""
    formulas = (html.unescape(found[1].decode(errors="replace")) for found in _FORMULA.finditer(xml))
    try:
        return b"<![CDATA[" not in xml and all(trial.of(formula) == formula for formula in formulas)
    except Uncomputable:
        return False


def _reword(sheet: str, root: Element, rewording: Rewording) -> dict[str, str]:
    """Returns what it replaced, by address."""
    formulas, originals = formulas_in(root), {}
    if any(entry.get("t") == "shared" and entry.text and rewording.spreads(entry.text) for entry in formulas):
        unshare(formulas)
    for formula in formulas:
        if (text := formula.text) and (address := formula.getparent().get("r")):
            try:
                reworded = rewording.of(text)
            except Uncomputable as error:
                raise Uncomputable(f"in {sheet}!{address}, {error}") from None
            if reworded != text:
                formula.text, originals[address] = reworded, text
    return originals


def _ranges_by_name(package: Package) -> dict[str, str]:
    """Defined names and tables' columns, in lower case. A name that differs by sheet stands for no range."""
    ranges: dict[str, str] = {}
    for name in package.workbook.iterfind("{*}definedNames/{*}definedName"):
        key = name.get("name", "").casefold()
        ranges[key] = "" if key in ranges else name.text or ""
    for sheet, part in package.sheets().items():
        for table in package.linked_xml(part, "table") if part else ():
            top, left, bottom, _ = area_of(table.get("ref"))
            top, bottom = top + int(table.get("headerRowCount", 1)), bottom - int(table.get("totalsRowCount", 0))
            for number, column in enumerate(table.iterfind("{*}tableColumns/*"), left):
                cells = f"{quoted(sheet)}${letters(number)}${top}:${letters(number)}${bottom}"
                ranges[f"{table.get('displayName')}[{column.get('name')}]".casefold()] = cells
    return ranges
