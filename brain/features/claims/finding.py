"""Finds what a reply says that Wolfeel did, or will do."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from brain.features.claims import voice
from brain.features.claims.deeds import Deed
from brain.features.claims.voice import Sentence
from brain.features.claims.wording import others
from brain.features.claims.wording.arabic import ARABIC
from brain.features.claims.wording.english import ENGLISH
from brain.features.claims.wording.language import Language

LANGUAGES = (
    ENGLISH,
    ARABIC,
    *(others.SPANISH, others.PORTUGUESE, others.FRENCH, others.GERMAN, others.ITALIAN, others.RUSSIAN, others.CHINESE),
)
BRIEF = 300
"""In a longer reply, a verb alone is more often about the text than about a deed."""
MOST_SENTENCES = 40  # from each end
_CLAUSE = re.compile(r"[;—–]| - |\b(?:but|so|لكن)\b|^(?:no problem|no worries|لا مشكلة|لا تقلق|don't worry)")
_SPEAKER = re.compile(
    r"(?!(?:done|ok|okay|sure|update|note|noted|also|تم|تمام)\b)[^:,]{1,30}: "
)  # as in "Sam: I have paid"
_PLAINLY_ENGLISH = re.compile(r"\b(?:the|you|your|is|it|and|to|that|i've|i'll)\b")
_SHOWS_ITS_WORK = re.compile(
    r"```|:\**\s*\n|\b(?:here(?:'s| is| are)|below|above)\b|voici|hier ist|aquí|вот|اليك|فيما يلي"
)


class Form(Enum):
    OWN = auto()  # "I have sent it"
    PASSIVE = auto()  # "It has been sent"
    STATE = auto()  # "It is set"
    BARE = auto()  # "Done."
    PROMISE = auto()  # "I will send it"


class Claim(NamedTuple):
    deed: Deed
    form: Form
    sentence: Sentence
    language: Language
    wording: str
    verb: str = ""

    @property
    def names_a_thing(self) -> bool:
        return self.language.has(self.language.things, self.sentence.words)


def claims(reply: str) -> list[Claim]:
    said = voice.sentences(reply)
    if len(said) > 2 * MOST_SENTENCES:
        said = said[:MOST_SENTENCES] + said[-MOST_SENTENCES:]
    whole = " ".join(sentence.words for sentence in said)
    shows_work = bool(_SHOWS_ITS_WORK.search(voice.folded(reply)))
    brief = len(whole) <= BRIEF and not shows_work
    found = []
    for language in _languages(whole):
        for sentence in said:
            if language.pattern(language.done).fullmatch(sentence.words.rstrip(".!。！ ✅✔👍\ufe0f")):
                found.append(Claim(Deed.DONE, Form.BARE, sentence, language, sentence.words))
            elif not sentence.asks or "," in sentence.words or "،" in sentence.words:
                found += _in_sentence(sentence, language, brief)
    # "Done!" before an answer only introduces it.
    is_all = brief and len(said) <= 2 and len(reply) <= 60
    return found if is_all or any(claim.form is not Form.BARE for claim in found) else []


def _languages(text: str) -> list[Language]:
    """Each costs some milliseconds when it is first used."""
    fitting = [language for language in LANGUAGES if re.search(language.sign, text)]
    is_english = text.isascii() and _PLAINLY_ENGLISH.search(text)
    return fitting[:1] if is_english else fitting


def _in_sentence(sentence: Sentence, language: Language, brief: bool) -> Iterator[Claim]:
    # Of "I have sent it, anything else?", what comes before the question counts.
    words = re.sub(r"[,،][^,،]*$", "", sentence.words) if sentence.asks else sentence.words

    def stands(match: re.Match[str], form: Form) -> bool:
        before = _CLAUSE.split(words[: match.start()])[-1]
        if _SPEAKER.match(before):
            return False
        if form is Form.PROMISE:  # "If it changes, I will tell you" is a promise all the same.
            before = re.split("[,،，]", before)[-1]
            if language.has(language.waits, words):
                return False
        return not (language.has(language.unless, before) or language.has(language.not_with, words))

    promises = ((language.later, Deed.LATER), (language.remembers, Deed.SAVED), (language.busy, Deed.DONE))
    for expression, deed in promises[: None if brief else 2]:
        if (match := language.pattern(expression).search(words)) and stands(match, Form.PROMISE):
            yield Claim(deed, Form.PROMISE, sentence, language, match[0])
            return
    if not re.search(language.verbs, words):
        return
    frames = (
        (language.own, Form.OWN),
        (language.terse, Form.OWN),
        (language.passive, Form.PASSIVE),
        (language.state, Form.STATE),
        (language.will, Form.PROMISE),
        (language.also, Form.OWN),
    )
    has_own = False
    for frame, form in frames:
        for match in language.pattern(frame.replace("VERB", f"({language.verbs})")).finditer(words):
            verb = next(filter(None, match.groups()))
            claim = Claim(_deed(language, verb, words), form, sentence, language, match[0], verb)
            if frame is language.own:
                counts = (
                    brief or claim.names_a_thing or not re.fullmatch(f"{language.changed}|{language.removed}", verb)
                )
            elif frame is language.terse:
                counts = brief or (claim.names_a_thing and sentence.start == 0)
            elif frame is language.passive:
                counts = brief or claim.names_a_thing or sentence.start == 0
            else:
                counts = has_own if frame is language.also else brief
            if counts and stands(match, form):
                has_own |= form is Form.OWN
                yield claim


def _deed(language: Language, verb: str, sentence: str) -> Deed:
    kinds = (
        (language.saved, Deed.SAVED),
        (language.sent, Deed.SENT),
        (f"{language.deleted}|{language.removed}", Deed.DELETED),
        (language.scheduled, Deed.SCHEDULED),
    )
    deed = next((deed for verbs, deed in kinds if re.fullmatch(verbs, verb)), Deed.DONE)
    is_timed = deed in (Deed.DONE, Deed.SAVED) and language.has(language.timed, sentence)
    return Deed.SCHEDULED if is_timed else deed
