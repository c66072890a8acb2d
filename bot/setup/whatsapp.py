"""Linking a WhatsApp account from the terminal."""

import asyncio
import contextlib
import sys

import click

from bot.lock import AlreadyRunning, hold_lock
from bot.setup.guide import ask, done, say, warn
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from channels.whatsapp.settings import WHATSAPP_ALLOWED_USERS, phone_numbers


def link(home: Home, settings: Settings, phone: str = "") -> None:
    """With a `phone` number, by a code to type; else by a QR code. Raises `Problem` if nothing was linked."""
    from channels.whatsapp.linking import link_phone

    home.create()
    owners = settings[WHATSAPP_ALLOWED_USERS]
    warn("This WhatsApp client is unofficial, and WhatsApp may ban a number that uses it. A second number is safest.")
    number = asyncio.run(link_phone(home, phone, _show_code if phone else _QrCode().show, _settling))
    done(f"WhatsApp is linked to +{number}.")
    owners = owners or _ask_for_owners(settings, number)
    if number in owners:
        say("Write to Wolfeel in the chat with yourself. It reads and answers no other direct chat.")
    else:
        say(f"Write to https://wa.me/{number} from +{owners[0]}.")
    _tell_a_running_server(home)


class _QrCode:
    def __init__(self) -> None:
        self._shown = False

    async def show(self, content: str) -> None:
        import segno

        if self._shown and sys.stdout.isatty():
            click.clear()  # The one before it no longer works.
        self._shown = True
        segno.make(content, error="l").terminal(compact=True, border=2)
        say("In WhatsApp, open Linked devices, choose Link a device, and scan this.")


async def _show_code(code: str) -> None:
    say(f"In WhatsApp, open Linked devices, Link a device, Link with phone number instead, and type: {code}")


async def _settling() -> None:
    say("The phone has taken the code. Keep WhatsApp open on it while it finishes, which may take a minute.")


def _ask_for_owners(settings: Settings, linked: str) -> tuple[str, ...]:
    with contextlib.suppress(EOFError):
        while True:
            try:
                owners = phone_numbers(ask("Which number will you write from?", f"+{linked}"))
            except ValueError as error:
                warn(f"This {error}.")
                continue
            if owners not in ((), (linked,)):
                settings.save(WHATSAPP_ALLOWED_USERS.name, ",".join(f"+{owner}" for owner in owners))
                return owners
            break
    return (linked,)


def _tell_a_running_server(home: Home) -> None:
    try:
        with hold_lock(home):
            pass
    except AlreadyRunning:
        from bot.cli.chat import talk

        asyncio.run(talk(home, "/link whatsapp start"))
