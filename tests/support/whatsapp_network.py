"""Runs in the WhatsApp child, and stands in for neonize's Go library: the one part that uses the network.

neonize's own Python and protobufs stay real. Each call goes to the driver in whatsapp.py, on loopback.
"""

import base64
import ctypes
import itertools
import json
import os
import queue
import socket
import threading


def install(port):
    environment = dict(os.environ)  # Go reads it once, as it is loaded
    import channels.whatsapp.child.library  # noqa: F401

    import neonize.client  # isort: skip

    neonize.client.gocode = Go(port, environment)


def _text(data):
    return base64.b64encode(data).decode()


class Go:
    def __init__(self, port, environment):
        self._port, self._environment = port, environment
        self._socket = None
        self._writing = threading.Lock()
        self._numbers = itertools.count()
        self._replies = {}
        self._events = queue.SimpleQueue()

    def Neonize(self, database, uuid, _jid, _size, _new, _level, show_qr, _status, handle, _log, wanted, *_):
        self._socket = socket.create_connection(("127.0.0.1", self._port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=self._listen, daemon=True).start()
        database = os.path.abspath(database.decode())  # noqa: PTH100
        tagged = self._environment.get("NEONIZE_BOT_TAG") != "off"
        self._write(call="hello", pid=os.getpid(), wanted=list(wanted.raw), database=database, tagged=tagged)
        print("Press Ctrl+C to exit", flush=True)  # as Go does
        while "error" not in (event := self._events.get()):
            if "login" in event:
                print("Login event:", event["login"], flush=True)
                continue
            data = ctypes.create_string_buffer(raw := base64.b64decode(event["data"]))
            if event["code"] == "qr":
                show_qr(None, ctypes.addressof(data))
            else:
                handle(uuid, ctypes.addressof(data), len(raw), event["code"])
        return event["error"].encode()

    def _listen(self):
        for line in self._socket.makefile("rb"):
            news = json.loads(line)
            if "reply" in news:
                self._replies.pop(news["reply"]).put(base64.b64decode(news["data"]))
            else:
                self._events.put(news)
                if "receipt" in news:  # Go confirms a message before Python has seen it
                    self._write(call="receipt", receipt=news["receipt"])

    def _write(self, **fields):
        with self._writing:
            self._socket.sendall(json.dumps(fields).encode() + b"\n")

    def Stop(self, _):
        pass

    def IsConnected(self, uuid):
        return bool(self.Connected(uuid))

    def __getattr__(self, name):
        def call(_uuid, *arguments):
            if self._socket is None:
                os.abort()  # as Go does
            reply = self._replies[number := next(self._numbers)] = queue.SimpleQueue()
            self._write(call=name, number=number, arguments=[_text(a) if type(a) is bytes else a for a in arguments])
            return reply.get()

        return call
