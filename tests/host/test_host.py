"""The server's PATH holds only stand-ins that record their arguments, so no real program can be reached."""

import json
import shutil
import signal
import socket

import psutil
import pytest

from tests.support.server import eventually

POD = {"name": "web", "env": [{"name": "DB", "value": "hunter2-hunter2"}]}
SCRIPTS = {
    "shutdown": "",
    "apt-get": 'case "$*" in *missing*) echo "E: Unable to locate package"; exit 100;; esac',
    "dpkg-query": '[ "$3" = jq ] && echo "ii " || echo "rc "',
    "cloudflared": f"""case "$*" in *:9) echo 'Post "https://api.trycloudflare.com": no route'; exit 1;; esac
        echo $$ > "$0.pid"; echo "|  https://red-fox.trycloudflare.com  |" >&2
        case "$*" in *:7) {shutil.which("sleep")} 0.3; echo "ERR Unable to establish connection"; exit 1;; esac
        echo "INF Registered tunnel connection connIndex=0" >&2; exec {shutil.which("sleep")} 60""",
    "kubectl": f"echo 'Warning: old' >&2; echo '{json.dumps(POD)}'",
    "gcloud": "",
    "aws": 'echo "{\\"Profile\\": \\"$AWS_PROFILE\\"}"',
}


@pytest.fixture
async def ran(stopped):
    folder = stopped.folder / "bin"
    folder.mkdir()
    for name, script in SCRIPTS.items():
        (folder / name).write_text(f'#!/bin/sh\n(IFS="|"; echo "$*") >> "$0.log"\n{script}\n')
        (folder / name).chmod(0o755)
        (folder / f"{name}.log").touch()
    (folder / "env").symlink_to(shutil.which("env"))
    stopped.env |= {"PATH": str(folder), "AWS_PROFILE": "work"}
    stopped.constants["skills.tunnel.tools.PUBLISH_SECONDS"] = 0.1
    await stopped.start()
    yield lambda name: (folder / f"{name}.log").read_text().splitlines()
    assert "Traceback" not in stopped.log()


@pytest.fixture
def chat(stopped, ran):
    return stopped.chat()


async def test_the_status_has_the_memory(chat):
    assert "Memory: " in await chat.use("system_status", processes=True)


async def test_a_shutdown_counts_down_and_can_be_aborted(chat, ran):
    assert "Armed" in await chat.use("system_power", action="shutdown", answer="once")
    chat.press(await chat.expect("runs in 10 s"), "Abort")
    await eventually(lambda: any("Answered: Abort" in text for text in chat.texts()))
    assert not ran("shutdown")
    await chat.use("countdown_start", tool="system_power", arguments={"action": "restart"}, seconds=1, answer="once")
    await chat.expect("The restart has begun")
    assert ran("shutdown") == ["-r|now"]


async def test_only_plain_package_names_reach_apt(chat, ran):
    assert "jq: installed\ntree: not installed" in await chat.use("pkg_check", packages=["jq", "tree"])
    for name in ("-oDpkg::Pre-Invoke=x", "sudo-", "a.deb", "./a", "a b", "a\n"):
        assert "packages" in await chat.use("pkg_install", packages=[name])
    assert not ran("apt-get")
    assert "Installed g++" in await chat.use("pkg_install", packages=["g++"], answer="once")
    assert ran("apt-get") == ["update", "install|--yes|--no-remove|-o|APT::Cmd::Pattern-Only=true|g++"]
    assert "Unable to locate" in await chat.use("pkg_install", packages=["missing"], answer="once")


async def test_cloud_programs_get_their_words_as_they_are_and_show_no_secrets(chat, ran):
    assert "not shown" in await chat.use("kubectl", args=["get", "secrets"])
    await chat.use("kubectl", args=["get", "pods"], answer="Always")
    pod = await chat.use("kubectl", args=["get", "pod", "$(id); x", "-n", "--as=root", "-o", "json"])
    assert '"env": "[hidden]"' in pod and "hunter2" not in pod
    assert ran("kubectl") == ["get|pods", "get|pod|$(id); x|-n=--as=root|-o=json"]
    assert "Nothing found" in await chat.use("gcloud", args=["projects", "list"], answer="once")
    assert '"Profile": "work"' in await chat.use("aws_cli", args=["sts", "get-caller-identity"], answer="once")
    assert ran("gcloud") + ran("aws") == ["projects|list|--quiet", "sts|get-caller-identity|--output=json"]


async def test_a_tunnel_that_fails_says_why(chat):
    assert "opened no tunnel" in await chat.use("cloudflared_tunnel", port=9, answer="once")
    assert "Unable to establish" in await chat.use("cloudflared_tunnel", port=7, answer="once")


async def test_a_tunnel_ends_on_request_and_with_the_server(stopped, chat, ran):
    port = int(stopped.env["TELEGRAM_API_URL"].rpartition(":")[2])  # any port of the test's own that listens

    async def opened(port=port, idle=False):
        result = await chat.use("cloudflared_tunnel", port=port, answer="once")
        assert "https://red-fox.trycloudflare.com" in result and ("nothing listens" in result) == idle
        return psutil.Process(int((stopped.folder / "bin/cloudflared.pid").read_text()))

    tunnel = await opened()
    assert ran("cloudflared")[-1].endswith(f"--url|http://localhost:{port}")
    assert any("anyone on the internet" in text for text in chat.texts())
    assert f"Closed: port {port}" in await chat.use("cloudflared_stop")
    assert not tunnel.is_running()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        tunnel = await opened(unused.getsockname()[1], idle=True)
    chat.say("/cancel")
    await eventually(lambda: not tunnel.is_running())
    tunnel = await opened()
    stopped.process.send_signal(signal.SIGKILL)  # the server alone
    await eventually(lambda: not tunnel.is_running())
