"""The Telegram channel."""

import asyncio
from pathlib import Path
from typing import Any

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.media_types import BYTES, media_type
from brain.core.base.settings import Settings
from brain.core.chat.channel import (
    Attachment,
    Button,
    Capabilities,
    Channel,
    Host,
    Media,
    Outgoing,
    SendLater,
    Undeliverable,
)
from channels.telegram import markup
from channels.telegram.api import Api, BadToken, Json, Refused
from channels.telegram.library import InputFile
from channels.telegram.polling import Poller
from channels.telegram.settings import TELEGRAM_ALLOWED_USERS, TELEGRAM_API_URL, TELEGRAM_BOT_TOKEN
from channels.telegram.updates import Translator

TEXT_LIMIT = 4096 - 64
DRAFT_TAIL = 16_000  # a draft shows only the end, and is rendered on the event loop each second
MAX_PHOTO = 10 * 2**20
ROW_LETTERS = 30  # longer labels are cut off when buttons share a row
_NO_PREVIEW = {"is_disabled": True}


class TelegramChannel(Channel):
    name = "telegram"
    capabilities = Capabilities(
        max_file_bytes=50 * 2**20,
        max_buttons=12,
        chat_interval=1,
        group_interval=3,
        overall_per_second=30,
        typing_seconds=5,
        preview_interval=1,
    )

    def __init__(self, settings: Settings, home: Home) -> None:
        if not (token := settings[TELEGRAM_BOT_TOKEN]):
            raise Problem("TELEGRAM_BOT_TOKEN is not set. Make a bot with @BotFather, then run `wolfeel`.")
        self.owners = settings[TELEGRAM_ALLOWED_USERS]
        self._api = Api(token, settings[TELEGRAM_API_URL])
        self._translator = Translator()

    async def run(self, host: Host) -> None:
        await Poller(self._api, self._translator, host).run()

    async def close(self) -> None:
        await self._api.close()

    def render(self, markdown: str) -> list[str]:
        return markup.render(markdown, TEXT_LIMIT)

    async def send(self, chat: Chat, message: Outgoing) -> str:
        arguments = {**_address(chat), "reply_markup": _keyboard(message.buttons)}
        if message.media:
            sent = await self._send_file(message.media, message.text, arguments)
        else:
            sent = await self._write("sendMessage", "text", message.text, link_preview_options=_NO_PREVIEW, **arguments)
        self._translator.sent(chat, message_id := str(sent["message_id"]))
        return message_id

    async def edit(self, chat: Chat, message_id: str, message: Outgoing) -> None:
        arguments: Json = {"chat_id": chat.id, "message_id": message_id, "reply_markup": _keyboard(message.buttons)}
        try:
            await self._write("editMessageText", "text", message.text, link_preview_options=_NO_PREVIEW, **arguments)
        except Refused as refusal:
            if not refusal.about("not modified"):
                raise

    async def delete(self, chat: Chat, message_id: str) -> None:
        try:
            await self._api.call("deleteMessage", chat_id=chat.id, message_id=message_id)
        except Refused as refusal:
            if not refusal.about("message to delete not found"):
                raise

    async def typing(self, chat: Chat) -> None:
        await self._api.call("sendChatAction", action="typing", **_address(chat))

    async def draft(self, chat: Chat, markdown: str, reply: int) -> bool:
        if chat.id.startswith("-"):
            return False  # groups have no drafts
        try:
            for part in self.render(markdown[-DRAFT_TAIL:])[-1:]:
                # Without `can_stop`, Android's send button is dead for as long as the draft shows.
                await self._write("sendMessageDraft", "text", part, draft_id=reply, can_stop=True, **_address(chat))
        except (Undeliverable, BadToken):  # a server without the method answers as it does to a wrong token
            return False
        return True

    async def download(self, attachment: Attachment, target: Path) -> None:
        try:
            data = await self._api.fetch(attachment.reference)
        except Refused as refusal:
            if refusal.about("too big"):
                raise Problem("Telegram gives bots no file over 20 MB. Send a smaller one, or a link to it.") from None
            if refusal.about("temporarily unavailable"):
                raise SendLater(str(refusal)) from None
            raise Problem(f"{refusal} Send the file again.") from None
        await asyncio.to_thread(target.write_bytes, data)

    async def _write(self, method: str, field: str, html: str, **arguments: Any) -> Any:
        seconds = 120 if field == "caption" else 30  # Telegram processes a file before it answers
        try:
            return await self._api.call(method, seconds, parse_mode="HTML", **{field: html}, **arguments)
        except Refused as refusal:
            if not refusal.about("entities", "entity_", "url"):
                raise
        return await self._api.call(method, seconds, **{field: markup.plain_text(html)}, **arguments)

    async def _send_file(self, media: Media, caption: str, arguments: Json) -> Any:
        try:
            data = await asyncio.to_thread(media.path.read_bytes)
        except OSError as error:
            raise Undeliverable(f"{media.name} cannot be read ({error.strerror}). Ask for it again.") from None
        if not data:
            raise Undeliverable(f"{media.name} is empty, and Telegram takes no empty file.")
        file = InputFile(data, media.name)
        file.mimetype = media_type(media.name) or BYTES  # The library would ask the machine's table.
        field = "photo" if media.kind == "image" else media.kind
        if field != "document" and not (field == "photo" and len(data) > MAX_PHOTO):
            shown: Json = {field: file, "duration": round(media.seconds) or None}
            try:
                return await self._write(f"send{field.title()}", "caption", caption, **shown, **arguments)
            except Refused:
                # An odd shape or format, or a privacy setting. Telegram must not turn the document back into media.
                arguments = {**arguments, "disable_content_type_detection": True}
        return await self._write("sendDocument", "caption", caption, document=file, **arguments)


def _address(chat: Chat) -> Json:
    return {"chat_id": chat.id, "message_thread_id": chat.thread or None}


def _keyboard(buttons: tuple[Button, ...]) -> Json | None:
    if not buttons:
        return None
    keys = [{"text": button.label, "callback_data": button.data} for button in buttons]
    one_row = len(keys) <= 5 and len(keys) * max(len(button.label) for button in buttons) <= ROW_LETTERS
    return {"inline_keyboard": [keys] if one_row else [[key] for key in keys]}
