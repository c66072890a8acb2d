"""Sub-agents, and workflow mode."""

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.chat.channels import Channels
from brain.core.feature import Feature
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.store.tables import Table
from brain.features.agents import modes, named, progress, reports, rows


class Agents(Feature):
    commands = (modes.mode_command,)
    tables = (
        Table("agents", text="name phase report", other="tools state"),
        Table("agent_starts"),
        Table("agent_waits"),
        Table("workflow_plans", text="phases"),
        Table("conversation_modes", other="mode"),
    )
    background_work = staticmethod(rows.running)
    turn_ended = staticmethod(reports.on_ended)
    stopped = staticmethod(reports.on_stopped)

    def __init__(self, home: Home, journal: Journal, channels: Channels) -> None:
        self._home, self._journal = home, journal
        journal.during(rows.CHANGED, lambda tx, board: progress.show(tx, channels, board))

    def instructions(self, tx: Tx, conversation: Conversation) -> dict[str, str]:
        agents = named.listing(self._home, conversation)
        return modes.instructions(tx, conversation) | ({"Named agents": agents} if agents else {})

    async def check_tool(self, conversation: Conversation, tool: str) -> None:
        if conversation.parent and not await self._journal.step(rows.may_call, conversation.id, tool):
            cure = "If the task needs it, say so in your report."
            raise Problem(f"{tool} is not among the tools that you were given. {cure}")

    def started_work(self, tx: Tx, call: int) -> bool:
        return bool(rows.started_by(tx, call))
