"""Slack's events, presses and slash commands as the core's messages."""

import asyncio
import contextlib
import re
import time
from collections import OrderedDict
from dataclasses import replace

from brain.core.base.chats import Chat
from brain.core.chat.channel import Host, Incoming, Quote
from channels.slack import content
from channels.slack.api import FAILURES, Api, Json, Refused

SLASH = "slash:"  # starts the id of a command that left no message
LOOKUP_SECONDS = 1.2  # Slack wants its acknowledgement within three
MOST_PARENTS = 200
MOST_MENTIONS = 10
_WRITTEN = (None, "file_share", "thread_broadcast", "me_message")
_COMMAND = re.compile(r"\A\s*[!/](\w+)(?=\s|\Z)")


class Translator:
    def __init__(self, api: Api, host: Host, me: str) -> None:
        self._api = api
        self._host = host
        self._me = me
        self._my_name = re.compile(rf"\A\s*<@{me}(?:\|[^<>]*)?>[\s,:]+(?=\S)")
        self._names = {me: "Wolfeel"}
        self._parents: OrderedDict[tuple[str, str], Json] = OrderedDict()

    async def event(self, event: Json) -> list[Incoming]:
        match event:
            case {"type": "message", "subtype": "message_changed", "channel": channel, "message": message}:
                self._parents.pop((channel, message.get("ts")), None)
                # Slack also says "changed" when a link unfurls or a thread grows.
                if "edited" in message and message.get("text") != (event.get("previous_message") or {}).get("text"):
                    return await self.message(channel, message, edited=True)
            case {"type": "app_mention", "edited": _}:
                return []
            case {"type": "message" | "app_mention", "channel": channel}:
                return await self.message(channel, event)  # a mention comes as both, with one `ts`
            case {"type": "reaction_added", "item": {"type": "message"}} if event.get("item_user") == self._me:
                return await self._reaction(event)
        return []

    async def message(self, channel: str, message: Json, *, edited: bool = False) -> list[Incoming]:
        user, ts, group = message.get("user"), message["ts"], _group(channel)
        if not user or user == self._me or message.get("bot_id") or message.get("subtype") not in _WRITTEN:
            return []
        if not group:
            self._api.note_direct(user, channel)
        thread, raw = _thread(message), message.get("text") or ""
        spoken_to = not group or self._me in content.MENTION.findall(raw)
        text = await self._plain(self._my_name.sub("", raw))
        found = _COMMAND.match(text)
        command = found is not None and found[1].lower() in self._host.commands
        addressed = spoken_to or command
        if group and spoken_to and not command:
            thread = thread or ts  # the answer goes under the mention
        owner_in_thread = bool(thread) and await self._host.is_owner(user)
        if group and owner_in_thread:
            addressed = await self._answering(channel, thread, message, spoken_to) or addressed
        when = message["edited"]["ts"] if edited else ts
        own = Incoming(
            chat=_chat(channel, user, thread),
            id=f"{ts}:edit:{when}" if edited else ts,
            sender=user,
            sender_name=await self._name(user),
            sent_at=float(when),
            text="\n".join(filter(None, [_COMMAND.sub(r"/\1", text) if addressed else text, content.tables(message)])),
            attachments=content.attachments(message),
            quote=await self._parent(channel, thread) if owner_in_thread and addressed and thread != ts else None,
            edit_of=ts if edited else "",
            group=group,
            addressed=addressed,
        )
        return [own] if edited else await self._with_shared(own, content.shared(message))

    def press(self, payload: Json) -> Incoming:
        channel, user, card = payload["channel"]["id"], payload["user"]["id"], payload["message"]
        action = payload["actions"][0]
        return Incoming(
            chat=_chat(channel, user, _thread(card)),
            id=f"press:{action['action_ts']}",
            sender=user,
            sent_at=time.time(),
            button=action["value"],
            quote=Quote(id=card["ts"]),
            group=_group(channel),
        )

    def slash_command(self, payload: Json) -> Incoming:
        """One that is typed in a direct chat with somebody else is answered in the bot's own."""
        channel, user = payload["channel_id"], payload["user_id"]
        words = content.unescaped(payload.get("text") or "").strip().lstrip("/!")
        return Incoming(
            chat=_chat(channel, user),
            id=SLASH + payload["trigger_id"],
            sender=user,
            sent_at=time.time(),
            text=f"/{words or 'help'}",
            group=_group(channel),
        )

    async def _with_shared(self, own: Incoming, shared: list[Json]) -> list[Incoming]:
        """A comment is the sender's own, and what it forwards is not, so each is a message."""
        pieces = [
            replace(
                own,
                id=f"{own.id}:shared:{number}",
                text=await self._plain(other.get("text") or other.get("fallback") or ""),
                attachments=content.attachments(other),
                forwarded_from=other.get("author_name") or other.get("author_subname") or "someone",
            )
            for number, other in enumerate(shared)
        ]
        if own.text or own.attachments:
            pieces.append(own)
        return [replace(piece, more_follows=True) for piece in pieces[:-1]] + pieces[-1:]

    async def _answering(self, channel: str, thread: str, message: Json, spoken_to: bool) -> bool:
        """Whether an owner's reply in a channel's thread is for the bot."""
        name = f"thread.{channel}.{thread}"
        joined = message.get("parent_user_id") == self._me or bool(await self._host.recall(name))
        if spoken_to and not joined:
            await self._host.remember(name, "joined")
        return spoken_to or (joined and not content.MENTION.match(message.get("text") or ""))

    async def _reaction(self, event: Json) -> list[Incoming]:
        channel, ts, user = event["item"]["channel"], event["item"]["ts"], event["user"]
        if not (emoji := content.emoji(event["reaction"])) or not await self._host.is_owner(user):
            return []
        try:
            thread = (await self._look_up(channel, ts)).get("thread_ts", ts)  # the event does not say
        except Refused:
            return []
        return [
            Incoming(
                chat=_chat(channel, user, "" if thread == ts else thread),
                id=f"{ts}:reaction:{event['event_ts']}",
                sender=user,
                sent_at=float(event["event_ts"]),
                text=emoji,
                quote=Quote(id=ts),
                reaction=True,
                group=_group(channel),
            )
        ]

    async def _parent(self, channel: str, thread: str) -> Quote:
        try:
            parent = await self._look_up(channel, thread)
        except (*FAILURES, TimeoutError):
            return Quote(id=thread)  # the core has the text, if it was the bot's
        author, shared = parent.get("user") or "", content.shared(parent)
        files = [f"[{file.kind}: {file.name}]" for file in content.attachments(parent)]
        extras = [extra.get("text") or extra.get("fallback") or "" for extra in parent.get("attachments") or []]
        own_words = not shared and not parent.get("bot_id")
        words = [*files, parent.get("text") or "", *([] if own_words else extras)]
        return Quote(
            id=thread,
            text=await self._plain("\n".join(filter(None, words))),
            sender=author if own_words else "",
            sender_name="" if shared or not author else await self._name(author),
            attachments=content.attachments(parent),
        )

    async def _look_up(self, channel: str, ts: str) -> Json:
        if (channel, ts) not in self._parents:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = await self._api.call("conversations.replies", channel=channel, ts=ts, limit=1)
            self._parents[channel, ts] = next(iter(found["messages"] or []), {})
            if len(self._parents) > MOST_PARENTS:
                self._parents.popitem(last=False)
        return self._parents[channel, ts]

    async def _plain(self, text: str) -> str:
        if users := [*dict.fromkeys(content.MENTION.findall(text))][:MOST_MENTIONS]:
            await asyncio.gather(*map(self._name, users))
        return content.plain_text(text, self._names)

    async def _name(self, user: str) -> str:
        if user not in self._names:
            self._names[user] = user
            with contextlib.suppress(*FAILURES, TimeoutError):
                async with asyncio.timeout(LOOKUP_SECONDS):
                    person = (await self._api.call("users.info", user=user))["user"] or {}
                self._names[user] = person.get("real_name") or person.get("name") or user
        return self._names[user]


def _group(channel: str) -> str:
    return "" if channel.startswith("D") else f"#{channel}"


def _chat(channel: str, user: str, thread: str = "") -> Chat:
    return Chat("slack", channel if _group(channel) else user, thread)


def _thread(message: Json) -> str:
    """A message with replies names itself as its thread, but is not in it."""
    thread: str = message.get("thread_ts") or ""
    return "" if thread == message["ts"] else thread
