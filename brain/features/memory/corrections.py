"""Which known fact a new one takes the place of. It is always one of the same person's."""

import re

from brain.core.base import words
from brain.features.memory import knowledge
from brain.features.memory.facts import Fact

MOST_NAMED = 3
_CHANGE = re.compile(r"(?i)\b(?:not|no longer|any ?more|now|new|actually|changed|turned)\b|n['’]t\b")
_NEGATION = words.gist("not no longer any more anymore now new actually changed turned don doesn isn")
_SOURCE = re.compile(r"^\W+| \((?:\d{4}-\d\d-\d\d, conversation \d+|written by hand)\)\W*$")
_OF_ANOTHER = re.compile(r"(?i)\b(?:has|his|her|their|another|second|also)\b")
_SUBJECT = re.compile(r"(?i)(.*?) (?:is|are) ")


def named(own: list[Fact], wanted: str) -> list[Fact]:
    """Those that the words could mean. A model often copies a whole line, or puts it in its own words."""
    wanted = _SOURCE.sub("", Fact(wanted.strip().removeprefix("- ")).bare)
    if not (gist := words.gist(wanted)):
        return []
    exact = [fact for fact in own if knowledge.key(wanted) in (knowledge.key(fact.bare), knowledge.key(fact.titled))]
    return exact[:1] or [fact for fact in own if gist <= words.gist(fact.titled)]


def plainly_outdated(own: list[Fact], text: str, said: str) -> list[Fact]:
    """For a model that names nothing: the owner `said` that something changed, and the facts differ only in that."""
    if not _CHANGE.search(said):
        return []
    anew = {word for following in re.findall(r"(?i)\bnew (\w+)", said) for word in words.gist(following)}
    # It must be what the fact begins with, or the daughter's new dentist would replace the owner's.
    opening = next(filter(None, (words.gist(word) - _NEGATION for word in text.split())), set())
    anew = set() if _OF_ANOTHER.search(said) else anew & opening

    def is_outdated(old: Fact) -> bool:
        subject = words.gist(found[1]) - _NEGATION if (found := _SUBJECT.match(old.bare)) else set()
        return bool(subject and subject == anew) or bool(_core(text) and _core(text) == _core(old.bare))

    found = [old for old in own if is_outdated(old)]
    return found if len(found) == 1 else []


def similar(own: list[Fact], text: str) -> list[Fact]:
    gist = words.gist(text)
    return [fact for fact in own if 3 * len(gist & words.gist(fact.bare)) >= len(gist) > 0][-MOST_NAMED:]


def _core(text: str) -> set[str]:
    return {word for word in words.gist(text) - _NEGATION if not word.isdecimal()}
