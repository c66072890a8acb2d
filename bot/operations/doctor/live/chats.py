"""Writes to the first owner of each channel. It never receives, so it takes nothing from a server."""

import asyncio
from pathlib import Path

from bot.operations.doctor.live.rows import Row, Verdict, attempt, failure
from brain.core.base.chats import Chat, title_of
from brain.core.base.errors import Problem
from brain.core.base.server_state import ServerState
from brain.core.base.workers import Workers
from brain.core.chat import owners, prompts
from brain.core.chat.channel import Button, Channel, Media, Outgoing, SendLater
from brain.core.chat.channels import Channels
from brain.core.store.database import Journal, Tx
from channels.manifest import Manifests, Platform

MARKUP = """**Wolfeel's live check.** You should see **bold**, *italic*, ~~struck~~ and `code`, then a table.

| Sum | Path |
|---|---|
| 5*3=15 | a/__b__.py |

A file and a voice note follow."""
CONNECT_SECONDS, LONGEST_PAUSE = 20, 10


class ChannelTrials:
    def __init__(
        self, journal: Journal, server: ServerState, workers: Workers, channels: Channels, manifests: Manifests
    ) -> None:
        self._journal, self._server, self._workers = journal, server, workers
        self._channels, self._manifests = channels, manifests

    async def try_all(self, folder: Path, wait: int) -> list[Row]:
        rows = [failure(title_of(name), "settings", Problem(why)) for name, why in self._channels.unusable.items()]
        platforms = [platform for platform in self._manifests.platforms if platform.name in self._channels]
        for found in await asyncio.gather(*(self._try(platform, folder, wait) for platform in platforms)):
            rows += found
        return rows

    async def _try(self, platform: Platform, folder: Path, wait: int) -> list[Row]:
        part, channel = platform.title, self._channels[platform.name]
        chats = (chat for chat in await self._journal.step(owners.direct_chats) if chat.channel == channel.name)
        if not (chat := next(chats, None)):
            return [Row(part, "owner", "failed", f"nobody is paired; check {platform.allowed_users.name}")]
        if not (platform.sends_without_server or self._server.serving):
            return [Row(part, "message with markup", "skipped", "only a running server can try it")]
        rows = [await attempt(part, "receiving", self._receiving(channel))]
        rows.append(await attempt(part, "message with markup", _send(channel, chat, MARKUP)))
        if rows[-1].result == "ok":
            rows.append(await attempt(part, "file", _file(channel, chat, folder)))
            rows.append(await attempt(part, "voice note", self._voice(channel, chat, folder)))
            if not channel.capabilities.max_buttons:
                rows.append(Row(part, "button", "skipped", "it has none"))
            elif wait and self._server.serving:
                rows.append(await attempt(part, "button, pressed", self._press(chat, wait), wait + 10))
            else:
                text, button = "This button is only for show.", Button("A button", "doctor")
                rows.append(await attempt(part, "button, only sent", _send(channel, chat, text, buttons=(button,))))
        return rows

    async def _receiving(self, channel: Channel) -> None:
        if not self._server.serving:
            raise Verdict("skipped", "only a running server can try it")
        if (health := self._channels.health[channel.name]).trouble == "connecting":
            await health.until_up(CONNECT_SECONDS)
        if health.trouble:
            raise TimeoutError if health.trouble == "connecting" else Problem(health.trouble)

    async def _voice(self, channel: Channel, chat: Chat, folder: Path) -> None:
        path = folder / f"{channel.name}.ogg"
        seconds: float = await self._workers.call(f"{__package__}.samples:chime", path)
        await _send(channel, chat, "", media=Media(path=path, kind="voice", name="voice.ogg", seconds=seconds))

    async def _press(self, chat: Chat, wait: int) -> None:
        """A real card, so that the press comes back by the way that approvals do."""

        def ask(tx: Tx) -> int:
            options = [prompts.Option("It arrived", "arrived")]
            return prompts.add(tx, chat, "doctor", "Press this, to check that answers reach me.", options, bare=False)

        def withdraw(tx: Tx) -> bool:
            shown = False
            for prompt in prompts.waiting(tx, id=number):
                shown = prompts.shown_at(tx, prompt, chat) is not None
                prompts.settle(tx, prompt, None)
            return shown

        number = await self._journal.step(ask)
        for _ in range(wait * 4):
            await asyncio.sleep(0.25)
            if not await self._journal.step(prompts.waiting, id=number):
                return
        if await self._journal.step(withdraw):
            raise Verdict("warning", "sent, but no press arrived")
        raise Verdict("failed", "it could not be sent")


async def _send(
    channel: Channel, chat: Chat, markdown: str, *, buttons: tuple[Button, ...] = (), media: Media | None = None
) -> None:
    """Directly, since the outbox would hide a failure by trying again or elsewhere."""
    message = Outgoing(text="".join(channel.render(markdown)), buttons=buttons, media=media)
    try:
        await channel.send(chat, message)
    except SendLater as later:
        if not later.seconds or later.seconds > LONGEST_PAUSE:
            raise
        await asyncio.sleep(later.seconds)
        await channel.send(chat, message)


async def _file(channel: Channel, chat: Chat, folder: Path) -> None:
    path = folder / f"{channel.name}.txt"
    path.write_text("Wolfeel can send you files.\n", encoding="utf-8")
    await _send(channel, chat, "A file.", media=Media(path=path, kind="document", name="wolfeel-check.txt"))
