"""Reads a typed or spoken answer. Only a whole, plain answer counts: "yes but not yet" is none."""

import functools
import re
import unicodedata
from collections.abc import Sequence

from brain.chat.prompts import Option

_WORDS = {
    "yes": """yes, y, yeah, yep, yup, ok, okay, sure, approve, approved, allow, allow it, confirm, confirmed,
        once, allow once, go ahead, do it, proceed, accept, of course, 👍, ✅, 👌, ✔, ☑, 🆗, +1, نعم, أجل, ايوه,
        ايوا, أيوة, موافق, موافقة, أوافق, تمام, حسنا, طيب, اوكي, sí, vale, claro, de acuerdo, adelante, oui,
        d'accord, vas-y, ja, jawohl, einverstanden, sim, va bene, certo, да, хорошо, давай, так, tak, evet, tamam,
        ano, igen, kyllä, ναι, כן, بله, آره, हाँ, हां, जी हाँ, ठीक है, 是, 是的, 好, 好的, 可以, 同意, 批准, はい,
        ええ, 네, 예, 응, ya, iya, có, vâng, ใช่, ตกลง""",
    "always": """always, allow always, always allow, approve always, yes always, دائما, siempre, toujours, immer,
        sempre, altijd, всегда, завжди, zawsze, her zaman, תמיד, همیشه, हमेशा, 总是, 始终, 常に, 항상, selalu""",
    "no": """no, n, nope, nah, deny, denied, reject, decline, don't, do not, don't do it, cancel, 👎, ❌, ✖,
        🚫, ⛔, لا, كلا, رفض, أرفض, non, nein, não, nee, nej, nei, нет, ні, nie, hayır, ne, nem, ei, όχι, לא, نه,
        नहीं, 不, 不要, 不行, 否, 拒绝, いいえ, 아니요, 아니, tidak, không, ไม่""",
}
_COURTESIES = """please, pls, thanks, thank you, من فضلك, لو سمحت, شكرا, por favor, gracias, s'il vous plaît,
    s'il te plaît, merci, bitte, danke, gerne, per favore, grazie, obrigado, obrigada, graag, пожалуйста, спасибо,
    proszę, lütfen, בבקשה, תודה, धन्यवाद, 谢谢, お願いします, 감사합니다"""
_NUMBERS = """one first واحد uno un eins um, two second اثنان اثنين dos deux zwei dois due, three third ثلاثة tres trois
    drei tre, four fourth أربعة cuatro quatre vier quatro, five fifth خمسة cinco cinq fünf"""


def _simple(text: str) -> str:
    """Without case, accents, punctuation, skin tones and invisible marks."""
    kept = []
    for character in unicodedata.normalize("NFKD", text.casefold()):
        kind = unicodedata.category(character)
        if kind[0] in "LN" or kind in ("So", "Sm", "Mc"):
            kept.append(str(unicodedata.decimal(character, character)))
        elif kind[0] in "PZ" or character.isspace():
            kept.append("" if character in "'’" else " ")
    return " ".join("".join(kept).split())


def _any_of(phrases: str) -> str:
    return "|".join(sorted((re.escape(_simple(phrase)) for phrase in phrases.split(",")), key=len, reverse=True))


@functools.cache
def _patterns() -> dict[str, re.Pattern[str]]:
    # "Yes, go ahead" and "👍👍" say one thing twice. Words of different kinds make no answer.
    lists = {meaning: _any_of(words) for meaning, words in _WORDS.items()}
    return {meaning: re.compile(rf"(?:{words})(?: (?:{words})){{0,3}}") for meaning, words in lists.items()}


@functools.cache
def _courtesy() -> re.Pattern[str]:
    words = _any_of(_COURTESIES)
    return re.compile(rf"^(?:{words}) | ?(?:{words})$")


@functools.cache
def _number_words() -> dict[str, int]:
    return {_simple(word): number for number, words in enumerate(_NUMBERS.split(","), 1) for word in words.split()}


def choose(text: str, options: Sequence[Option], *, numbered: bool = True) -> Option | None:
    """Unless `numbered`, a number picks no option by its position."""
    if len(text) > 400:
        return None
    # A label comes before a position, so that "2" picks the option that reads "2".
    for same in (str.strip, _simple):
        labelled = [option for option in options if same(text) and same(option.label) == same(text)]
        if len(labelled) == 1 and not _asks(text.replace(labelled[0].label, "")):
            return labelled[0]
    if _asks(text):
        return None
    words = _courtesy().sub("", _simple(text))
    position = re.sub(r"^(?:option|number|the) | (?:one|option)$", "", words)
    negative = text.lstrip().startswith("-")
    number = int(position) if position.isdecimal() and not negative else _number_words().get(position)
    if number is not None and numbered:
        # Among "2", "4" and "6", a "3" is more likely a number than the third option.
        if any(option.label.strip().isdecimal() for option in options):
            return next((option for option in options if option.label.strip() == str(number)), None)
        return options[number - 1] if 1 <= number <= len(options) else None
    said = _meaning(words)
    return next((option for option in options if said and said == _meaning(_simple(option.value))), None)


def choose_some(text: str, count: int) -> frozenset[int] | None:
    """Which of so many numbered calls the text plainly picks."""
    picked = [word for word in _simple(text).split() if word != "and"]
    if _asks(text) or "-" in text or not all(word.isdecimal() and 1 <= int(word[:4]) <= count for word in picked):
        return None
    return frozenset(map(int, picked)) or None


def _asks(text: str) -> bool:
    return any(mark in text for mark in "?؟？¿")


def _meaning(words: str) -> str | None:
    spaced = " ".join("".join(f" {c} " if unicodedata.category(c) == "So" else c for c in words).split())
    return next((meaning for meaning, pattern in _patterns().items() if pattern.fullmatch(spaced)), None)
