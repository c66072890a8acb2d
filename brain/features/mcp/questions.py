"""A server's questions as prompts in the chat that owns the call, which keeps running meanwhile."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Sequence

from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.base.tasks import Tasks
from brain.core.chat import prompts
from brain.core.chat.prompts import Answer, Option
from brain.core.store import conversations, turns
from brain.core.store.database import Event, Journal, Tx
from brain.core.tools.context import Context

KIND = "elicitation"
WAIT_SECONDS = 3600
_ANSWERED = Event[Answer]()


class Questions:
    def __init__(self, journal: Journal, tasks: Tasks) -> None:
        self._journal, self._tasks = journal, tasks
        self._open: dict[str, tuple[int, asyncio.Future[str | None]]] = {}
        journal.after(_ANSWERED, self._answered)

    async def ask(self, ticket: int, context: Context, text: str, options: Sequence[Option]) -> str | None:
        """Without options, it takes any words. None means that the owner moved on, or that the call is over."""
        key = secrets.token_hex(8)
        answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._open[key] = (ticket, answer)
        try:
            if await self._journal.step(_add, context, key, text, options):
                with contextlib.suppress(TimeoutError):
                    return await asyncio.wait_for(answer, WAIT_SECONDS)
            return None
        finally:
            del self._open[key]
            self._tasks.start(self._journal.step(prompts.withdraw, kind=KIND, data=json.dumps(key)))

    def withdraw(self, ticket: int) -> None:
        for asker, answer in self._open.values():
            if asker == ticket and not answer.done():
                answer.set_result(None)

    def _answered(self, answer: Answer) -> None:
        if (waiting := self._open.get(answer.prompt.data)) and not waiting[1].done():
            waiting[1].set_result(answer.value)


def on_answer(tx: Tx, answer: Answer) -> None:
    tx.emit(_ANSWERED, answer)


def withdraw_left_over(tx: Tx, server: ServerState) -> None:
    """The calls that asked ended with the last run."""
    for prompt in prompts.waiting(tx, kind=KIND):
        if prompt.created_at < server.started_at and server.handles(prompt.chat):
            prompts.settle(tx, prompt, None, outcome=phrase("Withdrawn, because I restarted."))


def _add(tx: Tx, context: Context, key: str, text: str, options: Sequence[Option]) -> bool:
    call, conversation = context.call.id, context.conversation.id
    if turns.get_call(tx, call).state != "started":
        return False
    chat = conversations.get(tx, conversation).chat
    prompts.add(tx, chat, KIND, text, options, conversation=conversation, call=call, data=key, free_text=not options)
    return True
