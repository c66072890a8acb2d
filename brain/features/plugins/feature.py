"""Tells the chat of a broken skill once, and points the model to skills whose triggers the owner used."""

import asyncio
import json

from brain.core.base.phrases import phrase, shorten
from brain.core.base.tasks import Tasks
from brain.core.chat import outbox
from brain.core.feature import Feature
from brain.core.safety.secrets import Secrets
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.tools.registry import Registry

MOST_NAMED = 5
MANY_SKILLS = 100


class OwnSkills(Feature):
    def __init__(self, journal: Journal, tasks: Tasks, secrets: Secrets, registry: Registry) -> None:
        self._journal, self._tasks, self._secrets, self._registry = journal, tasks, secrets, registry
        self._reported: list[str] | None = None

    async def start(self) -> None:
        if len(self._registry.skills) > MANY_SKILLS:
            self._tasks.start(self._build_search())

    async def stop(self) -> None:
        await self._registry.own.close()

    async def note(self, conversation: Conversation, words: str) -> str:
        if conversation.is_group:
            return ""
        if (faults := self._registry.own.faults + self._registry.clashes) != self._reported:
            await self._journal.step(_report, conversation, [self._secrets.mask(fault) for fault in faults])
            self._reported = faults
        triggered = self._registry.triggered(words)
        found = "; ".join(f"{skill.name}: {shorten(skill.description, 80)}" for skill in triggered)
        return f"[Skills that may fit; open one with tool_search. {found}]" if found else ""

    async def _build_search(self) -> None:
        await asyncio.sleep(1)
        self._registry.search("", group=False)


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
