"""HTML as Markdown."""

import re
from typing import Any

import html_to_markdown
import lxml.html  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.toolkit.formats.html_text import tree_of

DEEPEST = 900  # The parser and the converter silently drop what lies much deeper.
MOST_COLUMNS, MOST_ROWS = 50, 1000  # that one cell covers; pages write colspan=100 for "all"
_OPTIONS: dict[str, Any] = {
    "extract_metadata": False,
    "compact_tables": True,
    "autolinks": False,
    "bullets": "-",
    "preprocessing": html_to_markdown.PreprocessingOptions(enabled=False),
    # Without these, a million reads as 106.
    "sup_symbol": "<sup>",
    "sub_symbol": "<sub>",
}
_EXACT: dict[str, Any] = dict.fromkeys(("escape_asterisks", "escape_underscores", "escape_misc", "br_in_tables"), True)
# The converter writes 18\.5, where our Markdown keeps the backslash. Code and the start of a line are passed over.
_NEEDLESS_ESCAPE = re.compile(
    r"^ *(`{3,})[\s\S]*?^ *\1|(`+).*?\2|^ *(?:\d+\\[.)](?!\d)|\\[-+=])|\\(?P<mark>[-.()+=])|\\.", re.MULTILINE
)


def parse_html(html: str) -> Any:
    root = tree_of(html)
    if root.xpath("/*" * (DEEPEST + 1)):
        raise Problem(f"The page nests its elements more than {DEEPEST} deep. Try another source, or the browser.")
    return root


def to_markdown(root: Any, *, exact: bool = False) -> str:
    """`exact` is for Markdown that will be parsed again, and not only read."""
    for table in root.iter("table"):
        fill_spans(table)
    for element in root.xpath("descendant-or-self::*[not(ancestor-or-self::pre)]") if exact else ():
        # A line end in the source is a space, but in our Markdown it would be a line break.
        element.text = element.text and element.text.replace("\n", " ")
        element.tail = element.tail and element.tail.replace("\n", " ")
    options = html_to_markdown.ConversionOptions(**_OPTIONS | (_EXACT if exact else {}))
    markdown = (html_to_markdown.convert(lxml.html.tostring(root, encoding="unicode"), options).content or "").strip()
    return _NEEDLESS_ESCAPE.sub(lambda found: found["mark"] or found[0], markdown) if exact else markdown


def fill_spans(table: Any, above: str = "↑", beside: str = "←") -> None:
    """Marks each place that a merged cell covers, which would pass for an empty cell."""
    covered: dict[int, int] = {}  # column to the first row that is free again
    for number, row in enumerate(table.xpath("tr | */tr")):
        column = 0
        for cell in row.xpath("td | th"):
            while covered.get(column, 0) > number:
                cell.addprevious(_cell(above))
                column += 1
            across, down = _span(cell, "colspan", MOST_COLUMNS), _span(cell, "rowspan", MOST_ROWS)
            for _ in range(across - 1):
                cell.addnext(_cell(beside))
            covered |= dict.fromkeys(range(column, column + across), number + down)
            column += across
        while covered.get(column, 0) > number:
            row.append(_cell(above))
            column += 1


def _span(cell: Any, name: str, most: int) -> int:
    written = cell.attrib.pop(name, "").strip()
    return max(1, min(int(written[:9]), most)) if written.isdecimal() else 1


def _cell(mark: str) -> Any:
    (cell := lxml.html.Element("td")).text = mark
    return cell
