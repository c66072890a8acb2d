"""The three loopback platforms behind one interface, with a record of what each chat was shown."""

import re
from collections import defaultdict
from dataclasses import dataclass

from benchmarks.soak.plan import in_topic, platform_of
from tests.support.server import OWNERS
from tests.support.slack import slack_for
from tests.support.slack_api import direct
from tests.support.whatsapp import whatsapp

TOPIC = 7
_DETOUR = re.compile(r"\AI could not deliver this on .*\n\n")


@dataclass
class Shown:
    sent: object
    first: str  # before any edit
    deleted: bool = False
    read_at: float = 0  # when its person saw it whole, which for a preview is long after it was sent

    @property
    def text(self):
        return _DETOUR.sub("", self.sent.text)

    @property
    def detoured(self):
        return bool(_DETOUR.match(self.sent.text))

    @property
    def is_preview(self):
        return self.text.endswith("…")


class _Tap(list):
    """Stands in for a platform's list of sent messages."""

    def __init__(self, shown, address):
        self._shown, self._address = shown, address

    def append(self, sent):
        super().append(sent)
        self._shown[getattr(sent, self._address)].append(Shown(sent, sent.text))

    def remove(self, sent):
        super().remove(sent)
        next(one for one in self._shown[getattr(sent, self._address)] if one.sent is sent).deleted = True


class Platforms:
    async def open(self, server, stack, chats):
        users = {name: [] for name in ("Telegram", "Slack", "WhatsApp")}
        for chat in range(chats):
            users[platform_of(chat)].append(_user(chat))
        self.telegram, self.slack = server.telegram, await stack.enter_async_context(slack_for(server))
        owners = ",".join(f"+{user}" for user in users["WhatsApp"])
        self.whatsapp = await stack.enter_async_context(whatsapp(server, owners=owners))
        server.env["TELEGRAM_ALLOWED_USERS"] = ",".join(map(str, users["Telegram"]))
        server.env["SLACK_ALLOWED_USERS"] = ",".join(users["Slack"])
        self._server, self._shown = server, defaultdict(list)
        self.telegram.sent, self.whatsapp.sent = _Tap(self._shown, "chat"), _Tap(self._shown, "chat")
        self.slack.api.sent = _Tap(self._shown, "channel")
        self._chats = chats
        return self

    def shown(self, chat):
        return self._shown[_address(chat)]

    def strays(self):
        """What was sent to addresses that are nobody's here."""
        known = set(map(_address, range(self._chats)))
        return [one for address, shown in self._shown.items() if address not in known for one in shown]

    def connections(self):
        """Each of these grows when a new process has reached that platform."""
        return self.telegram._polls, self.slack.api.connections, self.whatsapp.connections

    def _chat(self, chat):
        service = {"Telegram": self._server, "Slack": self.slack, "WhatsApp": self.whatsapp}[platform_of(chat)]
        return service.chat(_user(chat))

    def close_topic(self, chat):
        self.telegram.closed_topics.add((_user(chat), TOPIC))

    def say(self, chat, text, *, twice):
        """`twice` delivers it twice, as platforms do."""
        message = self._chat(chat).say(text, **_place(chat))
        if twice:
            (self.telegram if platform_of(chat) == "Telegram" else self._chat(chat)).redeliver(message)

    def speak(self, chat, audio):
        if platform_of(chat) == "Telegram":
            self._chat(chat).say(voice=self.telegram.attach(audio, duration=3), **_place(chat))
        else:
            self._chat(chat).send_voice(audio)

    def reply(self, chat, card, text):
        self._chat(chat).reply(card.sent, text)

    def pick(self, chat, card, label):
        """False if the card no longer offers it."""
        if platform_of(chat) == "WhatsApp":
            if offered := f". {label}" in card.text:
                self.reply(chat, card, label)
        elif offered := any(label in button["text"] for button in card.sent.buttons):
            self._chat(chat).press(card.sent, label)
        return offered


def _place(chat):
    return {"thread": TOPIC} if in_topic(chat) else {}


def _user(chat):
    return {"Telegram": OWNERS[chat // 3], "Slack": f"U0P{chat:03}", "WhatsApp": f"447700900{200 + chat}"}[
        platform_of(chat)
    ]


def _address(chat):
    return direct(_user(chat)) if platform_of(chat) == "Slack" else _user(chat)
