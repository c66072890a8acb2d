"""The server's side of the browser."""

import asyncio
import importlib.util
import math
import shutil
from typing import Any

from brain.core.base.settings import Setting, Settings, whole_number, yes_or_no
from brain.core.base.workers import Workers
from brain.toolkit.fetch.addresses import FETCH_ALLOWED_HOSTS
from skills.browser.shared import ACTION_SECONDS, Call
from wolfeel import Context, Problem

BROWSER_PATH = Setting("BROWSER_PATH", "Chromium or Chrome. Default: the first found on PATH.", "", str)
BROWSER_SANDBOX = Setting(
    "BROWSER_SANDBOX", "Chromium's own sandbox. Off in the Docker image, where it cannot start.", True, yes_or_no
)
BROWSER_IDLE_SECONDS = Setting("BROWSER_IDLE_SECONDS", "How long an unused browser stays open.", 900, whole_number)
PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_UNCOUNTED = ("address", "earlier", "describe", "launch")


class Browser:
    def __init__(self, settings: Settings) -> None:
        self._child = Workers(size=1, idle_seconds=math.inf)
        self._idle_seconds = settings[BROWSER_IDLE_SECONDS]
        self._closing: asyncio.Task[None] | None = None
        self.seen: dict[int, Any] = {}
        """What the gate was last shown in each conversation. A call acts on that or on nothing."""

    async def aclose(self) -> None:
        if self._closing:
            self._closing.cancel()
        await self._child.close()

    async def do(self, context: Context, action: str, *arguments: object) -> Any:
        allowed, sandbox = context.settings[FETCH_ALLOWED_HOSTS], context.settings[BROWSER_SANDBOX]
        profile, downloads = context.home.browser, context.downloads
        call = Call(context.conversation.id, _program(context), profile, allowed, downloads, sandbox)
        try:
            answer: tuple[Any, bool] = await self._child.call(
                "skills.browser.child:run", call, action, arguments, timeout=ACTION_SECONDS + 30
            )
        finally:
            # A page can tell when it closes. So a call that the gate does not count must not put that off.
            self._close_later(put_off=action not in _UNCOUNTED and (action != "switch" or any(arguments)))
        result, ended = answer
        if ended:
            await self._child.close()
        return result

    def _close_later(self, *, put_off: bool) -> None:
        if self._closing and not self._closing.done():
            if not put_off:
                return
            self._closing.cancel()
        self._closing = asyncio.create_task(self._close_when_idle())

    async def _close_when_idle(self) -> None:
        await asyncio.sleep(self._idle_seconds)
        await self._child.close_after_call()


def _program(context: Context) -> str:
    if importlib.util.find_spec("playwright") is None:
        raise Problem(
            "The browser is an optional extra that is not installed. The owner can install Wolfeel again with it: "
            "`uv tool install --reinstall '.[browser]'` in Wolfeel's folder. It also needs Chromium."
        )
    chosen = context.settings[BROWSER_PATH]
    if program := next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS)), None):
        return program
    missing = f"BROWSER_PATH is {chosen}, which is not a program" if chosen else "No Chromium was found"
    raise Problem(f"{missing}. The owner can install one (`sudo apt install chromium`), or name it in BROWSER_PATH.")
