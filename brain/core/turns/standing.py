"""Instructions that hold for one conversation. Each is told when the model cannot see it as it now stands."""

from collections.abc import Callable, Mapping, Sequence

from brain.core.base.messages import Message, Note
from brain.core.store import history, turns
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.turns.assembly import Assembly
from brain.core.turns.instructions import digest

Source = Callable[[Tx, Conversation], Mapping[str, str]]


class StandingInstructions:
    """What was told is read from the history itself, so /undo, a crash or a compaction cannot leave it wrong."""

    def __init__(self, journal: Journal, assembly: Assembly, sources: Sequence[Source]) -> None:
        self._journal, self._assembly, self._sources = journal, assembly, sources

    async def unseen(self, conversation: Conversation) -> list[str]:
        notes = []
        for title, text in (await self._journal.step(self._read, conversation)).items():
            seen = (await self._assembly.next_request(conversation.id)).request.messages
            start, version = f"[{title}, version ", digest(text)[:8]
            parts = (part for message in reversed(seen) for part in reversed(message.parts))
            last = next((p.text for p in parts if isinstance(p, Note) and p.text.startswith(start)), "")
            if (text or last) and not last.startswith(start + version):
                notes.append(f"{start}{version}:]\n{text or 'None. What was told before no longer holds.'}")
        return notes

    async def refresh(self, conversation: Conversation, turn: turns.Turn) -> None:
        """A compaction or a change can come in the middle of a turn, with no message for a note to go with."""
        if notes := await self.unseen(conversation):
            await self._journal.step(_append, turn, notes)

    def _read(self, tx: Tx, conversation: Conversation) -> dict[str, str]:
        return {title: text for source in self._sources for title, text in source(tx, conversation).items()}


def _append(tx: Tx, turn: turns.Turn, notes: list[str]) -> None:
    turns.require_open(tx, turn.id)
    history.append(tx, turn.conversation, turn.id, Message("user", tuple(map(Note, notes))))
