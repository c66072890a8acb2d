import json
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.operations.units import Installation, launchd_agent, systemd_unit
from tests.support.server import WOLFEEL

DEPLOY = Path(__file__).parents[2] / "deploy"
LINUX = Installation("/home/you/.local/bin/wolfeel", "/home/you/.wolfeel", "/usr/local/bin:/usr/bin:/bin")
MAC = Installation("/Users/you/.local/bin/wolfeel", "/Users/you/.wolfeel", "/opt/homebrew/bin:/usr/bin:/bin")
SHIPPED = {
    "wolfeel.service": systemd_unit(LINUX),
    "wolfeel-system.service": systemd_unit(LINUX, system_user="you"),
    "org.wolfeel.agent.plist": launchd_agent(MAC),
}
# It keeps the calls, and does for `restart` and `disable` what systemd would, with none of this shell's settings.
SYSTEMCTL = """#!/bin/sh
echo "$(basename "$0") $*" >> "$HOME/calls"
case "$2" in
restart) env -i HOME="$HOME" WOLFEEL_HOME="$WOLFEEL_HOME" {wolfeel} serve >/dev/null 2>&1 & echo $! > "$HOME/pid";;
disable) kill "$(cat "$HOME/pid")"; rm "$HOME/pid";;
show) test -f "$HOME/pid" && echo running || echo dead;;
esac
"""


@pytest.mark.parametrize("name", SHIPPED)
def test_deploy_holds_what_the_program_installs(name):
    assert (DEPLOY / name).read_text() == SHIPPED[name]


def test_the_launchd_agent_keeps_odd_paths():
    agent = plistlib.loads(launchd_agent(Installation("/a <b> & c/wolfeel", "/home é", "/bin")).encode())
    assert agent["ProgramArguments"] == ["/a <b> & c/wolfeel", "serve"]
    assert agent["EnvironmentVariables"]["WOLFEEL_HOME"] == "/home é"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit_and_it_allows_the_sandbox(tmp_path):
    (program := tmp_path / "100% my $bin" / "wolfeel").parent.mkdir()
    program.symlink_to(WOLFEEL)
    text = systemd_unit(Installation(str(program), '/my "home" 5%', "/bin"), system_user="root")
    (unit := tmp_path / "wolfeel.service").write_text(text)
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert (done.returncode, [line for line in done.stderr.splitlines() if "wolfeel" in line]) == (0, [])
    allowed = next(line for line in text.splitlines() if line.startswith("SystemCallFilter=")).split("=")[1].split()
    needed = "@system-service seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self"
    assert set(needed.split()) <= set(allowed)


def test_the_container_is_not_root_and_publishes_no_port():
    lines = (DEPLOY / "Dockerfile").read_text().splitlines()
    assert "USER 10001:10001" in lines
    check = json.loads(next(line for line in lines if line.startswith("HEALTHCHECK")).partition(" CMD ")[2])
    assert check == ["wolfeel", "doctor", "--health"]
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    assert services["ollama"]["profiles"] == ["ollama"]
    assert not any("ports" in service for service in services.values())


def test_the_image_names_what_the_browser_and_mcp_servers_need():
    text = (DEPLOY / "Dockerfile").read_text()
    words = " ".join(line for line in text.splitlines() if not line.startswith("#")).split()
    assert {"'.[browser]'", "chromium", "BROWSER_SANDBOX=no", "uv", "/usr/local/bin/npx"} <= set(words)
    assert "HOME=/data/cache/home" in words  # The root is read-only.


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for systemctl")
async def test_a_service_is_installed_runs_without_the_shells_settings_and_is_removed(stopped, tmp_path):
    (tools := tmp_path / "bin").mkdir()
    for name in ("systemctl", "loginctl"):
        (tools / name).write_text(SYSTEMCTL.format(wolfeel=WOLFEEL))
        (tools / name).chmod(0o700)
    stopped.env |= {"HOME": str(tmp_path), "PATH": f"{tools}:{stopped.env['PATH']}"}
    unit = tmp_path / ".config/systemd/user/wolfeel.service"
    try:
        installed = await stopped.run("service", "install")
        assert installed.returncode == 0, installed.stderr
        assert f'ExecStart="{WOLFEEL}" serve' in unit.read_text()
        assert stopped.env["TELEGRAM_BOT_TOKEN"] not in unit.read_text() + installed.stdout
        (chat := stopped.chat()).say("ping-one")
        await chat.expect("pong")
        assert (await stopped.run("service", "status")).returncode == 0
    finally:
        removed = await stopped.run("service", "uninstall")
    assert "removed" in removed.stdout and not unit.exists() and (stopped.home / "state.db").exists()
    calls = (tmp_path / "calls").read_text().splitlines()
    assert {"systemctl --user enable wolfeel.service", "loginctl --no-ask-password enable-linger"} <= set(calls)
    assert (await stopped.run("service", "status")).returncode == 3
