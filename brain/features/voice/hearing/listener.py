"""The server's side of hearing: one queue for short recordings and one for long ones, over shared workers."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from brain.core.base.chats import Chat
from brain.core.base.downloads import Download
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.base.workers import Workers
from brain.core.chat.channel import Edits
from brain.core.chat.channels import Channels
from brain.features.voice.hearing import options
from brain.features.voice.hearing.options import HearingOptions, Position, Transcript

SHORT_SECONDS = 90
OnProgress = Callable[[Download | Position | None], None]


class Listener:
    def __init__(self, home: Home, settings: Settings, channels: Channels) -> None:
        self._home, self._settings, self._channels = home, settings, channels
        self._workers = Workers(size=2, idle_seconds=settings[options.STT_IDLE_SECONDS], env=options.WORKER_ENV)
        self._short, self._long = asyncio.Lock(), asyncio.Lock()

    async def aclose(self) -> None:
        await self._workers.close()

    async def warm_up(self) -> None:
        # Whatever is wrong goes wrong again for the note itself, which has a chat to say so in.
        with contextlib.suppress(Problem):
            if not self._short.locked():
                await self._call(self._short, "warm_up", None, self._options())

    async def transcribe(self, path: Path, on_progress: OnProgress, language: str = "", usual: str = "") -> Transcript:
        asked = (path, self._options(language)._replace(usual_language=usual))
        heard: Transcript | None = await self._call(self._short, "transcribe", on_progress, *asked, SHORT_SECONDS)
        if heard is None:  # It is a long one.
            on_progress(Position(0, 0))
            heard = await self._call(self._long, "transcribe", on_progress, *asked)
        assert heard
        return heard

    async def detect_language(self, path: Path, on_progress: OnProgress) -> list[tuple[str, float]]:
        return list(await self._call(self._short, "detect_language", on_progress, path, self._options()))

    def can_edit(self, chat: Chat) -> bool:
        return isinstance(self._channels.get(chat.channel), Edits)

    def _options(self, language: str = "") -> HearingOptions:
        return options.options_from(self._home, self._settings, language=language)

    async def _call(self, queue: asyncio.Lock, name: str, on_progress: OnProgress | None, *args: object) -> Any:
        function, timeout = f"brain.features.voice.hearing.transcriber:{name}", self._settings[options.STT_TIMEOUT]
        async with queue:
            return await self._workers.call(function, *args, timeout=timeout, on_progress=on_progress)
