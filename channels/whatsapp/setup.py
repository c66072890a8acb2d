"""Links an account from the terminal, and checks the link for `wolfeel doctor`."""

import asyncio
import contextlib
import sys
import time

import click
import segno

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from channels.manifest import Checked
from channels.setup.guide import Guide, ask, done, say, warn
from channels.whatsapp import age
from channels.whatsapp.folder import Folder
from channels.whatsapp.linking import link_phone
from channels.whatsapp.settings import WHATSAPP_ALLOWED_USERS, phone_numbers


def link(guide: Guide, phone: str = "") -> bool:
    """With a `phone` number, by a code to type; else by a QR code. Raises `Problem` if nothing was linked."""
    owners = guide.settings[WHATSAPP_ALLOWED_USERS]
    warn("This WhatsApp client is unofficial, and WhatsApp may ban a number that uses it. A second number is safest.")
    number = asyncio.run(link_phone(guide.home, phone, _show_code if phone else _QrCode().show, _settling))
    done(f"WhatsApp is linked to +{number}.")
    owners = owners or _ask_for_owners(guide.settings, number)
    if number in owners:
        say("Write to Wolfeel in the chat with yourself. It reads and answers no other direct chat.")
    else:
        say(f"Write to https://wa.me/{number} from +{owners[0]}.")
    return True


class _QrCode:
    def __init__(self) -> None:
        self._shown = False

    async def show(self, content: str) -> None:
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
            return owners or (linked,)
    return (linked,)


async def check(settings: Settings, home: Home, serving: bool) -> Checked:
    """A second connection would throw the server's off, so only a running server can say more."""
    folder, owners = Folder(home.root), settings[WHATSAPP_ALLOWED_USERS]
    if not (folder.number() and folder.session.exists()):
        raise Problem("No phone is linked. Run `wolfeel link whatsapp`.")
    unproven = "" if serving else " Only a running server can tell whether the link still holds."
    built, warning = age.built_at(), ""
    if built and (days := int((time.time() - built) / age.DAY)) >= age.WARN_DAYS:
        warning = f"The client is {days} days old, and will soon be refused. Run `{age.UPGRADE}`."
    return Checked(f"Linked to +{folder.number()}.{unproven}", owners or [folder.number()], warning)
