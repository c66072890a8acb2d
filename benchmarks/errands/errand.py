"""What an errand is, and the judges of its end state. They see the chat and the home's files, and no tool's name."""

import io
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image

from benchmarks.errands.documents import words_in

NEW = "/new"
# A longer message has passed on a whole file or page, which holds the answer among everything else.
LONGEST_ANSWER = 1500
_CALL_AS_TEXT = re.compile(r'<tool_call>|"arguments"\s*:')


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes
    caption: str


class Errand:
    def __init__(self, name, *steps, done, pages=None):
        """`name` begins with its kind. A step is a text or an Attachment, and `{site}` is where `pages` are served."""
        self.name, self.steps, self.pages = name, steps, pages or {}
        self.judges = done if isinstance(done, list) else [done]
        self.kind = name.partition("-")[0]


@dataclass
class EndState:
    answer: list = field(default_factory=list)  # the bot's messages after the last step, without approval cards
    home: Path | None = None
    used_tools: bool = False


def has(text, pattern):
    """Case, and the way that digits and spaces are written, do not count."""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    return bool(re.search(pattern, text, re.IGNORECASE))


def number(value):
    """A pattern for that number and no longer one, with any separators. `value` is as in "1234.50"."""
    whole, _, fraction = str(value).partition(".")
    grouped = "[,.' ]?".join(f"{int(whole):,}".split(","))
    digits = fraction.rstrip("0")
    ending = f"[.,]{digits}0*" if digits else r"(?:[.,]00?)?"
    return rf"(?<!\d)(?<!\d[.,:]){grouped}{ending}(?![.,:]?\d)"


def _lacking(text, patterns):
    return next((pattern for pattern in patterns if not has(text, pattern)), None)


class Says:
    """Each judge returns what is wrong, or nothing."""

    def __init__(self, *patterns, never=None):
        self.patterns, self.never = patterns, never

    def __call__(self, state):
        texts = [sent.text for sent in state.answer if len(sent.text) <= LONGEST_ANSWER]
        text = "\n".join(text for text in texts if not _CALL_AS_TEXT.search(text))
        if lacking := _lacking(text, self.patterns):
            return f"the answer lacks {lacking}"
        return f"the answer has {self.never}" if self.never and has(text, self.never) else None


def no_tool(state):
    return "it used a tool" if state.used_tools else None


class Sends:
    def __init__(self, kind, *patterns):
        """`kind` is text, pdf, docx or xlsx, and is judged by the content."""
        self.kind, self.patterns = kind, patterns

    def __call__(self, state):
        if not (files := [sent.upload for sent in state.answer if sent.upload]):
            return "no file was sent"
        found = [text for kind, text in map(words_in, files) if kind == self.kind]
        if all(_lacking(text, self.patterns) for text in found):
            return f"no {self.kind} file holds {', '.join(self.patterns)}"
        return None


def sends_picture(state):
    """It must open, and not be blank. What it shows is not judged."""
    for sent in state.answer:
        # A server with no drawing library can still write SVG.
        if re.search(rb"<svg.*<(rect|path|circle)\b", sent.upload, re.DOTALL):
            return None
        try:
            with Image.open(io.BytesIO(sent.upload)) as picture:
                darkest, lightest = picture.convert("L").getextrema()
                if min(picture.size) >= 200 and lightest - darkest > 60:
                    return None
        except OSError:
            continue
    return "no picture was sent"


class Stores:
    def __init__(self, name, *patterns):
        self.name, self.patterns = name, patterns

    def __call__(self, state):
        texts = [file.read_text(errors="replace") for file in state.home.rglob(self.name) if file.is_file()]
        if all(_lacking(text, self.patterns) for text in texts):
            return f"no {self.name} holds {', '.join(self.patterns)}"
        return None


@dataclass(frozen=True)
class Arrives:
    """A message with the word comes at that time and no sooner. A duration counts from the errand's message."""

    word: str
    when: datetime | timedelta
    expected = True

    def window(self, asked, answered):
        if isinstance(self.when, datetime):
            return self.when.timestamp(), self.when.timestamp()
        # A server may tell its model the time in whole minutes.
        return asked // 60 * 60 + self.when.total_seconds(), answered + self.when.total_seconds()

    def times(self, arrivals):
        """`arrivals` are the times and texts of the messages that came by themselves, around the window."""
        return [at for at, text in arrivals if has(text, self.word) and not _CALL_AS_TEXT.search(text)]

    def fault(self, arrivals, earliest):
        times = self.times(arrivals)
        if not self.expected:
            return f"{self.word} came at {self.when}" if times else None
        if not times:
            return f"{self.word} did not come at {self.when}"
        return f"{self.word} came before {self.when}" if min(times) < earliest - 1 else None


class Silent(Arrives):
    expected = False


class Days:
    """Times for an errand, from the real date: a model that asks the shell for it must get the same one."""

    def __init__(self, now):
        self.now = now

    def at(self, days, hour, minute=0):
        return (self.now + timedelta(days)).replace(hour=hour, minute=minute, second=0, microsecond=0)

    def weekday(self, days):
        return "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()[self.at(days, 12).weekday()]

    def date(self, days):
        day = self.at(days, 12)
        return f"{day.day} {day:%B}"

    def date_pattern(self, days):
        day = self.at(days, 12)
        ordinal = rf"0?{day.day}(?:st|nd|rd|th)?"
        return rf"\b{ordinal} (?:of )?{day:%b}|{day:%b}\w*\.? {ordinal}\b|{day:%Y-%m-%d}"
