"""Model calls that are no part of a conversation's own talk, such as summaries. MODEL_SMALL makes them if it is set."""

import logging
from dataclasses import replace

from brain.core.base.errors import Problem
from brain.core.base.messages import Request, Response
from brain.core.base.settings import Settings
from brain.core.models import helpers, thinking
from brain.core.models.errors import ContextOverflow, Filtered
from brain.core.models.metering import MeteredModels
from brain.core.models.providers import Model
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal
from brain.core.turns.choice import model_of
from brain.core.turns.fallback import Fallback

log = logging.getLogger(__name__)


class Chores:
    def __init__(self, settings: Settings, journal: Journal, models: MeteredModels, fallback: Fallback) -> None:
        self._settings, self._journal, self._models, self._fallback = settings, journal, models, fallback

    async def complete(self, request: Request, purpose: str, conversation: Conversation | None = None) -> Response:
        """Within the daily cap. `purpose` is the word that /usage lists it under.

        If MODEL_SMALL fails, the conversation's own model does the chore.
        """
        *first, last = await self._candidates(conversation)
        for model in first:
            try:
                return await self._models.complete(replace(model, hurried=True), request, purpose, conversation)
            except (ContextOverflow, Filtered):
                raise
            except Problem as problem:
                log.warning("%s failed at a chore, so another model does it: %s", model.name, problem)
        return await self._models.complete(last, request, purpose, conversation)

    async def context_tokens(self, conversation: Conversation | None = None) -> int:
        """How much a chore's model reads."""
        return min(model.context_tokens for model in await self._candidates(conversation))

    async def _candidates(self, conversation: Conversation | None) -> list[Model]:
        own = thinking.at(await self._journal.step(model_of, self._settings, conversation), "normal")
        small = helpers.beside(self._settings, helpers.MODEL_SMALL, own)
        for problem in (each for each in small if isinstance(each, Problem)):
            log.warning("%s", problem)
        return [*(each for each in small if isinstance(each, Model)), *self._fallback.in_use(own)]
