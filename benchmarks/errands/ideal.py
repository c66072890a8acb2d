"""A scripted model that does a few tuning errands in the fewest calls, with Wolfeel's tools or nanobot's.

Like any model, it can put Wolfeel's close_turn after its changes; as `ideal-replying` it always writes a reply instead.
It compares what the servers spend. Its tokens are estimates: four characters of the request to one.
"""

import contextlib
import re
from datetime import timedelta

from benchmarks.errands.model import remote
from benchmarks.errands.run import daytime
from tests.support.model_api import ModelApi, Reply
from tests.support.server import calls, says, serve

CHANGES = ("remind", "memory_save", "file_write")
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
        yield calls("remind", when=f"{due:%A} at 6pm", text="Call the plumber.")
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
    send = calls("send_file", file="fruit.csv") if wolfeel else calls("message", content="Here.", media=["fruit.csv"])
    yield Reply(calls=_write(wolfeel, "fruit.csv", FRUIT).calls + send.calls)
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
async def model(closes_turns):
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
        answer = next(replies, says("OK."))
        if closes_turns and "close_turn" in request.tools and any(name in CHANGES for name, _ in answer.calls):
            answer.calls.append(("close_turn", {}))
        return answer

    api.script = reply
    async with serve(api.app) as address, remote(f"{address}/v1") as ask:
        yield ask
