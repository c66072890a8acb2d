"""Tells the chat of a broken skill once, and points the model to skills whose triggers the owner used."""

import asyncio
import json

from brain.core.base.phrases import phrase, shorten
from brain.core.brain import Brain
from brain.core.chat import outbox
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

MOST_NAMED = 5
MANY_SKILLS = 100


def install(brain: Brain) -> None:
    registry = brain.registry
    told: list[str] | None = None

    async def annotate(conversation: Conversation, words: str) -> str:
        nonlocal told
        if conversation.is_group:
            return ""
        if (faults := registry.own.faults + registry.clashes) != told:
            await brain.journal.step(_report, conversation, [brain.secrets.mask(fault) for fault in faults])
            told = faults
        found = "; ".join(f"{skill.name}: {shorten(skill.description, 80)}" for skill in registry.triggered(words))
        return f"[Skills that may fit; open one with tool_search. {found}]" if found else ""

    async def build_search() -> None:
        await asyncio.sleep(1)
        registry.search("", group=False)

    async def start() -> None:
        if len(registry.skills) > MANY_SKILLS:
            brain.tasks.start(build_search())

    brain.assembly.annotators.append(annotate)
    brain.on_start.append(start)
    brain.on_stop.append(registry.own.close)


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
