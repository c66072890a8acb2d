"""`wolfeel doctor --live` against the strict stand-ins."""

import asyncio
import base64
import contextlib
import io
import json
import re

import jsonschema
import pytest
from PIL import Image

from bot.operations.doctor.live.accounts import READS
from brain.core.base.effects import Effect
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.tools.registry import Registry
from tests.mcp import helpers as mcp
from tests.models.servers import KEY, Say, Server
from tests.support.calendar_servers import FEED_KEY, calendar_servers, vevent
from tests.support.mail_servers import mail_servers
from tests.support.model_api import Reply
from tests.support.server import OWNER, calls, says, serve
from tests.support.services import answer, loopback_api
from tests.support.slack import slack_for
from tests.support.voices import describe
from tests.support.whatsapp import whatsapp

COLOURS = {(255, 0, 0): "red", (0, 128, 0): "green", (0, 0, 255): "blue", (255, 255, 0): "yellow"}


def colours_of(encoded):
    picture = Image.open(io.BytesIO(base64.b64decode(encoded)))
    return " and ".join(COLOURS[picture.getpixel((x, 9))] for x in (9, picture.width - 9))


async def able(request):
    """A model that answers each request from that request alone."""
    if found := re.search(r"image/png;base64,([^\"]+)", str(request)):
        return says(colours_of(found[1]))
    if "- weather_forecast:" in request.last:
        return calls("tool_call", name="weather_forecast", arguments={"place": "Lisbon"})
    if request.after_tool:
        return says(f"The note says: {request.last}")
    if "tool_search" in request.last:
        return calls("tool_search", query="weather")
    return calls("file_read", path="note.txt") if "file_read" in request.last else says("pong")


async def live(server, *options):
    """The table as {(part, check): (result, detail)}, and all that was printed."""
    done = await server.run("doctor", "--live", *options, timeout=150)
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in done.stdout.splitlines() if line[:2] == "| "]
    table = {(part, check): (result, detail) for part, check, result, _, detail in cells[1:]}
    assert table and done.returncode == any(result == "FAILED" for result, _ in table.values()), done
    return table, done.stdout + done.stderr


def results(table, part):
    return {check: result for (name, check), (result, _) in table.items() if name.startswith(part)}


async def test_beside_a_server_it_tries_every_channel_and_takes_none_of_its_updates(stopped):
    stopped.model.script, stopped.env["MODEL_NAME"] = able, "gpt-4o"
    async with slack_for(stopped) as slack, whatsapp(stopped) as phone:
        await slack.start()
        checking = asyncio.create_task(live(stopped, "--wait", "30"))
        telegram, other = stopped.chat(), stopped.chat(OWNER + 1)
        for chat in (telegram, slack.chat()):
            chat.press(await chat.expect("Press this", 60), "It arrived")
        other.say("ping")
        await other.expect("pong")
        table, printed = await checking
        assert slack.api.connections == 1 and len(slack.uploads) == 2 and len(phone.uploads) == 2
    sent = dict.fromkeys(("receiving", "message with markup", "file", "voice note"), "ok")
    assert results(table, "Telegram") == results(table, "Slack") == sent | {"button, pressed": "ok"}
    assert results(table, "WhatsApp") == sent | {"button": "skipped"}
    assert results(table, "Model gpt-4o") == dict.fromkeys(
        ("streamed tool call", "hidden skill's call", "picture"), "ok"
    )

    text, file, voice, _ = (message for message in stopped.telegram.sent if message.chat == OWNER)
    assert "<b>bold</b>" in text.source and "5*3=15" in text.text and file.kind == "document"
    assert voice.kind == "voice" and describe(voice.upload)[:3] == ("ogg", "opus", 1)
    ((count, cost),) = stopped.rows("SELECT count(*), total(cost) FROM usage WHERE purpose = 'doctor'")
    assert count == len(stopped.model.requests) - 1 == 5 and cost > 0
    assert "5, all of them paid, costing $" in printed and "Traceback" not in stopped.log()


async def test_with_no_server_it_sends_and_leaves_waiting_messages_to_the_next_start(stopped):
    stopped.model.script = able
    stopped.chat().say("ping")
    table, printed = await live(stopped)
    sent = dict.fromkeys(("message with markup", "file", "voice note", "button, only sent"), "ok")
    assert results(table, "Telegram") == {"receiving": "skipped"} | sent
    assert stopped.telegram.sent[-1].buttons and not stopped.telegram.called("getUpdates")
    assert "5, none of them paid" in printed
    await stopped.start()
    await stopped.chat().expect("pong")


async def test_the_helping_models_are_tried_for_their_own_work(stopped):
    async def reply(request):
        if request.body["model"] == "gone":
            return says("No such model", status=404)
        if request.body["model"] == "blind" and "image_url" in str(request):
            return says("This model does not support image input", status=400)
        return says(request.last) if "Shorten" in request.last else await able(request)

    stopped.model.script = reply
    stopped.env |= {"MODEL_SMALL": "mini", "MODEL_VISION": "blind", "MODEL_FALLBACK": "large, gone"}
    del stopped.env["TELEGRAM_BOT_TOKEN"]
    table, _ = await live(stopped)
    assert results(table, "MODEL_SMALL mini") == {"summary": "ok"}
    assert results(table, "MODEL_VISION") == {"picture": "FAILED"}
    assert set(results(table, "MODEL_FALLBACK large").values()) == {"ok"}
    assert "check MODEL_FALLBACK" in table["MODEL_FALLBACK (OpenAI-compatible)", "streamed tool call"][1]


@contextlib.asynccontextmanager
async def accounts(server):
    event = vevent("Dentist", "DTSTART:20200101T090000Z", "RRULE:FREQ=DAILY")
    async with (
        mail_servers([b"Subject: Biopsy\r\n\r\nPrivate\r\n"]) as mail,
        calendar_servers({"Hideaway": [event]}, {"Rota": [event], "Down": None}) as calendars,
        loopback_api(Authorization="Bearer key-0123456789") as api,
    ):
        api.on("GET /user/repos", [], query="per_page sort")
        server.env |= mail.env | calendars.env | {"GITHUB_API_URL": api.url, "GITHUB_TOKEN": "key-0123456789"}
        server.env["CALENDAR_URLS"] = server.env["CALENDAR_URLS"].partition(",")[0]
        mcp.configure(server, grandma=mcp.small(server))
        yield mail, api


def assert_nothing_private(server, printed):
    values = [value for name, value in server.env.items() if re.search("TOKEN|PASSW|ADDRESS|CALDAV_USER|HOME", name)]
    words = ("127.0.0.1", "/tmp", "@", str(OWNER), FEED_KEY, "Biopsy", "Dentist", "Hideaway", "Rota", "grandma", "acme")
    assert [word for word in (*values, *words) if word in printed] == []


async def test_accounts_and_services_are_read_and_not_changed(stopped):
    stopped.model.script = able
    async with accounts(stopped) as (mail, api):
        table, printed = await live(stopped)
        assert (mail.count("INBOX", "UNSEEN"), mail.sent, mail.logins) == (1, [], 1)
        assert [request.method for request in api.requests] == ["GET"]
    del table["Telegram", "receiving"]
    assert {result for result, _ in table.values()} == {"ok"}
    parts = {"Mail 1 (IMAP)", "Calendar 1 (ICS)", "Calendar 2 (CalDAV)", "GitHub", "MCP server 1 (local)"}
    assert parts <= {part for part, _ in table}
    assert_nothing_private(stopped, printed)


async def test_each_failure_has_its_cause_and_no_word_of_the_error(stopped):
    private = "Ada Lovelace of acme <ada@acme.example> at /tmp/ada"
    stopped.script(Reply(private, status=403))
    async with accounts(stopped) as (_, api):
        api.on("GET /user/repos", lambda _: answer({"message": private}, 401), query="per_page sort")
        stopped.env |= {
            "MAIL_PASSWORD": "wrong-one",
            "CALDAV_PASSWORD": "wrong-two",
            "TELEGRAM_BOT_TOKEN": "1:" + "x" * 35,
        }
        stopped.env |= {
            "MODEL_NAME": "ft:gpt-4o:acme",
            "CALENDAR_URLS": stopped.env["CALENDAR_URLS"].replace("Rota.", "Down."),
        }
        mcp.configure(stopped, grandma={"command": "/tmp/ada/missing"})
        table, printed = await live(stopped)
        as_json = (await stopped.run("doctor", "--live", "--json")).stdout
    del table["Telegram", "receiving"]
    assert len(table) == 8 and {result for result, _ in table.values()} == {"FAILED"}
    assert not any(detail.startswith(("see the log", "a fault")) for _, detail in table.values())
    assert table["Mail 1 (IMAP)", "log in to send"][1].endswith("is refused (535); check MAIL_PASSWORD")
    assert json.loads(as_json)["rows"] and "Lovelace" not in printed + as_json
    assert_nothing_private(stopped, printed + as_json)
    assert "Lovelace" in (await stopped.run("logs")).stdout


@pytest.mark.parametrize(
    ("trigger", "reply", "check", "expected"),
    [
        ("note.txt with", says("I have read it."), "streamed tool call", ("FAILED", "it called no tool")),
        (
            "- weather_forecast:",
            calls("tool_call", name="weather_forecast", arguments={}),
            "hidden skill's call",
            ("FAILED", "the call's arguments were lost"),
        ),
        ("image_url", Reply("Images are not supported", status=400), "picture", ("warning", "it takes no pictures")),
        ("image_url", says("A cat."), "picture", ("FAILED", "it did not see what the picture shows")),
    ],
)
async def test_a_model_that_only_seems_to_work_is_found_out(stopped, trigger, reply, check, expected):
    async def flawed(request):
        return reply if trigger in str(request) else await able(request)

    stopped.model.script = flawed
    del stopped.env["TELEGRAM_BOT_TOKEN"]
    table, _ = await live(stopped)
    assert {name: found for (_, name), found in table.items() if found[0] != "ok"} == {check: expected}


async def test_it_keeps_to_the_budget_and_names_a_cut_connection(stopped):
    stopped.env |= {"MODEL_NAME": "gpt-4o", "DAILY_BUDGET_USD": "0"}
    stopped.telegram.offline = True
    table, _ = await live(stopped)
    assert table["Telegram", "message with markup"] == ("FAILED", "the connection failed")
    assert results(table, "Model") == {"streamed tool call": "skipped"} and not stopped.model.requests


@pytest.mark.parametrize("name", ["anthropic/m", "openai/m", "ollama/m"])
async def test_each_wire_format_takes_its_requests(stopped, name):
    api = Server()
    hidden = json.dumps({"name": "weather_forecast", "arguments": json.dumps({"place": "Lisbon"})})
    api.script = [
        Say("", [("a", "file_read", '{"path": "note.txt"}')], thinks=True),
        lambda body: Say(re.search(r"The word is \w+", body)[0]),
        Say("", [("b", "tool_search", '{"query": "weather"}')], thinks=True),
        Say("", [("c", "tool_call", hidden)]),
        lambda body: Say(colours_of(re.search(r'iVBOR[^"]+', body)[0])),
    ]
    del stopped.env["TELEGRAM_BOT_TOKEN"]
    async with serve(api.app) as url:
        stopped.env |= {"MODEL_NAME": name, "MODEL_BASE_URL": url, "MODEL_API_KEY": KEY}
        table, _ = await live(stopped)
    assert [result for result, _ in table.values()] == ["ok"] * 3 and not api.refused


async def test_each_services_call_only_reads_and_fits_its_tool(tmp_path):
    await (registry := Registry(home := Home(tmp_path), Settings(home))).refresh()
    tools = {tool.name: tool for skill in registry.skills for tool in skill.tools}
    for _, name, arguments in READS:
        assert tools[name].effect in (Effect.READ, Effect.QUERY)
        jsonschema.validate(arguments, tools[name].parameters | {"additionalProperties": False})
