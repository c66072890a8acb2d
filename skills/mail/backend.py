"""What the tools need of a mail service. Every method runs in a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from brain.core.base.errors import Problem

LARGEST_MESSAGE = 64 * 2**20
Place = Literal["archive", "trash"]
Mark = Literal["read", "unread", "flagged", "unflagged"]


@dataclass(frozen=True, kw_only=True)
class Query:
    zone: tzinfo
    words: str = ""
    sender: str = ""
    to: str = ""
    subject: str = ""
    since: date | None = None
    before: date | None = None
    unread: bool = False
    flagged: bool = False
    folder: str = ""
    limit: int = 20


class Summary(NamedTuple):
    reference: str
    received: datetime
    start: bytes  # the headers, and perhaps some of the body
    marks: Sequence[str] = ()


class Found(NamedTuple):
    total: int
    newest: list[Summary]
    more: bool = False  # the total is only as far as was counted


@dataclass(frozen=True, kw_only=True)
class Draft:
    to: list[str]
    cc: list[str]
    bcc: list[str]
    subject: str
    body: str
    attachments: list[Path]
    answers: str = ""  # the reference of the message that it replies to
    reply_all: bool = False
    unsent: bool = field(default=False, repr=False)  # it is only to be kept, so it needs no recipient


@dataclass(frozen=True)
class Changed:
    count: int
    back: list[Any]  # for `undo`, as JSON; empty if nothing changed, or the server cannot undo it
    folder: str = ""  # where they went
    fault: str = ""  # why the rest were left alone


class NotSent(Problem):
    """It is certain that nothing left. After any other failure of a send, that is unknown."""


class Mailbox(Protocol):
    def search(self, query: Query) -> Found: ...

    def summary(self, reference: str) -> Summary: ...

    def fetch(self, reference: str) -> bytes:
        """The whole message, which stays unread."""

    def summaries(self, references: list[str]) -> list[Summary]: ...

    def move(self, references: list[str], place: Place) -> Changed: ...

    def mark(self, references: list[str], mark: Mark) -> Changed: ...

    def keep_draft(self, message: bytes, recipients: list[str]) -> Changed: ...

    def undo(self, back: list[Any]) -> int:
        """Returns how many it changed back. A message that has been moved or edited since is left alone."""

    def send(self, message: bytes, recipients: list[str]) -> str:
        """Returns what else the owner should know."""

    def close(self) -> None: ...
