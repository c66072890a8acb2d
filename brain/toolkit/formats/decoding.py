"""The one place where a user's or a sender's bytes become text. Wolfeel's own files are UTF-8: see base/home.py."""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import webencodings  # type: ignore[import-untyped]
from chardetng_py import EncodingDetector  # type: ignore[import-untyped]

BLOCK = 2**20
BOM = "\ufeff"
_CONTROL = re.compile("[\0-\6\x10-\x19]")
# Outside a word, this byte is £. Without a hint of the region, the detector takes it for Polish Ł.
_POUND = re.compile(rb"(?<![A-Za-z\x80-\xff])\xa3(?![.A-Za-z\x80-\xff])")
_LABEL = re.compile(rb"""(?:charset|<\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)
_NAME_PAGES = ["utf-8", "cp850", "cp866", "cp720", "cp862", "cp737", "cp932", "gb18030", "cp949", "big5"]


def _read(data: bytes, label: str, whole: bool) -> Any:
    """The text and its encoding, as a browser finds them: by the BOM, the label, or Firefox's detector."""
    return webencodings.decode(data, webencodings.lookup(label) or _guess(data, whole))


def _guess(data: bytes, whole: bool) -> str:
    (detector := EncodingDetector()).feed(data, last=whole)
    region = b"uk" if b"\xa3" in data and _POUND.search(data) else None
    return str(detector.guess(tld=region, allow_utf8=True)).replace("cp874", "windows-874")  # its label


def as_text(data: bytes, label: str = "", *, whole: bool = True) -> str:
    """`label` is the charset that came with the bytes. Data that is not whole may end in half a character."""
    return str(_read(data, label, whole)[0])


def decode(data: bytes, label: str = "") -> str | None:
    """None for a binary file."""
    return None if _is_binary(text := as_text(data, label)) else text


def label_of(content_type: str = "", markup: bytes = b"") -> str:
    """The charset that a header names, or else the start of an HTML or XML document."""
    return found[1].decode() if (found := _LABEL.search(content_type.encode() + b"\n" + markup[:4096])) else ""


def byte_lines(file: BinaryIO, longest: int) -> Iterator[bytes]:
    """For a file whose parts name their own charsets, as a mail's do. One saved as UTF-16 comes as UTF-8."""
    encoding = _read(file.read(1024), "", False)[1].codec_info.name
    source, target = (encoding, "utf-8") if encoding.startswith("utf-16") else ("latin-1", "latin-1")
    file.seek(0)
    text = io.TextIOWrapper(file, source, "replace", newline="")
    while line := text.readline(longest):
        yield line.encode(target).removeprefix(BOM.encode())


def encoding_of(sample: bytes, block: int = BLOCK) -> str | None:
    """The codec for a file or a block of it, or None if it is binary. The codec keeps a BOM as a character."""
    text, encoding = _read(sample, "", len(sample) != block)
    return None if _is_binary(text) else str(encoding.codec_info.name)


def _is_binary(text: str) -> bool:
    """A log or an export may hold a stray control character."""
    start = text[:8192]
    return start.startswith("%PDF-") or len(_CONTROL.findall(start)) > 1 + len(start) // 100


def guess_note(encoding: str) -> str:
    return "" if encoding.startswith("utf") else f"The file is not UTF-8, and was taken for {encoding}."


def code_page_of(names: bytes) -> str:
    """For the names in a zip. Windows writes them in a DOS code page, which no browser knows."""
    if not re.search(rb"[\x80-\xff].?[\x80-\xff]", names):  # lone accents, too little for a detector
        return "cp850"
    import chardet

    return chardet.detect(names, include_encodings=_NAME_PAGES, no_match_encoding="cp850")["encoding"] or "cp850"
