"""WhatsApp on loopback, for the real server and its real child. Only neonize's Go library is replaced.

    async with whatsapp(stopped) as service:
        await stopped.start()
        chat = service.chat()

The product has no hook for this. A `sitecustomize` on the server's PYTHONPATH changes the child's command line.
"""

import asyncio
import base64
import contextlib
import functools
import hashlib
import itertools
import json
import mimetypes
import os
import sys
import time
import types
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

with mock.patch("logging.basicConfig"):  # neonize would set up logging, and look for libmagic
    sys.modules.setdefault("magic", types.ModuleType("magic"))
    from neonize import events
    from neonize.proto import Neonize_pb2 as wire
    from neonize.proto.waE2E import WAWebProtobufsE2E_pb2 as e2e

BOT, OWNER, STRANGER = "447700900100", "447700900123", "447700900666"
GROUP = "120363000000000001@g.us"
PHONE_CODE = "ABCD-EFGH"
UPLOAD_TYPES = ("image", "video", "audio", "document")
_SITE = """
import subprocess

def __init__(self, args, *rest, _real=subprocess.Popen.__init__, **options):
    if not isinstance(args, str) and "channels.whatsapp.child" in str(args):
        args = [{start!r} + a if "channels.whatsapp.child" in str(a) else a for a in args]
    _real(self, args, *rest, **options)

subprocess.Popen.__init__ = __init__
"""


def lid(number):
    return f"9{number[::-1]}@lid"


def jid(text, device=0):
    user, _, server = text.partition("@")
    server = server or ("s.whatsapp.net" if user else "")
    return wire.JID(User=user, Server=server, Device=device, RawAgent=0, Integrator=0, IsEmpty=not user)


def address(data):
    who = wire.JID.FromString(data)
    return who.User if who.Server == "s.whatsapp.net" else f"{who.User}@{who.Server}"


def filled(message):
    """Go sets every required field."""
    for field in message.DESCRIPTOR.fields:
        if field.message_type and not field.is_repeated and (field.is_required or message.HasField(field.name)):
            getattr(message, field.name).SetInParent()
            filled(getattr(message, field.name))
        elif field.is_required:
            setattr(message, field.name, getattr(message, field.name))
    return message


@dataclass
class Sent:
    id: str
    chat: str
    message: e2e.Message
    text: str
    at: float
    kind: str = "text"  # or image, video, audio, voice, document
    name: str = ""
    data: bytes = b""


class WhatsApp:
    def __init__(self, server, number):
        self.server, self.number, self.device = server, number, 7
        self.linked = True
        self.sent, self.read, self.typing, self.revoked, self.calls = [], [], [], [], []
        self.connections = 0
        self.pid = None
        self.tagged = None  # whether direct messages say that a business bot sent them
        self.sync_seconds = 0  # a device that leaves sooner after it was linked is logged out
        self.left_groups = set()
        self._scanned_at = 0
        self.echo = False  # whether every send comes back as a message
        self.fault = lambda call: None  # may return the error with which a call fails
        self.refuse = None  # an event, or a dial error, that meets each connection
        self.known_lids = {}
        self.files = {}
        self.undelivered = {}
        self._ids = itertools.count(1)
        self._writer = self._online = self._database = None
        self._wanted, self._pairing, self._held = [], False, []
        self._changed = asyncio.Event()

    def chat(self, user=None, group=""):
        """With `user` the linked number, this is the chat with oneself."""
        return Conversation(self, user or OWNER, group)

    @property
    def uploads(self):
        return [sent for sent in self.sent if sent.kind != "text"]

    async def until(self, found, timeout=20):
        async with asyncio.timeout(timeout):
            while not (result := found()):
                self._changed.clear()
                await self._changed.wait()
        return result

    async def connected(self, times=1):
        await self.until(lambda: self.connections >= times and self._online)

    def message(self, content, sender, chat=None, *, alt="", device=0, age=0, id=None):
        mine = sender in (self.number, lid(self.number))
        chat = chat or sender
        source = wire.MessageSource(Chat=jid(chat), Sender=jid(sender, device), SenderAlt=jid(alt, device))
        source.IsFromMe, source.IsGroup = mine, chat.endswith(("@g.us", "@broadcast"))
        info = wire.MessageInfo(MessageSource=source, ID=id or f"3A{next(self._ids):018X}", Pushname="Sender")
        info.Timestamp = int(time.time() - age) * 1000
        content = e2e.Message(conversation=content) if isinstance(content, str) else content
        return filled(events.MessageEv(Info=info, Message=content))

    def deliver(self, event):
        """Kept until a client has confirmed it."""
        self.undelivered[receipt := next(self._ids)] = event
        if self._online:
            self.emit(event, receipt=receipt)
        return event

    def emit(self, event, **extra):
        if self._pairing:  # neonize hands over no event until the attempt to link has ended
            self._held.append(event)
        elif (code := events.EVENT_TO_INT[type(event)]) in (0, *self._wanted):
            self._write(code=code, data=filled(event).SerializeToString(), **extra)

    def store(self, data):
        """The fields by which a message names a file."""
        self.files[path := f"/v/{next(self._ids)}"] = data
        digest = hashlib.sha256(data).digest()
        keys = {"mediaKey": os.urandom(32), "fileSHA256": digest, "fileEncSHA256": digest[::-1]}
        return {"directPath": path, "URL": f"https://media.invalid{path}", "fileLength": len(data), **keys}

    def show_qr(self, content="2@first"):
        self._write(code="qr", data=content.encode())

    def login_event(self, status):
        """What whatsmeow's QR channel says. A request for a passkey leaves the attempt open."""
        self._write(login=status)
        if not status.startswith("passkey"):
            held, self._held, self._pairing = self._held, [], False
            for event in held:
                self.emit(event)

    def sync_history(self):
        self.emit(events.HistorySyncEv())

    def scan(self):
        self.login_event("success")
        self.linked, self.device, self._scanned_at = True, self.device + 1, time.monotonic()
        self._database.write_text("keys")
        self.reconnect()

    def log_out(self):
        self.linked, self._online = False, False
        self.emit(events.LoggedOutEv(Reason=wire.LOGGED_OUT))

    def disconnect(self):
        self._online = False
        self.emit(events.DisconnectedEv(status=True))

    def reconnect(self):
        self.emit(wire.Device(JID=jid(self.number, self.device), LID=jid(lid(self.number), self.device)))
        self._online = True
        self.emit(events.ConnectedEv(status=True))
        for receipt, event in self.undelivered.items():
            self.emit(event, receipt=receipt)
        self._changed.set()

    def _write(self, **fields):
        line = json.dumps(fields, default=lambda data: base64.b64encode(data).decode())
        if self._writer:
            self._writer.write(line.encode() + b"\n")

    async def serve(self, reader, writer):
        self._writer = writer
        with contextlib.suppress(ConnectionError, asyncio.CancelledError):
            while (line := await reader.readline()).endswith(b"\n"):
                self._answer(json.loads(line))
                self._changed.set()
        if self._writer is writer:
            self._writer = self._online = None
            self.linked &= time.monotonic() - self._scanned_at >= self.sync_seconds
        writer.close()

    def _answer(self, request):
        if (call := request["call"]) == "receipt":
            self.undelivered.pop(request["receipt"], None)
        elif call == "hello":
            self.pid, self._wanted, self._database = request["pid"], request["wanted"], Path(request["database"])
            self.connections, self.tagged, self._pairing = self.connections + 1, request["tagged"], False
            self._greet()
        else:
            self.calls.append(call)
            arguments = [base64.b64decode(a) if isinstance(a, str) else a for a in request["arguments"]]
            reply = getattr(self, f"_go_{call}")(*arguments) or b""
            data = reply if isinstance(reply, bytes) else filled(reply).SerializeToString()
            self._write(reply=request["number"], data=data)

    def _greet(self):
        if isinstance(self.refuse, str):
            self._write(error=self.refuse)
        elif self.refuse is not None:
            self.emit(self.refuse)
        elif self.linked:
            self.reconnect()
        elif self._database.exists() and self._database.read_text() == "keys":
            self.log_out()
        else:
            self._database.touch()
            self._pairing = True
            self.show_qr()

    def _error(self, call):
        return self.fault(call) if self._online else "websocket not connected"

    def _go_SendMessage(self, to, _, data, __):
        error, message = self._error("SendMessage"), e2e.Message.FromString(data)
        if address(to) in self.left_groups:
            error = "failed to get group members: you're not participating in that group"
        if error and "send response" not in error:  # with that error, the message did arrive
            return wire.SendMessageReturnFunction(Error=error)
        message_id, chat = f"3EB0{next(self._ids):018X}", address(to)
        change = message.editedMessage.message.protocolMessage
        if message.HasField("editedMessage"):
            next(s for s in self.sent if s.id == change.key.ID).text = change.editedMessage.conversation
        elif message.HasField("protocolMessage"):
            assert message.protocolMessage.key.fromMe
            self.revoked.append(message.protocolMessage.key.ID)
        else:
            self.sent.append(self._shown(message_id, chat, message))
        if self.echo:
            echo = message.editedMessage.message if message.HasField("editedMessage") else message
            self.deliver(self.message(echo, self.number, chat, device=self.device, id=message_id))
        return wire.SendMessageReturnFunction(Error=error, SendResponse=wire.SendResponse(ID=message_id))

    def _shown(self, message_id, chat, message):
        [(field, value)] = message.ListFields()
        sent = functools.partial(Sent, message_id, chat, message, at=time.perf_counter())
        if field.name == "conversation":
            assert 0 < len(value) <= 65536
            return sent(value)
        kind = field.name.removesuffix("Message")
        data, uploaded_as = self.files[value.directPath], self.files[value.mediaKey]
        assert (uploaded_as, value.fileLength) == (kind, len(data)), "a phone could not decrypt this"
        if getattr(value, "PTT", False):
            assert value.mimetype == "audio/ogg; codecs=opus"
            kind = "voice"
        return sent(getattr(value, "caption", ""), kind=kind, name=getattr(value, "fileName", ""), data=data)

    def _go_Upload(self, data, size, kind):
        if error := self._error("Upload"):
            return wire.UploadReturnFunction(Error=error)
        file = self.store(data)
        self.files[file["mediaKey"]] = UPLOAD_TYPES[kind]
        stored = wire.UploadResponse(url=file["URL"], DirectPath=file["directPath"], MediaKey=file["mediaKey"])
        stored.FileSHA256, stored.FileEncSHA256, stored.FileLength = file["fileSHA256"], file["fileEncSHA256"], size
        return wire.UploadReturnFunction(UploadResponse=stored)

    def _go_DownloadAny(self, data, _):
        [(field, file)] = e2e.Message.FromString(data).ListFields()
        if field.name.removesuffix("Message") not in (*UPLOAD_TYPES, "sticker") or not file.mediaKey:
            return wire.DownloadReturnFunction(Error="didn't find any attachments in message")
        if file.directPath not in self.files:
            return wire.DownloadReturnFunction(Error="download failed with status code 410")
        return wire.DownloadReturnFunction(Binary=self.files[file.directPath])

    def _go_GetPNFromLID(self, data, _):
        return wire.GetJIDFromStoreReturnFunction(Jid=jid(self.known_lids.get(address(data), "")))

    def _go_GetMe(self):
        return wire.Device(JID=jid(self.number, self.device))

    def _go_PairPhone(self, data, _):
        self.asked_for = wire.PairPhoneParams.FromString(data).phone
        return wire.PairPhoneReturnFunction(Code=PHONE_CODE)

    def _go_MarkRead(self, ids, *_):
        self.read += ids.decode().split()

    def _go_SendChatPresence(self, chat, *_):
        self.typing.append(address(chat))

    def _go_SendPresence(self, _):
        pass

    def _go_Connected(self):
        return b"yes" if self._online else b""

    def _go_Disconnect(self):
        self._online = False


class Conversation:
    """One person's WhatsApp chat, so that a test reads like one."""

    def __init__(self, service, user, group):
        self.service, self.user, self.id = service, user, group or user
        self._read = 0

    def say(self, content, **options):
        """Text, or a protobuf message."""
        return self.service.deliver(self.service.message(content, self.user, self.id, **options))

    def say_with(self, text, **context):
        return self.say(e2e.Message(extendedTextMessage={"text": text, "contextInfo": context}))

    def reply(self, sent, text):
        author = f"{self.service.number}@s.whatsapp.net"
        return self.say_with(text, stanzaID=sent.id, participant=author, quotedMessage=sent.message)

    def react(self, sent, emoji):
        return self.say(e2e.Message(reactionMessage={"key": {"ID": sent.id}, "text": emoji}))

    def send_file(self, name, data, caption=None):
        mime = mimetypes.guess_type(name)[0] or "application/octet-stream"
        file = {"fileName": name, "mimetype": mime, "caption": caption, **self.service.store(data)}
        return self.say(e2e.Message(documentMessage=file))

    def send_voice(self, data):
        file = {"PTT": True, "mimetype": "audio/ogg; codecs=opus", **self.service.store(data)}
        return self.say(e2e.Message(audioMessage=file))

    def redeliver(self, message):
        self.service.deliver(message)

    def _shown(self):
        return [sent for sent in self.service.sent if sent.chat == self.id]

    def texts(self):
        return [sent.text for sent in self._shown()]

    @property
    def uploads(self):
        """Each has `kind`, `data`, `text`, and for a document `name`."""
        return [sent for sent in self._shown() if sent.kind != "text"]

    async def expect(self, text, timeout=20):
        """The next message that contains the text, after the last one that was expected."""
        try:
            sent = await self.service.until(
                lambda: next((sent for sent in self._shown()[self._read :] if text in sent.text), None), timeout
            )
        except TimeoutError:
            raise AssertionError(f"No {text!r} in {self.texts()}\n{self.service.server.log()}") from None
        self._read = self._shown().index(sent) + 1
        await self.service.server.sends_recorded()
        return sent


@contextlib.asynccontextmanager
async def whatsapp(server, *, number=BOT, owners=f"+{OWNER}", linked=True, constants=None, child_setup=""):
    """`constants` shortens waits in the server: {"module.NAME": value}. `child_setup` is code for the child."""
    service = WhatsApp(server, number)
    listener = await asyncio.start_server(service.serve, "127.0.0.1", 0, limit=2**28)
    network, port = str(Path(__file__).with_name("whatsapp_network.py")), listener.sockets[0].getsockname()[1]
    site = _SITE.format(start=f"{child_setup}import runpy; runpy.run_path({network!r})['install']({port}); ")
    # The pinned client grows old, and its warning would then turn up in every test.
    for name, value in {"channels.whatsapp.age.WARN_DAYS": 10**6, **(constants or {})}.items():
        site += f"import {name.rpartition('.')[0]}; {name} = {value!r}\n"
    (folder := server.folder / "whatsapp-site").mkdir()
    (folder / "sitecustomize.py").write_text(site)
    server.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), server.env.get("PYTHONPATH")]))
    server.env["WHATSAPP_ALLOWED_USERS"] = owners
    if linked:
        (server.home / "whatsapp").mkdir()
        (server.home / "whatsapp" / "linked").write_text(number)
        # This is no database, so the real library would fail before it dialled.
        (server.home / "whatsapp" / "session.db").write_text("keys")
    service.linked = linked
    try:
        yield service
    finally:
        await server.stop()
        listener.close()
