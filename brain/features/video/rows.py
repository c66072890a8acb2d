"""The `videos` table. A row comes before the paid request, so that the request is never sent again."""

from typing import Literal, NamedTuple

from brain.core.store.database import Tx


class Row(NamedTuple):
    id: int
    conversation: int
    prompt: str
    task: str
    state: Literal["ordering", "rendering", "done", "failed", "cancelled"]
    note: str
    started_at: float


def add(tx: Tx, conversation: int, prompt: str) -> int:
    return tx.insert("videos", conversation=conversation, prompt=tx.mask(prompt), state="ordering", started_at=tx.now)


def latest(tx: Tx, most: int) -> list[Row]:
    return [Row(*row) for row in tx.all("SELECT * FROM videos ORDER BY id DESC LIMIT ?", most)]


def unfinished(tx: Tx) -> dict[int, Row]:
    return {row["id"]: Row(*row) for row in tx.all("SELECT * FROM videos WHERE state IN ('ordering', 'rendering')")}


def rendering(tx: Tx, video: int) -> Row | None:
    row = unfinished(tx).get(video)
    return row if row and row.state == "rendering" else None


def update(tx: Tx, video: int, state: str, note: str = "", /, **columns: object) -> None:
    tx.update("videos", video, state=state, note=tx.mask(note), **columns)
