"""Who the members are. Each one's record is in their own home, so it outlives a lost journal, and moves with them."""

import contextlib
import json
import re
import secrets
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.home import HOUSEHOLD, MEMBER_FILE, Home, read_text, write_atomically
from brain.core.chat import owners
from brain.core.store.database import Event

INVITATION_SECONDS = 24 * 3600
CHANGED = Event[None]()
_writing = threading.Lock()  # Commands run on the threads of several journals.


@dataclass
class Member:
    folder: Path
    name: str
    accounts: list[str] = field(default_factory=list)  # "channel|user"
    code: str = ""  # the digest of one that adds an account
    code_until: float = 0
    removed: bool = False
    erased: bool = False  # its folder is yet to go
    # The household has these two.
    group: str = ""  # the key of its chat
    owners: dict[str, str] = field(default_factory=dict)  # the name of each owner's account

    @property
    def is_household(self) -> bool:
        return self.folder.name == HOUSEHOLD

    def new_code(self, seconds: float) -> str:
        code = owners.random_code(12)
        self.code, self.code_until = owners.code_digest(code), time.time() + seconds
        return code

    def is_opened_by(self, code: str) -> bool:
        return not self.removed and self.code == owners.code_digest(code) and time.time() < self.code_until


def folders(home: Home) -> list[Path]:
    return sorted(path.parent for path in home.members.glob(f"*/{MEMBER_FILE}"))


def read(folder: Path) -> Member:
    try:
        return Member(folder, **json.loads(read_text(folder / MEMBER_FILE)))
    except (OSError, ValueError, TypeError) as error:
        raise Problem(f"{folder / MEMBER_FILE} cannot be read ({error}). Bring it back from a backup.") from None


def everyone(home: Home) -> list[Member]:
    """With the household, and those who were removed. `wolfeel doctor` names a record that cannot be read."""
    found = []
    for folder in folders(home):
        with contextlib.suppress(Problem):
            found.append(read(folder))
    return found


def has_household(home: Home) -> bool:
    return (home.members / HOUSEHOLD / MEMBER_FILE).exists()


def add(home: Home, name: str) -> Member:
    """No folder's name is used twice, so nobody inherits another's."""
    folder = (
        name if name == HOUSEHOLD else f"{re.sub('[^a-z0-9]', '', name.lower()) or 'member'}-{secrets.token_hex(4)}"
    )
    member = Member(home.members / folder, name)
    _write(member)
    return member


@contextlib.contextmanager
def changing(folder: Path) -> Iterator[Member]:
    with _writing:
        yield (member := read(folder))
        _write(member)


def _write(member: Member) -> None:
    fields = {name: value for name, value in asdict(member).items() if name != "folder"}
    write_atomically(member.folder / MEMBER_FILE, json.dumps(fields, ensure_ascii=False, indent=2))
