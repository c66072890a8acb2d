"""The shell tools through the real server."""

import re
import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.server import calls, eventually, says

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
DETACHES = "(setsid sleep 60 & echo $! > p; mv p pid); sleep 60"
WITHOUT_LANDLOCK = """import errno, os, sys
from brain.core.safety.sandbox import kernel, seccomp
kernel.prctl(kernel.NO_NEW_PRIVILEGES, 1)
seccomp.install([("landlock_create_ruleset", seccomp.ERROR | errno.ENOSYS, [])])
os.execv(sys.argv[1], sys.argv[1:])"""


async def detached(server):
    await eventually((server.files / "pid").exists)
    pid = int((server.files / "pid").read_text())
    (server.files / "pid").unlink()
    return pid


async def ends(pid):
    await eventually(lambda: not psutil.pid_exists(pid))


async def test_commands_run_unasked_and_their_output_is_tamed(server, chat):
    result = await chat.use("shell_exec", command="printf '\\e[31mred\\e[0m\\n'; pwd; echo bad >&2; exit 3")
    assert "Outside content from shell output" in result
    assert result.endswith(f"red\n{server.files}\nbad\n[Exit code 3.]")
    result = await chat.use("shell_exec", command="seq 100000")
    assert result.endswith("99999\n100000") and "clipped" not in result
    assert Path(re.search(r"is in (\S+)\]", result)[1]).read_text().split() == [str(n + 1) for n in range(100000)]
    assert "host=true" in await chat.use("shell_exec", command="ls ../..")
    slow = {"command": "echo begun; sleep 60", "timeout": 2}
    assert "begun\n[Timed out after 2 s" in await chat.use("tool_call", name="shell_exec", arguments=slow)
    (server.files / "my folder").mkdir()
    assert (await chat.use("shell_exec", command="pwd", cwd="my folder")).endswith("files/my folder")
    assert "outside the sandbox" in await chat.use("shell_exec", command="pwd", cwd=str(server.folder))
    assert "not a folder" in await chat.use("shell_exec", command="pwd", cwd="missing")
    assert "NUL" in await chat.use("shell_exec", command="echo \0")
    assert not [text for text in chat.texts() if "Approve" in text]


async def test_network_host_and_secrets_ask(server, chat):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert "network=true" in await chat.use("shell_exec", command=command)
        await chat.use("shell_exec", command=command, network=True, answer="nce")
        with listener.accept()[0] as connection:
            assert connection.recv(9) == b"hello\n"
    for answer in ("lways", None):
        result = await chat.use("shell_exec", command="ls ../..; env", host=True, answer=answer)
        assert "state.db" in result and "TELEGRAM" not in result
    await chat.use("shell_exec", command="touch denied", host=True, answer="eny")
    assert not (server.files / "denied").exists()

    value = 'it\'s $(touch ran) "odd"'
    (server.home / "secrets").mkdir(exist_ok=True)
    (server.home / "secrets" / "ODD").write_text(value)
    command = "printf %s '{{ secret:ODD}}' > got; seq 99999; cat got; echo; tr '\\0' ' ' < /proc/$$/cmdline > line; :"
    result = await chat.use("shell_exec", command=command, answer="nce")
    assert result.endswith("[secret:ODD]") and (server.files / "got").read_text() == value
    assert "printf" in (line := (server.files / "line").read_text()) and "touch ran" not in line
    assert Path(re.search(r"is in (\S+)\]", result)[1]).read_text().endswith("[secret:ODD]\n")


async def test_stop_and_cancel_end_the_whole_tree(server, chat):
    for word in ("/stop", "/cancel"):
        server.script(calls("shell_exec", command=DETACHES))
        chat.say("Run it.")
        pid = await detached(server)
        chat.say(word)
        await ends(pid)


async def test_background_jobs_are_listed_stopped_and_reported(server, chat):
    waits = "echo waiting; until [ -e go ]; do sleep 0.05; done; echo made $((6 * 7)); exit 2"
    assert "Started job 1" in await chat.use("shell_exec", command=waits, background=True)
    await chat.use("shell_exec", command=DETACHES, background=True)
    pid = await detached(server)
    assert re.search(r"job 1.*\nwaiting.*job 2", await chat.use("shell_jobs"), re.DOTALL)
    assert "Running: 1, 2" in await chat.use("shell_stop", job=7)
    assert "Stopped job 2" in await chat.use("shell_stop", job=2)
    assert not psutil.pid_exists(pid)
    (server.files / "go").touch()
    assert "made 42" in (await chat.expect("failed with exit code 2")).text
    server.script(lambda request: says(f"Told: {'made 42' in request.last}"))
    chat.say("And?")
    await chat.expect("Told: True")

    await chat.use("shell_exec", command=DETACHES, background=True)
    pid = await detached(server)
    chat.say("/cancel")
    await chat.expect("was cancelled")
    await ends(pid)
    assert "No background job" in await chat.use("shell_jobs")


async def test_a_job_reports_in_its_thread(server, chat):
    server.script(calls("shell_exec", command="echo done", background=True), says("Started."))
    chat.say("Go.", message_thread_id=7, is_topic_message=True)
    await chat.expect("finished")
    assert server.rows("SELECT chat FROM outbox WHERE text LIKE '%finished%'") == [(f"telegram|{chat.user}|7",)]


async def test_a_job_ends_with_its_server_and_is_reported(server, chat):
    for how in (signal.SIGKILL, signal.SIGTERM):
        await chat.use("shell_exec", command=DETACHES, background=True)
        pid = await detached(server)
        await server.settled()
        server.process.send_signal(how)
        await ends(pid)
        await eventually(lambda: server.process.poll() is not None)
        await server.start()
        await chat.expect("was ended by my restart")
    assert not server.rows("SELECT 1 FROM shell_jobs")


async def test_without_a_sandbox_every_command_asks_and_says_why(stopped):
    stopped.command[:0] = [sys.executable, "-c", WITHOUT_LANDLOCK]
    await stopped.start()
    chat = stopped.chat()
    stopped.script(calls("shell_exec", command="touch made"), says("Made."))
    chat.say("Go.")
    card = await chat.expect("Approve")
    assert "Landlock is missing" in card.text and not (stopped.files / "made").exists()
    chat.press(card, "nce")
    await chat.expect("Made.")
    assert (stopped.files / "made").exists()
