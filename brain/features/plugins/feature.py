"""Tells the chat of a broken skill once, and points the model to skills whose triggers the owner used."""

import json
from collections.abc import Sequence

from brain.core.base.parts import Parts
from brain.core.base.phrases import phrase, shorten
from brain.core.chat import outbox
from brain.core.feature import Feature
from brain.core.safety.secrets import Secrets
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.tools.registry import Registry
from brain.core.tools.search import Match, WordMatcher
from brain.core.tools.skill import Skill, Source
from brain.features.plugins.catalogue import OwnCatalogue

MOST_NAMED = 5


class MeaningMatcher(WordMatcher):
    """A small model is shown no list of skills, and seldom searches, so its tools are picked by meaning too."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def match(self, skills: Sequence[Skill], words: str, *, small: bool = False) -> list[Match]:
        found = await super().match(skills, words)
        if not small:
            return found
        from brain.features.plugins.meaning import SkillMeaning

        return await self._parts.get(SkillMeaning).more(skills, words, found)


class OwnSkills(Feature):
    def __init__(self, journal: Journal, secrets: Secrets, registry: Registry, own: OwnCatalogue, parts: Parts) -> None:
        self._journal, self._secrets, self._registry, self._own = journal, secrets, registry, own
        registry.matcher = MeaningMatcher(parts)
        self._reported: list[str] | None = None

    def skill_sources(self) -> Sequence[Source]:
        return [self._own]

    async def note(self, conversation: Conversation, words: str) -> str:
        if conversation.is_group:
            return ""
        faults = [*self._own.faults, *self._registry.clashes]
        if faults != self._reported:
            await self._journal.step(_report, conversation, [self._secrets.mask(fault) for fault in faults])
            self._reported = faults
        triggered = self._registry.triggered(words)
        found = "; ".join(f"{skill.name}: {shorten(skill.description, 80)}" for skill in triggered)
        return f"[Skills that may fit; open one with tool_search. {found}]" if found else ""


def _report(tx: Tx, conversation: Conversation, faults: list[str]) -> None:
    known = json.loads(tx.recall("skills.faults") or "[]")
    if known == faults:
        return
    tx.remember("skills.faults", json.dumps(faults))
    new = [fault for fault in faults if fault not in known]
    lines = [phrase("A skill is broken: {fault}", fault=shorten(fault, 600)) for fault in new[:MOST_NAMED]]
    if len(new) > MOST_NAMED:
        lines.append(phrase("And {count} more. `wolfeel skill list` names them all.", count=len(new) - MOST_NAMED))
    if lines:
        outbox.add(tx, conversation.chat, "\n\n".join(lines))
