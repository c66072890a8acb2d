import json

import dotenv
import pytest
from aiohttp import web

from tests.hearing.hub import Hub, toy_checkpoint
from tests.models.toy import toy_hub
from tests.support.model_api import MODEL, Reply
from tests.support.server import OWNER, STRANGER, serve
from tests.support.telegram_api import TOKEN
from tests.support.terminal import in_pty


@pytest.fixture
async def fresh(stopped):
    """A new user's machine. Its Ollama is a loopback server whose models a test may add."""
    stopped.ollama_models = []

    async def tags(_):
        return web.json_response({"models": [{"name": name} for name in stopped.ollama_models]})

    async def chat(request):
        assert (await request.json())["model"] in stopped.ollama_models
        line = {"message": {"role": "assistant", "content": "OK from Ollama"}, "done": True, "done_reason": "stop"}
        return web.Response(text=json.dumps(line) + "\n", content_type="application/x-ndjson")

    app = web.Application()
    app.add_routes([web.get("/api/tags", tags), web.post("/api/chat", chat)])
    stopped.model_url = stopped.env.pop("MODEL_BASE_URL")
    for name in ("MODEL_NAME", "TELEGRAM_BOT_TOKEN", "TELEGRAM_ALLOWED_USERS", "TIMEZONE"):
        del stopped.env[name]
    async with serve(app) as address:
        stopped.env |= {"OLLAMA_HOST": address, "TZ": "Asia/Tokyo"}
        yield stopped


def saved(server):
    return dotenv.dotenv_values(server.home / ".env")


async def test_without_a_terminal_it_names_the_missing_setting(fresh):
    done = await fresh.run()
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "MODEL_NAME" in done.stderr


async def test_mistakes_are_asked_again_and_an_interruption_keeps_the_answers(fresh):
    fresh.script(Reply("wrong key", status=401))
    with in_pty(fresh) as screen:
        await screen.expect(r"Which \[1\]: ", then="3\r")
        await screen.expect("Address: ", then=f"{fresh.model_url}\r")
        await screen.expect("Its API key", then="private-key-123\r")
        await screen.expect("4. The same again")
        assert not saved(fresh)
        await screen.expect("Which", then="4\r\r")
        await screen.expect(f"{MODEL} answers")
        await screen.expect(r"\[Asia/Tokyo\]: ", then="Atlantis\r")
        await screen.expect("must be a time zone", then="new york\r")
        await screen.expect(r"Download them now.*\[no\]: ", then="\r")
        await screen.expect("Bot token", then="\x03")
        assert await screen.exit_status() == 130
    assert "private-key" not in screen.text
    assert saved(fresh)["TIMEZONE"] == "America/New_York"
    assert (fresh.home / ".env").stat().st_mode & 0o777 == 0o600
    with in_pty(fresh) as screen:
        await screen.expect("Bot token", then="\x03")
        assert await screen.exit_status() == 130


async def test_it_goes_on_where_it_was_left_and_pairs_the_owner(fresh):
    answered = f"MODEL_NAME={MODEL}\nMODEL_BASE_URL={fresh.model_url}\nTIMEZONE=America/New_York\n"
    (fresh.home / ".env").write_text(answered)
    with in_pty(fresh) as screen:
        await screen.expect("Download them now", then="\r")
        await screen.expect("Bot token", then="1:wrong\r")
        await screen.expect(r"Bot token \(Enter skips\)", then=f"{TOKEN}\r")
        code = (await screen.expect(r"█[\s\S]*https://t\.me/\w+\?start=(\w+)\s"))[1]
        assert "Paired" not in screen.text
        fresh.chat().say(f"/start {code}")
        await screen.expect("Paired")
        fresh.chat(STRANGER).say(f"/start {code}")
        fresh.chat().say("ping-1")
        await fresh.chat().expect("pong-1")
        screen.type("\x03")
        assert await screen.exit_status() == 0
    assert fresh.rows("SELECT user FROM owners WHERE paired") == [(str(OWNER),)]

    # As a service would: plain `wolfeel`, with no terminal and nothing but the home.
    del fresh.env["TELEGRAM_API_URL"]
    assert saved(fresh)["TELEGRAM_API_URL"].startswith("http://127.0.0.1")
    fresh.command = fresh.command[:1]
    await fresh.start()
    fresh.chat().say("ping-2")
    await fresh.chat().expect("pong-2")


async def test_the_speech_models_are_offered_and_a_failed_download_stops_nothing(fresh):
    async with serve(Hub(toy=toy_checkpoint()).app) as hub:
        fresh.env |= {"MODEL_NAME": MODEL, "MODEL_BASE_URL": fresh.model_url, "TIMEZONE": "UTC"}
        fresh.env |= {"HF_ENDPOINT": hub, "STT_MODEL": "makers/toy"}
        with in_pty(fresh) as screen:
            await screen.expect("Download them now", then="Y\r")
            await screen.expect(r"Downloading makers/toy[\s\S]*can hear")
            await screen.expect(r"af_heart is missing[\s\S]*tries again")
            await screen.expect("Bot token", then="\x03")
            assert await screen.exit_status() == 130
    assert (fresh.home / "models/whisper/makers--toy/ready/model.bin").exists()


async def test_with_no_account_enter_alone_reaches_a_model_that_then_works_offline(fresh):
    async with serve(toy_hub().app) as hub:
        fresh.env["HF_ENDPOINT"] = hub
        done = await fresh.run(stdin="\n" * 12)
    assert done.returncode == 0, done.stderr
    assert "qwen3.5-2b (1.3 GB to download" in done.stdout
    assert "Qwen3.5-2B-GGUF could not be downloaded" in done.stdout
    assert saved(fresh)["MODEL_NAME"] == "local/smollm3-3b"
    fresh.env["MODEL_NAME"] = "local"
    done = await fresh.run("chat", "Sing.")
    assert (done.returncode, done.stdout[:6], done.stderr) == (0, "lalala", "")


async def test_ollama_is_found_and_skipping_telegram_leads_to_the_chat(fresh):
    fresh.ollama_models += ["a:1b", "b:2b", "nomic-embed-text"]
    done = await fresh.run(stdin="\r\n2\r\n\r\n\r\n")
    assert done.returncode == 0, done.stderr
    assert saved(fresh) == {
        "MODEL_NAME": "ollama/b:2b",
        "OLLAMA_HOST": fresh.env["OLLAMA_HOST"],
        "TIMEZONE": "Asia/Tokyo",
    }
    with in_pty(fresh) as screen:
        await screen.expect("Ctrl-D leaves", then="hello\r")
        await screen.expect("OK from Ollama", then="\x04")
        assert await screen.exit_status() == 0


async def test_a_key_in_the_environment_is_saved_and_setup_can_change_the_model(fresh):
    fresh.env |= {"GROQ_API_KEY": "gsk_from_the_shell", "MODEL_BASE_URL": fresh.model_url}
    assert (await fresh.run(stdin="\n\n\n")).returncode == 0
    assert saved(fresh)["GROQ_API_KEY"] == "gsk_from_the_shell"
    assert len(fresh.model.requests) == 1

    del fresh.env["GROQ_API_KEY"], fresh.env["MODEL_BASE_URL"]
    fresh.ollama_models.append("a:1b")
    fresh.env["TELEGRAM_BOT_TOKEN"] = "1:wrong"  # skipped once it is refused
    assert (await fresh.run("setup", stdin="3\n\n\n\n")).returncode == 0
    assert (saved(fresh)["MODEL_NAME"], saved(fresh)["MODEL_BASE_URL"]) == ("ollama/a:1b", "")
