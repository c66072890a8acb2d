"""Instructions that hold for one conversation. Each is told when the model cannot see it as it now stands."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from brain.core.base.messages import Message, Note
from brain.core.store import history, turns
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.turns.instructions import digest
from brain.core.turns.loop import Step

if TYPE_CHECKING:
    from brain.core.brain import Brain

Source = Callable[[Tx, Conversation], str | None]
"""Returns the text; "" if an earlier one may have to be withdrawn; None if there has never been one."""


class Standing:
    """What was told is read from the history itself, so /undo, a crash or a compaction cannot leave it wrong."""

    def __init__(self, brain: "Brain") -> None:
        self._brain = brain
        self._sources: dict[str, Source] = {}
        brain.loop.checks.append(self._retell)

    def add(self, title: str, source: Source) -> None:
        async def annotate(conversation: Conversation, _words: str) -> str:
            texts = await self._brain.journal.step(_read, {title: source}, conversation)
            return "".join(await self._untold(conversation, texts))

        self._sources[title] = source
        self._brain.assembly.annotators.append(annotate)

    async def _retell(self, step: Step) -> bool:
        """A compaction or a change can come in the middle of a turn, with no message for a note to ride on."""
        texts = await self._brain.journal.step(_read, self._sources, step.conversation)
        if notes := await self._untold(step.conversation, texts):
            await self._brain.journal.step(_append, step.turn, notes)
        return True

    async def _untold(self, conversation: Conversation, texts: dict[str, str]) -> list[str]:
        notes = []
        for title, text in texts.items():
            seen = (await self._brain.assembly.context(conversation.id)).request.messages
            start, version = f"[{title}, version ", digest(text)[:8]
            parts = (part for message in reversed(seen) for part in reversed(message.parts))
            last = next((p.text for p in parts if isinstance(p, Note) and p.text.startswith(start)), "")
            if (text or last) and not last.startswith(start + version):
                notes.append(f"{start}{version}:]\n{text or 'None. What was told before no longer holds.'}")
        return notes


def _read(tx: Tx, sources: dict[str, Source], conversation: Conversation) -> dict[str, str]:
    return {title: text for title, source in sources.items() if (text := source(tx, conversation)) is not None}


def _append(tx: Tx, turn: turns.Turn, notes: list[str]) -> None:
    turns.require_open(tx, turn.id)
    history.append(tx, turn.conversation, turn.id, Message("user", tuple(map(Note, notes))))
