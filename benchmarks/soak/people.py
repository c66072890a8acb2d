"""The people: each writes their share of the plan, answers cards, and waits for answers."""

import re
import time
from collections import deque

from benchmarks.soak.plan import ASKING, Message, platform_of

MOST_UNANSWERED = 4
PRESS_AGAIN_SECONDS = 2  # Slack drops a press that finds no connection
DOUBT_SECONDS = 4
STOPPED = re.compile("^I stopped working on")
NOT_HEARD = re.compile("^I could not (fetch|transcribe)")
SHARED = "Approve these"  # A card for several calls. Each then gets its own.
_CARD = re.compile(r"(?:line|quiz|task)-(\d+)")


class People:
    def __init__(self, messages, platforms, model, chance, audio):
        self.messages, self.platforms, self.model, self.chance, self.audio = messages, platforms, model, chance, audio
        self.released = 0  # the messages below this number may be written
        self.planned = len(messages)
        self.answered = 0
        self.scheduled = set()  # jobs and reminders that were confirmed
        self.rung = set()
        chats = {}
        for message in messages:
            chats.setdefault(message.chat, []).append(message)
        self._people = [Person(self, chat, plan) for chat, plan in chats.items()]

    def act(self):
        for person in self._people:
            person.act()

    @property
    def backlog(self):
        return min(self.released, self.planned) - self.answered

    @property
    def finished(self):
        return self.scheduled <= self.rung and not any(person.plan or person.waiting for person in self._people)


class Person:
    def __init__(self, people, chat, plan):
        self.plan, self.waiting = deque(plan), []
        self._people, self._platforms, self._chance, self._chat = people, people.platforms, people.chance, chat
        self._read, self._previews, self._cards = 0, [], []
        self._impatient = self._gave_up = False
        self._connection, self._doubt_at = 0, None

    def act(self):
        shown = self._platforms.shown(self._chat)
        new, self._read, self._previews = self._previews + shown[self._read :], len(shown), []
        for one in new:
            if not one.is_preview:
                self._see(one)
            elif not one.deleted:
                self._previews.append(one)
        self._answer_cards()
        while self.plan and self.plan[0].number < self._people.released and self._may_write():
            self._write(self.plan.popleft())
        if self.waiting and (self._gave_up or self._suspects_a_gap()):
            messages = self._people.messages
            messages.append(Message(len(messages), self._chat, "plain"))
            self._write(messages[-1])

    def _see(self, shown):
        people, text, shown.read_at = self._people, shown.text, time.time()
        for number, outcome in re.findall(r"done-(\w+)-(\w+)", text):
            for index, message in enumerate(self.waiting):
                if number == ("voice" if message.kind == "voice" else str(message.number)):
                    # An earlier one that is still unanswered is lost or late, which the checks will say.
                    people.answered += sum(earlier.number < people.planned for earlier in self.waiting[: index + 1])
                    del self.waiting[: index + 1]
                    break
            if outcome == "ok" and number != "voice" and people.messages[int(number)].kind in ("job", "reminder"):
                people.scheduled.add(int(number))
        people.rung.update(number for number, _ in rung(text))
        self._gave_up |= bool(STOPPED.search(text) or NOT_HEARD.search(text))
        if (card := _CARD.search(text)) and ("Approve" in text or "quiz" in text):
            self._cards.append([shown, people.messages[int(card[1])], 0])

    def _answer_cards(self):
        self._cards = [card for card in self._cards if card[1] in self.waiting]
        for card in self._cards:
            shown, message, pressed_at = card
            label = {"deny": "Deny", "question": ("red", "blue")[message.number % 2]}.get(message.kind, "Allow once")
            if SHARED in shown.text and platform_of(self._chat) == "WhatsApp":
                card[2] = pressed_at or self._answer_by_numbers(shown)
                continue
            label = "One by one" if SHARED in shown.text else label
            if time.monotonic() > pressed_at + PRESS_AGAIN_SECONDS and self._platforms.pick(self._chat, shown, label):
                card[2] = time.monotonic()
                message.choices.add(label)
                if platform_of(self._chat) == "WhatsApp":  # A typed answer to a closed card is a message like any.
                    for later in self.waiting[self.waiting.index(message) + 1 :]:
                        later.overtaken = True

    def _answer_by_numbers(self, shown):
        """With no buttons, a shared card takes the numbers of the calls that may run."""
        messages = [self._people.messages[int(number)] for number in _CARD.findall(shown.text)]
        for message in messages:
            message.choices.add("Deny" if message.kind == "deny" else "Allow once")
        allowed = [str(place) for place, message in enumerate(messages, 1) if message.kind != "deny"]
        self._platforms.reply(self._chat, shown, ", ".join(allowed) or "no")
        return time.monotonic()

    def _may_write(self):
        asking = any(message.kind in ASKING for message in self.waiting)
        return len(self.waiting) < MOST_UNANSWERED and (self._impatient or not asking)

    def _suspects_a_gap(self):
        """WhatsApp was cut off since the last message, which has not reached the model."""
        connection = self._platforms.whatsapp.connections
        if platform_of(self._chat) != "WhatsApp" or connection == self._connection:
            return False
        self._doubt_at = self._doubt_at or time.monotonic() + DOUBT_SECONDS
        return time.monotonic() > self._doubt_at and self.waiting[-1].number not in self._people.model.heard

    def _write(self, message):
        for earlier in self.waiting:
            earlier.overtaken = True
        message.written_at = time.time()
        self.waiting.append(message)
        self._impatient, self._gave_up = self._chance.random() < 0.1, False
        self._connection, self._doubt_at = self._platforms.whatsapp.connections, None
        if message.kind == "voice":
            self._platforms.speak(self._chat, self._people.audio)
        else:
            self._platforms.say(self._chat, message.text, twice=self._chance.random() < 0.02)


def rung(text):
    """The number and outcome of each job or reminder that this message delivers, or says was missed."""
    found = re.findall(r"^result-(\d+)-(\w+)", text) + re.findall(r"^⏰ bell-(\d+)()", text)
    found += re.findall(r"(?:bell|task)-(\d+) \(job \d+\): (missed)", text)
    return [(int(number), outcome) for number, outcome in found]
