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
_LETTERS = ("", "K", "M", "B", "T")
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
    return (unit, "") if re.fullmatch(_SYMBOL, unit) else ("", "%" if unit == "%" else "")


def decimals(values: Iterable[float], most: int = 2) -> int:
    """As many as the values have, up to `most`, or more where the largest would otherwise show under two digits."""
    known = [abs(value) for value in values if value and value == value]
    most = max(most, 1 - Decimal(repr(float(max(known, default=1)))).adjusted())
    return next((n for n in range(most) if all(abs(round(v, n) - v) <= v * 1e-12 for v in known)), most)


def label_decimals(values: Sequence[float], unit: str) -> int:
    places = decimals(values, 0 if max(map(abs, values)) >= 1000 else 2)
    return 2 if places == 1 and affixes(unit)[0] else places  # Money has two decimals or none.


def spell(value: float, unit: str = "", places: int | None = None, *, short: bool = False, mark: str = ".") -> str:
    """1,250,000 or, if short, 1.25M. Without `places` no digit is dropped but by shortening."""
    size, scale = next(((size, scale) for size, scale in _SCALES if short and abs(value) >= size * 0.9995), (1, ""))
    if scale:
        digits = f"{float(f'{abs(value) / size:.3g}'):,.10g}"
    else:
        digits = f"{abs(value):,.12g}" if places is None else f"{abs(value):,.{places}f}"
    before, after = affixes(unit)
    sign = "−" if value < 0 and digits.strip("0.") else ""
    if mark == ",":
        digits = digits.translate(_SWAPPED)
        before, after = ("", "\xa0€") if unit == "€" else (before, after)
    return f"{sign}{before}{digits}{scale}{after}"


def number_format(values: Sequence[float], unit: str = "", *, short: bool = False) -> tuple[str, str]:
    """The same for Office's own charts, with the longest label. They scale every value alike."""
    sizes = [abs(value) for value in values if value] or [0]
    # The largest scale, in thousands, at which the largest is at least 1 and the smallest at least 0.1.
    steps = max((n for n in range(1, 5) if short and 1000**n <= min(min(sizes) * 10, max(sizes))), default=0)
    scaled = [size / 1000**steps for size in sizes]
    if steps:
        places = decimals(scaled, 0 if max(scaled) >= 100 else 1 if max(scaled) >= 10 else 2)
    else:
        places = label_decimals(scaled, unit)
    before, after = affixes(unit)
    longest = f"{'-' if min(values) < 0 else ''}{before}{max(scaled):,.{places}f}{_LETTERS[steps]}{after}"
    return office_code(f"#,##0.{'0' * places}" if places else "#,##0", unit, steps), longest


def office_code(digits: str, unit: str, steps: int) -> str:
    """A number format with the unit around it. Each step divides by a thousand."""
    before, after = affixes(unit)
    prefix, suffix = (f'"{text}"' if text else "" for text in (before, _LETTERS[steps] + after))
    return prefix + digits + "," * steps + suffix
