"""Telegram's updates as the core's messages."""

import logging
import re
import time
import zlib
from collections import OrderedDict, deque

from brain.core.base.chats import Chat
from brain.core.chat.channel import Incoming, Quote
from channels.markup.blocks import utf16_length
from channels.telegram import content, rich
from channels.telegram.api import Json

log = logging.getLogger(__name__)

KINDS = [
    "message",
    "edited_message",
    "callback_query",
    "message_reaction",
    "my_chat_member",
    "stopped_message_generation",
]
EDIT_SECONDS = 48 * 3600  # later, nobody can edit a message, though a reaction is still reported as an edit
PROBABLY_SPLIT = 3900  # apps cut a long paste at a word or line before 4096
_NOT_AN_OWNER = "someone"
_NOTICES = (
    "new_chat_", "left_chat_", "delete_chat_", "group_chat_", "supergroup_chat_", "migrate_", "pinned_",
    "forum_topic_", "general_forum_", "video_chat_", "message_auto_delete_", "write_access_", "boost_added",
    "chat_background_", "chat_owner_", "proximity_", "checklist_tasks_", "poll_option_", "connected_website",
)  # fmt: skip


class Translator:
    def __init__(self) -> None:
        self.me: Json = {}
        self._addressed_albums: deque[str] = deque(maxlen=20)
        self._threads: OrderedDict[tuple[str, str], str] = OrderedDict()

    def sent(self, chat: Chat, message_id: str) -> None:
        """A reaction names neither the topic nor the author of its message, so recent ones are remembered."""
        self._threads[chat.id, message_id] = chat.thread
        if len(self._threads) > 1000:
            self._threads.popitem(last=False)

    def translate(self, update: Json) -> Incoming | None:
        try:
            match update:
                case {"message": message}:
                    return self._message(message)
                # A live location edits itself as it moves.
                case {"edited_message": message} if "edit_date" in message and "location" not in message:
                    editable = message["edit_date"] - message["date"] < EDIT_SECONDS
                    return self._message(message, edited=True) if editable else None
                case {"stopped_message_generation": stop}:
                    return _stop(stop)
                case {"callback_query": query} if "message" in query and "data" in query:
                    return self._press(query)
                case {"message_reaction": reaction} if "user" in reaction:
                    return self._reaction(reaction, update["update_id"])
        except Exception:
            log.exception("Telegram update %s could not be read", update.get("update_id"))
            return _unreadable(update)
        return None

    def _message(self, message: Json, edited: bool = False) -> Incoming | None:
        if any(field.startswith(_NOTICES) for field in message):
            return None
        sender = message.get("sender_chat") or message["from"]
        message_id, text, files = str(message["message_id"]), content.text(message), content.attachments(message)
        version = f":edit:{message['edit_date']}:{zlib.crc32(repr((text, files)).encode())}" if edited else ""
        long = utf16_length(message.get("text", "")) >= PROBABLY_SPLIT
        group = _group(message)
        return Incoming(
            chat=_chat(message),
            id=message_id + version,
            sender=str(sender["id"]),
            sender_name=content.name(sender),
            sent_at=message["edit_date" if edited else "date"],
            text=self._without_my_name(text),
            attachments=files,
            quote=self._quote(message),
            forwarded_from=_origin(message),
            edit_of=message_id if edited else "",
            more_follows=not edited and (long or "media_group_id" in message),
            group=group,
            addressed=not group or self._addressed(message),
        )

    def _without_my_name(self, text: str) -> str:
        mine = rf"@{re.escape(self.me['username'])}\b"
        return re.sub(rf"\A(?:(/\w+){mine}|{mine}[\s,:]+(?=\S))", r"\1", text, count=1, flags=re.IGNORECASE)

    def _addressed(self, message: Json) -> bool:
        mine, album = "@" + self.me["username"].lower(), message.get("media_group_id")
        addressed = _replied_to(message).get("from", {}).get("id") == self.me["id"] or album in self._addressed_albums
        for entity, words in content.entities(message):
            if entity["type"] == "bot_command" and entity["offset"] == 0:
                return "@" not in words or words.lower().endswith(mine)
            addressed |= entity["type"] == "mention" and words.lower() == mine
            addressed |= entity.get("user", {}).get("id") == self.me["id"]
        for part in rich.parts(message.get("rich_message")):
            addressed |= "@" + part.get("username", "").lower().removeprefix("@") == mine
            addressed |= part.get("user", {}).get("id") == self.me["id"]
        if addressed and album:
            self._addressed_albums.append(album)  # only one piece has the caption
        return addressed

    def _quote(self, message: Json) -> Quote | None:
        chosen = message.get("quote", {}).get("text", "")
        if elsewhere := message.get("external_reply"):
            name, files = _author(elsewhere["origin"]), content.attachments(elsewhere)
            return Quote(id="", text=chosen, sender=_NOT_AN_OWNER, sender_name=name, attachments=files)
        if not (quoted := _replied_to(message)):
            return None
        author, origin = quoted.get("sender_chat") or quoted.get("from") or {}, _origin(quoted)
        sender = _NOT_AN_OWNER if origin or not author else str(author["id"])
        if sender == str(self.me["id"]):
            sender = ""
        name, files = origin or content.name(author), content.attachments(quoted)
        text = chosen or " ".join([*(f"[{file.kind}: {file.name}]" for file in files), content.text(quoted)]).strip()
        return Quote(id=str(quoted["message_id"]), text=text, sender=sender, sender_name=name, attachments=files)

    def _press(self, query: Json) -> Incoming:
        card = query["message"]
        return Incoming(
            chat=_chat(card),
            id=f"press:{query['id']}",
            sender=str(query["from"]["id"]),
            sender_name=content.name(query["from"]),
            sent_at=time.time(),
            button=query["data"],
            quote=Quote(id=str(card["message_id"])),
            group=_group(card),
        )

    def _reaction(self, reaction: Json, update_id: int) -> Incoming | None:
        added = [r["emoji"] for r in reaction["new_reaction"] if "emoji" in r and r not in reaction["old_reaction"]]
        if not added:
            return None
        chat_id, message_id = str(reaction["chat"]["id"]), str(reaction["message_id"])
        return Incoming(
            chat=Chat("telegram", chat_id, self._threads.get((chat_id, message_id), "")),
            id=f"{message_id}:reaction:{update_id}",
            sender=str(reaction["user"]["id"]),
            sender_name=content.name(reaction["user"]),
            sent_at=reaction["date"],
            text=added[0],
            quote=Quote(id=message_id),
            reaction=True,
            group=_group(reaction),
            addressed=not _group(reaction) or (chat_id, message_id) in self._threads,
        )


def _stop(stop: Json) -> Incoming:
    """The button beside a draft. Drafts are for private chats, whose id is their person's."""
    chat = Chat("telegram", str(stop["chat"]["id"]), str(stop.get("message_thread_id", "")))
    return Incoming(chat=chat, id=f"stop:{stop['draft_id']}", sender=chat.id, sent_at=time.time(), text="/stop")


def _unreadable(update: Json) -> Incoming | None:
    """The sender should hear that it failed, if the envelope at least is sound."""
    match update:
        case {"message": {"message_id": number, "from": {"id": user}, "chat": {"id": _, "type": "private"}} as message}:
            text = "[A Telegram message that could not be read]"
            return Incoming(chat=_chat(message), id=str(number), sender=str(user), sent_at=time.time(), text=text)
    return None


def _chat(message: Json) -> Chat:
    # Outside topics, a thread id only marks a chain of replies.
    thread = message.get("message_thread_id", "") if message.get("is_topic_message") else ""
    return Chat("telegram", str(message["chat"]["id"]), str(thread))


def _group(message: Json) -> str:
    return "" if message["chat"]["type"] == "private" else message["chat"].get("title") or "Group"


def _replied_to(message: Json) -> Json:
    """Every message in a topic counts as a reply to the topic's creation."""
    quoted: Json = message.get("reply_to_message", {})
    return {} if "forum_topic_created" in quoted else quoted


def _origin(message: Json) -> str:
    if origin := message.get("forward_origin"):
        return _author(origin)
    if "via_bot" in message:
        return content.name(message["via_bot"]) or "someone"
    return ""


def _author(origin: Json) -> str:
    who = origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat") or {}
    return content.name(who) or origin.get("sender_user_name") or "someone"
