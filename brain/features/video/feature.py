"""Videos that were being made when the server stopped are followed up."""

from brain.core.base.parts import Parts
from brain.core.feature import Feature
from brain.core.store.database import Journal, Tx
from brain.core.store.tables import Table
from brain.features.video import rows


class Video(Feature):
    tables = (Table("videos", text="prompt note", paths="note", other="task state", in_conversation=True),)

    def __init__(self, journal: Journal, parts: Parts) -> None:
        self._journal, self._parts = journal, parts

    def background_work(self, tx: Tx) -> list[int]:
        return [video.conversation for video in rows.unfinished(tx).values()]

    async def recover(self) -> None:
        if await self._journal.step(rows.unfinished):
            from brain.features.video.renders import Renders

            await self._parts.get(Renders).recover()
