"""Reads .eml, .msg and .mbox files, one message at a time."""

import io
import re
from collections import deque
from collections.abc import Iterator
from datetime import tzinfo
from email.message import EmailMessage
from itertools import chain, islice
from pathlib import Path

from brain.core.base import worker
from brain.core.base.errors import Problem
from brain.core.base.files import replace_resolved
from brain.toolkit.formats.decoding import byte_lines
from brain.toolkit.formats.files import load, open_file, parsing
from brain.toolkit.formats.kinds import TEXTS, kind_of, wrong_kind
from skills.mail import message
from skills.mail.backend import LARGEST_MESSAGE

LISTED = 40
_SEPARATOR = re.compile(rb"From [^:\s]\S* +.*\d\d?:\d\d.*\s*")
_ENVELOPE = re.compile(rb">?From +[^:\s]")  # which some programs leave above a single message, with or without a date
_HEADER = re.compile(rb"^(from|to|subject|date|message-id|received|content-type):", re.IGNORECASE | re.MULTILINE)
_SPACED_NAME = re.compile(rb"(?<![^\r\n])([!-9;-~]+)[ \t]+:")  # obsolete, but valid (RFC 5322, section 4.5)
_BODY = re.compile(rb"\n\r?\n|\r\r|\Z")


def _tidied(raw: bytes | bytearray) -> bytes:
    """The parser takes a header with a space before its colon for the start of the body."""
    end = next(_BODY.finditer(raw)).start()
    return _SPACED_NAME.sub(rb"\1:", raw[:end]) + raw[end:]


def _messages(path: Path) -> Iterator[bytes]:
    with open_file(path) as file:
        if (kind := kind_of(file)) == "msg":
            from skills.mail.outlook import as_mail

            with parsing(path):
                yield as_mail(io.BytesIO(load(path)))
            return
        if kind not in (*TEXTS, "binary"):
            raise wrong_kind(path, kind)
        lines = byte_lines(file, LARGEST_MESSAGE + 1)
        first = next((line for line in lines if line.strip()), b"")
        mbox, current = bool(_SEPARATOR.fullmatch(first)), bytearray()
        if not mbox and _ENVELOPE.match(first):
            first = next(lines, b"")
        for line in lines if mbox else chain([first], lines):
            if mbox and line.startswith(b"From ") and _SEPARATOR.fullmatch(line):
                yield _tidied(current)
                current.clear()
            elif len(current) <= LARGEST_MESSAGE:
                current += line[1:] if mbox and line[:1] == b">" and line.lstrip(b">")[:5] == b"From " else line
        last = _tidied(current)
        if not mbox and not (re.match(rb"[!-9;-~]+:", last) and _HEADER.search(last.replace(b"\r", b"\n"))):
            raise Problem(f"{path.name} does not begin like a mail. Save the message as .eml, or export it as .mbox.")
        yield last


def _numbered(path: Path, number: int) -> EmailMessage:
    if (raw := next(islice(_messages(path), max(number - 1, 0), None), None)) is None:
        raise Problem(f"{path.name} has fewer than {number} messages.")
    if len(raw) > LARGEST_MESSAGE:
        raise Problem(f"The message is over {LARGEST_MESSAGE >> 20} MB. Open it in a mail program.")
    return message.parse(raw)


def _matches(raw: bytes, words: list[str]) -> bool:
    parsed = message.parse(raw)
    text = " ".join(message.header(parsed, name) for name in ("From", "To", "Cc", "Subject")).casefold()
    if missing := [word for word in words if word not in text]:
        text = message.body(parsed, links=False).casefold()
    return all(word in text for word in missing)


def read(path: Path, number: int, query: str, zone: tzinfo, offset: int, room: int) -> str:
    words, total, found = query.casefold().split(), 0, 0
    last: deque[tuple[int, bytes]] = deque(maxlen=LISTED)
    for total, raw in enumerate(() if number else _messages(path), 1):
        if total % 1000 == 0:
            worker.progress()
        if not words or _matches(raw, words):
            found += 1
            last.append((total, raw[:65536]))
    if total <= 1:
        return message.show(_numbered(path, number), zone, offset, room)
    lines = [f"{found:,} of {total:,} messages match. The last {len(last)} follow; read one by its number."]
    for place, start in last:
        parsed = message.parse(start)
        lines.append(f"{place}. {message.sent_at(parsed, zone)} | {message.line(parsed)}")
    return "\n".join(lines)


def save(source: Path, number: int, attachment: int, path: Path) -> str:
    return keep(message.attachment(_numbered(source, number), attachment), path)


def keep(data: bytes, path: Path) -> str:
    if path.exists():
        raise Problem(f"{path} exists already. Choose another name.")
    replace_resolved(path, data)
    return f"Saved {path} ({len(data):,} bytes)."
