"""The sentences that a reply says in its own voice: no code, quotation, table or draft."""

import re
from typing import NamedTuple

LONGEST_SENTENCE = 400
_FOLDED = str.maketrans("’أإآё", "'اااе", "*ـًٌٍَُِّْ\u200e\u200f")
_NOT_ITS_OWN = re.compile(
    r"""^\s{0,3}(```|~~~) (?s:.*?) (?:^\s{0,3}\1|\Z)
    | ^[ \t]*[>|].*
    # A letter, from its subject or greeting to the name under it.
    | ^[*_ ]*(?:(?:subject|الموضوع|objet|betreff|asunto|тема)[*_ ]*: | (?:dear|عزيزي|عزيزتي)[ ]
      | (?:hi|hello|hey)[ ].{1,30},[ ]*$)
      (?s:.*?) (?:^[*_ ]*(?:(?:best|kind|warm)[ ])?(?:regards|best|thanks|sincerely|cheers|مع[ ].{1,20})[,،]?[ ]*\n.*
      | ^---+$ | \Z)
    # What a line such as "Here is a draft:" or "She wrote:" leads into.
    | (?:draft|version|translation|story|poem|example|wrote|writes|says|said|reads|could[ ](?:say|send|write)
      |مسودة|الترجمة|قصة|يقول|تقول|كتبت?)\b[^:.!?\n]{0,60}:(?!\d)[*_]*\s*(?:.+\n?)*
    | `[^`\n]{1,400}` | "[^"]{1,800}" | “[^”]{1,800}” | «[^»]{1,800}» | „[^“]{1,800}“ | 「[^」]{1,800}」
    | (?<!\w)['‘](?:[^'’\n]|(?<=\w)['’](?=\w)){1,200}['’](?!\w)""",
    re.I | re.M | re.X,
)
_SENTENCE = re.compile(r"\S(?:[^.!?؟。！？\n]|[.!?](?![\s*_]|$))*[.!?؟。！？]*[*_]*", re.M)
_LEADING = re.compile(r"^[\W_]+")
_BLANK = "\0"


class Sentence(NamedTuple):
    start: int
    end: int
    words: str  # folded, with "_" for whatever is quoted

    @property
    def asks(self) -> bool:
        return self.words.rstrip("_ ").endswith(("?", "؟", "？"))


def folded(text: str) -> str:
    return text.lower().translate(_FOLDED)


def sentences(reply: str) -> list[Sentence]:
    own = _NOT_ITS_OWN.sub(_blanked, reply)
    found = []
    for match in _SENTENCE.finditer(own):
        words = re.sub(f"{_BLANK}+", "_", match[0])[:LONGEST_SENTENCE]
        if words := _LEADING.sub("", folded(words)).strip():
            found.append(Sentence(match.start(), match.end(), words))
    return found


def _blanked(match: re.Match[str]) -> str:
    """Of the same length, so that places in the reply hold. A quoted sentence still ends the one around it."""
    text = re.sub(r".", _BLANK, match[0])
    return f"{text[:-1]}." if re.search(r"[.!?]\W\Z", match[0][-2:]) else text


def without(reply: str, cut: list[Sentence]) -> str:
    for start, end, _ in sorted(set(cut), reverse=True):
        reply = reply[:start] + reply[end:].lstrip(" ")
    rest = re.sub(r"\n\s*\n\s*\n", "\n\n", reply).strip()
    return rest if re.search(r"\w", rest) else ""
