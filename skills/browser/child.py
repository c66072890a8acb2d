"""The browser's process: one Chromium, with its own tabs for each conversation."""

import asyncio
import contextlib
import functools
import json
import os
import threading
from typing import Any

from playwright.async_api import BrowserContext, Error, async_playwright

from brain.core.base.errors import Problem
from brain.core.base.home import read_text, write_atomically
from skills.browser import logins
from skills.browser.proxy import Proxy
from skills.browser.session import Session
from skills.browser.shared import ACTION_SECONDS, NO_PAGE, Call

# Playwright already turns off background networking, updates and sync. UDP would go around the proxy.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # These services of Google's have no switch, so they get a port that Chromium refuses to use.
    *(f"--{service}-url=https://off.invalid:1/" for service in ("gaia", "gcm-checkin", "autofill-server")),
    "--component-updater=url-source=https://off.invalid:1/",
]
PREFERENCES = {
    "plugins": {"always_open_pdf_externally": True},
    "credentials_enable_service": False,
    "autofill": {"profile_enabled": False, "credit_card_enabled": False},
    "net": {"network_prediction_options": 2},
    "signin": {"allowed": False, "allowed_on_next_startup": False},
}
ENVIRONMENT = ("PATH", "HOME", "LANG", "LC_", "TZ", "TMPDIR", "XDG_", "FONTCONFIG", "LD_LIBRARY_PATH")
OPENING = ("launch", "navigate", "download")


class Child:
    def __init__(self) -> None:
        # The proxy and the pages go on working between calls, so the loop has a thread of its own.
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self._proxy = Proxy()
        self._browser: BrowserContext | None = None
        self._sessions: dict[int, Session] = {}
        self._cookies = ""

    async def _launch(self, call: Call) -> BrowserContext:
        call.profile.mkdir(mode=0o700, exist_ok=True)
        logins.add(call.profile, ())  # From here on, a cookie alone is no login.
        if not (preferences := call.profile / "Default" / "Preferences").exists():
            write_atomically(preferences, json.dumps(PREFERENCES))
        try:
            browser = await (await async_playwright().start()).chromium.launch_persistent_context(
                call.profile,
                executable_path=call.program,
                args=FLAGS,
                chromium_sandbox=call.sandbox and os.geteuid() != 0,  # It cannot start with its sandbox as root.
                proxy={"server": await self._proxy.start(), "bypass": "<-loopback>"},
                env={name: value for name, value in os.environ.items() if name.startswith(ENVIRONMENT)},
                service_workers="block",
            )
        except Error as error:
            if "sandboxing failed" in error.message or "No usable sandbox" in error.message:
                raise Problem(
                    "Chromium's sandbox cannot start. Install chromium-sandbox, or allow user namespaces."
                ) from None
            raise Problem(f"{call.program} did not start ({_brief(error)}). Check BROWSER_PATH.") from None
        browser.set_default_timeout(5000)
        browser.on("close", self._closed)
        # Chromium's own copy of a cookie may be the newer one. A cookie that it refuses is only a login lost.
        present = {(cookie["domain"], cookie["name"]) for cookie in await browser.cookies()}
        for cookie in json.loads(read_text(call.profile / "cookies.json") or "[]"):
            if (cookie["domain"], cookie["name"]) not in present:
                with contextlib.suppress(Error):
                    await browser.add_cookies([cookie])
        return browser

    def _closed(self, _browser: BrowserContext) -> None:
        self._browser, self._sessions = None, {}

    async def _keep_logins(self, call: Call, browser: BrowserContext) -> None:
        """Chromium forgets session cookies when it exits, and writes the others only now and then."""
        if (cookies := json.dumps(await browser.cookies())) != self._cookies:
            write_atomically(call.profile / "cookies.json", cookies)
            self._cookies = cookies

    async def run(self, call: Call, action: str, arguments: tuple[Any, ...]) -> tuple[Any, bool]:
        self._proxy.allowed = call.allowed
        self._proxy.refusals.clear()
        if self._browser is None and action == "close":
            return "The browser is closed already.", True
        if self._browser is None and action not in OPENING:
            raise Problem(NO_PAGE)
        browser = self._browser = self._browser or await self._launch(call)
        session = self._sessions.setdefault(call.conversation, Session(browser))
        session.folder = call.downloads
        try:
            async with asyncio.timeout(ACTION_SECONDS):
                result = await getattr(session, action)(*arguments)
        except TimeoutError:
            await session.close()
            raise Problem(f"The page did not finish within {ACTION_SECONDS} s, so its tabs were closed.") from None
        except Error as error:
            refused = "ERR_SOCKS" in error.message and self._proxy.refusals
            raise Problem(self._proxy.refusals[-1] if refused else f"The browser says: {_brief(error)}") from None
        finally:
            if session.signed_in:
                logins.add(call.profile, session.signed_in)
                session.signed_in.clear()
        await self._keep_logins(call, browser)
        if isinstance(result, str) and action not in ("address", "earlier"):
            blocked = [why for why in dict.fromkeys(self._proxy.refusals) if "private" in why]
            result = "\n".join([*session.notes[-10:], *blocked[:3], result]).strip()
            session.notes.clear()
        if finished := action == "close" and not any(other.tabs for other in self._sessions.values()):
            await browser.close()
        return result, finished


def _brief(error: Error) -> str:
    """The call log, which follows, repeats what was typed."""
    return error.message.partition("\n")[0]


_child = functools.cache(Child)


def run(call: Call, action: str, arguments: tuple[Any, ...]) -> tuple[Any, bool]:
    """Calls a method of the conversation's `Session`. Returns its result, and whether the browser has ended."""
    return asyncio.run_coroutine_threadsafe(_child().run(call, action, arguments), _child().loop).result()
