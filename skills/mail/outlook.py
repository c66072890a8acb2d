"""An Outlook .msg file as the mail that it holds. The numbers are MAPI's property tags."""

import contextlib
import struct
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from typing import Any, BinaryIO

import olefile

from brain.core.base.media_types import media_type
from brain.toolkit.formats.decoding import as_text
from skills.mail.message import parse, raw_header

DEEPEST = 10
CLASS, SUBJECT, SENT, DELIVERED, TEXT, RTF, HTML = 0x001A, 0x0037, 0x0039, 0x0E06, 0x1000, 0x1009, 0x1013
STARTS, ENDS, HEADERS, RECIPIENT_KIND, NAME = 0x0060, 0x0061, 0x007D, 0x0C15, 0x3001
ATTACHED, FILE_NAMES, FILE_TYPE, PAGES = 0x3701, (0x3707, 0x3704, NAME), 0x370E, (0x3FFD, 0x3FDE)
_SENDER = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)  # its names, then its addresses
_RECIPIENT = (NAME,), (0x39FE, 0x3003)
_LABELS = {932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 20866: "koi8-r", 65001: "utf-8"}
_LABELS |= {page: f"windows-{page}" for page in (874, *range(1250, 1259))}
_LABELS |= {28590 + number: f"iso-8859-{number}" for number in range(1, 16)}


class _Item:
    """A message, a recipient or an attachment: a folder with a stream for each long value, and one for the short."""

    def __init__(self, file: Any, path: list[str], start: int, label: str = "") -> None:
        self.file, self.path = file, path
        table = self._stream("__properties_version1.0")[start:]
        entries = struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        self.numbers = {tag: value if kind == 0x40 else value & 0xFFFFFFFF for kind, tag, value in entries}
        self.label = label or next(filter(None, (_LABELS.get(self.numbers.get(tag, 0)) for tag in PAGES)), "")

    def _stream(self, name: str) -> bytes:
        path = [*self.path, name]
        return self.file.openstream(path).read() if self.file.get_type(path) == olefile.STGTY_STREAM else b""

    def data(self, tag: int, kind: int = 0x0102) -> bytes:
        return self._stream(f"__substg1.0_{tag:04X}{kind:04X}")

    def text(self, tag: int) -> str:
        wide = self.data(tag, 0x001F)
        return (as_text(wide, "utf-16le") if wide else as_text(self.data(tag, 0x001E), self.label)).rstrip("\0")

    def line(self, *tags: int) -> str:
        return " ".join(next(filter(None, map(self.text, tags)), "").split())

    def person(self, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
        """Exchange has addresses of its own, which mean nothing to a reader."""
        name, address = self.line(*names), next((text for text in map(self.line, addresses) if "@" in text), "")
        return f"{name} <{address}>" if address and name.strip("'") not in ("", address) else address or name

    def moment(self, tag: int) -> datetime | None:
        with contextlib.suppress(KeyError, OverflowError):
            return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=self.numbers[tag] // 10)
        return None

    def children(self, prefix: str) -> list["_Item"]:
        depth = len(self.path)
        folders = (path for path in self.file.listdir(streams=False, storages=True) if path[:-1] == self.path)
        return [_Item(self.file, path, 8, self.label) for path in folders if path[depth].startswith(prefix)]


def as_mail(file: BinaryIO) -> bytes:
    with olefile.OleFileIO(file) as compound:
        return _raw(_Item(compound, [], 32), 0)


def _raw(item: _Item, depth: int) -> bytes:
    mail, headers = EmailMessage(), {"From": item.person(*_SENDER), "Subject": item.line(SUBJECT)}
    headers["Reply-To"] = raw_header(parse(item.text(HEADERS).encode()), "Reply-To")
    recipients = item.children("__recip_")
    for kind, name in enumerate(("To", "Cc", "Bcc"), 1):
        chosen = (other for other in recipients if other.numbers.get(RECIPIENT_KIND, 1) & 3 == kind)
        headers[name] = ", ".join(other.person(*_RECIPIENT) for other in chosen)
    if sent := item.moment(SENT) or item.moment(DELIVERED):
        headers["Date"] = format_datetime(sent)
    text, subtype = _body(item)
    mail.set_content(text.encode(), "text", subtype, params={"charset": "utf-8"})
    for attachment in item.children("__attach_"):
        name, inner = attachment.line(*FILE_NAMES) or "unnamed", [*attachment.path, f"__substg1.0_{ATTACHED:04X}000D"]
        if item.file.exists([*inner, "__properties_version1.0"]) and depth < DEEPEST:
            data, name = _raw(_Item(item.file, inner, 24, item.label), depth + 1), f"{name.removesuffix('.msg')}.eml"
        else:
            data = attachment.data(ATTACHED)
        if attachment.line(FILE_TYPE) == "multipart/signed":  # The whole signed mail is in it.
            return _head(headers) + data
        main, _, sub = (media_type(name) or "application/octet-stream").partition("/")
        main, sub = ("application", "octet-stream") if main in ("message", "multipart") else (main, sub)
        mail.add_attachment(data, main, sub, filename=name)
    return _head(headers) + mail.as_bytes()


def _head(headers: dict[str, str]) -> bytes:
    """As they are, since the library refuses many names that Outlook allows."""
    return "".join(f"{name}: {value}\n" for name, value in headers.items() if value).encode()


def _body(item: _Item) -> tuple[str, str]:
    """The text, and its subtype."""
    kind, note = item.line(CLASS), ""
    if not kind.upper().startswith(("IPM.NOTE", "REPORT")) and kind:
        times = " to ".join(f"{when:%Y-%m-%d %H:%M} UTC" for when in map(item.moment, (STARTS, ENDS)) if when)
        kind += f", from {times}" if times else ""
        note = f"[An Outlook item of the kind {kind}. Its other fields are not read.]\n"
    text, html = item.text(TEXT), item.text(HTML) or item.data(HTML)
    if html and not text.strip():
        label = _LABELS.get(item.numbers.get(PAGES[1], 0), "")
        return note + (html if isinstance(html, str) else as_text(html, label)), "html"
    return note + (text if text.strip() else _from_rtf(item.data(RTF))), "plain"


def _from_rtf(packed: bytes) -> str:
    from compressed_rtf import decompress  # type: ignore[import-untyped]
    from striprtf.striprtf import rtf_to_text

    if not packed:
        return ""
    try:
        read: Any = rtf_to_text
        return as_text(read(decompress(packed).decode("latin-1"), errors="replace").encode("utf-16", "surrogatepass"))
    except Exception:  # The library raises nothing narrower.
        return "[Its text is damaged, and cannot be read.]"
