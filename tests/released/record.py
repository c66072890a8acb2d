"""Lives a morning with a released Wolfeel, and keeps the home that it wrote. What is kept is never edited.

Usage: python -m tests.released.record PYTHON

PYTHON has that release and time-machine installed. version-12/ was written by commit c87a394.
"""

import asyncio
import contextlib
import dataclasses
import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.released.homes import KEPT, SECRET, prepare, travel
from tests.support.server import OWNERS, calls, eventually, prepared_server, says
from tests.turns.helpers import answer

NOT_KEPT = ("logs", "cache")


async def live(server):
    chat, partner = server.chat(), server.chat(OWNERS[1])
    await answer(chat, "/timezone Berlin", "Europe/Berlin")
    await answer(chat, f"/secret BANK_KEY {SECRET}", "BANK_KEY")
    server.script(says("Lisbon in May is a fine plan."))
    await answer(chat, "We are thinking of a holiday in Lisbon.", "fine plan")
    await answer(chat, "/new", "New conversation")

    await chat.use("memory_save", fact="My dentist is on Mill Lane", type="people")
    news = "Say ping-news, and tell me what is new at https://news.example/today"
    await chat.use("automation_create", schedule="Daily (12:00)", instruction=news)
    await chat.use("automation_create", schedule="Daily (12:00)", instruction="Take the pills", reminder=True)
    await chat.use("file_write", path=str(server.folder / "notes/a.md"), content="1", answer="Always")
    await chat.use("file_write", path="report.sh", content="echo All is well\n")
    await chat.use("file_write", path="list.md", content="rice\n")
    await chat.use("file_write", path="list.md", content="beans\n")
    await chat.use("shell_exec", command="bash report.sh", host=True, answer="Always")

    server.script(calls("shell_exec", command="echo Approved after the upgrade", host=True))
    await answer(chat, "Run it.", "Approve")
    server.script(calls("ask_user", questions=[{"question": "Which colour?", "options": ["red", "blue"]}]))
    await answer(partner, "Ask me about the paint.", "Which colour?")
    await server.settled()
    await eventually(lambda: not server.rows("SELECT 1 FROM usage WHERE pricing = 'due'"))


def dump(path):
    """`iterdump` cannot write a full-text index."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        kinds = {row[1]: row[2] for row in database.execute("PRAGMA table_list")}
        schema = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql != ''").fetchall()
        for kind, name, sql in sorted(schema, key=lambda row: row[0] != "table"):
            is_implied = kinds.get(name) == "shadow" or name.startswith("sqlite_")
            yield f"DELETE FROM {name};" if is_implied else f"{sql};"
            if kind == "table" and kinds[name] != "virtual":
                columns = [f'quote("{row[1]}")' for row in database.execute(f"PRAGMA table_info({name})")]
                for row in database.execute(f"SELECT {', '.join(columns)} FROM {name}"):
                    yield f"INSERT INTO {name} VALUES({','.join(row)});"
        yield f"PRAGMA user_version={database.execute('PRAGMA user_version').fetchone()[0]};"


def keep(server, backup):
    def write(name, text):
        (KEPT / name).write_text(
            text.replace(str(server.home), "{home}").replace(str(server.folder), "{folder}") + "\n"
        )

    KEPT.mkdir()
    files = {}
    for path in sorted(server.home.rglob("*")):
        name = str(path.relative_to(server.home))
        if name.startswith(NOT_KEPT) or name.endswith(("-wal", "-shm")):
            continue
        if path.suffix == ".db":
            write(text := f"{path.stem}.sql", "\n".join(dump(path)))
        else:
            text = None if path.is_dir() else path.read_text()
        files[name] = f"{path.stat().st_mode & 0o777:o}", text
    with tarfile.open(backup) as tar:
        first, *others = tar.getmembers()
        packed = {"members": tar.getnames(), "manifest": json.load(tar.extractfile(first))}
        # The backup's contents are the home's, so they are kept once.
        for member in (member for member in others if member.isfile()):
            (copy := server.folder / "member").write_bytes(tar.extractfile(member).read())
            read = (lambda path: list(dump(path))) if member.name.endswith(".db") else Path.read_bytes
            assert read(copy) == read(server.home / member.name), member.name
    cards = [
        dataclasses.asdict(sent) | {"changed_at": 0, "upload": ""} for sent in server.telegram.sent if sent.buttons
    ]
    write("home.json", json.dumps({"files": files, "backup": packed, "cards": cards}, indent=1, ensure_ascii=False))


async def main(python):
    with tempfile.TemporaryDirectory() as folder:
        async with prepared_server(Path(folder)) as server:
            prepare(server)
            travel(server, 0)
            server.command[0] = python
            await server.start()
            await live(server)
            await server.stop()
            backup = server.folder / "backup.tar.gz"
            command = [python, "-P", "-c", "from bot.cli import main; main()", "backup", backup]
            subprocess.run(command, env=server.env, check=True)
            keep(server, backup)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
