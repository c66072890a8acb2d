"""Every model call is checked before it is made and announced afterwards, so that a cap on spending can hold."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.messages import Request, Response
from brain.core.models import tokens
from brain.core.models.client import Attempt, Models
from brain.core.models.providers import Model
from brain.core.store.conversations import Conversation
from brain.core.store.database import Event, Journal, Tx
from brain.core.store.turns import Turn


class ModelCall(NamedTuple):
    conversation: Conversation | None
    attempts: Sequence[Attempt]
    estimate: int  # of the request's tokens
    purpose: str = ""  # the word that /usage lists it under; by default, the conversation's kind


MODEL_CALLED = Event[ModelCall]()


class MustWait(Problem):
    """No call was made, and one may be allowed later."""

    def hold(self, tx: Tx, turn: Turn) -> None:
        """Pauses the turn that wanted the call, and sees to it that the turn is resumed."""
        raise NotImplementedError


class MeteredModels:
    def __init__(self, models: Models, journal: Journal, check: Callable[[Model], Awaitable[None]]) -> None:
        self.unmetered = models
        """For a caller that streams, which calls `check` before and `record` after."""
        self._journal = journal
        self._check = check

    async def check(self, model: Model) -> None:
        if self._journal.fault:
            raise Problem(self._journal.fault)
        await self._check(model)

    async def complete(
        self, model: Model, request: Request, purpose: str, conversation: Conversation | None = None
    ) -> Response:
        await self.check(model)
        attempts: list[Attempt] = []
        try:
            return await self.unmetered.complete(model, request, on_attempt=attempts.append)
        finally:
            await self._journal.step(record, ModelCall(conversation, attempts, tokens.in_request(request), purpose))


def record(tx: Tx, call: ModelCall) -> None:
    tx.emit(MODEL_CALLED, call)
