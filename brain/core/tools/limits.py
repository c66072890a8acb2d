"""The features' say in which tools a conversation may call."""

from collections.abc import Awaitable, Callable, Sequence

from brain.core.base.errors import Problem
from brain.core.store.conversations import Conversation


class ToolLimits:
    def __init__(self, checks: Sequence[Callable[[Conversation, str], Awaitable[None]]]) -> None:
        self._checks = checks

    async def refusal(self, conversation: Conversation, tool: str) -> str:
        """Why the tool may not be called, or "" if it may."""
        try:
            for check in self._checks:
                await check(conversation, tool)
        except Problem as problem:
            return str(problem)
        return ""
