"""Draws chat.png, the README's picture, from the messages that the real server sends to a loopback Telegram.

The model is scripted, and the mail, calendar, weather and news are the tests' own. It needs Dovecot and Chromium:

python -m docs.pictures.chat
"""

import asyncio
import html
import re
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from playwright.async_api import async_playwright

from tests.support.calendar_servers import calendar_servers, vevent
from tests.support.mail_servers import letter, mail_servers
from tests.support.model_api import Reply
from tests.support.server import calls, prepared_server, says
from tests.support.sources import sources

PICTURE = Path(__file__).with_name("chat.png")
DIGEST = """Good morning.

**Weather.** Rain in Berlin until noon.
**Calendar.** Dentist at 14:30.
**Mail.** One unread: invoice 2041 for €180 is due on Friday.
**News.** The bridge reopens."""
STYLE = """
body { display: flex; gap: 24px; width: max-content; margin: 0; padding: 16px; font: 15px/1.35 "Noto Sans", sans-serif }
.phone { width: 350px; border: 8px solid #22272e; border-radius: 34px; background: #dbe6ee; overflow: hidden;
         padding-bottom: 18px }
header { padding: 14px; background: white; font-weight: bold; text-align: center }
.message { width: fit-content; max-width: 88%; margin: 10px }
.text { padding: 8px 12px; border-radius: 14px; background: white; white-space: pre-wrap; overflow-wrap: anywhere }
.owner { margin-left: auto }
.owner .text { background: #e1fbc9 }
.buttons { display: flex; flex-wrap: wrap; gap: 3px; margin-top: 3px }
.buttons b { flex: 1 1 40%; padding: 7px; border-radius: 8px; background: #5d7a90; color: white; text-align: center }
code, pre { display: inline; font: 13px "DejaVu Sans Mono", monospace; white-space: pre-wrap }
blockquote { margin: 0; padding-left: 8px; border-left: 3px solid #3390ec }
"""


def from_owner(text):
    return f'<div class="message owner"><div class="text">{html.escape(text)}</div></div>'


def from_bot(sent):
    """Telegram's markup is a part of HTML, so a message is shown as it was sent."""
    buttons = "".join(f"<b>{html.escape(button['text'])}</b>" for button in sent.buttons)
    return f'<div class="message"><div class="text">{sent.source}</div><div class="buttons">{buttons}</div></div>'


async def exchange(server, text, last):
    """The owner's message, and all that the bot sends up to the message that holds `last`."""
    chat, before = server.chat(), len(server.telegram.sent)
    chat.say(text)
    await server.telegram.until(lambda: any(last in sent.text for sent in server.telegram.sent[before:]), 60)
    await server.settled()
    return [from_owner(text), *map(from_bot, server.telegram.sent[before:])]


async def digest(server, feed):
    reads = [("weather_forecast", {"place": "Berlin"}), ("calendar_events", {}), ("mail_search", {"unread": True})]
    server.script(Reply(calls=[*reads, ("feed_read", {"feeds": [feed]})]), says(DIGEST))
    for number, text in enumerate(["/digest", "weekdays at 7", "Berlin", feed], 1):
        await exchange(server, text, f"({number}/4)")
    return (await exchange(server, "text", "Good morning"))[-1:]


async def reminder(server):
    today = datetime.now(UTC)
    friday = f"Once ({today + timedelta(days=(4 - today.weekday()) % 7 or 7):%Y-%m-%d} 09:00)"
    server.script(
        calls("automation_create", schedule=friday, instruction="Pay the invoice", reminder=True),
        says("I will remind you."),
    )
    return await exchange(server, "Remind me on Friday at 9 to pay the invoice", "I will remind you.")


async def approval(server):
    def reply(request):
        (found,) = re.findall(r"\[(imap:[^\]]+)\]", request.last)
        return calls("mail_send", reply_to=found, body="Thank you. I will pay invoice 2041 on Friday.")

    server.script(calls("mail_search", query="invoice"), reply)
    return await exchange(server, "Tell them that I will pay on Friday", "Approve")


async def record(folder):
    """The messages on each of two phones."""
    dentist = vevent("Dentist", f"DTSTART:{datetime.now(UTC):%Y%m%d}T143000Z", "DURATION:PT1H")
    invoice = letter("Invoice 2041", "€180 is due on Friday.", "billing@example.com")
    async with (
        prepared_server(folder) as server,
        mail_servers([invoice]) as mail,
        calendar_servers({"Home": [dentist]}) as calendars,
        sources(server.env) as world,
    ):
        server.env |= mail.env | calendars.env
        await server.start()
        return await digest(server, world.feeds.publish("news")) + await reminder(server), await approval(server)


async def draw(phones):
    body = "".join(f'<div class="phone"><header>Wolfeel</header>{"".join(messages)}</div>' for messages in phones)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(device_scale_factor=2)
        await page.set_content(f"<!doctype html><style>{STYLE}</style>{body}")
        await page.locator("body").screenshot(path=PICTURE)
        await browser.close()
    Image.open(PICTURE).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(draw(asyncio.run(record(Path(scratch)))))
