"""What /voice has chosen. It holds for every chat."""

import json
from typing import Literal, NamedTuple

from brain.core.store.database import Event, Tx

Mode = Literal["always", "matching", "never"]


class Preferences(NamedTuple):
    mode: Mode = "matching"
    voice: str = ""  # empty follows TTS_VOICE
    speed: float = 1

    def answers_aloud(self, owner_spoke: bool) -> bool:
        return self.mode == "always" or (self.mode == "matching" and bool(owner_spoke))


CHOSEN = Event[Preferences]()


def load(tx: Tx) -> Preferences:
    return Preferences(**json.loads(tx.recall("speaking.preferences") or "{}"))


def save(tx: Tx, preferences: Preferences) -> None:
    tx.remember("speaking.preferences", json.dumps(preferences._asdict()))
    tx.emit(CHOSEN, preferences)
