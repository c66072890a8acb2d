"""Text as the words that it is found by. Stored text and queries pass through here alike; SQLite then stems them."""

import re
import unicodedata
from datetime import date, timedelta

Term = tuple[str, ...]
"""The spellings of one word of a query. Any of them counts."""

TOKENIZER = "porter ascii"
MOST_TERMS = 24

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, Japanese, Chinese and Korean
_WORD = rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+"  # Such wide ranges are slow to compile, so that waits for the first use.
_LETTERS = str.maketrans(
    dict(zip("ةىٱکیøłđı٠١٢٣٤٥٦٧٨٩", "هياكيoldi0123456789", strict=True)) | {"ـ": "", "æ": "ae", "œ": "oe"}
)
_ARABIC_PREFIX = re.compile("^(?:[وف]?(?:[بك]?ال|لل)(?=..)|[وف]?[بل](?=...)|و(?=...))")
_ARABIC_SUFFIX = re.compile("(?<=[\u0620-\u064a]{3})(?:ت?(?:ها|هم|نا|ي|ه|ك)|ات|ون|ين)$")
_COMMON = frozenset(
    """a about after again all also am an and any are as at be been before being both but by can could d did do does
    doing done during each for from had has have having he her hers him his how i if in into is it its just kind ll m me
    might my of on or our out over re s she should so some t than that the their them then there these they this
    those to type us ve very was we were what when where which while who whom whose why will with would you your
    owner user please de la el le les los las que y et en un une una es est der die das und ist ein eine ich mi
    في من علي عن ما ماذا هل هو هي اين متي الي ان انا 的 了 是 我 你 在 吗 呢 什 么 什么 我的 の は を に が""".split()
)
# What a stemmer cannot know.
_IRREGULAR = """go/went/gone buy/bought make/made take/took/taken get/got/gotten meet/met see/saw/seen win/won run/ran
    give/gave/given write/wrote/written find/found feel/felt begin/began/begun eat/ate/eaten drive/drove/driven say/said
    fly/flew/flown teach/taught think/thought bring/brought tell/told pay/paid send/sent sell/sold lose/lost leave/left
    build/built choose/chose/chosen speak/spoke/spoken spend/spent keep/kept break/broke/broken draw/drew/drawn
    sing/sang/sung swim/swam grow/grew/grown hear/heard hold/held catch/caught come/came know/knew/known sleep/slept
    child/children/kid person/people man/men woman/women foot/feet tooth/teeth wife/wives mother/mom/mum father/dad
    decide/decision favorite/favourite/fave/fav color/colour photo/picture/pic movie/film die/died/death""".split()
_FORMS = {form: tuple(group.split("/")) for group in _IRREGULAR for form in group.split("/")}
_MONTHS = "january february march april may june july august september october november december".split()
_DAY = r"(?:(\d\d?)(?:st|nd|rd|th)?\b)"
_DATE = re.compile(rf"\b(?:{_DAY} (?:of )?)?({'|'.join(_MONTHS)})\b(?: {_DAY})?,? ?(\d{{4}})?|\b(\d{{4}}-\d\d-\d\d)")


def fold(text: str) -> str:
    """Without case, accents or vowel marks."""
    if text.isascii():
        return text.lower()
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if unicodedata.category(c)[0] != "M")
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{UNSPACED}]", word))


def split(text: str) -> list[Term]:
    """A script without spaces gives each character and each pair."""
    found: list[Term] = []
    for word in re.findall(_WORD, fold(text)):
        if is_unspaced(word):
            found += [(word[i : i + size],) for size in (2, 1) for i in range(len(word) - size + 1)]
        elif word.isascii():
            found.append((word,))
        else:
            stem = _ARABIC_PREFIX.sub("", word)
            forms = (word, stem, _ARABIC_SUFFIX.sub("", word), _ARABIC_SUFFIX.sub("", stem))
            found.append(tuple(dict.fromkeys(forms)))
    return found


def indexed(text: str) -> str:
    if text.isascii():
        return text  # SQLite splits this as `split` would.
    return " ".join(form for term in split(text) for form in term)


def telling(text: str) -> list[Term]:
    """The words that say what a text is about."""
    return list(dict.fromkeys(_FORMS.get(term[0], term) for term in split(text) if term[0] not in _COMMON))


def gist(text: str) -> set[str]:
    """For a rough comparison of two texts."""
    return {term[-1].removesuffix("s")[:5] for term in telling(text)}


def expression(term: Term) -> str:
    """For MATCH. A word holds only letters and digits, so no query can be read as syntax."""
    return "(" + " OR ".join(f'"{form}"' for form in term) + ")"


def day_word(day: date | str) -> str:
    return "0d" + str(day).replace("-", "")


def month_word(day: date | str) -> str:
    return day_word(day)[:-2]


def dates(query: str, today: date) -> list[Term]:
    """The times that a query names. People tell of a day for a week after it."""
    found: list[Term] = []
    for before, name, after, year, iso in _DATE.findall(query.lower())[:2]:
        if name == "may" and not (before or after or year):
            continue
        try:
            day = date.fromisoformat(iso) if iso else date(int(year or today.year), _MONTHS.index(name) + 1, 1)
            years = [day.year] if iso or year else range(today.year - 5, today.year + 1)
            found.append(tuple(month_word(date(each, day.month, 1)) for each in years))
            if iso or before or after:
                days = [date(each, day.month, int(before or after or day.day)) for each in years]
                for span in (range(2), range(-1, 8)):
                    found.append(tuple(day_word(each + timedelta(n)) for each in days for n in span))
        except (ValueError, OverflowError):
            continue
    return found
