"""An owner, members and their group, on the real server."""

import contextlib
import json
import re
import sqlite3

from tests.support.server import OWNER, Conversation, eventually

GROUP = -500
ANNA, BEN = 2001, 2002


class InGroup(Conversation):
    """One person's side of a group."""

    def __init__(self, server, sender, group=GROUP):
        super().__init__(server, group)
        self.sender = sender

    def say(self, text=None, **extra):
        self._read = max((sent.id for sent in self.telegram.sent), default=0)
        addressed = text if text.startswith("/") else f"@rig_bot {text}"
        return self.telegram.say(self.sender, addressed, chat=self.user, **extra)

    def press(self, sent, label):
        self.telegram.press(self.sender, sent, next(button for button in sent.buttons if label in button["text"]))


async def invitation(owner, name):
    owner.say(f"/invite {name}")
    return re.search(r"/pair \w+", (await owner.expect(f"Have {name} send")).text)[0]


async def joined(owner, name, user):
    chat = owner.server.chat(user)
    chat.say(await invitation(owner, name))
    await chat.expect(f"Welcome, {name}")
    return chat


async def households_group(server):
    group = InGroup(server, OWNER)
    group.say("/group household")
    await group.expect("now the household's group")
    return group


def home_of(server, name):
    records = (server.home / "members").glob("*/member.json")
    return next(path.parent for path in records if json.loads(path.read_text())["name"] == name)


def rows(home, sql):
    with contextlib.closing(sqlite3.connect(home / "state.db", timeout=10)) as journal:
        return journal.execute(sql).fetchall()


async def all_sent(*homes):
    await eventually(lambda: not any(rows(home, "SELECT 1 FROM outbox WHERE state = 'pending'") for home in homes))
