"""What the account tools do, in a worker and on any backend."""

import contextlib
import hashlib
import pkgutil
import re
from datetime import tzinfo
from email.message import EmailMessage
from pathlib import Path
from typing import Any, Literal, NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.phrases import code_block, shorten
from skills.mail import compose, files, message
from skills.mail.accounts import Account
from skills.mail.backend import Changed, Draft, Mailbox, NotSent, Query, Summary


class Shown(NamedTuple):
    text: str
    has_own: bool  # a message from the account itself, which may be a draft of the model's


def _opened(account: Account) -> contextlib.closing[Mailbox]:
    return contextlib.closing(pkgutil.resolve_name(account.backend)(account))


def search(accounts: list[Account], query: Query, room: int) -> Shown:
    total, faults, uncounted = 0, [], False
    found: list[tuple[Account, Summary]] = []
    for account in accounts:
        try:
            with _opened(account) as mailbox:
                count, newest, beyond = mailbox.search(query)
        except Problem as problem:
            faults.append(f"{account.address} was not searched: {problem}")
        else:
            total += count
            uncounted |= beyond
            found += ((account, summary) for summary in newest)
    if len(faults) == len(accounts):
        raise Problem("\n".join(faults))
    entries, has_own = [], False
    for account, summary in sorted(found, key=lambda pair: pair[1].received, reverse=True)[: query.limit]:
        # A preview is cut anywhere, and half a line of base64 cannot be decoded.
        parsed = message.parse(re.sub(rb"(?<=\n)[A-Za-z0-9+/]+\Z", b"", summary.start))
        entry = _entry(account, summary, parsed, query.zone)
        if (room := room - len(entry) - 1) < 0:
            break
        entries.append(entry)
        has_own |= _is_own(account, parsed)
    more = f" The newest {len(entries)} follow; narrow the search for others." if total > len(entries) else ""
    counted = f"Found {'over ' if uncounted else ''}{total:,}.{more}"
    return Shown("\n".join([*faults, counted if total else "No message matches.", *entries]), has_own)


def _is_own(account: Account, parsed: EmailMessage) -> bool:
    return account.address.casefold() in message.header(parsed, "From").casefold()


def _entry(account: Account, summary: Summary, parsed: EmailMessage, zone: tzinfo) -> str:
    marks = list(summary.marks)
    if "List-Unsubscribe" in parsed or "List-Id" in parsed:
        marks.append("list")
    try:
        marks += ["attachments"] if parsed.get_content_type() == "multipart/mixed" else []
        preview = shorten(message.body(parsed, links=False, whole=False), 140)
    except Exception:  # One malformed message must not hide the others.
        preview = ""
    when = f"{summary.received.astimezone(zone):%a %Y-%m-%d %H:%M}"
    head = " | ".join(filter(None, (when, message.line(parsed), ", ".join(marks))))
    return f"[{account.key}:{summary.reference}] {head}\n  {preview}".rstrip()


def read(account: Account, reference: str, zone: tzinfo, offset: int, room: int) -> Shown:
    with _opened(account) as mailbox:
        parsed = message.parse(mailbox.fetch(reference))
    return Shown(message.show(parsed, zone, offset, room), _is_own(account, parsed))


def save(account: Account, reference: str, number: int, path: Path) -> str:
    with _opened(account) as mailbox:
        return files.keep(message.attachment(message.parse(mailbox.fetch(reference)), number), path)


def describe(account: Account, references: list[str]) -> list[tuple[str, str]]:
    """Each one's sender and subject."""
    with _opened(account) as mailbox:
        parsed = [message.parse(summary.start) for summary in mailbox.summaries(references)]
    if len(parsed) < len(references):
        raise Problem("A message is no longer there: it was moved or deleted. Search again for its new id.")
    return [(message.header(each, "From"), message.header(each, "Subject")) for each in parsed]


def change(account: Account, method: Literal["move", "mark", "undo"], *arguments: object) -> Any:
    with _opened(account) as mailbox:
        return getattr(mailbox, method)(*arguments)


def keep_draft(account: Account, draft: Draft, secrets: list[str], zone: tzinfo) -> Changed:
    with _opened(account) as mailbox:
        return mailbox.keep_draft(*compose.build(account, draft, _original(mailbox, draft), secrets, zone))


def _original(mailbox: Mailbox, draft: Draft) -> EmailMessage | None:
    return message.parse(mailbox.summary(draft.answers).start) if draft.answers else None


def card(account: Account, draft: Draft, secrets: list[str]) -> tuple[list[str], str, str, list[str]]:
    """The recipients, all that would leave as a card shows it, its digest, and two headers of what it answers."""
    with _opened(account) as mailbox:
        original = _original(mailbox, draft)
    fields, attached = compose.envelope(account, draft, original), compose.files(draft, secrets)
    lines = [f"From: {account.address}"]
    lines += (f"{name}: {', '.join(map(str, people))}" for name, people in fields.items() if people)
    lines.append(f"Subject: {compose.subject(draft, original)}")
    lines += (f"Attached: {name} ({len(data):,} bytes)" for name, data in attached)
    shown = code_block("\n".join([*lines, "", draft.body]))
    digest = hashlib.sha256(b"\0".join([shown.encode(), *(data for _, data in attached)]))
    answered = [] if original is None else [shorten(message.header(original, n), 140) for n in ("From", "Subject")]
    recipients = [person.addr_spec for people in fields.values() for person in people]
    return recipients, shown, digest.hexdigest(), answered


def send(account: Account, draft: Draft, secrets: list[str], zone: tzinfo) -> tuple[list[str], str]:
    """The recipients, and what more the model should know."""
    with _opened(account) as mailbox:
        try:
            raw, recipients = compose.build(account, draft, _original(mailbox, draft), secrets, zone)
        except (Problem, ValueError) as error:
            raise NotSent(str(error)) from None
        return recipients, mailbox.send(raw, recipients)
