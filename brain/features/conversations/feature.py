"""Looking at, moving, rewinding and erasing conversations."""

from collections.abc import Mapping
from functools import partial

from brain.core.base.home import Home
from brain.core.base.tasks import Tasks
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.store.database import Journal
from brain.core.turns.control import ERASING
from brain.features.conversations import commands as handlers
from brain.features.conversations.commands import current, delete, plan, resume, retry, undo, verbose
from brain.features.conversations.context import compact, why


class Conversations(Feature):
    commands = (current, resume, delete, undo, retry, plan, verbose, compact, why)

    def __init__(self, home: Home, journal: Journal, tasks: Tasks) -> None:
        self._home, self._journal = home, journal
        journal.after(ERASING, lambda _: tasks.start(journal.scrub()))

    def cards(self) -> Mapping[str, CardHandler]:
        return {"resume": handlers.on_resume, "delete": partial(handlers.on_delete, home=self._home)}

    async def start(self) -> None:
        await self._journal.scrub()  # A reader may have outlasted the last server.
