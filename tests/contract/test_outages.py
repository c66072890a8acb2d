"""An outage of a channel, however long, ends with the work done or the owner told."""

import asyncio
import signal
import sys
import time

from tests.support.server import STRANGER, eventually, says
from tests.support.telegram_api import ApiError

# Hours of failing pass in a moment: pauses are short, and every limit on patience is as good as reached.
HURRIED = """
import itertools, brain.core.base.tasks
brain.core.base.tasks.backoff = lambda *_, **__: itertools.repeat(0.02)
from bot.cli import main
from brain.core.chat import attachments, courier
attachments.PATIENCE_SECONDS, attachments.RETRY_PAUSES, courier.STUCK_SECONDS = 1.5, (0, 0), 1.5
main()
"""


async def test_a_message_and_its_file_wait_for_a_network_that_returns_after_the_server(stopped):
    api, chat = stopped.telegram, stopped.chat()

    def power_cut(method, _):
        if method == "getFile":
            stopped.process.kill()

    stopped.command, api.fault = [sys.executable, "-c", HURRIED, "serve"], power_cut
    await stopped.start()
    chat.say(document=api.attach(b"a,b", file_name="costs.csv"), caption="ping-file")
    await eventually(lambda: stopped.process.poll() is not None)
    api.fault, api.offline = None, True
    stopped.launch()
    await eventually(lambda: len(api.called("getFile")) > 2)
    await asyncio.sleep(2)
    api.offline = False
    await chat.expect("pong-file.")
    assert chat.texts() == ["pong-file."]
    assert [path.read_bytes() for path in stopped.workspace.glob("uploads/*/*.csv")] == [b"a,b"]


async def test_a_file_that_a_working_channel_never_gives_is_named(stopped):
    def fail(method, _):
        if method == "getFile":
            raise ApiError(500, "Internal Server Error")

    stopped.command, stopped.telegram.fault = [sys.executable, "-c", HURRIED, "serve"], fail
    await stopped.start()
    chat = stopped.chat()
    chat.say(document=stopped.telegram.attach(b"a,b", file_name="costs.csv"))
    chat.say("ping-behind")
    await chat.expect("could not fetch costs.csv")
    await chat.expect("pong-behind.")


async def test_a_reply_outlasts_cut_connections_and_says_that_it_is_late(stopped):
    api, chat = stopped.telegram, stopped.chat()

    def answer(_):
        api.offline = True
        api.say(STRANGER, "ends the poll")
        return says("Worth the wait.")

    stopped.command = [sys.executable, "-c", HURRIED, "serve"]
    stopped.script(answer)
    await stopped.start()
    chat.say("hello")
    await eventually(lambda: len(api.called("sendMessage")) > 20)
    stopped.rows("UPDATE outbox SET created_at = 1700000000")
    tried = len(api.called("sendMessage"))
    await eventually(lambda: len(api.called("sendMessage")) > tried + 1)
    api.offline = False
    assert "Late: this was ready at 22:13, 2023-11-14" in (await chat.expect("Worth the wait.")).text


async def test_the_owner_hears_when_telegram_may_have_dropped_messages(server, chat):
    chat.say("ping-before")
    await chat.expect("pong-before.")
    await server.stop()
    server.rows("UPDATE saved SET value = ? WHERE name = 'telegram.heard'", str(time.time() - 3 * 86400))
    await server.start()
    await chat.expect("keeps messages for one day")
    await server.settled()
    await server.restart(signal.SIGTERM)
    chat.say("ping-after")
    await chat.expect("pong-after.")
    assert len(chat.texts()) == 3
