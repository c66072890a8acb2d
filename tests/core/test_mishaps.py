import asyncio
import resource
import sys

import pytest

from brain.core.base.chats import Chat
from brain.core.chat import activity, outbox
from brain.core.store.database import Journal, Tx
from tests.support import telegram_api
from tests.support.server import calls, eventually, says

linux = pytest.mark.skipif(sys.platform != "linux", reason="the disk is filled with prlimit")


def fill_disk(server):
    """The journal's log cannot grow, and small files still can."""
    size = (server.home / "state.db-wal").stat().st_size
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def free_disk(server):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@linux
async def test_a_full_disk_is_named_and_no_model_call_or_send_is_repeated(chat, server):
    def answer(_):
        fill_disk(server)
        return says("Paid for once.")

    def fill_at_the_send(method, arguments):
        if method == "sendMessage" and "Paid" in arguments["text"]:
            fill_disk(server)

    server.script(answer)
    server.telegram.fault = fill_at_the_send
    chat.say("hello")
    await chat.expect("Free some disk space")
    free_disk(server)
    await chat.expect("Paid for once.")
    chat.say("ping-meanwhile")
    await asyncio.sleep(0.3)
    free_disk(server)
    await chat.expect("pong-meanwhile.")
    assert chat.texts()[1:] == ["Paid for once.", "pong-meanwhile."]
    assert len(server.model.requests) == 2

    server.script(answer)
    chat.say("again")
    await eventually(lambda: len(server.model.requests) == 3)
    await server.stop()
    assert "Cannot write to" in server.log().splitlines()[-1]


@linux
async def test_a_tools_result_outlives_a_full_disk(chat, server):
    command = "touch begun; until [ -e go ]; do sleep 0.02; done; echo the-result"
    using = asyncio.create_task(chat.use("shell_exec", command=command))
    await eventually((server.files / "begun").exists)
    fill_disk(server)
    (server.files / "go").touch()
    await chat.expect("Free some disk space")
    free_disk(server)
    assert "the-result" in await using


async def test_odd_replies_never_end_in_silence(chat, server):
    def refuse(method, arguments):
        if method == "sendMessage" and arguments["text"] == "unfit":
            raise telegram_api.ApiError(400, "Bad Request: text must be non-empty")

    server.telegram.fault = refuse
    for reply, shown in [
        (says("unfit"), "could not send a message here"),
        (says("half \ud83d emoji"), "half \ufffd emoji"),
        (calls("file_read", path="\ud83d"), "ok"),
        (says("#"), "#"),
        (says("```\n```"), "```"),
    ]:
        server.script(reply)
        chat.say("hello")
        await chat.expect(shown)


async def test_the_server_waits_for_a_script_that_runs_the_brain(stopped):
    async def slow(_):
        stopped.launch()
        await eventually((stopped.home / "server.lock").exists)
        return says("For the script.")

    stopped.script(slow)
    stopped.chat().say("ping-server")
    assert (await stopped.run("chat", "hello")).stdout == "For the script.\n"
    await stopped.chat().expect("pong-server.")


async def test_a_chats_past_is_not_walked_to_find_what_is_pending(tmp_path):
    chat, ticks = Chat("telegram", "1"), []
    async with (journal := Journal(tmp_path / "state.db")):
        await journal.step(lambda tx: [outbox.add(tx, chat, "old") for _ in range(2000)])
        await journal.step(Tx.run, "UPDATE outbox SET state = 'sent'")
        await journal.set_progress_handler(lambda: ticks.append(1), 100)
        assert await journal.step(outbox.next_for, chat) is None
        assert not await journal.step(activity.more_is_coming, chat)
    assert len(ticks) < 10


async def test_a_message_that_always_fails_does_not_hold_up_its_chat_for_ever(stopped):
    def fail(method, arguments):
        if method == "sendMessage" and "pong-cursed" in arguments["text"]:
            raise telegram_api.ApiError(500, "Internal Server Error")

    stopped.constants["brain.core.chat.courier.STUCK_SECONDS"] = 0.4
    stopped.telegram.fault = fail
    await stopped.start()
    chat = stopped.chat()
    chat.say("ping-cursed")
    await chat.expect("every attempt failed")
    chat.say("ping-next")
    await chat.expect("pong-next.")
    assert stopped.rows("SELECT 1 FROM outbox WHERE chat LIKE 'terminal%' AND text LIKE '%pong-cursed%'")
