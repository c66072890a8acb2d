"""One pass over the source. A preview is the same pass, with its writes left out."""

import contextlib
import hashlib
import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.importer.source import Source, Unusable
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.safety.invisible import spelled_out
from brain.core.safety.secrets import Secrets
from brain.core.store.database import Tx
from brain.core.store.reading import snapshot
from brain.toolkit.journal import in_journal


def item(*identity: object) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def record(tx: Tx, states: dict[str, Any]) -> None:
    for key, state in states.items():
        tx.run("REPLACE INTO imported VALUES (?, ?)", key, json.dumps(state))


class Run:
    """An item is written first and recorded afterwards. After a crash between the two, a step must recognise it."""

    def __init__(self, source: Source, home: Home, *, for_real: bool) -> None:
        self.source, self.home, self.for_real = source, home, for_real
        self.settings = Settings(home)
        self.secrets = Secrets(home, self.settings)
        self.known = _recorded(home)
        self.new: Counter[str] = Counter()
        self.existing: Counter[str] = Counter()
        self.notes: list[str] = []
        self.left: dict[str, list[str]] = defaultdict(list)
        self.disabled_skills: list[str] = []
        self.projects: dict[str, str] = {}
        """Wolfeel's name for each of Wolffish's project ids."""
        self.folders: dict[str, Path | None] = {}
        """Where a folder under uploads/ goes, or None if the owner has erased what it belonged to."""
        self.copies: dict[str, Path] = {}
        self._unrecorded: dict[str, Any] = {}

    def count(self, what: str, *, new: bool) -> None:
        (self.new if new else self.existing)[what] += 1

    def leave(self, name: str, why: str) -> None:
        self.left[why].append(name)

    @contextlib.contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Unusable, Problem) as error:
            self.leave(name, str(error))

    def done(self, key: str, state: Any = True) -> None:
        if self.known.get(key) != state:
            self.known[key] = self._unrecorded[key] = state

    def commit(self) -> None:
        if self.for_real and self._unrecorded:
            in_journal(self.home, record, self._unrecorded)
        self._unrecorded = {}

    def summary(self) -> str:
        heading = "Imported" if self.for_real else "To import"
        root = self.source.root
        lines = [f"{heading} from {root}:" if self.new else f"Nothing new to import from {root}."]
        lines += [f"  {what}: {count:,}" for what, count in self.new.items()]
        if self.existing:
            lines += ["", "Here already, or imported before:", *(f"  {w}: {n:,}" for w, n in self.existing.items())]
        if self.notes:
            lines += ["", "Good to know:", *(f"  - {note}" for note in dict.fromkeys(self.notes))]
        if self.left:
            lines += ["", "Left out:"]
        for why, names in self.left.items():
            lines += [f"  {why}", *(f"    {name}" for name in dict.fromkeys(names))]
        return spelled_out(self.secrets.mask("\n".join(lines)))


def _recorded(home: Home) -> dict[str, Any]:
    """Read without the journal's own opening, which would create or migrate it during a preview."""
    if not home.journal.exists():
        return {}
    try:
        with snapshot(home.journal) as journal:
            if not journal.execute("SELECT 1 FROM sqlite_master WHERE name = 'imported'").fetchone():
                return {}
            return {key: json.loads(state) for key, state in journal.execute("SELECT item, state FROM imported")}
    except sqlite3.DatabaseError as error:
        raise Problem(f"Cannot open {home.journal}: {error}. Restore it from a backup.") from None
