"""While the chosen model fails, those of MODEL_FALLBACK answer. Each chat hears when that starts and ends."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.phrases import code, phrase
from brain.core.base.settings import Settings
from brain.core.base.translatable import Translatable, join
from brain.core.chat import outbox
from brain.core.models import helpers, thinking
from brain.core.models.errors import ContextOverflow, Filtered, ModelError, Outage
from brain.core.models.providers import Model
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.store.turns import Turn

log = logging.getLogger(__name__)
# A model that fails quickly is tried again at each turn. One that took longer rests for a multiple of that time.
QUICK_SECONDS = 5
REST_FACTOR = 10
LONGEST_REST = 3600


class Replaced(NamedTuple):
    """The chosen model, and its failure."""

    name: str
    why: str


class Fallback:
    def __init__(self, settings: Settings, journal: Journal) -> None:
        self._settings, self._journal = settings, journal
        self._failed: dict[str, tuple[float, Problem]] = {}  # until when each model rests, and its latest failure

    async def ask(
        self,
        conversation: Conversation,
        turn: Turn,
        chosen: Model,
        ask: Callable[[Model, Replaced | None], Awaitable[None]],
    ) -> None:
        """Calls `ask` with each model in turn, until one answers. If none does, any outage makes the turn wait."""
        if not (listed := helpers.beside(self._settings, helpers.MODEL_FALLBACK, chosen)):
            return await ask(chosen, None)
        level = thinking.level_of(chosen)
        models = [chosen, *(thinking.at(model, level) for model in listed if isinstance(model, Model))]
        # A turn ends with the model that it has gone on with, whose reasoning the others cannot read.
        staying = await self._journal.step(_standing_in, conversation, chosen.name) if turn.steps else ""
        if chosen.name in self._failed:
            models.sort(key=lambda model: (model.name != staying, self._rests(model)))
        for model in models:
            started, is_chosen = time.monotonic(), model is chosen
            replaced = None if is_chosen else Replaced(chosen.name, str(self._failure(chosen)))
            try:
                await ask(replace(model, hurried=model is not models[-1]), replaced)
            except Problem as problem:
                if is_chosen and not _is_the_models_fault(problem):
                    raise
                self._note(model, problem, time.monotonic() - started)
            else:
                self._failed.pop(model.name, None)
                return None
        raise self._verdict(chosen, listed)

    def in_use(self, chosen: Model) -> list[Model]:
        """For a call outside a turn, which tells nobody: the chosen model, and any that now answers turns for it."""
        if chosen.name not in self._failed:
            return [chosen]
        listed = helpers.beside(self._settings, helpers.MODEL_FALLBACK, chosen)
        sound = [model for model in listed if isinstance(model, Model) and model.name not in self._failed]
        return sorted([chosen, *sound[:1]], key=self._rests)

    def _rests(self, model: Model) -> bool:
        return model.name in self._failed and self._failed[model.name][0] > time.monotonic()

    def _failure(self, model: Model) -> Problem:
        return self._failed[model.name][1] if model.name in self._failed else Problem("")

    def _note(self, model: Model, problem: Problem, took: float) -> None:
        log.warning("%s failed: %s", model.name, problem)
        asked = problem.wait if isinstance(problem, Outage) else 0
        rest = min(max(asked, took * REST_FACTOR if took > QUICK_SECONDS else 0), LONGEST_REST)
        self._failed[model.name] = (time.monotonic() + rest, problem.with_traceback(None))

    def _verdict(self, chosen: Model, listed: list[Model | Problem]) -> ModelError:
        failures = [self._failure(each) if isinstance(each, Model) else each for each in (chosen, *listed)]
        others = join(" ", dict.fromkeys(map(str, failures[1:])))
        why = Translatable("{why} No fallback could answer: {others}", why=failures[0], others=others)
        waits = [failure.wait for failure in failures if isinstance(failure, Outage)]
        return Outage(why, min(waits)) if waits else ModelError(why)


def _is_the_models_fault(problem: Problem) -> bool:
    """The loop has its own answers to the cap, a content filter and a request that is too long."""
    return isinstance(problem, ModelError) and not isinstance(problem, Filtered | ContextOverflow)


def answered(tx: Tx, conversation: Conversation, model: Model, replaced: Replaced | None) -> None:
    """Tells the chat if another model answers than the last time."""
    chat = conversation.chat
    if replaced is None:
        if not tx.run("DELETE FROM fallbacks WHERE chat = ? AND model = ?", chat.key, model.name):
            return
        text = phrase("{model} is back.", model=code(model.name))
    elif _standing_in(tx, conversation, replaced.name) != model.name:
        tx.run("REPLACE INTO fallbacks VALUES (?, ?, ?)", chat.key, replaced.name, model.name)
        names = {"model": code(replaced.name), "other": code(model.name)}
        text = phrase("{other} answers until {model} is back. {why}", why=replaced.why, **names)
    else:
        return
    outbox.add(tx, chat, text, conversation=conversation.id)


def _standing_in(tx: Tx, conversation: Conversation, model: str) -> str:
    return tx.value("SELECT fallback FROM fallbacks WHERE chat = ? AND model = ?", conversation.chat.key, model) or ""
