"""The servers in mcp.json are skills, and their questions do not outlive the calls that asked them."""

from collections.abc import Mapping, Sequence

from brain.core.base.server_state import ServerState
from brain.core.chat.prompts import CardHandler
from brain.core.feature import Feature
from brain.core.store.database import Journal
from brain.core.tools.skill import Source
from brain.features.mcp import questions
from brain.features.mcp.source import Servers


class Mcp(Feature):
    def __init__(self, journal: Journal, server: ServerState, servers: Servers) -> None:
        self._journal, self._server, self._servers = journal, server, servers

    def skill_sources(self) -> Sequence[Source]:
        return [self._servers]

    def cards(self) -> Mapping[str, CardHandler]:
        return {questions.KIND: questions.on_answer}

    async def start(self) -> None:
        await self._journal.step(questions.withdraw_left_over, self._server)
