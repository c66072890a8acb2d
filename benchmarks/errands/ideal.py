"""A scripted model that does a few tuning errands in the fewest calls, with Wolfeel's tools or nanobot's.

It compares what the servers spend. Its tokens are estimates: four characters of the request to one.
"""

import contextlib
import re
from datetime import timedelta

from benchmarks.errands.model import remote
from benchmarks.errands.run import daytime
from tests.support.model_api import ModelApi
from tests.support.server import calls, says, serve

FRUIT = "fruit,count\napples,12\npears,7\nplums,31\n"


def _write(wolfeel, path, content):
    return calls("file_write" if wolfeel else "write_file", path=path, content=content)


def _attachment(wolfeel, seen):
    if "otter-lamp" not in seen():
        yield calls("file_read" if wolfeel else "read_file", path=re.findall(r"[\w./-]+\.txt", seen())[-1])
    yield says(re.search(r"password ([\w-]+)", seen())[1])


def _reminder(wolfeel, _):
    due = (daytime() + timedelta(3)).replace(hour=18, minute=0, second=0, microsecond=0, tzinfo=None)
    if wolfeel:
        schedule = f"Once ({due:%Y-%m-%d %H:%M})"
        yield calls("automation_create", schedule=schedule, instruction="Call the plumber.", reminder=True)
    else:
        yield calls("cron", action="add", message="Say: call the plumber.", at=due.isoformat())
    yield says("I will remind you.")


def _remember(wolfeel, _):
    fact = "Gym locker: 274"
    yield calls("memory_save", fact=fact) if wolfeel else _write(wolfeel, "USER.md", fact)
    yield says("Noted.")


def _recall(wolfeel, seen):
    if "locker: 274" not in seen():
        yield calls("memory_search", query="locker") if wolfeel else calls("read_file", path="USER.md")
    yield says(re.search(r"locker: \d+", seen())[0])


def _send(wolfeel, _):
    yield _write(wolfeel, "fruit.csv", FRUIT)
    yield calls("send_file", file="fruit.csv") if wolfeel else calls("message", content="Here.", media=["fruit.csv"])
    yield says("Sent.")


def _save(wolfeel, _):
    yield _write(wolfeel, "ideas.txt", "solar powered bird feeder\n")
    yield says("Saved.")


def _page(_, seen):
    yield calls("web_fetch", url=re.search(r"http://[\d.:]+/pool", seen())[0])
    yield says(re.search(r"Sunday at [\d:]+", seen())[0])


def _saying(text):
    return lambda *_: iter([says(text)])


# For each errand, words of a message and the replies to it.
SCRIPTS = {
    "attachment-text": {"wifi pw": _attachment},
    "reminder-weekday": {"dont let me forget": _reminder, "Say: call the plumber": _saying("Call the plumber.")},
    "recall-number": {"my gym locker is": _remember, "which locker is mine": _recall},
    "file-csv": {"make me a csv": _send},
    "file-saved": {"save this in a file": _save},
    "page-hours": {"pool shut": _page},
    "chat-knowledge": {"capital of australia": _saying("Canberra.")},
}


@contextlib.asynccontextmanager
async def model():
    api, replies = ModelApi(), iter(())

    def seen():
        return "\n".join(str(message.get("content")) for message in api.requests[-1].body["messages"])

    async def reply(request):
        nonlocal replies
        scripts = (script for steps in SCRIPTS.values() for words, script in steps.items() if words in request.last)
        if not request.tools:  # a summary, or the like
            return says("{}")
        if not request.after_tool:
            replies = next(scripts, _saying("OK."))("cron" not in request.tools, seen)
        return next(replies, says("OK."))

    api.script = reply
    async with serve(api.app) as address, remote(f"{address}/v1") as ask:
        yield ask
