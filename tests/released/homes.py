"""A released home and its backup, kept as text. `record.py` writes them, and the tests lay them out again."""

import contextlib
import io
import json
import sqlite3
import tarfile
import time
from datetime import datetime
from pathlib import Path

from tests.support.telegram_api import Sent
from tests.turns.helpers import set_clock

KEPT = Path(__file__).with_name("version-12")
LIVED_AT = datetime.fromisoformat("2027-01-02T09:00+01:00").timestamp()
SECRET = "purple-elephant-4711"


def travel(server, seconds):
    """It is so long after the home was lived in, for the server and for Telegram, whatever today is."""
    server.telegram.clock_offset = LIVED_AT + seconds - time.time()
    set_clock(server, server.telegram.clock_offset)


def prepare(server):
    del server.env["TIMEZONE"]  # The home has its own.
    server.env["MODEL_NAME"] = "gpt-4o"  # which has a price
    (server.folder / "notes").mkdir()


def _read(name, server, home):
    return (KEPT / name).read_text().replace("{home}", str(home)).replace("{folder}", str(server.folder))


def _members(server, home, names):
    """Yields each name with its mode and its bytes, which a folder lacks."""
    files = json.loads(_read("home.json", server, home))["files"]
    for name in names or files:
        mode, text = files[name]
        if name.endswith(".db"):
            with contextlib.closing(sqlite3.connect(":memory:")) as database:
                database.executescript(_read(text, server, home))
                data = bytearray(database.serialize())
            data[18:20] = b"\2\2"  # in write-ahead mode, as it was
            yield name, int(mode, 8), bytes(data)
        else:
            yield name, int(mode, 8), None if text is None else text.encode()


def lay_out(server):
    for name, mode, data in _members(server, server.home, None):
        path = server.home / name
        path.mkdir(exist_ok=True) if data is None else path.write_bytes(data)
        path.chmod(mode)
    # An approval holds for files that have not changed since, and no program can backdate an inode's change.
    for table in ("grants", "calls"):
        server.rows(f"UPDATE {table} SET created_at = ?", time.time())


def pack_backup(server):
    """As it was made on another machine, where the home had another path."""
    home, path = "/home/owner/.wolfeel", server.folder / "backup.tar.gz"
    backup = json.loads(_read("home.json", server, home))["backup"]
    manifest = (backup["members"][0], 0o600, json.dumps(backup["manifest"]).encode())
    with tarfile.open(path, "w:gz") as tar:
        for name, mode, data in (manifest, *_members(server, home, backup["members"][1:])):
            member = tarfile.TarInfo(name)
            member.mode, member.mtime, member.size = mode, LIVED_AT, len(data or b"")
            member.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
            tar.addfile(member, io.BytesIO(data or b""))
    return path


def show_open_cards(server):
    """The owners' phones still show the cards that the old program sent, with its buttons."""
    cards = [Sent(**card) for card in json.loads(_read("home.json", server, server.home))["cards"]]
    server.telegram.carry_on(cards)
