"""Whether what was really done stands behind a claim."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brain.features.claims import voice
from brain.features.claims.deeds import Deed
from brain.features.claims.finding import Claim, Form

_ENQUIRES = re.compile(
    r"(?:^|[.!?,] )(?:(?:and|so|ok|wait) )?(?:did|didn't|have you|has|was|were|is|are|do i|what|when|which|where|who"
    r"|how|why)\b"
    r"|^(?:هل (?!يمكن|تستطيع|ممكن)|(?:ماذا|متى|ما|اين|كم|شو|وش|ايش) )"
    r"|^(?:¿(?!pued|podr)|(?:hast|haben|as-tu|avez-vous|hai|ты|вы) )|了吗"
)
_AGREES = re.compile(r"(?:yes|yeah|yep|correct|perfect|sounds|that's (?:right|correct)|نعم|اجل|صحيح|да)\b")
_PERSONAL = re.compile(r"\b(?:you|my)\b")
_THANKS = re.compile(
    r"\b(?:thanks?|thx|great|cool|cheers|bye|good ?night|شكرا|gracias|obrigad[oa]|merci|danke|grazie|спасибо)\b|谢|👍"
)
_NEEDS_AN_ANSWER = re.compile(
    r"\bplease (?:\w+ )?(?:provide|confirm|tell|give|send|share|specify|let me know)\b|يرجى|من فضلك اخبر"
)
_PLEASANTRY = re.compile(
    r"\b(?:else|more|other|further|also|too|اخر|اخرى|ايضا|más|autre|noch|еще"
    r"|(?:like|want) me to(?! proceed| go ahead))\b"
)
_CALLS_OFF = re.compile(r"(?:no\W+)?(?:don't|do not|never ?mind|forget it|stop|لا)\b")
_EMPTY_WORDS = {"the", "you", "your", "for", "and", "that", "this", "will", "got"}
STEM = 5
LONGEST_READ = 2000
SHORT = 300  # a longer message usually brings a text to work on


class Earlier(NamedTuple):
    """An earlier turn."""

    deeds: Deed
    words: str  # what was said in it, and its calls' arguments


@dataclass(frozen=True, kw_only=True)
class Record:
    """Only calls that succeeded count."""

    asked: str  # the owner's words in this turn
    done: Deed = Deed.NONE  # in this turn
    read: Deed = Deed.NONE  # the kinds of deed that this turn's reading could have told of
    failed: bool = False  # a call of this turn failed or was denied
    earlier: Callable[[], Sequence[Earlier]] = tuple  # slow to read, and seldom needed
    goes_on: bool = False  # work will follow unasked: in the background, on an open card, or at a job's next run


def unbacked(found: Sequence[Claim], reply: str, record: Record) -> list[Claim]:
    asked = voice.folded(record.asked[:LONGEST_READ]).strip()
    waits = waits_for_owner(reply)
    return [claim for claim in found if not _stands(claim, record, asked, waits)]


def waits_for_owner(reply: str) -> bool:
    """Whether it asks for something that it needs. "Anything else?" does not."""
    said = voice.sentences(reply)
    return any(
        (each.asks or _NEEDS_AN_ANSWER.search(each.words)) and not _PLEASANTRY.search(each.words) for each in said
    )


def _stands(claim: Claim, record: Record, asked: str, waits: bool) -> bool:
    language = claim.language
    if claim.deed in record.done or _is_composed(claim, asked):
        return True
    if claim.deed is Deed.DELETED and _CALLS_OFF.match(asked) and not claim.names_a_thing:
        return True  # "Cancelled" says that it will not happen.
    parts = re.split(r"(?<=[.!?؟])\s+", asked)
    orders = any(language.has(language.orders, part) for part in parts if not _ENQUIRES.search(part))
    enquires = not (orders or _AGREES.match(asked)) and any(map(_ENQUIRES.search, parts))
    if claim.form is Form.PROMISE and (waits or record.goes_on or Deed.LATER in record.done):
        return True
    if claim.form is Form.BARE and record.read and not (record.failed or orders):
        return True
    if enquires and claim.deed in record.read and not (claim.form is Form.PROMISE and claim.deed is not Deed.LATER):
        return True
    # "Where is the key?" "Stored under the mat."
    is_general = enquires and not _PERSONAL.search(asked)
    is_impersonal = claim.form in (Form.PASSIVE, Form.STATE)
    if is_general and (is_impersonal or claim.wording == claim.verb != claim.sentence.words[:-1]):
        return True
    if is_impersonal and _reports(claim, record, asked, orders):
        return True
    return _recalls(claim, record, asked, enquires, orders)


def _reports(claim: Claim, record: Record, asked: str, orders: bool) -> bool:
    """Whether "it has been cancelled" tells of the world, rather than of what Wolfeel was asked to do."""
    if record.read:
        return not (_was_ordered(claim, asked) and (claim.form is Form.PASSIVE or record.failed))
    if orders or _AGREES.match(asked):
        return False
    return len(asked) > SHORT or claim.verb in asked or not (claim.names_a_thing or claim.deed is Deed.SAVED)


def _was_ordered(claim: Claim, asked: str) -> bool:
    """With its very verb. "Send me the news" orders no sending."""
    stem = re.escape(claim.verb[:4].replace("sent", "send"))
    orders = claim.language.pattern(claim.language.orders).finditer(asked[:SHORT])
    return bool(stem) and any(
        re.search(stem, order[0]) and not asked.startswith(" me ", order.end()) for order in orders
    )


def _is_composed(claim: Claim, asked: str) -> bool:
    also_acts = claim.deed is not Deed.DONE and _was_ordered(claim, asked)
    return claim.language.has(claim.language.composes, asked) and not also_acts


def _recalls(claim: Claim, record: Record, asked: str, enquires: bool, orders: bool) -> bool:
    """After "add rice" was done, "add milk" and "I have added milk" is a new claim, and no recollection."""
    if not (before := [turn.words for turn in record.earlier() if claim.deed in turn.deeds]):
        return False
    if enquires or (not (orders or record.failed) and (not asked or _THANKS.search(asked))):
        return True
    known, about = _stems(" ".join(before)), _stems(claim.sentence.words) - _stems(claim.wording)
    if (about & _stems(asked)) - known:
        return False
    if claim.language.has(claim.language.again, claim.sentence.words):
        return True
    if record.failed or not about & known:
        return False
    if orders:
        return len(about) > 1 and about <= known
    # After a new fact, "noted" is about that fact.
    return claim.deed is not Deed.SAVED or _stems(asked) <= known


def _stems(text: str) -> set[str]:
    words = re.findall(r"\d+|[一-鿿]|[^\W\d_]{3,}", voice.folded(text))
    return {word.removeprefix("ال")[:STEM] for word in words} - _EMPTY_WORDS
