"""The WhatsApp channel. neonize runs in a child process, and is never imported here."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.chat.channel import (
    Attachment,
    Capabilities,
    Channel,
    ChatGone,
    Host,
    MaybeSent,
    Media,
    Outgoing,
    SendLater,
    Undeliverable,
)
from channels.whatsapp import age, markup
from channels.whatsapp.connection import Connection
from channels.whatsapp.folder import Folder, RecentIds
from channels.whatsapp.intake import Intake
from channels.whatsapp.process import FAILURES
from channels.whatsapp.settings import WHATSAPP_ALLOWED_USERS

TEXT_LIMIT = 4096 - 64  # WhatsApp takes more, but folds it away behind "Read more"
MAX_FILE = 100 * 2**20  # neonize holds a file in memory several times over
# Later than these, WhatsApp confirms an edit or a deletion and phones ignore it.
EDIT_SECONDS = 14 * 60
DELETE_SECONDS = 48 * 3600


class WhatsAppChannel(Channel):
    name = "whatsapp"
    capabilities = Capabilities(
        max_file_bytes=MAX_FILE, chat_interval=1, group_interval=3, overall_per_second=5, typing_seconds=10
    )

    def __init__(self, settings: Settings, home: Home) -> None:
        self._settings = settings
        self._folder = Folder(home.root)
        self._connection = Connection(self._folder)
        self._sent = RecentIds(self._folder.root / "sent")
        self._host: Host | None = None
        self.owners: Sequence[str] = ()
        self.read_owners()

    def read_owners(self) -> None:
        linked = self._folder.number()
        self.owners = self._settings[WHATSAPP_ALLOWED_USERS] or ([linked] if linked else [])

    async def run(self, host: Host) -> None:
        self._host = host
        intake = Intake(host, self._settings, self._folder, self._connection, self._sent)
        intake.wake()
        intake.tasks.start(age.warn_in_time(host, self._connection.ready))
        try:
            await self._connection.keep(host, intake.wake)
        finally:
            await intake.tasks.close()

    def render(self, markdown: str) -> list[str]:
        return markup.render(markdown, TEXT_LIMIT)

    async def send(self, chat: Chat, message: Outgoing) -> str:
        await self._check(chat)
        if message.media:
            return await self._send_file(chat, message.media, message.text)
        return await self._post("say", chat, text=message.text)

    async def edit(self, chat: Chat, message_id: str, message: Outgoing) -> None:
        await self._check(chat)
        if self._sent.age(message_id) > EDIT_SECONDS:
            raise Undeliverable("WhatsApp lets a message be edited for 15 minutes only.")
        await self._post("edit", chat, message_id=message_id, text=message.text)

    async def delete(self, chat: Chat, message_id: str) -> None:
        await self._check(chat)
        if chat.id != self._folder.number() and self._sent.age(message_id) > DELETE_SECONDS:
            raise Undeliverable("WhatsApp lets an account delete only its own messages, for two days.")
        await self._post("delete", chat, message_id=message_id)

    async def typing(self, chat: Chat) -> None:
        if chat.id != self._folder.number():  # the chat with oneself shows none
            await self._check(chat)
            await self._connection.call("typing", chat=chat.id)

    async def download(self, attachment: Attachment, target: Path) -> None:
        if attachment.size > MAX_FILE:
            raise Problem("Files over 100 MB are not taken from WhatsApp. Send a smaller one, or a link to it.")
        await self._connection.ready.wait()
        await self._connection.call("download", 300, reference=attachment.reference, target=str(target))

    async def _check(self, chat: Chat) -> None:
        """The account may be the owner's own, so nothing ever goes to one of their contacts."""
        if not self._host:
            raise SendLater("WhatsApp has not started")
        if not chat.id.endswith("@g.us") and not await self._host.is_owner(chat.id):
            raise ChatGone(f"{chat.id} is no owner, and I write to nobody else on WhatsApp.")

    async def _send_file(self, chat: Chat, media: Media, caption: str) -> str:
        described = {"path": str(media.path), "kind": media.kind, "name": media.name, "seconds": media.seconds}
        try:
            prepared = await self._connection.call("upload", 600, caption=caption, **described)
        except MaybeSent as failure:
            raise SendLater(str(failure)) from None  # an upload alone shows nothing
        message_id = await self._post("post", chat, message=prepared["message"])
        if caption and not prepared["captioned"]:
            try:
                await self._post("say", chat, text=caption)
            except FAILURES as failure:
                raise MaybeSent(str(failure)) from None
        return message_id

    async def _post(self, verb: str, chat: Chat, **arguments: object) -> str:
        message_id: str = await self._connection.call(verb, chat=chat.id, **arguments)
        with contextlib.suppress(OSError):  # the message has left, whatever the disk says
            self._sent.add(message_id)
        return message_id
