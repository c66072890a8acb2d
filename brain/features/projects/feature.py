"""Projects and procedures."""

from collections.abc import Mapping
from functools import partial

from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.chat.channels import Channels
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.store.tables import Table
from brain.core.turns.control import Ended
from brain.features.projects import procedures, projects, proposals
from brain.features.projects.commands import project, run
from brain.toolkit import background, suggestions


class Projects(Feature):
    commands = (project, run)
    tables = (Table("project_conversations", other="project"),)

    def __init__(self, home: Home, settings: Settings, channels: Channels) -> None:
        self._home, self._settings, self._channels = home, settings, channels

    def cards(self) -> Mapping[str, CardHandler]:
        return {proposals.KIND: partial(proposals.on_answer, home=self._home)}

    def instructions(self, tx: Tx, conversation: Conversation) -> Mapping[str, str]:
        text = projects.briefing(tx, self._home, conversation)
        return {} if text is None else {"Project": text}

    def turn_ended(self, tx: Tx, ended: Ended) -> None:
        if ended.conversation.kind == procedures.KIND:
            background.deliver_answer(tx, ended)
        elif suggestions.is_in_a_chat_app(self._channels, ended):
            proposals.propose(tx, self._home, self._settings, ended)
