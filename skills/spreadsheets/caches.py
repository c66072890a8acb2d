"""A chart stores a copy of its cells, from which previews on phones are drawn."""

import functools
import itertools
import re
from datetime import date, time, timedelta
from typing import Any

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import area_of, text_of
from skills.spreadsheets.package import Element, Package, add
from skills.spreadsheets.references import parse


def renew_charts(package: Package, book: Book) -> None:
    rows_of = functools.cache(lambda sheet: list(book.grid(sheet).rows()))
    epoch = MAC_EPOCH if package.counts_from_1904() else WINDOWS_EPOCH
    for name in [name for name in package.parts if re.search(r"charts/chart\d*\.xml$", name)]:
        with package.visiting(name) as chart:
            for cache in chart.iter("{*}numCache", "{*}strCache"):
                reference = parse(cache.getparent().findtext("{*}f") or "")
                if reference and reference.top and reference.left and book.find(reference.sheet):
                    top, left, bottom, right = area_of(str(reference._replace(prefix="")))
                    rows = rows_of(reference.sheet)[top - 1 : bottom]
                    cells = itertools.chain.from_iterable((row + [""] * right)[left - 1 : right] for row in rows)
                    _renew(cache, list(cells), (bottom - top + 1) * (right - left + 1), epoch)


def _renew(cache: Element, cells: list[Any], size: int, epoch: Any) -> None:
    def stored(cell: Any) -> str:
        if cache.tag.endswith("strCache"):
            return text_of(cell)
        is_moment = isinstance(cell, date | time | timedelta)
        number = to_excel(cell, epoch) if is_moment else cell  # type: ignore[no-untyped-call]
        return text_of(number) if type(number) in (int, float) else ""

    points = {str(index): text for index, cell in enumerate(cells) if (text := stored(cell))}
    old, count = cache.findall("{*}pt"), cache.find("{*}ptCount")
    if count is None or (count.get("val") == str(size) and points == {p.get("idx"): p.findtext("{*}v") for p in old}):
        return
    count.set("val", str(size))
    for point in old:
        cache.remove(point)
    for index, text in reversed(points.items()):
        add(point := add(cache, "pt", idx=index), "v").text = text
        count.addnext(point)
