"""Numbers and dates as people write them. A whole column decides how its cells are read."""

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

MISSING = {"", "-", "–", "—", "n/a", "na", "n.a.", "#n/a", "null", "none", "nan", "\\n"}
MISSING |= {form.format(sign) for sign in "$€£¥" for form in ("{}-", "{} -", "- {}")}  # zero, in accounting formats
_CODES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|SAR|TRY|RUB|ILS|KRW|SGD|HKD|"
    "EGP|QAR|KWD|BHD|OMR|JOD|MAD|NGN|KES|PKR|IDR|MYR|THB|PHP|VND|TWD|RMB|UAH|RON|BGN|ARS|CLP|COP"
)
_UNIT = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹₽₩₺₪₫₴₦₱฿]|{_CODES}|kr\.?|zł|Kč|Fr\.|Rs\.?|Rp|ر\.س\.?|د\.[إاك]\.?|ج\.م\.?)"
_SIGN_AFTER = r"[円元원]|руб\.?|грн\.?|лв\.?|ريال|درهم|جنيه|دينار|Ft|lei|TL"
_AFTER = rf"{_SIGN_AFTER}|(?<=\s)(?:kg|km|kWh|lbs|pcs|ml|h|hrs|min)"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–△▲])?\s?(?P<before>{_UNIT})?\s*(?P<late>[-−(])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][-+]\d\d?|(?<=\.\d)[eE]\d\d?)?)"
    r"(?:(?P<whole>[.,/])[-–—]{1,2})?"  # a dash for no cents
    rf"\s?(?P<after>{_UNIT}|{_AFTER}|%)?(?P<last>[-)])?(?:\s?(?P<side>(?i:[CD]R)|(?<=,\d\d )[HS])\.?)?"
)
_GROUPS_BY_COMMA = re.compile(r"(?<!R)\$|[£¥￥円元원₩₹₪฿₱]|JPY|KRW|CNY|INR|Rs")  # so 85,000 is no fraction
_CREDIT, _DEBIT = ("CR", "H"), ("DR", "S")  # with the German Haben and Soll
_CLOCK = re.compile(r"(-?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_HALF_DAY = re.compile(r"(\d\d?)(?::([0-5]\d)(?::00)?)?\s?([ap])\.?m\.?", re.IGNORECASE)
# "8 h" is a number with a unit, and "45m" alone may be metres or millions.
_SPAN = re.compile(r"(\d+)(?:h|(?: ?h(?:rs?)? ?)([0-5]?\d)(?: ?(?:m|mins?))?)")
_CURRENCY = re.compile(f"{_UNIT}|{_SIGN_AFTER}", re.IGNORECASE)
MOST_LABELS = 200
_DIGITS = {
    mark: re.compile(rf"(?:\d*|(?!0)\d{{1,3}}({group})(?:\d\d\1|\d{{3}}\1)*\d{{3}})(?:[{mark}]\d+)?(?:[eE].+)?")
    for mark, group in ((".", r"[,'’\s]"), (",", r"[.'’\s]"))
}
_NOT_DIGITS = re.compile(r"[^\deE+-]")
_CODE = re.compile(r"0\d+|\d{16,}|\+\d[\d ]{7,}|0\d[\d ]+")
_ENDS_IN_ZERO = re.compile(r"\d+\.\d*0")
# Only the header tells 1.10, the version, from 1.10, the price.
_LABELS = re.compile(
    r"(?:(?<![^\W_])(?:versi[oó]ne?|versão|ver|firmware)|版本|الإصدار|^(?:release|revision|section|chapter|clause|wbs))"
    r"s?(?:[\W_]*(?:no|nr|number))?\W*$",
    re.IGNORECASE,
)
_MONTH_NAMES = (
    "january januar janvier enero|february februar février febrero|march märz mrz mars marzo|april avril abril|"
    "may mai mayo|june juni juin junio|july juli juillet julio|august août agosto|september septembre septiembre|"
    "october oktober octobre octubre|november novembre noviembre|december dezember décembre diciembre"
)
_MONTHS = {
    name[:size]: number
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in names.split()
    for size in (3, 4, 10)
    if name[:size] != "jui"
}
_WORD, _NTH = r"[^\W\d]{3,10}", r"(?:st|nd|rd|th)?"
_TIME = r"(?:(?:T|,? +)(?P<h>\d\d?):(?P<min>\d\d)(?::(?P<s>\d\d)(?P<part>\.\d+)?)? ?(?P<half>[ap]m)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATES = [
    re.compile(_WEEKDAY + form + _TIME, re.IGNORECASE)
    for form in (
        r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)日?",
        r"(?!\d\.\d\d?\.\d\d$)(?P<either>)(?P<d>\d\d?)(?P<gap>[-/.]) ?(?P<m>\d\d?)(?P=gap) ?(?P<y>\d{4}|\d\d)",
        rf"(?P<d>\d\d?){_NTH}\.?[-/ ]?(?P<m>{_WORD})[-/., ]*(?P<y>\d{{4}}|\d\d)",
        rf"(?P<m>{_WORD})\.? (?P<d>\d\d?){_NTH},? (?P<y>\d{{4}})",
    )
]
_PLAIN = str.maketrans(
    "０１２３４５６７８９．，－／：％٠١٢٣٤٥٦٧٨٩٫٬", "0123456789.,-/:%0123456789.,", "\u200e\u200f\u061c"
)
_ALIKE = str.maketrans("23456789", "11111111")
_SHAPE = _ALIKE | {code: plain and _ALIKE.get(plain, plain) for code, plain in _PLAIN.items()}
CHOICES = {"number": (".", ","), "date": ("dmy", "mdy")}


def read_number(text: str, mark: str) -> float | None:
    found = _AMOUNT.fullmatch(text if text.isascii() else text.translate(_PLAIN))
    if not found or not _DIGITS[mark].fullmatch(found["digits"]) or ("(" in text) != (")" in text):
        return None
    if found["whole"] not in (None, "/", mark):
        return None
    value = float(".".join(_NOT_DIGITS.sub("", part) for part in found["digits"].split(mark)))
    negative = found["open"] or found["late"] or found["last"] or found["sign"] not in (None, "+")
    negative = negative or (found["side"] or "").upper() in _DEBIT
    return (-value if negative else value) / (100 if found["after"] == "%" else 1)


def is_currency(text: str) -> bool:
    return bool(_CURRENCY.fullmatch(text))


def currency_in(text: str) -> str | None:
    found = _AMOUNT.fullmatch(text.translate(_PLAIN))
    return found["before"] or found["after"] if found else None


def read_hours(text: str) -> float | None:
    """7:45 and 7h 45m are 7.75."""
    if half := _HALF_DAY.fullmatch(text):
        return int(half[1]) % 12 + 12 * (half[3] in "pP") + int(half[2] or 0) / 60
    if not (found := _CLOCK.fullmatch(text)):
        span = _SPAN.fullmatch(text)
        return int(span[1]) + int(span[2] or 0) / 60 if span else None
    return (int(found[2]) + int(found[3]) / 60 + float(found[4] or 0) / 3600) * (-1 if found[1] else 1)


def _date_parts(text: str) -> dict[str, str] | None:
    found = next(filter(None, (form.fullmatch(text.translate(_PLAIN)) for form in _DATES)), None)
    return found.groupdict() if found and (found["m"].isdecimal() or found["m"].lower() in _MONTHS) else None


@functools.lru_cache(8192)
def read_date(text: str, order: str) -> datetime | None:
    if not (parts := _date_parts(text)):
        return None
    year, month, day = int(parts["y"]), _MONTHS.get(parts["m"].lower()) or int(parts["m"]), int(parts["d"])
    if "either" in parts and order == "mdy":
        month, day = day, month
    if len(parts["y"]) == 2:
        year += 2000 if year < 50 else 1900
    hour, minute, second = (int(parts[name] or 0) for name in ("h", "min", "s"))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    with contextlib.suppress(ValueError):
        return datetime(year, month, day, hour, minute, second, int(float(parts["part"] or 0) * 1e6))
    return None


def _readings(kind: str, text: str) -> dict[str, object]:
    read = read_number if kind == "number" else read_date
    return {choice: value for choice in CHOICES[kind] if (value := read(text, choice)) is not None}


def kind_of(value: Any) -> str:
    if isinstance(value, str):
        return _shape_kind(value.strip().translate(_SHAPE)) if len(value) < 50 else "text"
    return _native_kind(type(value))


def _native_kind(of: type) -> str:
    if of in (time, timedelta):
        return "time"
    return "number" if of in (int, float) else "date" if issubclass(of, date) else "other"


@functools.lru_cache(8192)
def _shape_kind(shape: str) -> str:
    if shape.lower() in MISSING:
        return "missing"
    if _CODE.fullmatch(shape):
        return "code"
    if read_hours(shape) is not None:
        return "time"
    return "date" if _date_parts(shape) else "number" if _readings("number", shape) else "text"


def _side(amount: re.Match[str]) -> str:
    if side := (amount["side"] or "").upper():
        return "CR" if side in _CREDIT else "DR"
    return "-" if amount["open"] or amount["late"] or amount["last"] or amount["sign"] else ""


class Column:
    """`survey` sees every cell, `settle` picks the reading, and then `convert` gives values."""

    def __init__(self) -> None:
        self.kinds: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.units: set[str] = set()
        self._labels: set[str] | None = set()  # its distinct cells, while they are few
        self.sides: set[str] = set()  # how its amounts are marked: CR, DR, "-" for a sign, or "" for not at all
        self.proven: set[str] = set()  # the choices that some cell allows alone
        self.doubtful: dict[str, str] = {}  # by kind, a cell that the choices read differently
        self.ends_in_zero = False  # some cell is like 1.10, which as a number is 1.1
        self.kind, self.doubt = "text", ""
        self._order: Sequence[str] = ()

    def survey(self, cells: Sequence[Any]) -> None:
        if self._labels is not None:
            self._labels.update(cell for cell in cells if type(cell) is str)
            self._labels = self._labels if len(self._labels) <= MOST_LABELS else None
        if self.kinds["text"] > 1000 + self.kinds["number"] + self.kinds["date"]:
            return
        types = Counter(map(type, cells))
        texts = [cell.strip() for cell in cells if type(cell) is str] if types.pop(str, 0) else []
        for of, count in types.items():
            self.kinds[_native_kind(of)] += count
            self.sides |= {""} if of in (int, float) else set()
        # With their digits made alike, thousands of cells have a few shapes, and only those need parsing.
        shapes = "\0".join(texts).translate(_SHAPE).split("\0") if texts else []
        if len(shapes) != len(texts):  # A cell holds the character that joined them.
            shapes = [text.translate(_SHAPE) for text in texts]
        examples, undecided = dict(zip(shapes, texts, strict=True)), set()
        for shape, count in Counter(shapes).items():
            self.kinds[kind := kind_of(shape)] += count
            self.examples.setdefault(kind, examples[shape])
            if kind == "number" and (amount := _AMOUNT.fullmatch(shape)):
                self.units |= {amount["before"], amount["after"]} - {None, "%"}
                if "1" in shape:  # Zero has no side.
                    self.sides.add(_side(amount))
                self.ends_in_zero |= bool(_ENDS_IN_ZERO.fullmatch(shape))
                self._weigh(kind, examples[shape])
            elif kind == "date" and "either" in (_date_parts(shape) or ()):
                undecided.add(shape)
        if undecided:
            for text in dict.fromkeys(text for shape, text in zip(shapes, texts, strict=True) if shape in undecided):
                self._weigh("date", text)

    def _weigh(self, kind: str, text: str) -> None:
        readings = _readings(kind, text)
        if len(readings) == 1:
            self.proven.update(readings)
        elif kind == "number" and "," in text.translate(_PLAIN) and _GROUPS_BY_COMMA.search(text):
            self.proven.add(".")
        elif len(set(readings.values())) == 2:
            self.doubtful.setdefault(kind, text)

    def classify(self, name: str) -> None:
        if self.ends_in_zero and _LABELS.search(name):
            return
        kind = max((*CHOICES, "time"), key=self.kinds.__getitem__)
        if self.kinds[kind] > self.kinds["text"] and not (kind == "number" and self.kinds["code"]):
            self.kind = "text" if self.mixture() else kind

    def labels(self) -> set[str]:
        """Its distinct texts in upper case, if they are few."""
        texts = (self._labels or ()) if self.kind == "text" else ()
        return {text.strip().upper() for text in texts if text.strip().lower() not in MISSING}

    def only_numbers(self) -> bool:
        return self.kind == "number" and self.kinds.total() == self.kinds["number"] + self.kinds["missing"]

    def mixture(self) -> str:
        """What keeps its amounts from being added up."""
        if len(self.units) > 1:
            return ", ".join(sorted(self.units))
        return "CR, DR and amounts with neither" if self.sides >= {"CR", "DR", ""} else ""

    def signs(self) -> str:
        """A card statement marks only its credits, which then count against the rest."""
        if self.sides == {"CR", ""}:
            return "CR is negative, against the unmarked amounts"
        return "CR is positive and DR negative" if self.sides & {"CR", "DR"} else ""

    def settle(self, hints: dict[str, str | None], elsewhere: set[str]) -> None:
        """`elsewhere` is what the table's other columns prove."""
        if not (choices := CHOICES.get(self.kind)):
            return
        hint = hints[self.kind]
        known = {hint} if hint else self.proven.intersection(choices) or elsewhere.intersection(choices)
        if not known and self.kind == "date" and "," in elsewhere:  # Whoever writes 1,50 puts the day first.
            known = {"dmy"}
        self._order = sorted(choices, key=lambda choice: choice not in known)
        if len(known) != 1 and (text := self.doubtful.get(self.kind)):
            option = "decimal" if self.kind == "number" else "dates"
            readings = _readings(self.kind, text).items()
            ways = (f'{option}="{choice}" for {str(value).removesuffix(" 00:00:00")}' for choice, value in readings)
            self.kind, self.doubt = "text", f"{text!r} can be read in two ways: pass {' or '.join(ways)}"

    def convert(self, cell: Any) -> Any:
        if type(cell) is not str:
            return cell
        text = cell.strip()
        if self.kind == "text":
            return text or None
        if self.kind == "time":
            return None if text.lower() in MISSING else text
        if self.kind == "number" and text.replace(self._order[0], "", 1).isdecimal():
            return float(text.replace(",", "."))
        read = read_number if self.kind == "number" else read_date
        for choice in self._order:
            if (value := read(text, choice)) is not None:
                credit = self.sides == {"CR", ""} and text.upper().rstrip(".").endswith(("CR", " H"))
                return -value if credit and isinstance(value, float) else value
        return None if text.lower() in MISSING else text

    def show(self, cell: Any) -> Any:
        """As `convert`, but 1.10 keeps its zero."""
        plain = self.ends_in_zero and "." in self._order[:1] and type(cell) is str
        return cell.strip() if plain and _ENDS_IN_ZERO.fullmatch(cell.strip()) else self.convert(cell)
