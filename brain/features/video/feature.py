"""Videos that were being made when the server stopped are followed up."""

from brain.core.brain import Brain
from brain.core.store.database import Tx


def install(brain: Brain) -> None:
    async def recover() -> None:
        if await brain.journal.step(Tx.one, "SELECT 1 FROM videos WHERE state IN ('ordering', 'rendering') LIMIT 1"):
            from skills.video.renders import Renders

            await brain.service(Renders).recover()

    # Before anything that could start a turn, whose order would look like one that the restart broke off.
    brain.on_start.insert(0, recover)
