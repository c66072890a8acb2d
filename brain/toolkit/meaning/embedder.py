"""The server's side of the embedding model. Whenever that is missing or fails, callers get nothing and go by words."""

import logging
import math
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brain.core.base import machine
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.base.settings import Setting, Settings, yes_or_no
from brain.core.base.tasks import Tasks
from brain.core.base.workers import Workers
from brain.core.chat import outbox
from brain.core.store.database import Event, Journal, Tx
from brain.toolkit.meaning import lexicon

log = logging.getLogger(__name__)
SEARCH_BY_MEANING = Setting(
    "SEARCH_BY_MEANING",
    "Whether memory and tools are also found by meaning, with a model that is downloaded once (220 MB).",
    True,
    yes_or_no,
)
REPOSITORY = "ibm-granite/granite-embedding-97m-multilingual-r2"
MOST_WORDS = 100_000  # of the lexicon
IDLE_SECONDS = 60
RETRY_SECONDS = 3600
LEAST_MEMORY = 900 * 2**20
WORKER_ENV = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
READY = Event[None]()
_ENCODER = "brain.toolkit.meaning.encoder"


def folder_in(models: Path) -> Path:
    return models / "meaning" / REPOSITORY.partition("/")[2]


class Embedder:
    def __init__(self, home: Home, settings: Settings, journal: Journal, tasks: Tasks, server: ServerState) -> None:
        self._settings, self._journal, self._tasks, self._server = settings, journal, tasks, server
        self.folder = folder_in(home.models)
        self._fits = machine.memory() >= LEAST_MEMORY
        self._workers = Workers(size=1, idle_seconds=IDLE_SECONDS, env=WORKER_ENV)
        self._fetch_at = self._resting_until = self._warm_until = self._wanted_until = 0.0

    @property
    def is_ready(self) -> bool:
        return self._is_on and self.folder.exists()

    @property
    def is_warm(self) -> bool:
        return time.monotonic() < self._warm_until

    @property
    def _is_on(self) -> bool:
        return self._fits and self._settings[SEARCH_BY_MEANING] and time.monotonic() >= self._resting_until

    def need(self) -> bool:
        """Whether the model is ready. If it is not, it is fetched in the background, and READY follows."""
        if self.is_ready:
            return True
        if self._is_on and self._server.serving and time.monotonic() >= self._fetch_at:
            self._fetch_at = math.inf
            self._tasks.start(self._fetch())
        return False

    def sketch(self, text: str) -> bytes:
        """A rougher vector than `embed` gives, at once."""
        try:
            return lexicon.sketch(self.folder, text) if self.is_ready else b""
        except sqlite3.Error as error:
            self._rest(error)
            return b""

    async def embed(self, texts: Sequence[str], *, background: bool = False) -> list[bytes]:
        return await self.call(f"{_ENCODER}:embed", texts, background=background) or []

    async def call(self, function: str, *args: object, background: bool = False) -> Any:
        """Runs "module:name" in the worker, with the model's folder as its first argument."""
        if not self.is_ready:
            return None
        if not background:
            self._wanted_until = time.monotonic() + IDLE_SECONDS
        try:
            result: Any = await self._workers.call(function, self.folder, *args)
        except Problem as error:
            self._rest(error)
            return None
        self._warm_until = time.monotonic() + IDLE_SECONDS - 1
        return result

    async def release(self) -> None:
        """After work in the background, the worker stays only if somebody is searching."""
        if time.monotonic() >= self._wanted_until:
            await self.aclose()

    async def aclose(self) -> None:
        self._warm_until = 0
        await self._workers.close()

    def _rest(self, error: Exception) -> None:
        log.warning("Search goes by words for an hour: %s If this recurs, delete %s.", error, self.folder.parent)
        self._resting_until = time.monotonic() + RETRY_SECONDS

    async def _fetch(self) -> None:
        sizes: list[int] = []

        def announce(download: Any) -> None:
            if download and download.total and not sizes:  # so nothing is said while the hub cannot be reached
                sizes.append(download.total)
                self._tasks.start(self._journal.step(_announce, download.total))

        # A worker of its own, since converting leaves one far larger than searching needs.
        workers, job = Workers(size=1, env=WORKER_ENV), (REPOSITORY, self.folder, MOST_WORDS)
        try:
            await workers.call(f"{_ENCODER}:prepare", *job, timeout=600, on_progress=announce)
            await self._journal.step(lambda tx: tx.emit(READY, None))
        except Problem as error:
            log.warning("Search goes by words alone for now: %s", error)
        finally:
            self._fetch_at = time.monotonic() + RETRY_SECONDS
            await workers.close()


def _announce(tx: Tx, size: int) -> None:
    if tx.recall("meaning.announced") != REPOSITORY:
        tx.remember("meaning.announced", REPOSITORY)
        text = phrase(
            "Downloading a model to search by meaning ({size} MB). This happens once, and I work as usual meanwhile.",
            size=size // 10**6,
        )
        outbox.tell_owner(tx, text)
