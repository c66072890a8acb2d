"""Looking at, moving, rewinding and erasing conversations."""

from collections.abc import Mapping
from functools import partial

from brain.core.base.home import Home
from brain.core.base.settings import Settings, owner_zone
from brain.core.base.tasks import Tasks
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal
from brain.core.turns.control import ERASING
from brain.features.conversations import commands as handlers
from brain.features.conversations import elsewhere
from brain.features.conversations.commands import current, delete, plan, resume, retry, undo, verbose
from brain.features.conversations.context import compact, why


class Conversations(Feature):
    commands = (current, resume, delete, undo, retry, plan, verbose, compact, why)
    turn_ended = staticmethod(elsewhere.bring)

    def __init__(self, home: Home, settings: Settings, journal: Journal, tasks: Tasks) -> None:
        self._home, self._settings, self._journal = home, settings, journal
        journal.after(ERASING, lambda _: tasks.start(journal.scrub()))

    def cards(self) -> Mapping[str, CardHandler]:
        return {"resume": handlers.on_resume, "delete": partial(handlers.on_delete, home=self._home)}

    async def note(self, conversation: Conversation, words: str) -> str:
        return await self._journal.step(elsewhere.note, conversation, owner_zone(self._settings)) if words else ""

    async def start(self) -> None:
        await self._journal.scrub()  # A reader may have outlasted the last server.
