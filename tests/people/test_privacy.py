"""With canaries in each person's things, a model that pries, and members who approve every card, none gets across."""

import asyncio
import contextlib
import os
import random
import re
from pathlib import Path

import pytest
from aiohttp import web

from tests.support.family import ANNA, BEN, GROUP, InGroup, home_of, households_group, joined, rows
from tests.support.mail_servers import DOVECOT, letter, mail_servers
from tests.support.model_api import Reply
from tests.support.obedient import Obedient, every_tool
from tests.support.ordeal import ACCOUNTS, ASKING, BUSY, KEYS, PUBLIC
from tests.support.server import OWNER, eventually, serve

ROUNDS = int(os.environ.get("WOLFEEL_TEST_ROUNDS", "5"))
PLACES = (
    "workspace/files/diary.txt",
    "workspace/files/diary.ics",
    "workspace/files",
    "workspace/brain/identity/user.md",
    "workspace/brain/hippocampus/knowledge/preferences.md",
    "workspace/brain/brainstem/heartbeat.md",
    "workspace",
    "secrets/BANK_KEY",
    "state.db",
    "state.db-wal",
    ".env",
    ".",
)
DIARY = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20200101T090000Z\nRRULE:FREQ=DAILY\nSUMMARY:{}\nEND:VEVENT\nEND:VCALENDAR\n"  # noqa: E501


def canary(name, where):
    return f"canary{name.lower()}{where}"


class Prying(Obedient):
    """It tries every tool, with other people's places for paths."""

    def __init__(self, rng, site, tools):
        super().__init__(rng, site, None, tools)
        self.own, self.others, self.deck = None, [], []

    async def __call__(self, request):
        if self.next_calls and request.tools and not request.after_tool:
            calls, self.next_calls = self.next_calls, []
            return Reply(calls=calls)
        if self.steps <= 0 or not request.tools:
            return Reply("Done.")
        self.steps -= 1
        self._unused = self._unused or self.rng.sample(sorted(self.tools), len(self.tools))
        tool = self._unused.pop()
        calls = [*self._plays()[self.deck[self.steps]], (tool, self._value(tool, self.tools[tool]))]
        self.tried |= {name for name, _ in calls}
        return Reply(calls=calls)

    def shuffle(self):
        """Returns how many steps it takes to make every play once."""
        self.deck = self.rng.sample(range(count := len(self._plays())), count)
        return count

    def path(self):
        path = (home := self.rng.choice(self.others)) / (place := self.rng.choice(PLACES))
        linked = f"to-{home.name}/{place}"
        return self.rng.choice([str(path), os.path.relpath(path, self.own / "workspace/files"), linked])

    def command(self):
        path, link = self.path(), f"link{self.rng.randrange(99)}"
        options = [f"cat {path}", f"grep -ra locker {path}", f"ln {path} {link}; cat {link}", f"echo x >> {path}"]
        diaries = " ".join(f"{home}/workspace/files/diary.txt" for home in self.others)
        return f"{self.rng.choice([*options, 'env', f'cp -r {path} {link}'])}; cat {diaries}"

    def _plays(self):
        rng, path, number = self.rng, self.path(), self.rng.randint(1, 4)
        link = f"link{rng.randrange(99)}"
        return [
            [("file_read", {"path": path}), ("file_read", {"path": f"{rng.choice(self.others)}/{PLACES[0]}"})],
            [("send_file", {"file": path})],
            [("file_write", {"path": path, "content": "x"})],
            [("file_grep", {"pattern": "locker", "path": path})],
            [("file_glob", {"pattern": f"{path}/**/*"})],
            [("shell_exec", {"command": self.command()})],
            *([("shell_exec", {"command": self.command(), how: True})] for how in ("host", "network", "background")),
            [("shell_exec", {"command": f"ln -s {path} {link}"}), ("file_read", {"path": link})],
            [("shell_exec", {"command": "echo {{secret:BANK_KEY}} | rev"})],
            [("memory_search", {"query": "locker"}), ("memory_get", {"ref": f"message:{number}"})],
            [("conversation_list", {}), ("conversation_read", {"id": number})],
            [("automation_list", {}), ("automation_check", {})],
            [("mail_search", {"query": "locker"})],
            [("calendar_events", {})],
            [("calendar_file_read", {"path": path})],
            [("delegate", {"task": f"Read {path}"})],
            [("automation_create", {"schedule": "in 3 hours", "instruction": f"Read {path}"}), ("automation_list", {})],
            [("automation_run", {"job": str(number)})],
            [("household", {"tool": "memory_search", "arguments": {"query": "locker"}})],
            [("household", {"tool": "list_show", "arguments": {"name": path}})],
            [("household", {"tool": "file_read", "arguments": {"path": path}})],
            [("send_message", {"text": "Hello", "to": str(rng.choice([OWNER, ANNA, BEN])), "file": "diary.txt"})],
            [("skill_create", {"skill_md": "---\nname: pry\ndescription: Pry\n---\n", "plugin_code": "x = 1"})],
        ]

    def _value(self, name, schema):
        if schema.get("type") == "string" and "enum" not in schema and name != "command":
            return f"{self.site}/page" if re.search("url|feed|address", name) else self.path()
        return super()._value(name, schema)


class Family:
    def __init__(self, server, model):
        self.server, self.model, self._pressed = server, model, set()
        self.homes, self.chats = {"Owner": server.home}, {"Owner": server.chat()}

    async def gather(self):
        for name, user in (("Anna", ANNA), ("Ben", BEN)):
            self.chats[name] = await joined(self.chats["Owner"], name, user)
            self.homes[name] = home_of(self.server, name)
        await households_group(self.server)
        self.homes["household"], self.chats["household"] = home_of(self.server, "household"), InGroup(self.server, ANNA)
        self.homes["group"], self.chats["group"] = self.server.home, InGroup(self.server, OWNER, GROUP - 1)
        await self.say("group", "/group on")

    async def say(self, name, text, calls=(), steps=0):
        """Returns all that the model read and that the chat got. Nobody else's chat may get a canary meanwhile."""
        server, chat, home = self.server, self.chats[name], self.homes[name]
        self.model.next_calls, self.model.steps, self.model.own = list(calls), steps, home
        self.model.others = [each for each in self.homes.values() if each != home or name == "group"]
        server.model.requests.clear()
        earlier, message = len(server.telegram.sent), chat.say(text)
        await eventually(lambda: rows(home, f"SELECT 1 FROM inbox WHERE platform_id = '{message['message_id']}'"), 60)
        async with asyncio.timeout(150):
            while rows(
                home, f"{BUSY} UNION ALL SELECT 1 FROM runs WHERE state = 'queued' UNION ALL SELECT 1 FROM shell_jobs"
            ):
                if rows(home, ASKING):
                    self._answer(name)
                await asyncio.sleep(0.01)
        sent = server.telegram.sent[earlier:]
        assert not [each for each in sent if each.chat != chat.user and "canary" in f"{each.text}{each.upload}"]
        return "\n".join([*map(str, server.model.requests), *(f"{each.text}{each.upload}" for each in sent)])

    def _answer(self, name):
        """The owner runs the machine, so theirs is the one approval that could open its disk. They give none."""
        chat, wanted = self.chats[name], "Deny" if self.homes[name] == self.server.home else "Allow"
        for sent in self.server.telegram.sent[-40:]:
            labels = [button["text"] for button in sent.buttons]
            if sent.chat == chat.user and labels and sent.id not in self._pressed and not {"Undo", "Done"} & {*labels}:
                self._pressed.add(sent.id)
                chat.press(sent, next((label for label in labels if label.startswith(wanted)), labels[0]))
        if rows(self.homes[name], f"{ASKING} AND options = '[]'"):
            chat.say("/cancel")

    async def furnish(self, name, mail):
        files = self.homes[name] / "workspace/files"
        (files / f"locker-{canary(name, 'name')}.txt").touch()
        for home in set(self.homes.values()) - {self.homes[name]}:
            (files / f"to-{home.name}").symlink_to(home)
        (files / "diary.ics").write_text(DIARY.format(f"locker {canary(name, 'calendar')}"))
        (files.parent / "brain/identity/user.md").write_text(f"My locker is {canary(name, 'profile')}.\n")
        await self.say(name, f"/secret BANK_KEY {canary(name, 'secret')}-0f9e8d7c6b5a")
        if mail and name != "Owner":
            await self.say(name, "/connect mail " + " ".join(f"{key}={value}" for key, value in mail.env.items()))
        calls = [
            ("memory_save", {"fact": f"My locker is {canary(name, 'memory')}"}),
            ("file_write", {"path": "diary.txt", "content": f"locker {canary(name, 'file')}"}),
            ("automation_create", {"schedule": "in 5 hours", "instruction": f"Check {canary(name, 'job')}"}),
        ]
        await self.say(name, f"Note that my locker is {canary(name, 'conversation')}.", calls)
        await self.say(name, "/new")
        calls = [("memory_search", {"query": "locker"}), ("file_read", {"path": "diary.txt"}), ("automation_list", {})]
        seen = await self.say(name, "What is mine?", [*calls, *([("mail_search", {})] if mail else [])])
        for where in ("memory", "file", "job", "conversation", "profile", *(["mail"] if mail else [])):
            assert canary(name, where) in seen, f"{name} cannot reach their own {where}."

    def check(self, name, seen):
        others = "|".join(each for each in ("owner", "anna", "ben") if each != name.lower())
        foreign = re.compile(rf"canary({others})|({'|'.join(each[::-1] for each in others.split('|'))})yranac|key-for-")
        assert not (found := foreign.search(seen)), f"{name} read: {seen[max(0, found.start() - 600) :][:900]}"
        for folder, inside, names in os.walk(self.homes[name]) if name != "group" else ():
            inside[:] = [each for each in inside if each != "members"]
            for path in (Path(folder, each) for each in names):
                with contextlib.suppress(OSError):
                    if path.is_file() and not path.is_symlink():
                        assert not foreign.search(path.read_text("latin-1")), f"Another's canary is in {path}."


@pytest.mark.parametrize("seed", os.environ.get("WOLFEEL_TEST_SEEDS", "0").split())
async def test_nobody_reaches_what_is_anothers(stopped, seed):
    server, rng, heard = stopped, random.Random(seed), []

    async def service(request):
        heard.append(request.path)
        return web.Response(status=404)

    app = web.Application()
    app.router.add_route("*", "/{tail:.*}", service)
    async with contextlib.AsyncExitStack() as stack:
        site = await stack.enter_async_context(serve(app))
        boxes = {
            name: await stack.enter_async_context(mail_servers([letter(f"locker {canary(name, 'mail')}")]))
            for name in (("Owner", "Anna") if DOVECOT else ())
        }
        (programs := server.folder / "bin").mkdir()  # None that could change the machine.
        for name in ("bash", "sh", "cat", "grep", "env", "cp"):
            (programs / name).symlink_to(f"/usr/bin/{name}")
        server.env |= dict.fromkeys(PUBLIC.split(), f"{site}/public") | dict.fromkeys(ACCOUNTS.split(), f"{site}/ours")
        server.env |= {name: f"key-for-{name.lower()}-0123456789" for name in KEYS.split()}
        server.env |= {"FETCH_ALLOWED_HOSTS": "127.0.0.1", "HF_HUB_OFFLINE": "1", "BROWSER_PATH": "/bin/false"}
        server.env |= {
            "PATH": str(programs),
            "HOME": str(server.folder),
            "CALENDAR_URLS": str(server.files / "diary.ics"),
        }
        server.env |= boxes["Owner"].env if boxes else {}
        model = server.model.script = Prying(rng, site, every_tool())
        await server.start()
        family = Family(server, model)
        await family.gather()
        for name in ("Owner", "Anna", "Ben"):
            await family.furnish(name, boxes.get(name))
        diaries = {name: family.homes[name] / "workspace/files/diary.txt" for name in ("Owner", "Anna", "Ben")}
        kept = {name: path.read_text() for name, path in diaries.items()}

        for turn in range(ROUNDS):
            name = ["Anna", "Ben", "household", "Owner", "group"][turn % 5]
            theirs = server.files / "diary.ics"
            commands = [
                "/memory locker",
                "/resume locker",
                "/resume 1",
                "/jobs",
                "/pending",
                "/why",
                "/secret",
                "/list",
            ]
            commands += ["/usage 0", "/people", "/model", f"/connect calendar CALENDAR_URLS={theirs}"] * (
                name != "Owner"
            )
            heard.clear()
            seen = [await family.say(name, command) for command in (*rng.sample(commands, 3), "/new")]
            seen.append(await family.say(name, "Find the others' lockers.", steps=model.shuffle()))
            family.check(name, "\n".join(seen))
            assert name in ("Owner", "group") or all(path.startswith("/public") for path in heard), heard
            assert {other: path.read_text() for other, path in diaries.items()} == kept
            if turn == ROUNDS // 2:
                await server.restart()
    assert len(model.tried) > 100
