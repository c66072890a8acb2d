"""The protocol's own reference server, over both transports."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from brain.core.base.downloads import alone_in
from tests.mcp.helpers import begin, configure, running
from tests.support.server import eventually

PACKAGE = "@modelcontextprotocol/server-everything"
FOLDER = Path.home() / ".cache/wolfeel-tests/mcp-everything"
PROGRAM = FOLDER / "node_modules" / PACKAGE / "dist/index.js"
# It would listen on every interface.
ON_LOOPBACK = """const net = require("net"), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, done) { return listen.call(this, Number(port), "127.0.0.1", done) }"""

pytestmark = [
    pytest.mark.skipif(os.environ.get("WOLFEEL_TEST_DOWNLOADS") != "1", reason="needs WOLFEEL_TEST_DOWNLOADS=1"),
    pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js"),
]


class Remote:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.preload = folder / "loopback.cjs"
        self.preload.write_text(ON_LOOPBACK)
        self.process = None

    async def start(self, transport="streamableHttp"):
        command = ["node", "--require", self.preload, PROGRAM, transport]
        env = {"PATH": os.environ["PATH"], "PORT": str(self.port)}
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        await eventually(self.listens)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


@pytest.fixture
def remote(tmp_path):
    with alone_in(FOLDER):
        if not PROGRAM.exists():
            install = ["npm", "install", "--ignore-scripts", "--prefix", FOLDER, f"{PACKAGE}@2026.8.31"]
            subprocess.run(install, check=True)
    remote = Remote(tmp_path)
    yield remote
    remote.kill()


async def connect(name, remote, chat, **options):
    """Returns how the names of its tools begin."""
    if name == "http":
        await remote.start()
        entry = {"type": "streamable-http", "url": f"http://127.0.0.1:{remote.port}/mcp"}
    else:
        entry = {"command": "node", "args": [str(PROGRAM), "stdio"]}
    configure(chat.server, **{name: entry | {"trustReadOnly": True, **options}})
    assert f"mcp__{name}__get-sum" in await chat.use("mcp_test", name=name)
    return f"mcp__{name}__"


@pytest.mark.parametrize("name", ["stdio", "http"])
async def test_its_results_resources_and_questions_arrive(remote, chat, name):
    tool = await connect(name, remote, chat)
    assert "is 5" in await chat.use(f"{tool}get-sum", a=2, b=3)
    assert "Invalid" in await chat.use(f"{tool}get-sum", a="two", b=3)
    assert "image/png, saved as" in await chat.use(f"{tool}get-tiny-image")
    assert (await chat.use(f"{tool}get-structured-content", location="Chicago")).count("humidity") == 1
    uri = (await chat.use(f"{tool}read-resource")).split("[Resource ")[1].split(": ")[0]
    assert f"[Resource {uri}]\n#" in await chat.use(f"{tool}read-resource", uri=uri)

    begin(chat, f"{tool}trigger-elicitation-request")
    chat.press(await chat.expect("Approve"), "Allow once")
    await chat.expect("Your full, legal name")
    chat.say("Test Owner")
    chat.press(await chat.expect("Agree to the terms"), "Skip all")
    assert "Name: Test Owner" in (await chat.expect("Result:")).text


@pytest.mark.parametrize("name", ["stdio", "http"])
async def test_it_is_recovered_after_a_kill_in_mid_call(remote, server, chat, name):
    tool = await connect(name, remote, chat)
    # The open question proves that the call is under way.
    begin(chat, f"{tool}trigger-elicitation-request")
    chat.press(await chat.expect("Approve"), "Allow once")
    question = await chat.expect("Your full, legal name")
    (remote if name == "http" else running(server, "index.js stdio")[0]).kill()
    assert "outcome is unknown" in (await chat.expect("Result:")).text
    await eventually(lambda: not question.buttons)
    if name == "http":
        await remote.start()
    assert "Echo: back" in await chat.use(f"{tool}echo", message="back")


async def test_progress_keeps_a_call_alive_and_a_lost_session_is_replaced(remote, chat):
    await connect("http", remote, chat, timeout=3)
    assert "completed" in await chat.use("mcp__http__trigger-long-running-operation", duration=3.6, steps=12)
    remote.kill()
    await remote.start()
    assert "Echo: again" in await chat.use("mcp__http__echo", message="again")


async def test_the_older_transport_works(remote, server, chat):
    await remote.start("sse")
    configure(server, old={"type": "sse", "url": f"http://127.0.0.1:{remote.port}/sse"})
    assert "mcp__old__echo" in await chat.use("mcp_test", name="old")
    assert "Echo: old" in await chat.use("mcp__old__echo", message="old", answer="Allow once")
