from brain.core.chat.commands import Invocation, command
from brain.core.store.database import Tx
from brain.features.schedule.digest import begin


@command("digest", "Set up a morning digest: weather, calendar, mail and news")
def digest(tx: Tx, invocation: Invocation) -> None:
    begin(tx, invocation.chat)
