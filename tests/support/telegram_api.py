"""A loopback Telegram Bot API that is strict where the real one is."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any

from aiohttp import web

TOKEN = "7000000001:AAH-loopback-only-token-0123456789ab"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "Bot", "username": "rig_bot"}
HTML_TAGS = {
    "a", "b", "blockquote", "code", "del", "em", "i", "ins", "pre", "s", "span",
    "strike", "strong", "tg-emoji", "tg-spoiler", "tg-time", "u",
}  # fmt: skip
JSON_FIELDS = (
    "reply_markup",
    "entities",
    "rich_message",
    "reply_parameters",
    "link_preview_options",
    "commands",
    "allowed_updates",
)
UPLOADS = ("voice", "audio", "document", "photo", "video", "animation")

Json = dict[str, Any]


class ApiError(Exception):
    def __init__(self, code: int, description: str, **parameters: int) -> None:
        self.body = {"ok": False, "error_code": code, "description": description}
        if parameters:
            self.body["parameters"] = parameters
        self.code = code


class Drop(Exception):
    """Raised by `fault`: the call takes effect, and the connection is cut before the answer."""


@dataclass
class Sent:
    """One bot message as the person sees it now, after any edits."""

    chat: int
    id: int
    kind: str
    text: str
    changed_at: float
    buttons: list[Json] = field(default_factory=list)
    upload: bytes = b""
    thread: int | None = None
    source: str = ""  # the text with its markup


class _Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.open: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag not in HTML_TAGS:
            raise ApiError(400, f'Bad Request: can\'t parse entities: Unsupported start tag "{tag}"')
        if (
            "code" in self.open
            or ("pre" in self.open and tag != "code")
            or (tag in ("a", "blockquote") and tag in self.open)
        ):
            raise ApiError(400, f"Bad Request: can't parse entities: <{tag}> cannot be nested there")
        self.open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if not self.open or self.open.pop() != tag:
            raise ApiError(400, "Bad Request: can't parse entities: Unmatched end tag")

    def handle_data(self, data: str) -> None:
        self.text += data


def visible(text: str, parse_mode: str | None, limit: int) -> str:
    mode = (parse_mode or "").lower()
    if mode == "html":
        if re.search(r"<(?!/?[a-z][^<>]*>)", text):
            raise ApiError(400, "Bad Request: can't parse entities: Unsupported start tag")
        parser = _Html()
        parser.feed(text)
        parser.close()
        if parser.open:
            raise ApiError(400, "Bad Request: can't parse entities: Can't find end tag")
        text = parser.text
    elif mode == "markdownv2":
        text = re.sub(r"\\(.)", r"\1", text)
    if len(text.encode("utf-16-le")) // 2 > limit:
        raise ApiError(400, "Bad Request: message is too long")
    return text


class TelegramApi:
    def __init__(self) -> None:
        self.sent: list[Sent] = []
        self.calls: list[tuple[float, str, Json]] = []
        self.fault: Callable[[str, Json], None] | None = None
        self.drafts: list[tuple[int, str]] = []
        self.commands: list[Json] = []
        self.blocked: set[int] = set()
        self.closed_topics: set[tuple[int, int]] = set()  # chat and thread
        self.deleted_topics: set[tuple[int, int]] = set()
        self.offline = False  # every connection is cut
        self.stopped_drafts: set[tuple[int, int]] = set()  # chat and draft id
        self.migrated: dict[int, int] = {}
        self.clock_offset = 0.0  # of the dates on what people send
        self._allowed: list[str] = []
        self._polls = 0
        self.unconfirmed: list[Json] = []
        self._files: dict[str, bytes] = {}
        self._ids = itertools.count(1000)
        self._update_ids = itertools.count(1)
        self._changed = asyncio.Event()
        self.app = web.Application(client_max_size=50 * 2**20)
        self.app.router.add_route("*", "/bot{token}/{method}", self._call)
        self.app.router.add_get("/file/bot{token}/{path:.+}", self._download)

    # What a person does.

    def say(self, user: int, text: str | None = None, **extra: Any) -> Json:
        """`chat=-100` writes in a group and `thread=7` in a topic; other keywords are fields of the message."""
        if isinstance(extra.get("chat"), int):
            extra["chat"] = _chat(extra["chat"])
        extra |= _topic(extra.pop("thread", None))
        message = {
            "message_id": next(self._ids),
            "date": self._now(),
            "from": _person(user),
            "chat": _chat(user),
            **extra,
        }
        if text is not None:
            message["text"] = text
            message.setdefault("entities", _entities(text))
        self._push(message=message)
        return message

    def edit(self, message: Json, text: str) -> None:
        self._push(edited_message={**message, "text": text, "entities": _entities(text), "edit_date": self._now()})

    def reply(self, user: int, sent: Sent, text: str) -> Json:
        return self.say(user, text, chat=sent.chat, thread=sent.thread, reply_to_message=_message(sent))

    def react(self, user: int, sent: Sent, emoji: str) -> None:
        reaction = {"chat": _chat(sent.chat), "message_id": sent.id, "user": _person(user), "date": self._now()}
        self._push(
            message_reaction={**reaction, "old_reaction": [], "new_reaction": [{"type": "emoji", "emoji": emoji}]}
        )

    def photo(self, data: bytes) -> list[Json]:
        """The `photo` field of a message: a thumbnail, then these bytes."""
        return [self.attach(b"thumbnail", width=90, height=60), self.attach(data, width=1280, height=853)]

    def unblock(self, user: int) -> None:
        self.blocked.discard(user)
        self._push(my_chat_member={"chat": _chat(user), "from": _person(user), "new_chat_member": {"status": "member"}})

    def stop_draft(self, user: int) -> None:
        """Presses the button beside the latest draft."""
        draft = [args for args in self.called("sendMessageDraft") if int(args["chat_id"]) == user][-1]
        assert str(draft.get("can_stop")).lower() == "true", "this draft has no button, and blocks the one for sending"
        self.stopped_drafts.add((user, int(draft["draft_id"])))
        thread = {"message_thread_id": int(draft["message_thread_id"])} if draft.get("message_thread_id") else {}
        self._push(stopped_message_generation={"chat": _chat(user), "draft_id": int(draft["draft_id"]), **thread})

    def redeliver(self, message: Json) -> None:
        self._push(message=message)

    def attach(self, data: bytes, **fields: Any) -> Json:
        """The `voice` or `document` field of a message that carries these bytes."""
        file_id = f"file{next(self._ids)}"
        self._files[file_id] = data
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(data), **fields}

    def press(self, user: int, sent: Sent, button: Json) -> None:
        query = {
            "id": str(next(self._ids)),
            "from": _person(user),
            "chat_instance": "1",
            "message": _message(sent),
            "data": button["callback_data"],
        }
        self._push(callback_query=query)

    def carry_on(self, sent: list[Sent]) -> None:
        """Takes over the messages of an earlier run, and uses none of its ids again."""
        self.sent = sent
        self._ids = itertools.count(max(message.id for message in sent) + 1000)

    def texts(self, chat: int) -> list[str]:
        return [sent.text for sent in self.sent if sent.chat == chat]

    def called(self, method: str) -> list[Json]:
        return [args for _, name, args in self.calls if name == method]

    async def until(self, found: Callable[[], Any], timeout: float = 15) -> Any:
        async with asyncio.timeout(timeout):
            while not (result := found()):
                await self._changed.wait()
        return result

    async def shows(self, chat: int, text: str, timeout: float = 15) -> Sent:
        def match() -> Sent | None:
            return next((s for s in reversed(self.sent) if s.chat == chat and text in s.text), None)

        return await self.until(match, timeout)

    # What the bot calls.

    def _now(self) -> int:
        return int(time.time() + self.clock_offset)

    def _push(self, **update: Json) -> None:
        if self._allowed and not update.keys() <= set(self._allowed):
            return
        self.unconfirmed.append({"update_id": next(self._update_ids), **update})
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _download(self, request: web.Request) -> web.Response:
        if self.offline:
            request.transport.abort()
        return web.Response(body=self._files[request.match_info["path"].rpartition("/")[2]])

    async def _call(self, request: web.Request) -> web.Response:
        method, args = request.match_info["method"], await _arguments(request)
        self.calls.append((time.perf_counter(), method, args))
        try:
            if self.offline:
                request.transport.abort()
                return web.Response()
            if request.match_info["token"] != TOKEN:
                raise ApiError(401, "Unauthorized")
            if self.fault:
                self.fault(method, args)
            return web.json_response({"ok": True, "result": await self._answer(method, args)})
        except Drop:
            with contextlib.suppress(ApiError):
                await self._answer(method, args)
            request.transport.abort()
            return web.Response()
        except ApiError as error:
            return web.json_response(error.body, status=error.code)
        finally:
            self._wake()

    async def _answer(self, method: str, args: Json) -> Any:
        chat = int(args.get("chat_id", 0))
        if chat in self.blocked:
            raise ApiError(403, "Forbidden: bot was blocked by the user")
        if chat in self.migrated:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise ApiError(400, description, migrate_to_chat_id=self.migrated[chat])
        topic = (chat, int(args.get("message_thread_id") or 0))
        if topic in self.closed_topics:
            raise ApiError(400, "Bad Request: TOPIC_CLOSED")
        if topic in self.deleted_topics:
            raise ApiError(400, "Bad Request: message thread not found")
        match method:
            case "getUpdates":
                return await self._get_updates(args)
            case "getMe":
                return BOT
            case "getChat":
                return {**_chat(int(args["chat_id"])), "accent_color_id": 0, "max_reaction_count": 1}
            case "getWebhookInfo":
                return {"url": "", "has_custom_certificate": False, "pending_update_count": 0}
            case "getMyCommands":
                return self.commands
            case "setMyCommands":
                if not all(
                    re.fullmatch("[a-z0-9_]{1,32}", c["command"]) and c["description"] for c in args["commands"]
                ):
                    raise ApiError(400, "Bad Request: BOT_COMMAND_INVALID")
                self.commands = args["commands"]
            case "sendMessageDraft":
                if chat < 0 or not int(args["draft_id"]):
                    raise ApiError(400, "Bad Request: TEXTDRAFT_PEER_INVALID")
                if (chat, int(args["draft_id"])) not in self.stopped_drafts:
                    self.drafts.append((chat, _text(args)))
            case "getFile":
                return self._file(args["file_id"])
            case "deleteWebhook" if str(args.get("drop_pending_updates")).lower() == "true":
                self.unconfirmed.clear()
            case "deleteMessage":
                self.sent = [s for s in self.sent if (s.chat, s.id) != (chat, int(args["message_id"]))]
            case "editMessageText" | "editMessageReplyMarkup":
                return self._edit(args)
            case "sendMessage" | "sendRichMessage":
                return self._send("text", _text(args), args)
            case _ if (kind := method.removeprefix("send").lower()) in UPLOADS:
                caption = visible(args.get("caption", ""), args.get("parse_mode"), 1024)
                return self._send(kind, caption, args)
        return True

    def _file(self, file_id: str) -> Json:
        if file_id not in self._files:
            raise ApiError(400, "Bad Request: invalid file_id")
        size = len(self._files[file_id])
        if size > 20 * 2**20:
            raise ApiError(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": size, "file_path": f"files/{file_id}"}

    async def _get_updates(self, args: Json) -> list[Json]:
        self._allowed = args.get("allowed_updates", self._allowed)
        poll = self._polls = self._polls + 1
        offset = int(args.get("offset") or 0)
        if offset < 0:
            del self.unconfirmed[:offset]
        self.unconfirmed = [u for u in self.unconfirmed if u["update_id"] >= offset]
        self._wake()
        with contextlib.suppress(TimeoutError):
            await self.until(lambda: self.unconfirmed or poll != self._polls, float(args.get("timeout") or 0))
        if poll != self._polls:
            raise ApiError(409, "Conflict: terminated by other getUpdates request")
        return self.unconfirmed[: int(args.get("limit") or 100)]

    def _send(self, kind: str, text: str, args: Json) -> Json:
        upload = args.get(kind) if kind != "text" else b""
        if isinstance(upload, str):
            upload = args.get(upload.removeprefix("attach://"), b"")
        if kind != "text" and not upload:
            raise ApiError(400, "Bad Request: file must be non-empty")
        if kind == "photo" and not upload.startswith((b"\xff\xd8", b"\x89PNG", b"GIF8", b"RIFF")):
            raise ApiError(400, "Bad Request: IMAGE_PROCESS_FAILED")
        thread = int(args["message_thread_id"]) if args.get("message_thread_id") else None
        sent = Sent(int(args["chat_id"]), next(self._ids), kind, text, time.perf_counter(),
                    _buttons(args), upload, thread, args.get("text", ""))  # fmt: skip
        self.sent.append(sent)
        return _message(sent)

    def _edit(self, args: Json) -> Json:
        sent = next((s for s in self.sent if (s.chat, s.id) == (int(args["chat_id"]), int(args["message_id"]))), None)
        if sent is None:
            raise ApiError(400, "Bad Request: message to edit not found")
        text = _text(args) if "text" in args or "rich_message" in args else sent.text
        if (args.get("text", sent.source), _buttons(args)) == (sent.source, sent.buttons):
            raise ApiError(400, "Bad Request: message is not modified")
        sent.buttons, sent.source = _buttons(args), args.get("text", sent.source)
        if text != sent.text:
            sent.text, sent.changed_at = text, time.perf_counter()
        return _message(sent)


async def _arguments(request: web.Request) -> Json:
    if request.content_type == "application/json":
        return await request.json() if request.can_read_body else {}
    args: Json = {**request.query, **await request.post()}
    for name, value in list(args.items()):
        if isinstance(value, web.FileField):
            args[name], args["uploaded_as"] = value.file.read(), value.content_type
        elif name in JSON_FIELDS:
            args[name] = json.loads(value)
    return args


def _text(args: Json) -> str:
    if rich := args.get("rich_message"):
        return rich.get("markdown") or rich.get("html") or json.dumps(rich, ensure_ascii=False)
    text = visible(str(args.get("text", "")), args.get("parse_mode"), 4096)
    if not text.strip():
        raise ApiError(400, "Bad Request: message text is empty")
    units = len(text.encode("utf-16-le")) // 2
    if any(e["offset"] + e["length"] > units for e in args.get("entities") or []):
        raise ApiError(400, "Bad Request: can't parse entities: entity ends after the end of the text")
    return text


def _buttons(args: Json) -> list[Json]:
    rows = (args.get("reply_markup") or {}).get("inline_keyboard", [])
    buttons = [button for row in rows for button in row]
    if any(len(b.get("callback_data", "").encode()) > 64 for b in buttons):
        raise ApiError(400, "Bad Request: BUTTON_DATA_INVALID")
    return buttons


def _person(user: int) -> Json:
    return {"id": user, "is_bot": False, "first_name": f"User{user}", "language_code": "en"}


def _chat(chat: int) -> Json:
    if chat < 0:
        return {"id": chat, "type": "supergroup", "title": "Group"}
    return {"id": chat, "type": "private", "first_name": f"User{chat}"}


def _message(sent: Sent) -> Json:
    return {"message_id": sent.id, "date": int(time.time()), "from": BOT,
            "chat": _chat(sent.chat), "text": sent.text, **_topic(sent.thread)}  # fmt: skip


def _topic(thread: int | None) -> Json:
    return {"message_thread_id": thread, "is_topic_message": True} if thread else {}


def _entities(text: str) -> list[Json]:
    return [
        {"type": "mention" if found[0][0] == "@" else "bot_command", "length": len(found[0]),
         "offset": len(text[: found.start()].encode("utf-16-le")) // 2}
        for found in re.finditer(r"(?<!\S)(/\w+(@\w+)?|@\w+)", text, re.ASCII)
    ]  # fmt: skip
