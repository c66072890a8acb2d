"""What WhatsApp keeps in the home. No tool can read this folder."""

import time
from pathlib import Path

from brain.core.base.home import read_text, write_atomically

# The child is asked this often whether it lives, so this is also how well the moment of a crash is known.
PULSE_SECONDS = 20
MOST_IDS = 2000


class Folder:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.root = home / "whatsapp"
        self.session = self.root / "session.db"  # the keys of the linked device
        self.linked = self.root / "linked"  # holds the number that was last linked
        self.spool = self.root / "spool"  # events that the core has not yet committed
        self.alive = self.root / "alive"  # touched while the child receives, removed when it stops in good order
        self.heard = self.root / "heard"  # its time is that up to which no message can be missing
        self.lock = self.root / "lock"

    def number(self) -> str:
        return read_text(self.linked).strip()


class RecentIds:
    """The latest message ids, each with its time. One that a power cut loses only makes the channel more careful."""

    def __init__(self, path: Path) -> None:
        self._path = path
        lines = (line.split() for line in read_text(path).splitlines())
        self._times = {words[0]: int(words[1]) for words in lines if len(words) == 2 and words[1].isdecimal()}

    def __contains__(self, message_id: str) -> bool:
        return message_id in self._times

    def age(self, message_id: str) -> float:
        return time.time() - self._times.get(message_id, 0)

    def add(self, message_id: str) -> None:
        now = self._times[message_id] = int(time.time())
        if len(self._times) > 2 * MOST_IDS:
            self._times = dict(list(self._times.items())[-MOST_IDS:])
            write_atomically(self._path, "".join(f"{known} {at}\n" for known, at in self._times.items()))
        else:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"{message_id} {now}\n")
