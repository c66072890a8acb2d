"""The Slack channel."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from brain.core.base.chats import Chat
from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.chat.channel import Attachment, Button, Capabilities, Channel, Host, Outgoing
from channels.slack import files, markup
from channels.slack.api import Api, BadToken, Json, Refused
from channels.slack.connection import listen
from channels.slack.events import SLASH
from channels.slack.settings import SLACK_ALLOWED_USERS, SLACK_API_URL, SLACK_APP_TOKEN, SLACK_BOT_TOKEN

# A markdown block takes 12,000 characters, but Slack refuses a message that grows much past that in translation.
TEXT_LIMIT = 8000
SECTION_LIMIT = 3000
LABEL_LIMIT = 75
_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")


class SlackChannel(Channel):
    name = "slack"
    # Edits are limited to about 50 a minute for the whole app.
    capabilities = Capabilities(
        max_file_bytes=files.MAX_BYTES, max_buttons=25, chat_interval=1, preview_interval=1.5, command_prefix="!"
    )

    def __init__(self, settings: Settings, home: Home) -> None:
        for token in (SLACK_BOT_TOKEN, SLACK_APP_TOKEN):
            if not settings[token]:
                raise Problem(f"{token.name} is not set, and Slack needs both tokens. Run `wolfeel link slack`.")
        self.owners: Sequence[str] = settings[SLACK_ALLOWED_USERS]
        self._api = Api(settings[SLACK_BOT_TOKEN], settings[SLACK_APP_TOKEN], settings[SLACK_API_URL])
        self._host: Host | None = None

    async def run(self, host: Host) -> None:
        self._host = host
        await listen(self._api, host, self.owners)

    async def close(self) -> None:
        await self._api.aclose()

    def render(self, markdown: str) -> list[str]:
        return markup.render(markdown, TEXT_LIMIT)

    async def send(self, chat: Chat, message: Outgoing) -> str:
        with self._watching_the_token():
            channel, thread = await self._api.conversation(chat.id), chat.thread or None
            if not message.media:
                previews = {"unfurl_links": False, "unfurl_media": False}
                return await self._write("chat.postMessage", message, channel=channel, thread_ts=thread, **previews)
            file = await files.upload(self._api, message.media)
            await self._api.call(
                "files.completeUploadExternal",
                files=json.dumps([{"id": file, "title": markup.label(message.media.name)}]),
                channel_id=channel,
                thread_ts=thread,
                **_caption(message.text),
            )
            return file

    async def edit(self, chat: Chat, message_id: str, message: Outgoing) -> None:
        with self._watching_the_token():
            await self._write("chat.update", message, channel=await self._api.conversation(chat.id), ts=message_id)

    async def delete(self, chat: Chat, message_id: str) -> None:
        if message_id.startswith(SLASH):
            return
        try:
            await self._api.call("chat.delete", channel=await self._api.conversation(chat.id), ts=message_id)
        except Refused as refusal:
            if refusal.code != "message_not_found":
                raise

    async def download(self, attachment: Attachment, target: Path) -> None:
        await files.download(self._api, attachment, target)

    async def _write(self, method: str, message: Outgoing, **arguments: Any) -> str:
        plain, buttons = markup.mrkdwn(message.text, SECTION_LIMIT), _actions(message.buttons)
        # Beside blocks, `text` is what notifications and screen readers get.
        arguments |= {"text": "".join(plain[:1]), "parse": "none", "link_names": False}
        try:
            blocks: list[Json] = [{"type": "markdown", "text": message.text}]
            sent = await self._api.call(method, blocks=blocks + buttons, **arguments)
        except Refused as refusal:
            if refusal.code not in _BAD_BLOCKS:
                raise
            blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}} for text in plain]
            sent = await self._api.call(method, blocks=blocks + buttons, **arguments)
        return str(sent["ts"])

    @contextlib.contextmanager
    def _watching_the_token(self) -> Iterator[None]:
        """The socket has a token of its own, and stays open when the bot's is revoked."""
        try:
            yield
        except BadToken as failure:
            if self._host:
                self._host.down(str(failure), needs_owner=True)
            raise


def _caption(part: str) -> Json:
    pieces = markup.mrkdwn(part, SECTION_LIMIT)
    if not re.search(r"://|\w\.[^\W\d]{2}", part):
        return {"initial_comment": "".join(pieces) or None}
    # An upload cannot turn previews off, and Slack would fetch the address. In plain text it is no link.
    blocks = [{"type": "section", "text": {"type": "plain_text", "text": text}} for text in pieces]
    return {"blocks": json.dumps(blocks)}


def _actions(buttons: tuple[Button, ...]) -> list[Json]:
    elements = [
        {
            "type": "button",
            "action_id": f"choice-{number}",
            "text": {"type": "plain_text", "text": markup.label(button.label)[:LABEL_LIMIT] or "…", "emoji": False},
            "value": button.data,
        }
        for number, button in enumerate(buttons)
    ]
    return [{"type": "actions", "elements": elements}] if elements else []
