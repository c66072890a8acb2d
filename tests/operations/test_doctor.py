import json
import socket
import sqlite3

import httpx

from tests.support.slack import slack_for
from tests.support.telegram_api import TOKEN

STRAY_KEY = "sk-ant-api03-0123456789abcdefghij"


async def findings(server, status):
    done = await server.run("doctor", "--json")
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    assert not any(key in done.stdout for key in (TOKEN.partition(":")[2], STRAY_KEY, "check itself failed"))
    found = {}
    for line in map(json.loads, done.stdout.splitlines()):
        found[line["area"]] = found.get(line["area"], "") + f"{line['level']}: {line['text']}\n"
    return found


async def test_a_running_server_is_examined_and_monitored_without_being_disturbed(stopped):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = stopped.env["HEALTH_PORT"] = str(free.getsockname()[1])
    assert "No server is running" in (await stopped.run("doctor", "--health")).stderr
    async with (
        slack_for(stopped) as slack,
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as web,
    ):
        await slack.start()
        (chat := stopped.chat()).say("ping-one")
        await chat.expect("pong")
        await stopped.settled()
        polls, connections = len(stopped.telegram.called("getUpdates")), slack.api.connections
        found = await findings(stopped, 0)
        for area in ("settings", "permissions", "database", "server", "skills", "telegram", "slack", "model"):
            assert found[area].startswith("ok"), found
        assert found["whatsapp"].startswith("absent")
        assert (len(stopped.telegram.called("getUpdates")), slack.api.connections) == (polls, connections)
        assert (await stopped.run("doctor", "--health")).returncode == 0

        assert (await web.get("/health")).json()["channels"]["telegram"] is True
        lines = (await web.get("/metrics")).text.splitlines()
        metrics = {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}
        assert metrics["wolfeel_turns_total"] == metrics['wolfeel_channel_up{channel="slack"}'] == 1
        assert metrics["wolfeel_outbox_pending"] == 0 < metrics['wolfeel_day_tokens{direction="input"}']


async def test_the_other_models_are_called_or_looked_up(stopped):
    stopped.env |= {"MODEL_SMALL": "small", "MODEL_FALLBACK": "groq/, spare", "GROQ_API_KEY": ""}
    (stopped.workspace / "brain/agents").mkdir(parents=True)
    (stopped.workspace / "brain/agents/critic.md").write_text("model: groq/\n\nBe harsh.")
    (stopped.workspace / "brain/agents/muser.md").write_text("think: deeply\n\nMuse.")
    found = (await findings(stopped, 1))["other models"]
    assert "ok: MODEL_SMALL: small answered" in found and "ok: MODEL_FALLBACK: spare answered" in found
    assert "failure: MODEL_FALLBACK names groq/, which cannot be used. GROQ_API_KEY is not set" in found
    assert "critic.md cannot be used. GROQ_API_KEY" in found and "Write off, normal, high or max" in found


async def test_each_fault_is_named_with_its_cure(stopped):
    home = stopped.home
    lines = ["\ufeff# mine", "", "DAILY_BUDGET_US=3", STRAY_KEY, f"STT_TIMEOUT={STRAY_KEY}", "MY_PLUGIN_COLOUR=red"]
    (home / ".env").write_text("\r\n".join([*lines, "WHATSAPP_ALLOWED_USERS=+447700900123"]))
    (home / ".env").chmod(0o644)
    home.chmod(0o755)
    (home / "state.db").write_bytes(b"no database" * 100)
    (skill := home / "workspace/brain/cerebellum/mine").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: [\n---\n")
    (home / "workspace/brain/brainstem").mkdir()
    (home / "workspace/brain/brainstem/heartbeat.md").write_text("## Daily (25:99)\nWater the plants.\n")
    stopped.env |= {"TELEGRAM_BOT_TOKEN": "1:wrong", "MODEL_BASE_URL": stopped.env["TELEGRAM_API_URL"]}
    found = await findings(stopped, 1)
    cures = {
        "settings": ["you meant DAILY_BUDGET_USD", "Line 4 of", "STT_TIMEOUT must be a whole number"],
        "permissions": ["chmod go-rwx"],
        "database": ["wolfeel restore"],
        "skills": ["mine"],
        "schedules": ["line 1"],
        "telegram": ["@BotFather"],
        "whatsapp": ["wolfeel link whatsapp"],
        "model": ["MODEL_"],
    }
    for area, words in cures.items():
        assert found[area].startswith("failure") and all(word in found[area] for word in words), found[area]
    assert "MY_PLUGIN" not in found["settings"]


async def test_an_empty_home_stays_empty_and_a_newer_database_untouched(stopped, tmp_path):
    stopped.env = {"WOLFEEL_HOME": str(home := tmp_path / "new"), "PATH": stopped.env["PATH"]}
    done = await stopped.run("doctor")
    assert done.returncode == 1 and "MODEL_NAME is not set" in done.stdout and "1 to cure" in done.stdout
    assert not home.exists()
    home.mkdir(0o700)
    (journal := sqlite3.connect(home / "state.db")).execute("PRAGMA user_version=9999")
    journal.close()
    before = (home / "state.db").read_bytes()
    assert "Upgrade Wolfeel" in (await findings(stopped, 1))["database"]
    assert (home / "state.db").read_bytes() == before
