"""Puts a time that was said in another language into English, word for word. It runs in a child process.

dateparser supplies the names of days, months and units, and words such as "tomorrow". Its own readings are not used:
it drops what it cannot place, so that "tomorrow at 9" comes back as this hour tomorrow.
"""

import functools
import importlib
import itertools
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from brain.toolkit.times.spelling import MONTH, MONTHS, WEEKDAYS, Rewrites, folded

LANGUAGES = "ar de es fr pt it nl ru uk pl tr sv da nb fi cs ro el he fa hi id vi zh ja ko".split()
_NAMES = (*MONTHS, *WEEKDAYS, "year", "month", "week", "day", "hour", "minute", "second", "am", "pm", "in", "ago")
_HALVES = {"am": "morning", "pm": "afternoon"}  # which may stand anywhere, unlike "am" in English
_RELATIVE = {"in 1 day": "tomorrow", "in 2 day": "day after tomorrow", "0 day ago": "today", "1 day ago": "yesterday"}
_RELATIVE |= {"0 second ago": "now"}
for _unit in ("week", "month", "year"):
    _RELATIVE |= {
        f"in 1 {_unit}": f"next {_unit}",
        f"0 {_unit} ago": f"this {_unit}",
        f"1 {_unit} ago": f"last {_unit}",
    }
_TOKEN = re.compile(r"\d+(?:[:./-]\d+|h\d\d)*(?:\.(?= |$)|h\b)?|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|[,#]")
_ARABIC = str.maketrans("ةى،", "هي,", "ـ")
_ENGLISH_ORDER: Rewrites = (
    (r"(\w+) ([a-z]+)_", r"\2 \1"),  # "vendredi prochain"
    (r"(?<![\d,] )(?<!every )\bmonth (1[0-2]|[1-9])\b(?![:.])", lambda found: MONTHS[int(found[1]) - 1]),  # "month 3"
    (rf"\bmonth (?={MONTH})", ""),
    (r"^today (?=\d+(?:st|th))", ""),  # Arabic has one word for "today" and "the day".
)
Table = dict[tuple[str, ...], str]


def in_english(said: str) -> list[str]:
    """One version for each language that has every word of it."""
    tokens = _tokens(said)
    return [english for language in LANGUAGES if (english := _translate(tokens, _table(language)))]


def _tokens(text: str) -> tuple[str, ...]:
    bare = "".join(c for c in unicodedata.normalize("NFD", folded(text)) if not unicodedata.combining(c))
    # Arabic writes "and" as part of the next word.
    return tuple(_TOKEN.findall(re.sub(r"\bو(?=ال|\d|عشر|ثلاث|اربع|خمس)", "و ", bare.translate(_ARABIC))))


@functools.cache
def _table(language: str) -> Table:
    """Phrases with # for a number, and their English."""
    info = importlib.import_module(f"dateparser.data.date_translation_data.{language}").info
    pairs = [(word, "") for word in info.get("skip", ())]
    # A letter or two, such as "m" or "so", is as likely a slip in English.
    pairs += [
        (word, _HALVES.get(name, name))
        for name in _NAMES
        for word in info.get(name, ())
        if len(word) > 2 or name == "in" or not word.isascii()
    ]
    pairs += [pair for rule in info.get("simplifications", ()) for pair in rule.items() if pair[0].isalpha()]
    pairs += [(word, _RELATIVE.get(name, name)) for name, said in info["relative-type"].items() for word in said]
    for name, patterns in info.get("relative-type-regex", {}).items():
        pairs += [
            (re.sub(r"\(\\d.*?\)|\\s\*", lambda part: "#" * (part[0][0] == "("), each), name.replace("\\1", "#"))
            for each in patterns
        ]
    pairs += [(word, english) for english, said in _own_words().get(language, {}).items() for word in said.split("|")]
    return {key: english for word, english in pairs if (key := _tokens(word))} | {(",",): ","}


@functools.cache
def _own_words() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("foreign.toml").read_text(encoding="utf-8"))


def _translate(tokens: tuple[str, ...], table: Table) -> str:
    # Numbers first, so that "halb neun" can match "halb #".
    parts = ((english,) if english and english.isdecimal() else some for some, english in _matches(tokens, table))
    tokens = tuple(itertools.chain.from_iterable(parts))
    found = [
        some[0] if english is None and some[0][0].isdecimal() else english for some, english in _matches(tokens, table)
    ]
    english = "" if None in found else " ".join(filter(None, found))
    for pattern, meaning in _ENGLISH_ORDER:
        english = re.sub(pattern, meaning, english)
    return english


def _matches(tokens: tuple[str, ...], table: Table) -> Iterator[tuple[tuple[str, ...], str | None]]:
    """The longest phrases of the table, from left to right. A token that begins none has None."""
    while tokens:
        english, size = None, 1
        for length in range(min(len(tokens), 6), 0, -1):
            some = tokens[:length]
            numbers = [token for token in some if token[0].isdecimal()]
            if (english := table.get(tuple("#" if token in numbers else token for token in some))) is not None:
                english, size = english.replace("#", "{}").format(*numbers), length
                break
        yield tokens[:size], english
        tokens = tokens[size:]
