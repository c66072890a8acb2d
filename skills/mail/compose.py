"""Turns a draft into a message. What is written into a header can only ever be that header's text."""

import re
from datetime import datetime, tzinfo
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, getaddresses, make_msgid

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.core.base.media_types import BYTES, media_type
from skills.mail import message as reading
from skills.mail.accounts import Account
from skills.mail.backend import Draft

LARGEST_ATTACHMENTS = 35 * 2**20
MOST_RECIPIENTS = 100
_POLICY = SMTP.clone(cte_type="7bit")
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)


def _one_line(text: str) -> str:
    """Encoded words are decoded here, since the library would otherwise do so after the line breaks are gone."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", reading.words(text)).replace("=?", "= ?").split())


def _people(entries: list[str]) -> list[Address]:
    people = []
    for entry in filter(None, (entry.strip(" ,;") for entry in entries)):
        for name, address in getaddresses([entry.replace(";", ",")]) if entry.isprintable() else [("", "")]:
            user, _, domain = address.rpartition("@")
            try:
                domain = domain.encode("idna").decode()
            except UnicodeError:
                domain = ""
            if not _ADDRESS.fullmatch(f"{user}@{domain}") or "=?" in user:
                raise Problem(f'{entry[:100]!r} is not a mail address. Write a@example.org, or "Name" <a@example.org>.')
            people.append(Address(_one_line(name), user, domain))
    return people


def _listed(original: EmailMessage, name: str) -> list[Address]:
    """Groups such as "undisclosed-recipients:;" hold nobody to write to."""
    pairs = getaddresses([reading.raw_header(original, name)])
    return [
        Address(_one_line(name), person.username, person.domain)
        for name, address in pairs
        if "@" in address
        for person in _people([address])
    ]


def envelope(account: Account, draft: Draft, original: EmailMessage | None) -> dict[str, list[Address]]:
    to, cc, own = _people(draft.to), _people(draft.cc), account.address.lower()
    if original is not None:
        author = _listed(original, "Reply-To") or _listed(original, "From")
        # An answer to one's own message goes to those whom it went to.
        to = to or [p for p in author if p.addr_spec.lower() != own] or _listed(original, "To")
        if draft.reply_all:
            cc += [p for p in _listed(original, "To") + _listed(original, "Cc") if p.addr_spec.lower() != own]
    fields: dict[str, list[Address]] = {"To": [], "Cc": [], "Bcc": []}
    seen = set()
    for name, people in zip(fields, (to, cc, _people(draft.bcc)), strict=True):
        for person in people:
            if person.addr_spec.lower() not in seen:
                seen.add(person.addr_spec.lower())
                fields[name].append(person)
    if len(seen) > MOST_RECIPIENTS or not (seen or draft.unsent):
        raise Problem(f"A message needs from 1 to {MOST_RECIPIENTS} recipients. Give `to`, or `reply_to`.")
    return fields


def subject(draft: Draft, original: EmailMessage | None) -> str:
    if draft.subject.strip() or original is None:
        return _one_line(draft.subject)
    earlier = _one_line(reading.header(original, "Subject"))
    return earlier if re.match(r"(re|aw|sv):", earlier, re.IGNORECASE) else f"Re: {earlier}".strip()


def files(draft: Draft, secrets: list[str]) -> list[tuple[str, bytes]]:
    found, room = [], LARGEST_ATTACHMENTS
    for path in draft.attachments:
        try:
            with open_resolved(path) as file:
                data = file.read(room + 1)
        except OSError as error:
            raise Problem(f"{path} cannot be attached ({error.strerror}).") from None
        if (room := room - len(data)) < 0:
            raise Problem(f"The attachments are over {LARGEST_ATTACHMENTS >> 20} MB together. Send a link instead.")
        if any(secret.encode(errors="replace") in data for secret in secrets):
            raise Problem(f"{path.name} holds the value of a secret, so it is not sent.")
        found.append((_one_line(path.name), data))
    return found


def build(
    account: Account, draft: Draft, original: EmailMessage | None, secrets: list[str], zone: tzinfo
) -> tuple[bytes, list[str]]:
    """The message and its recipients."""
    message, fields = EmailMessage(_POLICY), envelope(account, draft, original)
    sender = _people([account.address])[0]
    message["From"] = Address(_one_line(account.name), sender.username, sender.domain)
    for name in ("To", "Cc"):
        if fields[name]:
            message[name] = fields[name]
    message["Subject"] = subject(draft, original)
    message["Date"] = format_datetime(datetime.now(zone))
    message["Message-ID"] = make_msgid(domain=sender.domain)
    message.set_content(draft.body)
    for name, data in files(draft, secrets):
        known = media_type(name)
        # These may not be base64, which is all that keeps a file's bytes as they are.
        kind = known if known and not known.startswith("message/") else BYTES
        message.add_attachment(data, *kind.split("/"), filename=name)
    return _thread(original) + message.as_bytes(), [p.addr_spec for people in fields.values() for p in people]


def _thread(original: EmailMessage | None) -> bytes:
    """Written out here, because the library encodes a long id, which breaks the thread."""

    def ids(name: str) -> list[str]:
        return re.findall(r"<[!-;=?-~]{1,900}>", reading.raw_header(original, name)) if original is not None else []

    if not (parent := ids("Message-ID")[:1]):
        return b""
    earlier = ids("References") or ids("In-Reply-To")
    chain = "\r\n ".join(earlier[:1] + earlier[1:][-18:] + parent)
    return f"In-Reply-To: {parent[0]}\r\nReferences: {chain}\r\n".encode()


def with_bcc(message: bytes, recipients: list[str]) -> bytes:
    """For where no envelope carries the recipients."""
    head = reading.parse(message.partition(b"\r\n\r\n")[0])
    named = getaddresses([reading.raw_header(head, name) for name in ("To", "Cc") if name in head])
    shown = {address.lower() for _, address in named}
    blind = ",\r\n ".join(address for address in recipients if address.lower() not in shown)
    return f"Bcc: {blind}\r\n".encode() + message if blind else message
