"""The child's life: it connects, spools what arrives, answers the server, and stops when the server's socket closes."""

import contextlib
import fcntl
import functools
import itertools
import json
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from brain.core.base import wire
from brain.core.base.home import write_atomically
from channels.whatsapp.child import receiving, sending
from channels.whatsapp.child.content import Json
from channels.whatsapp.child.library import DeviceProps, NewClient, Proto, events
from channels.whatsapp.folder import Folder

log = logging.getLogger(__name__)
LOCK_SECONDS = 1.5  # the child before this one may still be emptying its queue
QUIET_SECONDS = 0.15
CAUGHT_UP_SECONDS = 2
_NEWS = {
    events.DisconnectedEv: "disconnected",
    events.StreamReplacedEv: "replaced",
    events.ClientOutdatedEv: "outdated",
}


class Session:
    def __init__(self, server: wire.Server, folder: Folder) -> None:
        self._server = server
        self._folder = folder
        self._receiving = threading.Lock()
        self._received_at = 0.0
        self._numbers = itertools.count(time.time_ns())
        self._exists = False  # until then, any call into Go ends the process
        self._online = False
        self._link_lost = False
        # A bare name, because Go would read "?", "#" and "%" in a path as parts of an address.
        self._client = NewClient(folder.session.name, props=DeviceProps(os="Wolfeel", platformType=DeviceProps.CHROME))
        self._calls = sending.Calls(self._client)

    def run(self) -> None:
        self._folder.spool.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.chdir(self._folder.root)
        if not _lock(self._folder.lock):
            return self._tell(event="busy")
        self._begin()
        self._subscribe()
        threading.Thread(target=self._connect, daemon=True).start()
        pool = ThreadPoolExecutor(16)
        with contextlib.suppress(KeyboardInterrupt):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            for call, verb, (arguments,) in self._server.calls():
                if verb == "pulse":
                    self._server.send("result", call, {"result": self._pulse()})
                else:
                    pool.submit(self._answer, call, verb, arguments)
        return self._stop()

    def _begin(self) -> None:
        """Reports a child before this one that did not stop in good order."""
        alive, heard = self._folder.alive, self._folder.heard
        if not heard.exists():
            heard.touch()
        if alive.exists():
            self._spool({"gap": alive.stat().st_mtime, "heard": heard.stat().st_mtime})
        if self._folder.number():  # Go may confirm messages before Python hears that it has connected.
            alive.touch()

    def _subscribe(self) -> None:
        handlers: dict[Proto, Callable[[Proto], None]] = {
            events.MessageEv: functools.partial(self._receive, receiving.message_entry),
            events.UndecryptableMessageEv: functools.partial(self._receive, receiving.unreadable_entry),
            events.ConnectedEv: self._connected,
            events.KeepAliveRestoredEv: self._connected,
            events.KeepAliveTimeoutEv: lambda e: self._tell(event="silent" if e.ErrorCount > 1 else "disconnected"),
            events.LoggedOutEv: lambda _: self._lose_link("logged_out"),
            events.TemporaryBanEv: lambda e: self._tell(event="banned", seconds=e.Expire),
            events.ConnectFailureEv: lambda e: self._tell(event="failed", why=e.Message or "it refused to connect"),
        }
        if not self._folder.session.exists():  # History is never kept. It only shows that the phone is still busy.
            handlers[events.HistorySyncEv] = lambda _: self._tell(event="syncing")
        for kind, handle in handlers.items():
            self._client.event(kind)(lambda _, event, handle=handle: handle(event))
        for kind, name in _NEWS.items():
            self._client.event(kind)(lambda *_, name=name: self._tell(event=name))
        self._client.qr(self._show_code)

    def _connect(self) -> None:
        try:
            self._client.connect()
            self._tell(event="failed", why="the connection ended")
        except Exception as error:
            if "not a database" in str(error) or "image is malformed" in str(error):
                self._lose_link("damaged")
            else:
                self._tell(event="failed", why=str(error)[:200])

    def _show_code(self, _: Proto, code: bytes) -> None:
        self._exists = True
        self._folder.alive.unlink(missing_ok=True)
        self._tell(event="qr", code=code.decode())

    def _connected(self, _: Proto) -> None:
        self._go_online()
        self._tell(event="connected", number=self._client.me.JID.User)

    def _go_online(self) -> None:
        self._exists = self._online = True
        self._folder.alive.touch()

    def _lose_link(self, how: str) -> None:
        self._link_lost = True
        self._tell(event=how)

    def _pulse(self) -> bool:
        connected = self._online and bool(self._client.is_connected)
        with self._receiving:  # If a handler hangs, so does this, and the server starts a new child.
            if self._folder.alive.exists():
                self._folder.alive.touch()
            if connected and time.monotonic() - self._received_at > CAUGHT_UP_SECONDS:
                self._folder.heard.touch()
        return connected

    def _receive(self, translate: Callable[[Proto, Proto], Json | None], event: Proto) -> None:
        """WhatsApp has been told that this arrived, so it goes to disk before anything else."""
        with self._receiving:
            try:
                self._go_online()
                if entry := translate(self._client, event):
                    self._spool(entry)
                    os.utime(self._folder.heard, (entry["sent_at"], entry["sent_at"]))
            except Exception:
                # Every further message could be lost as well. The owner hears of this one from the next child.
                log.exception("A message could not be stored")
                os._exit(1)
            self._received_at = time.monotonic()

    def _spool(self, entry: Json) -> None:
        write_atomically(self._folder.spool / f"{next(self._numbers):020}.json", json.dumps(entry))
        self._tell(event="spooled")

    def _answer(self, call: int, verb: str, arguments: Json) -> None:
        try:
            if not self._exists:
                raise RuntimeError("not connected")
            self._server.send("result", call, {"result": getattr(self._calls, verb)(**arguments)})
        except Exception as error:
            self._server.send("result", call, sending.failure(error))

    def _tell(self, **news: object) -> None:
        self._server.send("event", 0, news)

    def _stop(self) -> None:
        """`disconnect` lets Go hand over what it has already confirmed, where `stop` would drop it."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.alarm(10)
        if self._client.me:
            self._client.disconnect()
            self._received_at = time.monotonic()
            while time.monotonic() - self._received_at < QUIET_SECONDS or self._receiving.locked():
                time.sleep(0.02)
        self._receiving.acquire()
        self._folder.alive.unlink(missing_ok=True)
        if self._link_lost:
            self._folder.session.unlink(missing_ok=True)


def _lock(path: Path) -> bool:
    """Two clients with one link would throw each other out. The lock lasts as long as the process."""
    descriptor, deadline = os.open(path, os.O_RDWR | os.O_CREAT), time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.05)
    return False


def main() -> None:
    os.umask(0o077)
    logging.getLogger().setLevel(logging.WARNING)
    logging.getLogger("neonize.utils.ffmpeg").disabled = True  # it would warn of a program that is not needed
    session = Session(wire.Server(wire.JSON), Folder(Path(sys.argv[1])))
    try:
        session.run()
    except Exception:
        log.exception("The WhatsApp client failed")
        os._exit(1)
    os._exit(0)  # Go's thread never returns by itself.
