"""Long polling that confirms an update to Telegram only after the core has committed it."""

import asyncio
import contextlib
import logging
import re
import time

from brain.core.base.errors import Problem
from brain.core.base.phrases import duration, phrase
from brain.core.base.tasks import Tasks, backoff
from brain.core.chat.channel import Host, Incoming, MaybeSent, SendLater, Undeliverable
from channels.telegram.api import Api, BadToken, Conflict, Json
from channels.telegram.updates import KINDS, Translator

log = logging.getLogger(__name__)

POLL_SECONDS = 50
MENU_DELAY = 1  # the first answer goes first
KEPT_SECONDS = 24 * 3600  # for which Telegram keeps what was not fetched
NOTE_SECONDS = 3600  # how often the time of the latest poll is stored
CONFLICT_QUIET = 3600  # two pollers take turns at failing; the owner hears of it once
WRONG_TOKEN = (
    "Telegram does not accept TELEGRAM_BOT_TOKEN. Copy it again from @BotFather (/mybots, API Token), "
    "and check TELEGRAM_API_URL if you set it."
)
_OTHER_POLLER = (
    "Another program is reading this Telegram bot's messages (409). Stop it, "
    "or revoke the token in @BotFather and put the new one in TELEGRAM_BOT_TOKEN."
)
_WEBHOOK = (
    "This Telegram bot's messages go to a webhook (409). Remove it with the Bot API's deleteWebhook, "
    "or make a new bot in @BotFather and put its token in TELEGRAM_BOT_TOKEN."
)
_FAILURES = (SendLater, MaybeSent, Undeliverable)


class Poller:
    def __init__(self, api: Api, translator: Translator, host: Host) -> None:
        self._api = api
        self._translator = translator
        self._host = host
        self._tasks = Tasks()
        self._connected = False
        self._wait = 0
        self._noted_at = 0.0
        self._last_conflict: float | None = None

    async def run(self) -> None:
        offset, pauses = None, backoff(longest=15)
        try:
            while True:
                try:
                    updates = await self._poll(offset)
                except BadToken:
                    raise Problem(WRONG_TOKEN) from None
                except _FAILURES as failure:
                    await self._report(failure)
                    await asyncio.sleep(getattr(failure, "seconds", None) or next(pauses))
                    continue
                if not self._connected:
                    self._connected, pauses = True, backoff(longest=15)
                    self._host.up()
                    await self._tell_of_gap()
                await self._hand_over(updates)
                if abs(time.time() - self._noted_at) > NOTE_SECONDS:
                    self._noted_at = time.time()
                    await self._host.remember("heard", str(self._noted_at))
                # Telegram numbers updates afresh after an idle week, so an offset is dropped once it is confirmed.
                offset = updates[-1]["update_id"] + 1 if updates else None
        finally:
            await self._tasks.close()

    async def _poll(self, offset: int | None) -> list[Json]:
        if not self._translator.me:
            self._translator.me = await self._api.call("getMe")
            self._tasks.start(self._set_menu())
        wait, self._wait = self._wait, POLL_SECONDS
        updates: list[Json] = await self._api.call(
            "getUpdates", wait + 15, offset=offset, timeout=wait, allowed_updates=KINDS
        )
        return updates

    async def _tell_of_gap(self) -> None:
        self._noted_at = float(await self._host.recall("heard") or 0)
        if self._noted_at and (away := time.time() - self._noted_at) > KEPT_SECONDS:
            notice = phrase(
                "I was away from Telegram for {time}, and it keeps messages for one day only. "
                "If something that you wrote gets no answer, send it again.",
                time=duration(away),
            )
            await self._host.tell_owner(notice)

    async def _report(self, failure: Exception) -> None:
        self._connected = False
        # A quick answer shows that the network is back. Only a long poll shows that another poller has stopped.
        self._wait = POLL_SECONDS if isinstance(failure, Conflict) else 0
        if not isinstance(failure, Conflict):
            self._host.down(f"{str(failure).rstrip('.')}. Check the network; Wolfeel keeps trying.")
            return
        is_new = self._last_conflict is None or time.monotonic() - self._last_conflict > CONFLICT_QUIET
        self._last_conflict = time.monotonic()
        why = _WEBHOOK if "webhook" in str(failure).lower() else _OTHER_POLLER
        self._host.down(why, needs_owner=is_new)
        if is_new:  # sending still works
            await self._host.tell_owner(phrase("I may miss what you write here. {why}", why=why))

    async def _hand_over(self, updates: list[Json]) -> None:
        batch: list[Incoming] = []
        for update in updates:
            match update:
                case {"message": {"migrate_to_chat_id": new, "chat": {"id": old}}} | {
                    "message": {"migrate_from_chat_id": old, "chat": {"id": new}}
                }:
                    await self._host.accept(*batch)  # while the core still knows the old id
                    batch.clear()
                    await self._host.moved(str(old), str(new))
                case {"my_chat_member": {"new_chat_member": {"status": "member" | "administrator"}}}:
                    self._host.up()
                case _ if message := self._translator.translate(update):
                    batch.append(message)
        if batch:
            await self._host.accept(*batch)
        for update in updates:
            if query := update.get("callback_query"):
                self._tasks.start(self._stop_spinner(query.get("id")))

    async def _stop_spinner(self, query_id: str) -> None:
        with contextlib.suppress(*_FAILURES):  # a late answer is refused, and the press counts all the same
            await self._api.call("answerCallbackQuery", callback_query_id=query_id)

    async def _set_menu(self) -> None:
        commands = [
            {"command": name, "description": description[:256] or name}
            for name, description in self._host.commands.items()
            if re.fullmatch("[a-z0-9_]{1,32}", name)
        ]
        for pause in backoff(MENU_DELAY, 600):
            await asyncio.sleep(pause)
            try:
                await self._api.call("setMyCommands", commands=commands[:100])
            except (SendLater, MaybeSent):
                continue
            except Undeliverable as failure:
                log.warning("The command menu was not set: %s", failure)
            return
