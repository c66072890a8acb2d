"""Turns Markdown into the sentences to be spoken. Code blocks, tables and emoji are left to the text."""

import calendar
import re
import textwrap
import unicodedata
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from brain.toolkit.formats.prose import keep_prose

# The model's memory grows with a sentence's length, and it hurries through very long ones.
LONGEST_SENTENCE = 240
LONGEST_CODE = 40

_PARSER = MarkdownIt("commonmark", {"html": False}).use(keep_prose).enable(["table", "strikethrough"])
_ADDRESS = re.compile(r"\b(?:https?://(?:www\.)?|www\.)(?:[^\s/@]*@)?([\w-]+(?:\.[\w-]+)*)(?:\S*[^\s.,;:!?)\]])?")
_MARKS = re.compile(r"\[\^?\d{1,3}\]|^\[[ xX]\]|</?[a-z]{1,8} ?/?>")
_TIMES = re.compile(r"(?<=[\w)])(?: \* |\*)(?=[\w(])")
_POWER = re.compile(r"(?<=[\w)]) ?(?:\*\*|\^) ?(?=[\d(]|\w\b)")
_BREAK = re.compile(r"(?<=[.!?…।])\s+|(?<=[.!?…][\"”’»)])\s+")
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|Dra|Sra?|Prof|St|Mme|Sig|vs|(?<!°)[A-Z]|\w\.\w)\.$")
_MONEY = re.compile(r"([$€£])(\d+(?:,\d{3})*)(?:\.(\d+))?( (?:thousand|[mb]illion|trillion)\b|(?:[kKMB]|bn)\b)?")
_RAISED = "∧"  # stands for a power, since "^" and "*" are not spoken
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}


def sentences(markdown: str) -> list[str]:
    lines = (_tidy(line) for line in _lines(_PARSER.parse(markdown)))
    return [piece for line in lines for sentence in _split(line) for piece in _fit(sentence) if _has_words(piece)]


def for_language(sentence: str, language: str) -> str:
    """Spells out what eSpeak reads wrongly. Words in another script are dropped: it would name their letters."""
    words = (word for word in sentence.split() if all(_readable(letter, language) for letter in word))
    sentence = " ".join(words)
    if language == "en":
        sentence = _MONEY.sub(_money, sentence).replace(_RAISED, "to the power of")
        sentence = re.sub(r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b", _date, sentence)
        sentence = re.sub(r"\b(\d\d?):([0-5]\d)\b(?!:\d)( ?[aApP]\.?[mM]\b)?", _time, sentence)
        sentence = re.sub(r"(?<=\d) ?– ?(?=\d)", " to ", sentence)
    sentence = re.sub(r"\b(Mrs?|Ms|Dr|Prof|vs)\.(?= )", r"\1", sentence).replace(_RAISED, "^")
    return sentence if _has_words(sentence) else ""


def in_script(text: str, language: str) -> bool:
    """Whether most of the letters are ones that this language's voices can read."""
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(_readable(letter, language) for letter in letters) >= len(letters)


def _readable(letter: str, language: str) -> bool:
    if letter < "ɐ" or not letter.isalpha():
        return True
    return unicodedata.name(letter, "").startswith(("LATIN", "DEVANAGARI") if language == "hi" else "LATIN")


def _lines(tokens: list[Token]) -> Iterator[str]:
    in_table = False
    for token in tokens:
        if token.type in ("table_open", "table_close"):
            in_table = token.type == "table_open"
        elif token.type == "inline" and not in_table:
            # A line that begins in lower case only continues the one above.
            yield from re.split(r"\n(?![a-z])", "".join(_words(token.children or [])))


def _words(tokens: list[Token]) -> Iterator[str]:
    struck = 0
    for token in tokens:
        is_short_code = token.type == "code_inline" and len(token.content) <= LONGEST_CODE
        if token.type in ("s_open", "s_close"):
            struck += token.nesting
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n"
        elif not struck and (token.type == "text" or is_short_code):
            yield token.content


def _tidy(line: str) -> str:
    line = _ADDRESS.sub(r"\1", re.sub(rf"\S{{{LONGEST_SENTENCE},}}", " ", line))
    line = _TIMES.sub(" × ", _POWER.sub(f" {_RAISED} ", line))
    line = re.sub(r"\s(?:[-=]>|[→⇒·•|])\s", ", ", " ".join(_MARKS.sub(" ", line).split()))
    line = " ".join("".join(letter if _is_spoken(letter) else " " for letter in line if letter != "\u200d").split())
    line = re.sub(r" (?=[.,!?](?: |$))", "", line).rstrip(",")
    # Headings and list items seldom end in a full stop, and without one the voice does not come to rest.
    return line if re.search(r"[.!?…।:;][\"”’»)]?$", line) else f"{line}."


def _is_spoken(letter: str) -> bool:
    picture = unicodedata.category(letter) in ("So", "Sk", "Me", "Cf", "Cc", "Co", "Cn", "Cs") and letter != "°"
    return not (picture or letter in "*_\\|{}[]\ufe0e\ufe0f" or "←" <= letter <= "⇿")


def _split(line: str) -> list[str]:
    found: list[list[str]] = []
    for piece in _BREAK.split(line):
        if found and (piece[:1].islower() or _ABBREVIATION.search(found[-1][-1][-8:])):
            found[-1].append(piece)
        else:
            found.append([piece])
    return [" ".join(pieces) for pieces in found]


def _fit(sentence: str) -> list[str]:
    """Cuts a long sentence between its clauses, or else between words."""
    if len(sentence) <= LONGEST_SENTENCE:
        return [sentence]
    pieces: list[str] = []
    for clause in re.split(r"(?<=[,;:.—]) ", sentence):
        if pieces and len(pieces[-1]) + len(clause) < LONGEST_SENTENCE:
            pieces[-1] += f" {clause}"
        else:
            pieces += textwrap.wrap(clause, LONGEST_SENTENCE, break_on_hyphens=False)
    return pieces


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _money(match: re.Match[str]) -> str:
    sign, whole, fraction, scale = match.groups("")
    unit = _CURRENCIES[sign]
    if scale or len(fraction) not in (0, 2):
        amount = f"{whole}.{fraction}" if fraction else whole
        return " ".join(filter(None, (amount, _SCALES.get(scale.lower(), scale.strip()), f"{unit}s")))
    cents = f"{int(fraction)} {'pence' if sign == '£' else 'cents'}" if fraction.strip("0") else ""
    if whole == "0" and cents:
        return cents
    return " and ".join(filter(None, (f"{whole} {unit}{'' if whole == '1' else 's'}", cents)))


def _date(match: re.Match[str]) -> str:
    year, month, day = map(int, match.groups())
    ending = "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    return f"{calendar.month_name[month]} {day}{ending}, {year}"


def _time(match: re.Match[str]) -> str:
    hour, minute, half = int(match[1]), int(match[2]), (match[3] or "").strip()
    minutes = str(minute) if minute > 9 else f"oh {minute}"
    if not minute:
        minutes = "" if half else "o'clock"
    return " ".join(filter(None, (str(hour), minutes, half)))
