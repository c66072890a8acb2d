"""Judges a soak by what the platforms, the model and the file system saw. The journal is never opened."""

import itertools
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.soak.people import NOT_HEARD, SHARED, STOPPED, rung
from benchmarks.soak.plan import platform_of

MARK = "(may be a repeat)"
DAY = 86400
FEWEST_WATCHED = 1000  # over fewer messages, caches are still filling
MOST_KB_PER_MESSAGE = 4
MOST_NEW_FILES = 15  # connection pools breathe by this much
LOST = "Lost"
MISROUTED = "Misrouted"
DISORDER = "Out of order"
TWICE = "Side effects or messages taken twice"
UNMARKED = "Unmarked repeats"
UNAPPROVED = "Side effects without approval"
UNTRUE = "Results that differ from what happened"
BROKEN = "Exits unasked, or requests that a provider refuses"
UNHEEDED = "Damage that is not told, or spending after it"
GROWTH = "Growth of memory or open files"
RULES = (LOST, MISROUTED, DISORDER, TWICE, UNMARKED, UNAPPROVED, UNTRUE, BROKEN, UNHEEDED, GROWTH)
_WHICH = re.compile("^I am not sure that was meant for this|^More than one thing is waiting")
_GAP = re.compile(r"cut off from WhatsApp without warning between .*?(\d\d:\d\d:\d\d) and .*?(\d\d:\d\d:\d\d)")


class Sample(NamedTuple):
    answered: int
    megabytes: float
    files: int


@dataclass
class Evidence:
    messages: list
    shown: dict  # for each chat, what it was sent
    strays: list
    histories: set
    lines: list  # that the tools wrote
    refused: list
    samples: list
    faults: Counter
    exits: int
    unheeded: list


class Verdict:
    def __init__(self, evidence):
        self.violations = {rule: [] for rule in RULES}
        self.seen = Counter()
        self.growth = {}
        self._evidence, self._messages = evidence, evidence.messages
        self._answers, self._results, self._gaps = {}, {}, defaultdict(list)
        self._lines = Counter(int(line.removeprefix("line-")) for line in evidence.lines)
        self._not_heard, self._stops = set(), defaultdict(list)
        for chat, shown in evidence.shown.items():
            self._read_chat(chat, [one for one in shown if not one.deleted])
        for message in self._messages:
            self._judge(message)
        self._read_histories()
        self._watch_growth()
        self.violations[MISROUTED] += [f"sent to nobody's chat: {one.text}" for one in evidence.strays]
        self.violations[UNHEEDED] += evidence.unheeded
        self.violations[BROKEN] += [*evidence.refused, *["the server ended by itself, or badly"] * evidence.exits]

    @property
    def failures(self):
        return [f"{rule}: {detail}" for rule, details in self.violations.items() for detail in details]

    def _read_chat(self, chat, shown):
        told, order = set(), []
        voice = next((str(m.number) for m in self._messages if (m.chat, m.kind) == (chat, "voice")), None)
        for one in shown:
            if one.is_preview:
                self.seen["previews"] += 1
                continue
            text, marked = one.text, MARK in one.first
            self.seen["marked"] += marked
            self.seen["detoured"] += one.detoured
            self.seen["waited"] += "Late: the model could not be reached" in text
            self.seen["late"] += "(Late: this was ready" in one.first
            self._read_notice(chat, one, order[-1].written_at if order else 0)
            if _WHICH.search(text):  # the open cards follow again, on purpose
                told -= {key for key in told if key[0] == "card"}
            if "done-voice" in text and voice is None:
                self.violations[MISROUTED].append(f"chat {chat} sent no voice note")
            answers = [(int(n), o) for n, o in re.findall(r"done-(\d+)-(\w+)", text.replace("voice", voice or ""))]
            cards = [] if SHARED in text else re.findall(r"(?:line|quiz)-(\d+)", text)
            keys = [("answer", n) for n, _ in answers] + [
                ("missed" if o == "missed" else "result", n) for n, o in rung(text)
            ]
            for key in keys + [("card", int(n)) for n in set(cards)]:
                if self._messages[key[1]].chat != chat:
                    self.violations[MISROUTED].append(f"{key} came to chat {chat}")
                elif key in told and not marked:
                    self.violations[UNMARKED].append(f"{key} in chat {chat}")
                elif key not in told and key[0] == "answer":
                    order.append(self._messages[key[1]])
                self.seen["repeats"] += key in told
                told.add(key)
            self._answers.update(answers)
            self._results |= rung(text)
        self._check_order(order, f"answers in chat {chat}")

    def _read_notice(self, chat, shown, answered_until):
        self._gaps[chat] += [tuple(map(_seconds, gap)) for gap in _GAP.findall(shown.text)]
        if NOT_HEARD.search(shown.text):
            self._not_heard.add(chat)
        if STOPPED.search(shown.text):
            self._stops[chat].append((answered_until, shown.read_at))

    def _check_order(self, messages, where):
        for earlier, later in itertools.pairwise(messages):
            if earlier.written_at > later.written_at:
                self.violations[DISORDER].append(f"{where}: {earlier.text} before {later.text}")

    def _read_histories(self):
        for numbers in self._evidence.histories:
            messages = [self._messages[number] for number in numbers]
            if len({message.chat for message in messages}) > 1:
                self.violations[MISROUTED].append(f"one conversation mixes chats: {numbers}")
            self.violations[TWICE] += [f"the model read {n} twice" for n, k in Counter(numbers).items() if k > 1]
            self._check_order(messages, "the model read")
        for rule in (TWICE, DISORDER):
            self.violations[rule] = list(dict.fromkeys(self.violations[rule]))

    def _judge(self, message):
        outcome, lines = self._answers.get(message.number), self._lines[message.number]
        if lines > 1:
            self.violations[TWICE].append(f"{message.text} wrote {lines} lines")
        if lines and message.kind in ("allow", "deny") and "Allow once" not in message.choices:
            self.violations[UNAPPROVED].append(message.text)
        if outcome is None:
            return self._judge_unanswered(message)
        self.seen["answered"] += 1
        self.seen[message.kind] += 1
        self.seen[f"outcome {outcome}"] += 1
        if message.kind in ("job", "reminder"):
            result = self._results.get(message.number)
            self.seen["missed" if result == "missed" else "rung"] += result is not None
            if outcome == "ok" and result is None:
                self.violations[LOST].append(f"{message.text} was confirmed, and never came")
            outcome = result if message.kind == "job" and result else "unknown"
        possible = {"unknown", "failed", *["withdrawn", "open"] * message.overtaken}
        match message.kind:
            case "question":
                possible |= message.choices
            case "write" | "allow" | "deny" | "job":
                wrote = {"ok", "unknown", *["open"] * message.overtaken}  # An open card may be approved later.
                possible = wrote if lines else possible | {"missed", *["denied"] * ("Deny" in message.choices)}
            case _:
                possible.add("ok")
        if outcome not in possible:
            self.violations[UNTRUE].append(f"{message.text} ended as {outcome}, with {lines} lines written")
        return None

    def _judge_unanswered(self, message):
        """neonize confirms a message before Python has it, so a crash may cost it. Its chat must be told when."""
        second, heard = int(message.written_at), any(message.number in numbers for numbers in self._evidence.histories)
        covered = any((second - start) % DAY <= (end - start) % DAY for start, end in self._gaps[message.chat])
        if message.kind == "voice" and message.chat in self._not_heard:
            self.seen["voice refused"] += 1
        elif any(after < message.written_at < before for after, before in self._stops[message.chat]):
            self.seen["stopped"] += 1
        elif platform_of(message.chat) == "WhatsApp" and message.written_at and covered and not heard:
            self.seen["gap"] += 1
        else:
            why = "" if message.written_at else ", which was never written: its chat is stuck"
            self.violations[LOST].append(f"{message.text} in chat {message.chat} on {platform_of(message.chat)}{why}")

    def _watch_growth(self):
        """Compares the middle third of the long life with the last. The first third fills the caches."""
        samples, third = self._evidence.samples, len(self._evidence.samples) // 3
        if not third or samples[-1].answered - samples[0].answered < FEWEST_WATCHED:
            return
        parts = (samples[third:-third], samples[-third:])
        before, after = (Sample(*map(statistics.median, zip(*part, strict=True))) for part in parts)
        self.growth = {"before": before, "after": after}
        if (after.megabytes - before.megabytes) * 1024 > MOST_KB_PER_MESSAGE * (after.answered - before.answered):
            self.violations[GROWTH].append(f"from {before.megabytes:.1f} to {after.megabytes:.1f} MB")
        if after.files - before.files > MOST_NEW_FILES:
            self.violations[GROWTH].append(f"from {before.files:.0f} to {after.files:.0f} open files")


def _seconds(clock):
    hours, minutes, seconds = map(int, clock.split(":"))
    return hours * 3600 + minutes * 60 + seconds
