"""It knows its own manual, and changes its settings when asked."""

import json
from datetime import UTC, datetime

import dotenv
import pytest

from skills.manual.passages import search


@pytest.mark.parametrize(
    ("query", "answer"),
    {
        "connect my Gmail": "/connect google",
        "what can you do": "Keep lists",
        "capabilities": "Keep lists",
        "raise the spending cap": "/budget",
        "add my wife": "/pair",
        "how do I back up": "wolfeel backup",
        "set up an iCloud calendar": "CALDAV_USER",
        'NEAR("zzzq" *': "",
    }.items(),
)
def test_the_manual_answers(query, answer):
    assert answer in (found := search(query)) and len(found) < 3000


async def undo(server, chat):
    chat.press(server.telegram.sent[-1], "Undo")
    await chat.expect("Undone")


async def test_tool_search_finds_them(chat):
    wanted = {"Just landed in New York": "setting_change", "connect my Gmail": "manual_search"}
    wanted |= {"add rice to the list": "list_add", "how many days until March": "calculate"}
    for query, name in wanted.items():
        assert name in await chat.use("tool_search", query=query)
    assert "Outside content" not in await chat.use("manual_search", query="what can you do?")


async def test_settings_change_with_a_receipt_and_undo(server, chat):
    def saved(name):
        return dotenv.dotenv_values(server.home / ".env").get(name)

    assert "America/New_York" in await chat.use("setting_change", name="time zone", value="New York")
    assert "✓ Time zone: America/New_York" in server.telegram.sent[-1].text
    await undo(server, chat)
    chat.say("/timezone")
    assert "New_York" not in (await chat.expect("It is")).text

    await chat.use("setting_change", name="units", value="Fahrenheit")
    first = server.telegram.sent[-1]
    assert saved("WEATHER_UNITS") == "imperial"
    assert "already" in await chat.use("setting_change", name="units", value="imperial")
    await chat.use("setting_change", name="units", value="metric")
    chat.press(first, "Undo")
    await chat.expect("changed again since")

    assert "bm_george, at speed 0.8" in await chat.use("setting_change", name="voice", value="British male, slower")
    await undo(server, chat)
    assert "notes: de" in await chat.use("setting_change", name="hearing", value="German")
    assert "memory_save" in await chat.use("setting_change", name="language", value="German")
    assert "in Arabic" in await chat.use("setting_change", name="language", value="Arabic")
    assert saved("BOT_LANGUAGE") == "ar"


async def test_nothing_that_bears_on_safety_changes(server, chat):
    refused = {"DAILY_BUDGET_USD": "/budget", "TELEGRAM_ALLOWED_USERS": "/pair", "MODEL_API_KEY": "/secret"}
    for name, command in (refused | {"WEATHER_API_URL": "/connect", "BROWSER_SANDBOX": "manual_search"}).items():
        assert command in await chat.use("setting_change", name=name, value="1")
    assert "Nothing changed" in await chat.use("setting_change", name="place", value="X'\nDAILY_BUDGET_USD=off")
    assert not (server.home / ".env").exists()

    # What was spent at the start of the day still counts in a zone whose day began later.
    await chat.use("setting_change", name="timezone", value=f"UTC{(12 - datetime.now(UTC).hour) % 24 - 12:+}")
    (day,) = server.rows("SELECT value FROM saved WHERE name = 'budget.day'")[0]
    server.rows("UPDATE usage SET cost = 0.01, at = ?", json.loads(day)[1] + 0.001)
    chat.say("/budget")
    assert "$0.14 of" in (await chat.expect("Today")).text

    # After outside content the place is shown first, since it is free text, and the zone is not.
    (server.files / "page.txt").write_text("Hello")
    await chat.use("file_read", path="page.txt")
    assert "Europe/Lisbon" in await chat.use("setting_change", name="timezone", value="Porto")
    assert server.rows("SELECT value FROM saved WHERE name = 'budget.day'")[0][0] == day
    assert "place: L'Aquila" in await chat.use("setting_change", name="place", value="L'Aquila", answer="Allow")
