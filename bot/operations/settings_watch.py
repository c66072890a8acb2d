"""Mistakes in the settings are named at the start and after each edit, and a bad edit changes nothing."""

import asyncio
import contextlib
import logging
from dataclasses import dataclass

import click

from bot.operations.doctor.finding import without_keys
from bot.operations.doctor.settings import mistakes
from brain.core.base import authorities
from brain.core.base.downloads import fingerprint
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.base.settings import Settings
from brain.core.base.tasks import Lanes, Tasks
from brain.core.base.translatable import rewrite
from brain.core.chat import outbox
from brain.core.chat.channels import Channels
from brain.core.feature import Feature
from brain.core.safety.secrets import Secrets
from brain.core.store.database import Journal, Tx
from channels.manifest import Manifests

log = logging.getLogger(__name__)


@dataclass(eq=False)
class SettingsWatch(Feature):
    home: Home
    settings: Settings
    journal: Journal
    tasks: Tasks
    server: ServerState
    secrets: Secrets
    channels: Channels
    manifests: Manifests

    def __post_init__(self) -> None:
        self._lane = Lanes[None](self.tasks, lambda _: self._look())
        self._held: set[str] = set()  # what is wrong with each setting that keeps its last good value
        authorities.share(self.home)

    async def start(self) -> None:
        loop = asyncio.get_running_loop()

        def on_edit() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has ended.
                loop.call_soon_threadsafe(self._edited)

        def on_held(problem: Problem) -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(self._hold, str(problem))

        self.settings.hold_good_values(on_edit, on_held)
        if self.server.serving:
            self._lane.wake(None)
        else:
            await self._look()

    def _edited(self) -> None:
        self._held.clear()
        self._lane.wake(None)

    def _hold(self, why: str) -> None:
        if why not in self._held:
            self._held.add(why)
            self._lane.wake(None)

    async def _look(self) -> None:
        findings = await asyncio.to_thread(mistakes, self.home, self.settings, self.manifests)
        # The server itself reports a channel that cannot start.
        found = [text for _, text in findings if text not in self.channels.unusable.values()]
        news = {why: phrase("{why}", why=rewrite(why, without_keys)) for why in found}
        for why in sorted(self._held):
            news[why] = phrase("{why} Until then, the last good value holds.", why=rewrite(why, without_keys))
        for why in news:
            log.warning("%s", without_keys(why))
            if not self.server.serving:
                click.echo(self.secrets.mask(without_keys(why)), err=True)
        if self.server.serving:
            await self.journal.step(_tell_once, list(news.values()))


def _tell_once(tx: Tx, news: list[str]) -> None:
    digests = {fingerprint(text): text for text in news}
    notified = (tx.recall("settings.told") or "").split()
    if new := [text for digest, text in digests.items() if digest not in notified]:
        outbox.tell_owner(tx, "\n\n".join(new))
    if list(digests) != notified:
        tx.remember("settings.told", " ".join(digests))
