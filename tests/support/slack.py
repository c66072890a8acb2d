"""Adds a loopback Slack to a server that has not started.

async with slack_for(stopped) as slack:
    await slack.start()
    slack.chat().say("ping-one")
"""

import contextlib
import html
import mimetypes

from tests.support.server import eventually, serve
from tests.support.slack_api import APP_TOKEN, BOT, BOT_TOKEN, TEAM, SlackApi, direct

OWNER, PARTNER, STRANGER = "U0OWNER", "U0PARTNER", "U0STRANGER"
CHANNEL = "C0TEAM"
MENTION = f"<@{BOT}>"


class Slack:
    def __init__(self, server):
        self.server, self.api = server, SlackApi()
        self._connections = 0

    async def start(self):
        """Starts the server, with or without Telegram."""
        self._connections = self.api.connections
        self.server.launch()
        await self.connected()

    async def connected(self):
        """Waits for the next connection, for use after `server.start()` or `server.restart()`."""
        await eventually(lambda: self.api.connections > self._connections or self.server.process.poll() is not None, 60)
        assert self.server.process.poll() is None, self.server.log()
        self._connections = self.api.connections

    async def all_acknowledged(self):
        await self.api.until(lambda: set(self.api.envelopes) <= set(self.api.acks))

    @property
    def uploads(self):
        """Each has a `name`, its bytes as `upload`, and its caption as `text`."""
        return [sent for sent in self.api.sent if sent.upload]

    def chat(self, user=OWNER, channel=None, thread=None):
        return SlackChat(self, user, channel or direct(user), thread)


class SlackChat:
    """One person in a direct chat, a channel or a thread."""

    def __init__(self, slack, user, channel, thread):
        self.slack, self.api, self.user, self.channel, self.thread = slack, slack.api, user, channel, thread
        self._read = ""

    def under(self, parent):
        """The thread of a `Sent`, or of what `say` returned."""
        return self.slack.chat(self.user, self.channel, parent["ts"] if isinstance(parent, dict) else parent.id)

    def say(self, text):
        """As typed. Slack sends no message that starts with "/", so a command goes as "!command"."""
        return self.post(html.escape("!" + text[1:] if text.startswith("/") else text, quote=False))

    def post(self, text, **fields):
        """In Slack's own markup."""
        message = self.api.store(self.channel, user=self.user, text=text, thread_ts=self.thread, **fields)
        return self.api.announce(self.channel, message)

    def attach(self, name, data, **fields):
        self.api.files[file := f"F{self.api.ts()}".replace(".", "")] = {"data": data}
        mime = mimetypes.guess_type(name)[0] or "application/octet-stream"
        address = f"{self.api.url}/files/{file}"
        return {
            "id": file,
            "name": name,
            "mimetype": mime,
            "size": len(data),
            "url_private_download": address,
            **fields,
        }

    def send_file(self, name, data, text="", **fields):
        return self.post(text, subtype="file_share", files=[self.attach(name, data, **fields)])

    def send_voice(self, data):
        return self.send_file("audio_message.m4a", data, subtype="slack_audio", mimetype="video/mp4")

    def redeliver(self, message):
        self.api.announce(self.channel, message, retry=1)

    def edit(self, message, text):
        self.api.change(self.channel, message["ts"], text=text, edited={"user": self.user, "ts": self.api.ts()})

    def react(self, sent, name):
        item = {"type": "message", "channel": self.channel, "ts": sent.id}
        event = {"type": "reaction_added", "user": self.user, "reaction": name, "item_user": BOT, "item": item}
        self.api.event({**event, "event_ts": self.api.ts()})

    def press(self, sent, label):
        button = next(button for button in sent.buttons if label in button["text"])
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": self.user},
            "channel": {"id": sent.channel},
            "message": self.api.messages[sent.channel][sent.id],
            "actions": [{**button, "action_ts": self.api.ts()}],
        }
        self.api.deliver("interactive", payload)

    async def slash(self, text):
        """Runs `/wolfeel TEXT`, and returns the words that came with the acknowledgement."""
        assert not self.thread, "Slack takes no slash command in a thread"
        payload = {"command": "/wolfeel", "text": text, "team_id": TEAM, "user_id": self.user}
        envelope = self.api.deliver(
            "slash_commands", {**payload, "channel_id": self.channel, "trigger_id": self.api.ts()}
        )
        return (await self.api.until(lambda: self.api.acks.get(envelope))).get("payload", {}).get("text", "")

    @property
    def sent(self):
        return [sent for sent in self.api.sent if (sent.channel, sent.thread) == (self.channel, self.thread)]

    @property
    def uploads(self):
        return [sent for sent in self.sent if sent.upload]

    def texts(self):
        return [sent.text for sent in self.sent]

    async def expect(self, text, timeout=20):
        """The next message that contains the text, after the last one that was expected."""
        try:
            found = await self.api.until(
                lambda: [s for s in self.sent if s.id > self._read and text in s.text], timeout
            )
        except TimeoutError:
            raise AssertionError(f"No {text!r} in {self.texts()}\n{self.slack.server.log()}") from None
        self._read = found[0].id
        await self.slack.server.sends_recorded()
        return found[0]


@contextlib.asynccontextmanager
async def slack_for(server):
    slack = Slack(server)
    async with serve(slack.api.app) as slack.api.url:
        server.env |= {
            "SLACK_API_URL": f"{slack.api.url}/api/",
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SLACK_ALLOWED_USERS": f"{OWNER},{PARTNER}",
        }
        yield slack
    assert not slack.api.pings
