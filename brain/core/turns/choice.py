"""Which model answers. `/model` overrides MODEL_NAME until that setting is changed."""

import json

from brain.core.base.settings import Settings
from brain.core.models.providers import MODEL_NAME, Model, resolve
from brain.core.store.database import Tx
from brain.core.turns import outages


def chosen_model(tx: Tx, settings: Settings, name: str = "") -> Model:
    if not name and (saved := tx.recall("model")):
        chosen, overrides = json.loads(saved)
        name = chosen if overrides == settings.raw(MODEL_NAME.name) else ""
    return resolve(settings, name)


def choose_model(tx: Tx, settings: Settings, model: Model) -> None:
    """Each kind's latest model is remembered too, for `/local` and `/cloud`."""
    tx.remember("model", json.dumps([model.name, settings.raw(MODEL_NAME.name)]))
    tx.remember("model.local" if model.local else "model.cloud", model.name)
    outages.try_now(tx)
