"""Orders a video once, and follows it until its chat has the file or knows why not."""

import asyncio
import secrets
import time
from pathlib import Path
from typing import Any

from brain.core.base.errors import Problem
from brain.core.base.files import replace_resolved
from brain.core.base.phrases import phrase, shorten
from brain.core.base.server_state import ServerState
from brain.core.base.settings import Setting, web_address
from brain.core.base.tasks import Tasks, backoff
from brain.core.chat.channel import Media
from brain.core.chat.channels import Channels
from brain.core.store import conversations
from brain.core.store.database import Journal, Tx
from brain.core.tools.environment import Environment
from brain.core.tools.proposal import explain
from brain.features.video import rows
from brain.toolkit import background
from brain.toolkit.fetch.client import fetch
from brain.toolkit.services.api import Json, Refused, Service, key_header, path

KEY = Setting("VIDEO_API_KEY", "A MiniMax key for making videos.", "", str)
URL = Setting("VIDEO_API_URL", "The address of MiniMax's API.", "https://api.minimax.io", web_address)
MODEL = Setting("VIDEO_MODEL", "The model that makes videos.", "MiniMax-H3", str)
MINIMAX = Service("MiniMax", URL, key_header(KEY), "The owner sends /connect video with a new key.")
MOST_BYTES = 200 * 2**20
LONGEST_WAIT = 24 * 3600
FAILURES_BEFORE_TELLING = 5


class Renders:
    def __init__(self, journal: Journal, tasks: Tasks, server: ServerState, environment: Environment) -> None:
        self._journal, self._tasks, self._server, self._environment = journal, tasks, server, environment

    async def order(self, conversation: int, prompt: str, body: Json) -> int:
        """In a task of its own, so that stopping the turn cannot lose a video that is paid for."""
        ordered = await asyncio.shield(self._tasks.start(self._order(conversation, prompt, body)))
        if isinstance(ordered, Problem):
            raise ordered
        return ordered

    async def _order(self, conversation: int, prompt: str, body: Json) -> int | Problem:
        video = await self._journal.step(rows.add, conversation, prompt)
        try:
            response = await MINIMAX.request(self._environment, "POST", "/v2/video_generation", json=body, timeout=180)
            if not (task := (reply := MINIMAX.parse(response) or {}).get("task_id")):
                raise Problem(f"MiniMax did not take the order ({shorten(str(reply), 300)}).")
        except Exception as error:
            why = explain(error)
            await self._journal.step(rows.update, video, "failed", why)
            return Problem(why)
        await self._journal.step(rows.update, video, "rendering", task=str(task))
        self._tasks.start(self._follow(video))
        return video

    async def recover(self) -> None:
        for video in await self._journal.step(self._unfinished):
            self._tasks.start(self._follow(video))

    def _unfinished(self, tx: Tx) -> list[int]:
        open_ = rows.unfinished(tx).values()
        own = [row for row in open_ if self._server.handles(conversations.get(tx, row.conversation).chat)]
        for row in own:
            if row.state == "ordering":
                why = phrase("I restarted while ordering it. MiniMax may have charged, so I did not order it again.")
                _fail(tx, row.id, why)
        return [row.id for row in own if row.state == "rendering"]

    async def cancel(self, row: rows.Row) -> bool:
        # The same request erases a video that is finished.
        if (await self._ask(row)).get("status") != "queued":
            return False
        await MINIMAX.send(self._environment, "DELETE", path("/v2/video_generation/{}", row.task))
        await self._journal.step(rows.update, row.id, "cancelled", "")
        return True

    async def _ask(self, row: rows.Row) -> Any:
        return (await MINIMAX.get(self._environment, path("/v2/query/video_generation/{}", row.task)))["task"]

    async def _follow(self, video: int) -> None:
        failures, pauses = 0, backoff(0.25, 20)
        while row := await self._journal.step(rows.rendering, video):
            why = phrase("It was not ready after a day.")
            try:
                await self._check(row)
                failures = 0
            except Exception as error:
                failures, why = failures + 1, phrase("{why}", why=explain(error))
                if isinstance(error, Refused) and error.status == 404:
                    await self._journal.step(_fail, video, why)
                elif failures == FAILURES_BEFORE_TELLING:
                    said = phrase("I cannot get video {id} yet, and keep trying: {why}", id=video, why=why)
                    await self._journal.step(_tell, video, said)
            # After a long stop, one failed try must not be the last.
            if time.time() - row.started_at > LONGEST_WAIT and not 0 < failures <= FAILURES_BEFORE_TELLING:
                why = phrase("{why} Its task at MiniMax is {task}.", why=why, task=row.task)
                await self._journal.step(_fail, video, why)
            await asyncio.sleep(next(pauses))

    async def _check(self, row: rows.Row) -> None:
        task, home, settings = await self._ask(row), self._environment.home, self._environment.settings
        if task["status"] in ("failed", "cancelled", "expired"):
            said = shorten((task.get("error") or {}).get("message") or task["status"], 300)
            await self._journal.step(_fail, row.id, phrase("MiniMax says: {said}", said=said))
        elif task["status"] == "succeeded":
            fetched = await fetch(task["content"]["url"], settings, most_bytes=MOST_BYTES, seconds=600)
            kept = home.files.resolve() / "videos" / f"video-{row.id}.mp4"
            # The outbox gets its own copy, which no command can change or swap for a link.
            copy = home.spool.resolve() / f"{secrets.token_hex(8)}.mp4"
            for place in (kept, copy):
                await asyncio.to_thread(replace_resolved, place, fetched.body)
            if not await self._journal.step(self._deliver, row.id, kept, home.spool / copy.name, len(fetched.body)):
                copy.unlink()

    def _deliver(self, tx: Tx, video: int, kept: Path, copy: Path, size: int) -> bool:
        if not (row := rows.rendering(tx, video)):
            return False
        channel = self._environment.use(Channels).get(conversations.get(tx, row.conversation).chat.channel)
        fits = not channel or size <= channel.capabilities.max_file_bytes
        if fits:
            media = Media(path=copy, kind="video", name=kept.name)
            _tell(tx, video, phrase("Video {id} is ready.", id=video), media, f" It is saved as {kept}")
        else:
            _tell(tx, video, phrase("Video {id} is too large for this chat. It is {path}", id=video, path=str(kept)))
        rows.update(tx, video, "done", str(kept))
        return fits


def _fail(tx: Tx, video: int, why: str) -> None:
    _tell(tx, video, phrase("Video {id} failed. {why}", id=video, why=why))
    if video in rows.unfinished(tx):
        rows.update(tx, video, "failed", why)


def _tell(tx: Tx, video: int, said: str, media: Media | None = None, for_model: str = "") -> None:
    """Says nothing of a video that has ended, or whose conversation was erased."""
    if row := rows.unfinished(tx).get(video):
        conversation, outside = conversations.get(tx, row.conversation), "" if media else "the video service"
        background.deliver(tx, conversation, said, f"[{said}{for_model}]", outside, media=media)
