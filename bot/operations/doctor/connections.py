"""The model and the channels. No check here receives a message, so a running server loses none."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from bot.channels import PLATFORMS, TERMINAL
from bot.operations.doctor.finding import Finding, Patient
from brain.core.base import network
from brain.core.base.errors import Problem
from brain.core.base.messages import Message, Request, Text
from brain.core.chat.channel import MaybeSent, SendLater, Undeliverable
from brain.core.models import local_choices
from brain.core.models.client import Models
from brain.core.models.providers import BUILT_IN, resolve
from brain.core.store.reading import snapshot

HOSTED_SECONDS, LOCAL_SECONDS, CHANNEL_SECONDS = 45, 240, 15
_LINK = {"telegram": "wolfeel setup", "whatsapp": "wolfeel link whatsapp", "slack": "wolfeel link slack"}


async def model(patient: Patient) -> AsyncIterator[Finding]:
    chosen, started = replace(resolve(patient.settings), retries=0), time.monotonic()
    if chosen.provider is BUILT_IN:
        if not (chosen.id and local_choices.named(chosen.id).weights(patient.home.models)):
            raise Problem(f"{chosen.name} is not downloaded. Run `wolfeel setup`, or send it a first message.")
        if patient.server:
            yield Finding("ok", f"{chosen.name} is downloaded. Beside a server it is not tried, to spare the memory.")
            return
    seconds = LOCAL_SECONDS if chosen.local else HOSTED_SECONDS
    request = Request(system="Be brief.", messages=[Message("user", (Text("Say OK."),))])
    models = Models(patient.settings)
    try:
        async with asyncio.timeout(seconds):
            await models.complete(chosen, request)
    except TimeoutError:
        raise Problem(f"{chosen.name} did not answer in {seconds} s. Check its server, or choose another.") from None
    finally:
        await models.close()
    yield Finding("ok", f"{chosen.name} answered in {time.monotonic() - started:.1f} s.")


async def channel(name: str, patient: Patient) -> AsyncIterator[Finding]:
    platform = next(platform for platform in PLATFORMS if platform.name == name)
    if not platform.is_set_up(patient.settings, patient.home):
        yield Finding("absent", f"Not set up. `{_LINK[name]}` adds it.")
        return
    network.check()
    try:
        async with asyncio.timeout(CHANNEL_SECONDS):
            found, listed = await {"telegram": _telegram, "whatsapp": _whatsapp, "slack": _slack}[name](patient)
    except (TimeoutError, SendLater, MaybeSent, Undeliverable) as failure:
        why = str(failure).rstrip(".") or f"No answer in {CHANNEL_SECONDS} s"
        raise Problem(f"{why}. Check the network, and {name.upper()}_API_URL if you set it.") from None
    if not (listed or _paired(patient, name)):
        setting = f"{name.upper()}_ALLOWED_USERS"
        raise Problem(f"{setting} is not set and nobody is paired, so nobody is answered. Run `{_LINK[name]}`.")
    state = patient.server["channels"].get(name) if patient.server else "connected"
    if state is None:
        yield Finding("warning", f"{found} The running server started without it: restart that.")
    elif state == "connecting":
        yield Finding("warning", f"{found} The running server is still connecting: look again in a minute.")
    elif state != "connected":
        yield Finding("failure", f"The running server says: {state} If you have changed a setting, restart it.")
    else:
        yield Finding("ok", found)
    if name == "whatsapp":
        from channels.whatsapp import age

        if (built := age.built_at()) and (days := int((time.time() - built) / age.DAY)) >= age.WARN_DAYS:
            yield Finding("warning", f"The client is {days} days old, and will soon be refused. Run `{age.UPGRADE}`.")


async def server(patient: Patient) -> AsyncIterator[Finding]:
    if patient.server and patient.server["fault"]:
        yield Finding("failure", patient.server["fault"])
    elif patient.server:
        yield Finding("ok", f"Running as process {patient.server['pid']}.")
    elif any(p.is_set_up(patient.settings, patient.home) for p in PLATFORMS if p.name != TERMINAL):
        yield Finding("absent", "Not running. Start it with `wolfeel`, or for good with `wolfeel service install`.")
    else:
        yield Finding("absent", "Not running. `wolfeel chat` needs none, but `wolfeel serve` needs a channel.")


async def _telegram(patient: Patient) -> tuple[str, object]:
    from channels.telegram.api import Api, BadToken
    from channels.telegram.polling import WRONG_TOKEN
    from channels.telegram.settings import TELEGRAM_ALLOWED_USERS, TELEGRAM_API_URL, TELEGRAM_BOT_TOKEN

    api = Api(patient.settings[TELEGRAM_BOT_TOKEN], patient.settings[TELEGRAM_API_URL])
    try:
        me, webhook = await api.call("getMe"), await api.call("getWebhookInfo")
    except BadToken:
        raise Problem(WRONG_TOKEN) from None
    finally:
        await api.close()
    if webhook["url"]:
        raise Problem("This bot's messages go to a webhook. Remove it with deleteWebhook, or make a new bot.")
    return f"Telegram knows the bot as @{me['username']}.", patient.settings[TELEGRAM_ALLOWED_USERS]


async def _slack(patient: Patient) -> tuple[str, object]:
    from channels.slack.api import Api
    from channels.slack.channel import SlackChannel
    from channels.slack.settings import SLACK_API_URL, SLACK_APP_TOKEN, SLACK_BOT_TOKEN

    settings = patient.settings
    owners = SlackChannel(settings, patient.home).owners
    api = Api(settings[SLACK_BOT_TOKEN], settings[SLACK_APP_TOKEN], settings[SLACK_API_URL])
    async with contextlib.aclosing(api):
        me = await api.identify()
        await api.open_socket()  # The address is not used, so no event comes this way.
    return f"Both tokens work, in {me['team']}.", owners


async def _whatsapp(patient: Patient) -> tuple[str, object]:
    """A second connection would throw the server's off, so only a running server can say more."""
    from channels.whatsapp.folder import Folder
    from channels.whatsapp.settings import WHATSAPP_ALLOWED_USERS

    folder, owners = Folder(patient.home.root), patient.settings[WHATSAPP_ALLOWED_USERS]
    if not (folder.number() and folder.session.exists()):
        raise Problem("No phone is linked. Run `wolfeel link whatsapp`.")
    unproven = "" if patient.server else " Only a running server can tell whether the link still holds."
    return f"Linked to +{folder.number()}.{unproven}", owners or folder.number()


def _paired(patient: Patient, name: str) -> bool:
    with contextlib.suppress(sqlite3.DatabaseError), snapshot(patient.home.journal) as journal:
        return bool(journal.execute("SELECT 1 FROM owners WHERE channel = ? AND paired", (name,)).fetchall())
    return False
