"""What this process is running as, and since when."""

from dataclasses import dataclass

from brain.core.base.chats import Chat


@dataclass
class ServerState:
    only_channel: str = ""
    """Set when a single command, such as `wolfeel chat`, has started the brain for itself."""
    started_at: float = 0
    crashed: bool = False
    """Whether the run before this one ended without stopping."""

    @property
    def serving(self) -> bool:
        """False under a single command. Schedules and nightly work then stay still."""
        return not self.only_channel

    def handles(self, chat: Chat) -> bool:
        """Unfinished work of any other chat is left for the server."""
        return self.only_channel in ("", chat.channel)
