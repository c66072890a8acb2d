"""Numbers as people write them: known in a table's cell, and spelled on a chart."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

_SYMBOL = r"[A-Z]{0,2}[$€£¥₹₪₩₺₽₦]"
_MARKS = dict.fromkeys(map(ord, "\u200e\u200f\u061c")) | str.maketrans("−–٫٬٪\xa0\u202f", "--.,%  ")
_FIGURE = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_SYMBOL}|[A-Z]{{3}} )? ?(?P<minus>-?)"
    r"(?P<digits>\d+(?:[.,']\d+| \d{3}(?!\d))*) ?"
    rf"(?P<after>%|{_SYMBOL}|[^\W\d_][^\s\d()]{{0,5}})?\)?"
)
_SWAPPED = str.maketrans(".,", ",.")
# With its unit or its thousands, so that a date, a section's number or a list of numbers does not count.
_FRACTION = re.compile(r"(?:[$€£] ?|\d[., ]\d\d)\d+([.,])\d\d?(?![\d.,]*\d)|\d([.,])\d\d?\s?[%€]")
_EMPTY = ("", "-", "—", "n/a", "null")
_SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K"))


class Figure(NamedTuple):
    value: Decimal
    unit: str


def _plain(text: str) -> str:
    return text.translate(_MARKS).strip()


def is_gap(text: str) -> bool:
    return _plain(text).lower() in _EMPTY


def are_figures(cells: Iterable[str]) -> bool:
    """Most of a column, so that one "included" or "free" does not change its side."""
    found = [bool(_FIGURE.fullmatch(_plain(cell))) for cell in cells if not is_gap(cell)]
    return bool(found) and sum(found) >= len(found) * 0.75


def read(text: str, mark: str = ".") -> Figure | None:
    """None unless it is one number with this decimal mark, whose other separators group thousands."""
    if not (found := _FIGURE.fullmatch(_plain(text))):
        return None
    whole, _, fraction = found["digits"].partition(mark)
    if not re.fullmatch(r"\d+|\d{1,3}(\D\d{2,3})*\D\d{3}", whole) or not (fraction or "0").isdecimal():
        return None
    sign = "-" if found["sign"] in ("-", "(") or found["minus"] else ""
    value = Decimal(f"{sign}{re.sub(r'[^0-9٠-٩۰-۹]', '', whole) or 0}.{fraction}")
    return Figure(value, (found["before"] or "").strip() + (found["after"] or ""))


def decimal_mark(text: str) -> str:
    """The one that most of a text's amounts and percentages have."""
    marks = [one or other for one, other in _FRACTION.findall(text)]
    return "," if marks.count(",") > marks.count(".") else "."


def affixes(unit: str) -> tuple[str, str]:
    """What stands before and after each label. A word is too long for that, and names the axis instead."""
    return (unit, "") if re.fullmatch(_SYMBOL, unit) else ("", "%" * (unit == "%"))


def decimals(values: Iterable[float], most: int = 2) -> int:
    """As many as the values have, up to `most`, or more where the largest would otherwise show under two digits."""
    known = [abs(value) for value in values if value and value == value]
    most = max(most, 1 - Decimal(repr(float(max(known, default=1)))).adjusted())
    return next((n for n in range(most) if all(abs(round(v, n) - v) <= v * 1e-12 for v in known)), most)


def spell(value: float, unit: str = "", places: int | None = None, *, short: bool = False, mark: str = ".") -> str:
    """1,250,000 or, if short, 1.25M. Without `places` no digit is dropped but by shortening."""
    size, scale = next(((size, scale) for size, scale in _SCALES if short and abs(value) >= size * 0.9995), (1, ""))
    if scale:
        digits = f"{float(f'{abs(value) / size:.3g}'):,.10g}"
    else:
        digits = f"{abs(value):,.12g}" if places is None else f"{abs(value):,.{places}f}"
    before, after = affixes(unit)
    sign = "−" * bool(value < 0 and digits.strip("0."))
    if mark == ",":
        digits = digits.translate(_SWAPPED)
        before, after = ("", "\xa0€") if unit == "€" else (before, after)
    return f"{sign}{before}{digits}{scale}{after}"


def number_format(values: Sequence[float], unit: str = "", *, short: bool = False) -> tuple[str, str]:
    """The same for Office's own charts, with the longest label. They scale every value alike."""
    sizes = [abs(value) for value in values if value] or [0]
    steps = next((4 - n for n, (size, _) in enumerate(_SCALES) if short and min(sizes) * 10 >= size <= max(sizes)), 0)
    scaled = [size / 1000**steps for size in sizes]
    places = decimals(scaled, 0 if max(scaled) >= (100 if steps else 1000) else 1 if steps and max(scaled) >= 10 else 2)
    before, after = affixes(unit)
    places += places == 1 and bool(before) and not steps  # Money has two decimals or none.
    after = ("", "K", "M", "B", "T")[steps] + after
    digits = f"#,##0{'.' * bool(places)}{'0' * places}{',' * steps}"
    code = "".join((f'"{before}"' * bool(before), digits, f'"{after}"' * bool(after)))
    return code, "-" * (min(values) < 0) + f"{before}{max(scaled):,.{places}f}{after}"
