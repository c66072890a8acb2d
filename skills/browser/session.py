"""One conversation's tabs, and what can be done in them. It runs in the browser's process."""

import asyncio
import contextlib
import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from playwright.async_api import BrowserContext, Dialog, Download, Error, Locator, Page, Request, Response

from brain.core.base.errors import Problem
from brain.core.base.files import replace_resolved, replacing
from skills.browser import elements, logins
from skills.browser.shared import NO_PAGE, USUAL_SIZE, Element

MOST_TABS = 10
MOST_DOWNLOAD_MB = 500
TALLEST = 8000
QUIET_SECONDS = 0.15
SETTLE_SECONDS = 3


class Session:
    def __init__(self, browser: BrowserContext) -> None:
        self._browser = browser
        self.tabs: list[Page] = []
        self._current: Page | None = None
        self._size = USUAL_SIZE
        self._loading: set[Request] = set()
        self._downloads: list[Download] = []
        self._approved = False
        self.notes: list[str] = []
        self.signed_in: set[str] = set()
        self.folder = Path()

    @property
    def page(self) -> Page:
        if not self.tabs:
            raise Problem(NO_PAGE)
        return self._current if self._current and self._current in self.tabs else self.tabs[-1]

    def _adopt(self, page: Page) -> None:
        self.tabs.append(page)
        self._current = page
        page.on("close", lambda closed: self.tabs.remove(closed))
        page.on("popup", self._adopt)
        page.on("dialog", self._answer)
        page.on("download", lambda download: self._downloads.append(download))
        page.on("request", lambda request: self._loading.add(request))
        page.on("requestfinished", lambda request: self._loading.discard(request))
        page.on("requestfailed", lambda request: self._loading.discard(request))

    async def _answer(self, dialog: Dialog) -> None:
        agree = dialog.type == "beforeunload" or (self._approved and dialog.type == "confirm")
        self.notes.append(f"A dialog was {'accepted' if agree else 'dismissed'}: {dialog.message[:300]}")
        with contextlib.suppress(Error):
            await (dialog.accept() if agree else dialog.dismiss())

    async def _new_tab(self) -> None:
        if len(self.tabs) >= MOST_TABS:
            raise Problem(f"{MOST_TABS} tabs are open. Close one with browser_tabs.")
        self._adopt(await self._browser.new_page())
        await self.page.set_viewport_size({"width": self._size[0], "height": self._size[1]})

    async def launch(self, width: int, height: int) -> str:
        self._size = (width, height)
        await (self.page.set_viewport_size({"width": width, "height": height}) if self.tabs else self._new_tab())
        return f"The browser is ready, at {width} by {height}."

    async def _go(self, url: str) -> Response | None:
        try:
            return await self.page.goto(url, wait_until="domcontentloaded", timeout=30_000)
        except Error as error:
            if "Download is starting" not in error.message:
                await self._settle()  # Chromium's error page would interrupt the next navigation.
                raise
        return None

    async def navigate(self, url: str, new_tab: bool = False) -> str:
        if new_tab or not self.tabs:
            await self._new_tab()
        if (response := await self._go(url)) and not response.ok:
            self.notes.append(f"The site answered {response.status}.")
        return await self._outcome()

    async def back(self) -> str:
        await self.page.go_back(wait_until="commit")
        return await self._outcome()

    async def download(self, url: str) -> str:
        before = self._current
        await self._new_tab()
        tab = self.page
        try:
            if (response := await self._go(url)) is None:
                await self._settle()
                await self._keep_downloads()
            elif not response.ok:
                raise Problem(f"The site answered {response.status}, so nothing was saved.")
            else:
                path = self._place(response.url.partition("?")[0].rpartition("/")[2])
                replace_resolved(path, await response.body())
                self.notes.append(f"Saved {path} ({response.headers.get('content-type', 'unknown type')})")
        finally:
            await tab.close()
            self._current = before
        return ""

    def _place(self, name: str) -> Path:
        return self.folder / ("_".join(re.findall(r"[\w.-]+", name))[-60:].lstrip(".-") or "download")

    async def _keep_downloads(self) -> None:
        while self._downloads:
            download = self._downloads.pop(0)
            try:
                if (source := await download.path()).stat().st_size > MOST_DOWNLOAD_MB * 2**20:
                    raise Problem(f"The download is over the limit of {MOST_DOWNLOAD_MB} MB.")
                with source.open("rb") as file, replacing(path := self._place(download.suggested_filename)) as copy:
                    shutil.copyfileobj(file, copy)
                self.notes.append(f"Saved {path}")
            finally:
                await download.cancel()
                with contextlib.suppress(Error):
                    await download.delete()

    async def _settle(self) -> None:
        """Until the page has stopped loading things. One that never stops is read as it is."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                quiet = 0
                while quiet < 3:
                    await asyncio.sleep(QUIET_SECONDS / 3)
                    quiet = 0 if self._loading else quiet + 1
        self._loading.clear()

    async def _outcome(self) -> str:
        await self._settle()
        await self._keep_downloads()
        page, text = self.page, await self.snapshot()
        if self.page is not page:  # A new tab was slow to open.
            await self._settle()
            return await self.snapshot()
        return text

    async def snapshot(self) -> str:
        page = self.page
        tree = await page.aria_snapshot(mode="ai", timeout=20_000)
        base = await page.evaluate("document.baseURI")

        def absolute(found: re.Match[str]) -> str:
            with contextlib.suppress(ValueError):
                return f"- /url: {urljoin(base, found[1])}"
            return found[0]

        tree = re.sub(r'- /url: "?(.*?)"?$', absolute, tree.replace(" [cursor=pointer]", ""), flags=re.M)
        return f"Tab {self.tabs.index(page) + 1} of {len(self.tabs)}: {await page.title()}\n{page.url}\n{tree}"

    async def _find(self, target: str) -> Locator:
        ref = re.fullmatch(r"\[?(?:ref=)?((?:f\d+)?e\d+)\]?", target.strip())
        locator = self.page.locator(f"aria-ref={ref[1]}" if ref else target)
        if (count := await locator.count()) != 1:
            raise Problem(f"{count} elements match {target}. Take a browser_snapshot, and use a ref from it.")
        return locator

    async def describe(self, targets: Sequence[str]) -> list[Element]:
        return [await elements.describe(self.page, await self._find(target)) for target in targets]

    async def address(self, tab: int = 0) -> str:
        return (self.tabs[tab - 1] if 0 < tab <= len(self.tabs) else self.page).url

    async def earlier(self) -> str:
        """The address that going back would open, or ""."""
        protocol = await self._browser.new_cdp_session(self.page)
        history = await protocol.send("Page.getNavigationHistory")
        await protocol.detach()
        current = history["currentIndex"]
        return str(history["entries"][current - 1]["url"]) if current > 0 else ""

    async def act(self, seen: list[Element], fields: list[tuple[str, str, bool]], click: str, key: str) -> str:
        """Each field is a target, its value and whether that is secret. `seen` is what the gate was shown."""
        targets = [target for target, _, _ in fields] + ([click] if click else [])
        if await self.describe(targets) != seen:
            raise Problem("The page has changed, so nothing was done. Take a browser_snapshot, and try again.")
        if not fields and seen[0].kind == "link":
            # Followed, not clicked: a script on a link could do anything that a button does.
            return await self.navigate(seen[0].leads_to)
        self._approved = bool(fields) or seen[0].kind == "other"
        cookies, signs_in = await self._browser.cookies(), False
        try:
            for (target, value, secret), element in zip(fields, seen, strict=False):
                if (await self.describe([target]))[0].page != element.page:
                    raise Problem("The page moved on while it was being filled in. Take a browser_snapshot.")
                field = await self._find(target)
                if secret or (await field.get_attribute("type") or "").lower() == "password":
                    signs_in = True
                    self.signed_in.add(urlsplit(element.page).hostname or "")
                await _fill(field, value, secret)
            if click:
                await (await self._find(click)).click(no_wait_after=True)
            if key:
                await self.page.keyboard.press(key)
            return await self._outcome()
        finally:
            self._approved = False
            if signs_in:  # The session may belong to another host than the form.
                self.signed_in |= logins.of_cookies(new for new in await self._browser.cookies() if new not in cookies)

    async def evaluate(self, address: str, script: str) -> str:
        if self.page.url != address:
            raise Problem("The page has changed, so the script was not run. Take a browser_snapshot, and try again.")
        return json.dumps(await self.page.evaluate(script), ensure_ascii=False, default=str)

    async def screenshot(self, path: Path, full_page: bool) -> str:
        width = self._size[0]
        picture = await self.page.screenshot(
            full_page=full_page, clip={"x": 0, "y": 0, "width": width, "height": TALLEST}, timeout=20_000
        )
        replace_resolved(path, picture)
        return f"Saved {path}"

    async def switch(self, select: int, close: int) -> str:
        if max(select, close) > len(self.tabs):
            raise Problem(f"There are {len(self.tabs)} tabs.")
        if select:
            self._current = self.tabs[select - 1]
        if close:
            await self.tabs[close - 1].close()
        lines = [f"{number}. {await tab.title()} {tab.url}" for number, tab in enumerate(self.tabs, 1)]
        return "\n".join([*lines, await self.snapshot()] if select and lines else lines) or "No tab is open."

    async def close(self) -> str:
        for tab in list(self.tabs):
            await tab.close()
        return "Closed. Logins are kept."


async def _fill(field: Locator, value: str, secret: bool) -> None:
    kind = await field.evaluate("e => e.role || e.type")
    if str(kind).startswith("select"):
        await field.select_option(value)
    elif kind in ("checkbox", "radio", "switch"):
        if (word := value.lower()) not in ("true", "yes", "on", "false", "no", "off"):
            raise Problem('A checkbox or a radio button takes "true" or "false".')
        await field.set_checked(word in ("true", "yes", "on"))
    else:
        if secret:  # so that no screenshot shows it
            await field.evaluate("e => e.style.setProperty('-webkit-text-security', 'disc', 'important')")
        await field.fill(value)
