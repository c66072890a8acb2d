"""A loopback Slack, Web API and Socket Mode, that is strict where the real one is."""

import asyncio
import contextlib
import itertools
import json
import re
import time
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web
from markdown_it import MarkdownIt

from channels.slack.app import MANIFEST

BOT_TOKEN = "xoxb-1-loopback-only-bot"
APP_TOKEN = "xapp-1-loopback-only-app"
BOT, TEAM = "U0BOT", "T0TEAM"
SCOPES = {
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "chat.delete": "chat:write",
    "conversations.open": "im:write",
    "conversations.history": "im:history",
    "conversations.replies": "im:history",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "files.info": "files:read",
    "users.info": "users:read",
}
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


class ApiError(Exception):
    def __init__(self, code, status=200, headers=None, **extra):
        self.response = web.json_response({"ok": False, "error": code, **extra}, status=status, headers=headers)


class Drop(Exception):
    """Raised by `fault`: the call takes effect, and the connection is cut before the answer."""


@dataclass
class Sent:
    """One bot message as the person sees it now, after any edits."""

    channel: str
    id: str
    thread: str | None
    text: str = ""
    source: str = ""  # the text with its markup
    buttons: list = field(default_factory=list)  # each has its label as "text"
    upload: bytes = b""
    name: str = ""
    changed_at: float = field(default_factory=time.perf_counter)


def direct(user):
    return "D" + user[1:]


def visible(markdown):
    lines = []
    for token in MARKDOWN.parse(markdown):
        if token.type == "inline":
            lines.append("".join("\n" if "break" in child.type else child.content for child in token.children))
        elif token.type == "fence":
            lines.append(token.content.removesuffix("\n"))
    return "\n".join(lines)


def require(condition, code):
    if not condition:
        raise ApiError(code)


class SlackApi:
    def __init__(self):
        self.url = ""
        self.scopes = list(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.messages = {"C0TEAM": {}, "G0PRIVATE": {}}  # where the bot is a member: channel, then ts
        self.sent, self.calls, self.pings, self.files = [], [], [], {}
        self.envelopes, self.acks = [], {}
        self.page, self.connections = 200, 0
        self.fault = self.on_ack = lambda *_: None
        self._socket = self._outgoing = None
        self._ids, self._tickets, self._last = itertools.count(1), set(), 0
        self._changed = asyncio.Event()
        self.app = web.Application(client_max_size=64 * 2**20)
        self.app.router.add_post("/api/{method}", self._call)
        self.app.router.add_get("/link", self._link)
        self.app.router.add_get("/files/{id}", self._download)
        self.app.router.add_post("/upload/{id}", self._upload)

    def ts(self):
        self._last = max(self._last + 1, time.time_ns() // 1000)
        return f"{self._last // 10**6}.{self._last % 10**6:06}"

    def called(self, method):
        return [arguments for _, name, arguments in self.calls if name == method]

    async def until(self, found, timeout=20):
        async with asyncio.timeout(timeout):
            while not (result := found()):
                await self._changed.wait()
        return result

    def _notify(self):
        self._changed.set()
        self._changed = asyncio.Event()

    def store(self, channel, **fields):
        message = {"type": "message", "ts": self.ts(), **{k: v for k, v in fields.items() if v is not None}}
        stored = self.messages.setdefault(channel, {})
        if thread := message.get("thread_ts"):
            stored[thread] |= {"thread_ts": thread, "latest_reply": message["ts"]}
            message["parent_user_id"] = stored[thread].get("user")
        stored[message["ts"]] = message
        return message

    def deliver(self, kind, payload, retry=0):
        """Without a connection the envelope is lost, as it is once Slack's retries have run out."""
        envelope = {"envelope_id": f"e{next(self._ids)}", "type": kind, "payload": payload, "retry_attempt": retry}
        if self._outgoing is not None:
            self.envelopes.append(envelope["envelope_id"])
            self._outgoing.put_nowait(json.dumps(envelope))
        return envelope["envelope_id"]

    def event(self, event, retry=0):
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{next(self._ids)}", "event": event}
        return self.deliver("events_api", payload, retry)

    def announce(self, channel, message, retry=0):
        event = {**message, "channel": channel, "event_ts": message["ts"]}
        self.event({**event, "channel_type": {"D": "im", "G": "group"}.get(channel[0], "channel")}, retry)
        if f"<@{BOT}>" in message.get("text", "") and channel[0] != "D":
            self.event({**event, "type": "app_mention"}, retry)
        return event

    def hold_events(self):
        self._outgoing = None

    async def disconnect(self, politely=True):
        self.hold_events()
        if politely:
            await self._socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
        else:
            await self._socket.close()

    async def _link(self, request):
        if request.query["ticket"] not in self._tickets:
            raise web.HTTPForbidden
        self._tickets.remove(request.query["ticket"])
        socket = self._socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        outgoing = self._outgoing = asyncio.Queue()

        async def write():
            with contextlib.suppress(ConnectionError):
                while True:
                    await socket.send_str(await outgoing.get())

        writer = asyncio.create_task(write())
        self.connections += 1
        self._notify()
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    ack = frame.json()
                    self.on_ack(ack)
                    self.acks[ack["envelope_id"]] = ack
                    self._notify()
        finally:
            writer.cancel()
            if self._outgoing is outgoing:
                self._outgoing = None
        return socket

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.scopes:
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        file = self.files[request.match_info["id"]]
        if "moved" in file:
            raise web.HTTPFound(file["moved"])
        return web.Response(body=file["data"])

    async def _upload(self, request):
        file = self.files[request.match_info["id"]]
        file["data"] = await request.read()
        return web.Response(text="OK", status=200 if len(file["data"]) == file["length"] else 400)

    async def _call(self, request):
        method, is_json = request.match_info["method"], request.content_type == "application/json"
        arguments = {**request.query, **(await request.json() if is_json else await request.post())}
        self.calls.append((time.perf_counter(), method, arguments))
        token, drop = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN, False
        try:
            require(request.headers.get("Authorization") == f"Bearer {token}", "invalid_auth")
            require(not is_json or method.startswith("chat."), "invalid_arguments")
            if method in SCOPES and SCOPES[method] not in self.scopes:
                raise ApiError("missing_scope", needed=SCOPES[method])
            try:
                self.fault(method, arguments)
            except Drop:
                drop = True
            result = getattr(self, "_" + method.replace(".", "_").lower())(**arguments)
        except ApiError as error:
            return error.response
        finally:
            self._notify()
        if drop:
            request.transport.abort()
        return web.json_response({"ok": True, **result}, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _auth_test(self):
        return {"user_id": BOT, "bot_id": "B0BOT", "team_id": TEAM, "team": "Loopback", "user": "wolfeel"}

    def _apps_connections_open(self):
        self._tickets.add(ticket := str(next(self._ids)))
        return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={ticket}"}

    def _users_info(self, user):
        return {"user": {"id": user, "name": user.lower(), "real_name": user[2:].title()}}

    def _files_info(self, file):
        return {"file": {"id": file, "url_private": f"{self.url}/files/{file}"}}

    def _conversations_open(self, users):
        self.messages.setdefault(direct(users), {})
        return {"channel": {"id": direct(users)}}

    def _member_of(self, channel):
        require(channel in self.messages, "not_in_channel" if channel.startswith("C") else "channel_not_found")
        return self.messages[channel]

    def _paged(self, messages, limit, cursor):
        end = int(cursor) + min(int(limit), self.page)
        more = {"response_metadata": {"next_cursor": str(end)}} if end < len(messages) else {}
        return {"messages": messages[int(cursor) : end], "has_more": bool(more), **more}

    def _conversations_history(self, channel, limit=100, cursor=0):
        top = [m for m in self._member_of(channel).values() if m.get("thread_ts", m["ts"]) == m["ts"]]
        return self._paged(top[::-1], limit, cursor)

    def _conversations_replies(self, channel, ts, limit=1000, cursor=0, oldest="0"):
        stored = self._member_of(channel)
        require(ts in stored, "thread_not_found")
        replies = [m for m in stored.values() if m.get("thread_ts") == ts != m["ts"] and float(m["ts"]) > float(oldest)]
        return self._paged([stored[ts], *replies], limit, cursor)

    def _shown(self, text, blocks):
        """Checks a message, and returns what a person sees of it."""
        sources, buttons = [], []
        for block in blocks:
            if block["type"] == "actions":
                buttons = [{**button, "text": button["text"]["text"]} for button in block["elements"]]
            else:
                limit, source = (12000, block["text"]) if block["type"] == "markdown" else (3000, block["text"]["text"])
                require(0 < len(source) <= limit, "invalid_blocks")
                sources.append(source)
        source = "\n".join(sources)
        opened = [token.type for token in MARKDOWN.parse(source)] if blocks[0]["type"] == "markdown" else []
        require(2 * sum(kind in ("heading_open", "hr", "table_open") for kind in opened) < 50, "invalid_blocks")
        require(opened.count("tr_open") <= 100, "invalid_blocks")
        require(len({button["action_id"] for button in buttons}) == len(buttons) <= 25, "invalid_blocks")
        require(all(0 < len(button["text"]) <= 75 for button in buttons), "invalid_blocks")
        require(len(text.encode()) <= 4000, "msg_too_long")
        self._listen_for_pings(text, source, *(button["text"] for button in buttons))
        return {"text": visible(source), "source": source, "buttons": buttons, "changed_at": time.perf_counter()}

    def _listen_for_pings(self, *texts):
        self.pings += re.findall(r"<[@!]\w\S*|(?<![\w/])@(?:channel|here|everyone)\b", "\n".join(texts))

    def _post(self, channel, thread, shown, **fields):
        require(thread is None or thread in self._member_of(channel), "invalid_thread_ts")
        self._member_of(channel)
        message = self.store(channel, user=BOT, bot_id="B0BOT", thread_ts=thread, **fields)
        self.sent.append(Sent(channel, message["ts"], thread, **shown))
        self.announce(channel, message)
        return message

    def _chat_postmessage(self, channel, text, blocks, thread_ts=None, **options):
        require(options == {"unfurl_links": False, "unfurl_media": False, "parse": "none", "link_names": False}, "loud")
        return {"channel": channel, "ts": self._post(channel, thread_ts, self._shown(text, blocks), text=text)["ts"]}

    def _ours(self, channel, ts, refusal):
        require(ts in self._member_of(channel), "message_not_found")
        require(self.messages[channel][ts]["user"] == BOT, refusal)
        return next(sent for sent in self.sent if sent.id == ts)

    def _chat_update(self, channel, ts, text, blocks, **options):
        require(options == {"parse": "none", "link_names": False}, "loud")
        vars(self._ours(channel, ts, "cant_update_message")).update(self._shown(text, blocks))
        self.change(channel, ts, text=text, edited={"user": BOT, "ts": self.ts()})
        return {"channel": channel, "ts": ts}

    def change(self, channel, ts, **fields):
        before = self.messages[channel][ts]
        after = self.messages[channel][ts] = before | fields
        event = {"type": "message", "subtype": "message_changed", "channel": channel, "ts": self.ts()}
        self.event({**event, "message": after, "previous_message": before})

    def _chat_delete(self, channel, ts):
        self.sent.remove(self._ours(channel, ts, "cant_delete_message"))
        del self.messages[channel][ts]
        self.event({"type": "message", "subtype": "message_deleted", "channel": channel, "ts": self.ts()})
        return {}

    def _files_getuploadurlexternal(self, filename, length):
        require(int(length) > 0, "invalid_arguments")
        self.files[file := f"F{next(self._ids)}"] = {"name": filename, "length": int(length)}
        return {"file_id": file, "upload_url": f"{self.url}/upload/{file}"}

    def _files_completeuploadexternal(self, files, channel_id, thread_ts=None, initial_comment="", blocks="[]"):
        require("://" not in initial_comment, "loud")  # it would be unfurled
        initial_comment += "".join(b["text"]["text"] for b in json.loads(blocks) if b["text"]["type"] == "plain_text")
        [entry] = json.loads(files)
        file = self.files[entry["id"]]
        require("data" in file, "file_not_found")
        self._listen_for_pings(initial_comment, entry["title"])
        shown = {"text": initial_comment, "source": initial_comment, "upload": file["data"], "name": file["name"]}
        self._post(
            channel_id, thread_ts, shown, text=initial_comment, files=[{"id": entry["id"], "name": file["name"]}]
        )
        return {"files": [entry]}
