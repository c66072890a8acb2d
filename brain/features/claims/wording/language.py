"""How one language words a claim. Every field is a regular expression for lower-case text, compiled at first use."""

import functools
import re
from dataclasses import dataclass

NEVER = "(?!)"


@dataclass(frozen=True, kw_only=True)
class Language:
    sign: str  # found in any reply that is worth reading in this language
    spaced: bool = True  # False for a script that has no spaces between words

    # Verbs, in every form that the frames need
    saved: str
    sent: str
    deleted: str
    scheduled: str
    # These two are also said of a text, as in "I have added a comma".
    changed: str
    removed: str = NEVER

    # Frames, in which VERB stands for any of those
    own: str  # "I have VERB"
    terse: str = NEVER  # "VERB.", "I VERB": also how a story or a recipe speaks
    passive: str  # "has been VERB": also how others' deeds are reported
    state: str = NEVER  # "is VERB": also how anything is explained
    also: str = NEVER  # "and VERB", after another claim
    will: str = NEVER  # "I will VERB"

    # Whole expressions
    done: str  # a sentence such as "Done."
    remembers: str = NEVER  # "I will remember"
    later: str  # "I will remind you"
    busy: str = NEVER  # "I am on it"

    # What else a sentence may hold
    things: str  # what an assistant keeps or sends
    timed: str  # those of them that have a time
    unless: str  # before the verb: a negation, a condition, or reported speech
    not_with: str = NEVER  # anywhere: what makes the verb mean something else, or puts it in another conversation
    waits: str = NEVER  # anywhere: the promise depends on the owner
    again: str = NEVER  # "already"

    # The owner's words
    orders: str  # something is to be done
    composes: str  # a text is to be written, so the reply's "I" is someone else

    def pattern(self, expression: str) -> re.Pattern[str]:
        return _compiled(rf"(?<!\w)(?:{expression})(?!\w)" if self.spaced else expression)

    def has(self, expression: str, text: str) -> bool:
        return bool(self.pattern(expression).search(text))

    @property
    def verbs(self) -> str:
        return "|".join((self.saved, self.sent, self.deleted, self.scheduled, self.changed, self.removed))


_compiled = functools.cache(re.compile)
