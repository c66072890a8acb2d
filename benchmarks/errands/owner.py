"""Plays the owner of a black-box server: sends an errand, approves its cards, and sees what came of it."""

import asyncio
import contextlib
import mimetypes
import re
import signal
import time
from pathlib import Path

from benchmarks.errands.errand import NEW, Arrives, Attachment, EndState
from tests.support.server import OWNER

FAKETIME = next((file for where in ("lib*", "lib/*") for file in Path("/usr").glob(f"{where}/faketime/*MT.so.1")), None)
APPROVES = re.compile(r"\W*(allow|approve|yes\b|موافقة)", re.IGNORECASE)
# No server says that its turn is over. These are the seconds of quiet that stand for it.
AFTER_AN_ANSWER = 2
AFTER_A_CALL = 30  # also after nothing at all
AFTER_DUE = 6


class Owner:
    def __init__(self, server, proxy, site, folder):
        self._server, self._telegram, self._proxy, self._site = server, server.telegram, proxy, site
        self._transcript = folder / "chat.txt"
        self._cards = set()
        self._pressed_at = 0.0
        self._noted = set()
        self._start_seconds = 0.0
        self._asked = self._answered = 0.0
        self.cards = 0
        self.counts = proxy.counts

    async def start(self):
        began = time.perf_counter()
        await self._server.start()
        self._start_seconds = time.perf_counter() - began

    async def fault_in(self, errand):
        """Does the errand, and returns what is wrong with its end state, if anything is."""
        for step in errand.steps:
            self._asked = time.time()
            answer = await self._send(step)
        self._answered = time.time()
        self.counts = self._proxy.counts.copy()  # A later start may do a night's housekeeping, which is no errand.
        state = EndState(answer, self._server.home, self._proxy.used_tools)
        for judge in errand.judges:
            if fault := await self._watch(judge) if isinstance(judge, Arrives) else judge(state):
                return fault
        return None

    async def _send(self, step):
        earlier, began = {sent.id for sent in self._telegram.sent}, time.perf_counter()
        if isinstance(step, Attachment):
            kind = mimetypes.guess_type(step.name)[0] or "application/octet-stream"
            document = self._telegram.attach(step.data, file_name=step.name, mime_type=kind)
            self._telegram.say(OWNER, caption=step.caption, document=document)
            self._note(f"Owner: [{step.name}] {step.caption}")
        else:
            self._telegram.say(OWNER, text := step.replace("{site}", self._site))
            self._note(f"Owner: {text}")
        await self._settle(began, is_command=step == NEW)
        return [sent for sent in self._telegram.sent if sent.id not in earlier | self._cards]

    async def _settle(self, began, is_command=False):
        while True:
            await asyncio.sleep(0.1)
            self._approve()
            proxy = self._proxy
            worked = max(began, proxy.answered_at, self._pressed_at)
            shown = max((sent.changed_at for sent in self._telegram.sent if sent.id not in self._cards), default=0)
            if is_command:  # Its answer may be followed by a summary that the chat never sees.
                is_midway = shown < began
            else:
                is_midway = shown < worked or (proxy.wants_tools and proxy.answered_at > began)
            quiet = time.perf_counter() - max(worked, shown)
            if not proxy.waiting and quiet > (AFTER_A_CALL if is_midway else AFTER_AN_ANSWER):
                return self.note_messages()

    def _approve(self):
        for sent in self._telegram.sent:
            button = next((b for b in sent.buttons if "callback_data" in b and APPROVES.match(b["text"])), None)
            if button and sent.id not in self._cards:
                self._cards.add(sent.id)
                self.cards += 1
                self.note_messages()
                self._note(f"Owner presses: {button['text']}")
                self._telegram.press(OWNER, sent, button)
                self._pressed_at = time.perf_counter()

    async def _watch(self, judge):
        """Starts the server again with its clock just before the time, and watches the chat until just after."""
        earliest, latest = judge.window(self._asked, self._answered)
        earlier = {sent.id for sent in self._telegram.sent}
        with contextlib.suppress(TimeoutError):
            await self._server.stop(signal.SIGTERM)
        await self._server.stop(signal.SIGKILL)
        offset = round(earliest - time.time() - 2 * self._start_seconds - 4)
        self._telegram.clock_offset = offset
        self._server.env |= {"LD_PRELOAD": str(FAKETIME), "FAKETIME": f"{offset:+}", "NO_FAKE_STAT": "1"}
        self._note(f"The clock moves to just before {judge.when}.")
        began = time.perf_counter()
        await self._server.start()
        latest = max(latest, time.time() + offset)
        lead = time.time() + offset - time.perf_counter()

        def arrivals():
            return [(sent.changed_at + lead, sent.text) for sent in self._telegram.sent if sent.id not in earlier]

        while time.time() + offset < latest + AFTER_DUE and not judge.times(arrivals()):
            await asyncio.sleep(0.1)
        # A server may have its model write the reminder.
        if not judge.times(arrivals()) and (self._proxy.waiting or self._proxy.answered_at > began):
            await self._settle(began)
        self.note_messages()
        return judge.fault(arrivals(), earliest)

    def note_messages(self):
        for sent in self._telegram.sent:
            if sent.id not in self._noted:
                self._noted.add(sent.id)
                if sent.upload:
                    self._transcript.with_name(f"sent-{sent.id}").write_bytes(sent.upload)
                upload = f"[{sent.kind} sent-{sent.id}] " if sent.upload else ""
                self._note(f"Bot: {upload}{sent.text}" + "".join(f" [{button['text']}]" for button in sent.buttons))

    def _note(self, line):
        with self._transcript.open("a") as file:
            file.write(f"{line}\n")
