"""The numbers that Word puts before list items and clauses. A file stores only the rules for them."""

import re
from collections import defaultdict
from typing import Any

from brain.toolkit.formats.text import counted
from skills.documents.word_xml import W, value


def _spell(number: int, form: str) -> str:
    if form == "decimalZero":
        return f"{number:02}"
    text = counted(number, letters=form.endswith("Letter"), roman=form.endswith("Roman"))
    return text.upper() if form.startswith("upper") else text


class Numbering:
    def __init__(self, root: Any) -> None:
        shared = {rules.get(f"{W}abstractNumId"): rules for rules in root.iterfind(f"{W}abstractNum")}
        styled = {value(rules, "styleLink"): key for key, rules in shared.items() if value(rules, "styleLink")}
        self._lists: dict[str, tuple[str, dict[int, Any]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for entry in root.iterfind(f"{W}num"):
            name, key = entry.get(f"{W}numId"), value(entry, "abstractNumId")
            key = styled.get(value(shared.get(key), "numStyleLink"), key)
            levels = [*shared.get(key, entry).iter(f"{W}lvl"), *entry.iter(f"{W}lvl")]
            self._lists[name] = (key, {int(level.get(f"{W}ilvl", 0)): level for level in levels})
            for override in entry.iterfind(f"{W}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, int(override.get(f"{W}ilvl", 0))] = int(start)

    def next(self, name: str, depth: int) -> str:
        """The label of a list's next item: "-" for a bullet, and nothing where there is none."""
        key, levels = self._lists.get(name, ("", {}))
        if depth not in levels:
            return ""
        counts = self._counts[key]
        following = counts[depth] + 1 if depth in counts else int(value(levels[depth], "start") or 0)
        counts[depth] = self._restarts.pop((name, depth), following)
        for deeper in [level for level in counts if level > depth]:
            if value(levels.get(deeper), "lvlRestart") != "0":
                del counts[deeper]
        if value(levels[depth], "numFmt") == "bullet":
            return "-"

        def spell(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            form = "decimal" if value(levels[depth], "isLgl") == "1" else value(levels.get(level), "numFmt")
            number = counts.setdefault(level, int(value(levels.get(level), "start") or 1))
            return "" if form == "none" else _spell(number, form)

        return re.sub(r"%(\d)", spell, value(levels[depth], "lvlText")).strip()
