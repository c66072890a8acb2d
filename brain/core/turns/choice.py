"""Which model answers, and how hard it thinks.

A job's or an agent's own choice comes first, then its chat's, then `/model`'s, which holds until MODEL_NAME is changed.
"""

import json

from brain.core.base.settings import Settings
from brain.core.models import thinking
from brain.core.models.providers import MODEL_NAME, Model, resolve
from brain.core.store import conversations
from brain.core.store.conversations import Choice, Conversation
from brain.core.store.database import Event, Tx
from brain.core.turns import outages

CHOSEN = Event[None]()


def model_of(tx: Tx, settings: Settings, conversation: Conversation | None) -> Model:
    if conversation is None:
        return chosen_model(tx, settings)
    # A job only delivers to its chat, so it takes nothing from there.
    chat = Choice() if conversation.grantee else conversations.choice_in(tx, conversation.chat)
    return chosen_model(tx, settings, conversation.model or chat.model, conversation.think or chat.think)


def chosen_model(tx: Tx, settings: Settings, name: str = "", think: str = "") -> Model:
    name = "" if settings.is_member else name  # Only owners choose, also for a job or an agent.
    if not name and (saved := tx.recall("model")):
        chosen, overrides = json.loads(saved)
        name = chosen if overrides == settings.raw(MODEL_NAME.name) else ""
    return thinking.at(resolve(settings, name), think)


def choose_model(tx: Tx, settings: Settings, model: Model) -> None:
    """Each kind's latest model is remembered too, for `/local` and `/cloud`."""
    tx.remember("model", json.dumps([model.name, settings.raw(MODEL_NAME.name)]))
    tx.remember("model.local" if model.local else "model.cloud", model.name)
    outages.try_now(tx)
    tx.emit(CHOSEN, None)
