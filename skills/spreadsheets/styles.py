"""A cell's look is a number in the workbook's list of formats. A change adds to the list, and alters no entry."""

import copy
import functools

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format

from brain.core.base.errors import Problem
from skills.spreadsheets.package import Element, Package, add, child
from skills.spreadsheets.specs import Style

_LISTS = ["numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs"]
_FONT = "b i strike condense extend outline shadow u vertAlign sz color".split()


def _colour(text: str) -> str:
    return "FF" + text.lstrip("#").upper()


class Ruled(Style):
    """A row of a table: centred in its height, with a line of this colour under it."""

    rule: str


class Styles:
    def __init__(self, package: Package) -> None:
        parts = list(package.linked(package.main, "styles").values())
        if not parts or any(package.xml(parts[0]).find(f"{{*}}{name}/*") is None for name in ("fonts", "cellXfs")):
            raise Problem("The workbook has no list of styles. Open and save it in a spreadsheet program first.")
        self._root = package.xml(parts[0])
        self._made: dict[tuple[int, str], int] = {}
        self._last: tuple[Style | None, str] = None, ""
        self.is_date = functools.cache(self._is_date)

    def _list(self, name: str) -> Element:
        return child(self._root, name, _LISTS)

    def _append(self, name: str, entry: Element) -> int:
        (entries := self._list(name)).append(entry)
        entries.set("count", str(len(entries)))
        return len(entries) - 1

    def _formats(self) -> dict[int, str]:
        own = self._root.iterfind("{*}numFmts/{*}numFmt")
        return {int(entry.get("numFmtId")): entry.get("formatCode") for entry in own}

    def number_format(self, number: int) -> str:
        code = int(self._list("cellXfs")[number].get("numFmtId", 0))
        return (BUILTIN_FORMATS | self._formats()).get(code, "")

    def _is_date(self, number: int) -> bool:
        return is_date_format(self.number_format(number))

    def changed(self, number: int, style: Style) -> int:
        if style is not self._last[0]:  # A range's cells come one after another.
            self._last = style, style.model_dump_json(exclude={"range", "width"})
        key = (number, self._last[1])
        if key not in self._made:
            entry = copy.deepcopy(self._list("cellXfs")[number])
            for part, index in self._parts(entry, style).items():
                entry.set({"NumberFormat": "numFmtId"}.get(part, f"{part.lower()}Id"), str(index))
                entry.set(f"apply{part}", "1")
            middle = "center" if isinstance(style, Ruled) else None
            for name, value in (("horizontal", style.align), ("vertical", middle), ("wrapText", style.wrap)):
                if value is not None:
                    child(entry, "alignment").set(name, str(value).lower())
                    entry.set("applyAlignment", "1")
            self._made[key] = self._append("cellXfs", entry)
        return self._made[key]

    def _parts(self, entry: Element, style: Style) -> dict[str, int]:
        parts = {}
        if code := style.number_format:
            formats = self._formats()
            known = next((number for number, other in formats.items() if other == code), 0)
            parts["NumberFormat"] = number = known or max([163, *formats]) + 1
            if not known:
                self._append("numFmts", add(self._list("numFmts"), "numFmt", numFmtId=number, formatCode=code))
        wanted = {"b": style.bold, "i": style.italic, "sz": style.size, "color": style.color}
        if changes := {tag: value for tag, value in wanted.items() if value is not None}:
            font = copy.deepcopy(self._list("fonts")[int(entry.get("fontId", 0))])
            for tag, value in changes.items():
                (element := child(font, tag, _FONT)).attrib.clear()
                element.set(*(("rgb", _colour(value)) if isinstance(value, str) else ("val", str(int(value)))))
            parts["Font"] = self._append("fonts", font)
        if style.fill:
            fill = add(self._list("fills"), "fill")
            add(add(fill, "patternFill", patternType="solid"), "fgColor", rgb=_colour(style.fill))
            parts["Fill"] = self._append("fills", fill)
        if style.border or isinstance(style, Ruled):
            border, rule = add(self._list("borders"), "border"), style.rule if isinstance(style, Ruled) else ""
            for side in ("bottom",) if rule else ("left", "right", "top", "bottom"):
                add(add(border, side, style="thin"), "color", rgb=_colour(rule or "999999"))
            parts["Border"] = self._append("borders", border)
        return parts
