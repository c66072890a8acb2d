"""Formulas, and the values that are stored beside them. A value that may be wrong is never stored."""

import math
import re
from pathlib import Path

import formualizer
from xlsxwriter.worksheet import FUTURE_FUNCTIONS  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.core.base.phrases import some
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import letters, text_of
from skills.spreadsheets.engine import CIRCULAR, recalculate
from skills.spreadsheets.package import Package, child
from skills.spreadsheets.rewording import Uncomputable

_CALL = re.compile(r"""("[^"]*"|'[^']*'|\[[^\]]*\])|(?<![\w.])([A-Za-z][\w.]*)\(""")
_RANGE = r"\$?[A-Z]{1,3}\$?\d*:\$?[A-Z]{1,3}\$?\d*"
_TAKES_RANGES = r"SUM\w*|COUNT\w*|AVERAGE\w*|M(AX|IN)(A|IFS)?|MEDIAN|[VHX]?LOOKUP|X?MATCH|INDEX|SUBTOTAL|RANK"
_WHOLE_ARGUMENT = rf"(?:'[^']*'!|\w+!)?{_RANGE}\s*(?=[,)])"
_PLAIN_CALL = re.compile(
    rf"\b(?:{_TAKES_RANGES})\((?:\s*{_WHOLE_ARGUMENT},?|[^():,]*,|[^():,]*(?=\)))*\)", re.IGNORECASE
)
_VOLATILE = re.compile(r"\b(TODAY|NOW|RAND\w*)\(")


def works_on_arrays(text: str) -> bool:
    return bool(re.search(_RANGE, _PLAIN_CALL.sub("1", re.sub('"[^"]*"', "1", text)), re.IGNORECASE))


def stored_form(text: str, address: str) -> str:
    """Excel stores functions that are newer than 2007 under a prefix, and shows #NAME? without it."""

    def prefixed(found: re.Match[str]) -> str:
        if found[1]:
            return found[0]
        if (name := found[2].upper()) in ("LET", "LAMBDA"):
            raise Problem(f"{address}: {name} cannot be stored. Give each step a cell of its own.")
        if name not in FUTURE_FUNCTIONS:
            return f"{name}("
        return f"_xlfn._xlws.{name}(" if FUTURE_FUNCTIONS[name] == 2 else f"_xlfn.{name}("

    text = text.strip().removeprefix("=")
    try:
        formualizer.parse(f"={text}")
    except Exception as error:
        raise Problem(f"{address}: ={text} is not a formula ({error}). Use English names and commas.") from None
    return _CALL.sub(prefixed, text)


def why_uncomputable(path: Path, package: Package) -> str:
    """Why the library cannot be trusted with a workbook. Before any change, it must agree with the stored values."""
    if not package.has_formulas():
        return ""
    try:
        result = recalculate(content := package.content(packed=False))
    except Uncomputable as error:
        return str(error)
    # IFERROR would hide that a function is unknown.
    functions = result["summary"].get("unknown_functions")
    unknown = f"{functions[0]['name']} is unknown" if functions else ""
    if not result["cache_cells_changed"]:
        return unknown
    theirs, ours = Book(path, content), Book(path, result["bytes"])
    volatile = any(map(_VOLATILE.search, package.formulas()))
    for name in theirs.names:
        for number, rows in enumerate(zip(theirs.grid(name).rows(), ours.grid(name).rows(), strict=False), 1):
            for column, (old, new) in enumerate(zip(*rows, strict=False), 1):
                # Scripts store 0 or nothing in place of a value.
                if old == new or old in (0, "") or (volatile and not hasattr(new, "type")):
                    continue
                if not (type(old) is type(new) is float and math.isclose(old, new, rel_tol=1e-7, abs_tol=1e-9)):
                    return f"{name}!{letters(column)}{number} would turn from {text_of(old)} to {text_of(new)}"
    return unknown


def calculate(package: Package, reason: str) -> tuple[bytes, list[str]]:
    """The workbook with its values, and what to tell the model. `reason` is from `why_uncomputable`."""
    content = package.content()
    if not package.has_formulas():
        return content, []
    if not reason:
        try:
            result = recalculate(content)
        except Uncomputable as error:
            if (reason := str(error)) == CIRCULAR:
                raise Problem("A formula depends on its own cell. Nothing was saved.") from None
    if reason:
        child(package.workbook, "calcPr").set("calcCompleted", "0")  # for later reads; Excel clears it
        note = f"Formulas could not be computed here ({reason}). They are stale until Excel opens the file."
        return package.content(), [note]
    summary = result["summary"]
    unknown = [function["name"] for function in summary.get("unknown_functions", [])]
    return result["bytes"], [
        f"Formulas computed: {result['formula_cells']:,}. Errors: {summary['errors']:,}.",
        *(f"{code} in {some(found['locations'], 20)}." for code, found in summary.get("error_summary", {}).items()),
        *([f"Unknown functions: {some(unknown)}."] if unknown else []),
    ]
