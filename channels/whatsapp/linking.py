"""Links a phone. It has a child of its own, so it works the same with or without a server.

A server whose link is lost runs no child, and waits for `Folder.linked` to be written anew.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from brain.core.base.errors import Problem
from brain.core.base.home import Home, write_atomically
from channels.whatsapp.connection import trouble_of
from channels.whatsapp.folder import Folder
from channels.whatsapp.process import FAILURES, Child
from channels.whatsapp.settings import phone_number

LINK_SECONDS = 175  # WhatsApp offers codes for 160
# The phone hands over keys and history after linking, and may undo the link if this device leaves meanwhile.
SETTLE_SECONDS = 60  # for the first piece of history
QUIET_SECONDS = 15  # after the latest piece
LONGEST_SETTLING = 180
_RAN_OUT = "The code ran out before a phone used it. Start again for a new one."
_REFUSALS = {
    "expired": _RAN_OUT,
    "passkey": "WhatsApp wants this account's passkey to link a device, and this client cannot give it. "
    "Link another number, or remove the passkey under Settings, Account, Passkeys, and try again.",
    "refused": "The phone did not complete the link. Update WhatsApp on it, and try again.",
}
Show = Callable[[str], Awaitable[None]]


async def link_phone(home: Home, phone: str, show: Show, settling: Callable[[], Awaitable[None]]) -> str:
    """Returns the linked number. `show` gets the code to type if there is a `phone`, else each QR code's content.

    `settling` is called once the phone has taken the code.
    """
    folder = Folder(home.root)
    try:
        wanted = phone_number(phone) if phone else ""
    except ValueError as error:
        raise Problem(f"Linking {error}.") from None
    number, deadline = "", asyncio.get_running_loop().time() + LINK_SECONDS
    while not number:
        async with Child(folder) as child:
            try:
                async with asyncio.timeout_at(deadline):
                    number, fresh = await _pair(child, folder, wanted, show)
            except TimeoutError:
                raise Problem(_RAN_OUT) from None
            if fresh:
                await settling()
                await _settle(child)
    write_atomically(folder.linked, number)
    return number


async def _settle(child: Child) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LONGEST_SETTLING), asyncio.timeout(SETTLE_SECONDS) as quiet:
            while (event := (await child.events.get())["event"]) != "exited":
                if event == "syncing":
                    quiet.reschedule(asyncio.get_running_loop().time() + QUIET_SECONDS)
                elif event == "logged_out":
                    raise Problem("The phone undid the link. Try again, and keep WhatsApp open on it until I am done.")


async def _pair(child: Child, folder: Folder, phone: str, show: Show) -> tuple[str, bool]:
    """The number, and whether its link is new. It is "" when an old link was dead, which a new child then replaces."""
    shown = False
    while True:
        match news := await child.events.get():
            case {"event": "qr", "code": code}:
                if not (phone and shown):
                    await show(await _phone_code(child, phone) if phone else code)
                shown = True
            case {"event": "connected", "number": number}:
                return (number if shown else _still_linked(number, phone)), shown
            case {"event": "busy"} if folder.alive.exists() and folder.number():
                return _still_linked(folder.number(), phone), False
            case {"event": "busy"}:
                raise Problem("WhatsApp is being linked or is connecting. Use the code that you have, or wait a bit.")
            case {"event": "logged_out" | "damaged"} if not shown:
                return "", False
            case {"event": "disconnected" | "syncing"}:
                pass  # part of linking
            case {"event": event} if event in _REFUSALS:
                raise Problem(_REFUSALS[event])
            case {"event": "exited"}:
                raise Problem(f"The WhatsApp client could not run. {child.process.printed.strip()[-300:]}")
            case {"event": "failed", "why": why}:
                raise Problem(f"WhatsApp could not be linked ({why}). Check the network, and try again.")
            case _:
                raise Problem(trouble_of(news).why)


def _still_linked(number: str, wanted: str) -> str:
    if wanted and wanted != number:
        raise Problem(f"+{number} is still linked. To change, log Wolfeel out under Linked devices on that phone.")
    return number


async def _phone_code(child: Child, phone: str) -> str:
    try:
        return str(await child.call("pair", phone=phone))
    except FAILURES as failure:
        raise Problem(
            f"WhatsApp gave no code for +{phone} ({failure}). Check the number, or use the QR code."
        ) from None
