"""Sub-agents, and workflow mode."""

from collections.abc import Iterable, Mapping

from brain.core.base.errors import Problem
from brain.core.chat.channels import Channels
from brain.core.feature import Feature
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.store.tables import Table
from brain.core.turns.control import Ended
from brain.features.agents import modes, progress, reports, rows
from brain.features.agents.commands import mode


class Agents(Feature):
    commands = (mode,)
    tables = (
        Table("agents", text="name phase report", other="tools state"),
        Table("agent_starts"),
        Table("agent_waits"),
        Table("workflow_plans", text="phases"),
        Table("conversation_modes", other="mode"),
    )

    def __init__(self, journal: Journal, channels: Channels) -> None:
        self._journal = journal
        journal.during(rows.CHANGED, lambda tx, board: progress.show(tx, channels, board))

    def instructions(self, tx: Tx, conversation: Conversation) -> Mapping[str, str]:
        text = modes.briefing(tx, conversation)
        return {} if text is None else {"Mode": text}

    async def check_tool(self, conversation: Conversation, tool: str) -> None:
        if conversation.parent and not await self._journal.step(rows.may_call, conversation.id, tool):
            raise Problem(
                f"{tool} is not among the tools that you were given. If the task needs it, say so in your report."
            )

    def background_work(self, tx: Tx) -> Iterable[int]:
        return rows.running(tx)

    def started_work(self, tx: Tx, call: int) -> bool:
        return bool(rows.started_by(tx, call))

    def turn_ended(self, tx: Tx, ended: Ended) -> None:
        reports.on_ended(tx, ended)

    def stopped(self, tx: Tx, conversation: int) -> None:
        reports.on_stopped(tx, conversation)
