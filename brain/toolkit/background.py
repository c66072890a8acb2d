"""Work that outlasts its turn: how it ends with its conversation, and how its result reaches the chat."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from brain.core.base.phrases import Markdown, phrase
from brain.core.base.tasks import Tasks
from brain.core.chat import outbox
from brain.core.chat.channel import Media
from brain.core.store import conversations
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.turns.control import CANCELLED, Ended

T = TypeVar("T")
LONGEST_NOTE = 8000


class Background:
    """Tasks that /cancel ends with their conversation."""

    def __init__(self, journal: Journal, tasks: Tasks) -> None:
        self._tasks = tasks
        self._conversations: dict[asyncio.Task[Any], int] = {}
        journal.after(CANCELLED, self._cancel)

    def start(self, conversation: int, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._tasks.start(work)
        self._conversations[task] = conversation
        task.add_done_callback(self._conversations.pop)
        return task

    def _cancel(self, cancelled: int) -> None:
        for task, conversation in self._conversations.items():
            if conversation == cancelled:
                task.cancel()


def deliver(
    tx: Tx,
    conversation: Conversation,
    shown: str,
    note: str,
    outside: str,
    *,
    media: Media | None = None,
    turn: int = 0,
) -> None:
    """The owner is shown it now, and the model reads the note with the chat's next message."""
    if shown:
        outbox.add(tx, conversation.chat, shown, media=media, conversation=conversation.id, turn=turn)
    conversations.add_context(tx, conversation.chat, note, outside)


def deliver_answer(tx: Tx, ended: Ended) -> None:
    """Delivers the end of a turn that ran in the background, and lets the chat's next message refer to it."""
    conversation, text, title = ended.conversation, ended.text.strip(), ended.conversation.title
    last = outbox.last_said(tx, conversation, ended.turn.id)
    said = last.text.strip() if last else ""
    if ended.ending == "failed":
        message = phrase("{title} failed: {why}", title=title, why=Markdown(text))
    elif ended.ending == "stopped":
        return
    elif text and text != said:
        message = phrase("**{title}**\n\n{text}", title=title, text=Markdown(text))
    else:
        message = Markdown("") if said else phrase("{title} has finished, with nothing to add.", title=title)
    note = f"[A background run sent the owner this:]\n{(message or said)[:LONGEST_NOTE]}"
    deliver(tx, conversation, message, note, conversation.outside, turn=ended.turn.id)
