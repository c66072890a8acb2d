"""Creates the app, pairs its owner, and checks both for `wolfeel doctor`."""

import asyncio
import contextlib
import re
from collections.abc import Mapping

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.phrases import phrase
from brain.core.base.settings import Setting, Settings
from brain.core.chat import owners, received
from brain.core.chat.channel import Channel, Incoming, MaybeSent, Outgoing, SendLater, Undeliverable
from brain.core.safety.secrets import Secrets
from brain.core.store import conversations
from brain.core.store.database import Journal, Tx
from channels.manifest import Checked
from channels.setup.guide import Guide, ask, done, heading, proven, say, warn
from channels.slack.api import Api
from channels.slack.app import create_app_link
from channels.slack.channel import SlackChannel
from channels.slack.settings import SLACK_ALLOWED_USERS, SLACK_API_URL, SLACK_APP_TOKEN, SLACK_BOT_TOKEN

_WHERE = {
    SLACK_BOT_TOKEN: (
        "Bot token",
        "Open Install App, install it to your workspace, and copy the Bot User OAuth Token.",
    ),
    SLACK_APP_TOKEN: (
        "App-level token",
        "Open Basic Information, and under App-Level Tokens generate one with the scope connections:write.",
    ),
}


def link(guide: Guide) -> bool:
    settings, before = guide.settings, guide.settings.raw(SLACK_BOT_TOKEN.name)
    heading("Slack")
    if not before:
        say(f"Open this link, pick your workspace, and create the app:\n\n{create_app_link()}\n")
    try:
        bot_token = _ask_for(settings, SLACK_BOT_TOKEN)
        app_token = bot_token and _ask_for(settings, SLACK_APP_TOKEN)
    except EOFError:
        raise Problem(
            "Slack needs SLACK_BOT_TOKEN and SLACK_APP_TOKEN. Run `wolfeel link slack` in a terminal."
        ) from None
    if not app_token:
        say("Skipped. `wolfeel link slack` adds it whenever you like.")
        return False
    # Together, since one token alone would be reported as a fault at every start.
    guide.keep(SLACK_BOT_TOKEN.name, bot_token)
    guide.keep(SLACK_APP_TOKEN.name, app_token)
    guide.keep_as_set(SLACK_API_URL.name, SLACK_ALLOWED_USERS.name)
    paired = guide.is_paired("slack") and bot_token == before
    if not (settings[SLACK_ALLOWED_USERS] or paired):
        asyncio.run(_pair(guide.home, settings))
    done("Slack is linked. If Wolfeel is running, restart it.")
    return True


def _ask_for(settings: Settings, setting: Setting[str]) -> str:
    """A token that Slack accepts, or "" if the owner skips it."""
    name, where = _WHERE[setting]
    known = settings.raw(setting.name)
    if not known:
        say(where)
    token = ask(f"{name} (Enter {'keeps the one that is set' if known else 'skips Slack'})", hidden=True) or known
    address = settings[SLACK_API_URL]
    token, _ = proven(token, lambda typed: _prove(setting, typed, address), f"{name} (Enter skips Slack)")
    return token


async def _prove(setting: Setting[str], token: str, address: str) -> None:
    try:
        setting.parse(token)
    except ValueError as error:
        raise Problem(f"{setting.name} {error}.") from None
    async with contextlib.aclosing(Api(token, token, address)) as api:
        try:
            if setting is SLACK_BOT_TOKEN:
                done(f"Found the app in {(await api.identify())['team']}.")
            else:
                await api.open_socket()
        except (SendLater, MaybeSent) as failure:
            raise Problem(f"{failure}. Check the network, and SLACK_API_URL if you set it.") from None


async def check(settings: Settings, home: Home, serving: bool) -> Checked:
    listed = SlackChannel(settings, home).owners  # It says which token is missing.
    api = Api(settings[SLACK_BOT_TOKEN], settings[SLACK_APP_TOKEN], settings[SLACK_API_URL])
    async with contextlib.aclosing(api):
        me = await api.identify()
        await api.open_socket()  # The address is not used, so no event comes this way.
    return Checked(f"Both tokens work, in {me['team']}.", listed)


async def _pair(home: Home, settings: Settings) -> None:
    channel = SlackChannel(settings, home)
    async with (journal := Journal(home.journal, Secrets(home, settings).mask)):
        code = await journal.step(owners.new_pairing_code)
        issued = max(await journal.step(owners.pairing_deadlines))
        host = _PairingHost(journal, channel, code)
        listening = asyncio.create_task(channel.run(host))
        try:
            async with asyncio.timeout(owners.PAIRING_SECONDS):
                # A running server may be the one that gets the code, so the journal is asked.
                while not host.paired and issued in await journal.step(owners.pairing_deadlines):
                    if (await asyncio.wait([listening], timeout=0.2))[0]:
                        listening.result()
            if host.paired:
                with contextlib.suppress(SendLater, MaybeSent, Undeliverable):
                    said = phrase("Paired. Write to me here whenever you like; !help lists the commands.")
                    await channel.send(host.paired, Outgoing(text=channel.render(said)[0]))
        except TimeoutError:
            raise Problem("The code expired before anybody sent it. Run `wolfeel link slack` for a new one.") from None
        finally:
            listening.cancel()
            await asyncio.gather(listening, return_exceptions=True)
            await channel.close()


class _PairingHost:
    """Stands in for the core, and hears nothing but the code."""

    def __init__(self, journal: Journal, channel: Channel, code: str) -> None:
        self._journal = journal
        self._channel = channel
        self._code = code
        self.commands: Mapping[str, str] = {}
        self.paired: Chat | None = None

    async def accept(self, *messages: Incoming) -> None:
        for message in messages:
            if not message.group and not message.forwarded_from:
                await self._journal.step(self._try, message)

    def _try(self, tx: Tx, message: Incoming) -> None:
        code = re.sub(r"(?i)\A\W*pair\b", "", message.text)  # pasted text may keep its formatting
        if owners.pair(tx, self._channel, message.sender, code):
            # The server then reads this chat from here on, and takes the code for a repeat.
            conversations.note_chat(tx, message.chat, group=False)
            received.add(tx, message)
            self.paired = message.chat

    def up(self) -> None:
        if self._code:
            say(f"In Slack, open Wolfeel under Apps and send it this message: !pair {self._code}")
            say(f"It works once, for {owners.PAIRING_SECONDS // 60} minutes, and whoever sends it owns this agent.")
        self._code = ""

    def down(self, why: str, *, needs_owner: bool = False) -> None:
        warn(why)

    async def recall(self, name: str) -> str:
        return ""

    async def remember(self, name: str, value: str) -> None:
        if not await self._journal.step(Tx.recall, key := f"{self._channel.name}.{name}"):
            await self._journal.step(Tx.remember, key, value)

    async def is_owner(self, user: str) -> bool:
        return False

    async def known_chats(self) -> list[Chat]:
        return []

    async def busy(self, chat: Chat) -> bool:
        return False

    async def moved(self, old_id: str, new_id: str) -> None: ...

    async def tell_owner(self, markdown: str) -> None: ...
