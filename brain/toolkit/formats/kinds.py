"""Tells what a file is by its content, whatever its name says, and names the tool for it."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

from brain.core.base.errors import Problem
from brain.toolkit.formats.files import load, open_file

LARGEST_UNPACKED_MB = 400
ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
TEXTS = ("text", "html", "json", "vcard")
_PACKAGES = {"word/": "docx", "ppt/": "pptx", "xl/": "workbook"}
_OPEN_DOCUMENTS = {b"opendocument.text": "odt", b".presentation": "odp", b".spreadsheet": "workbook", b"epub": "epub"}
_STREAMS = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "workbook",
    "__properties_version1.0": "msg",
}
_STARTS = {
    rb"\s*%PDF-": "pdf",
    rb"\{\\rtf": "rtf",
    rb"SQLite format 3\0": "sqlite",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0{4}|\0\0\x01\0[^f]": "image",
    rb"RIFF....WEBP|\0...ftyp(hei[cx]|m[is]f1|avi[fs])": "image",
    rb"OggS\0|ID3[\2-\4]|fLaC|RIFF....WAVE|\0...ftyp|\x1aE\xdf\xa3": "media",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|.{257}ustar[\0 ]": "archive",
    rb"7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd": "other archive",
    rb"(?i)(\xef\xbb\xbf)?\s*BEGIN:VCARD": "vcard",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|head|meta|\?xml)": "html",
    rb'\s*(\[\s*)?\{\s*"': "json",
}
_WHAT = {
    **dict.fromkeys(("docx", "doc", "strict docx"), "a Word document. Use document_read"),
    **dict.fromkeys(("odt", "rtf"), "a document. Use document_read"),
    **dict.fromkeys(("pptx", "ppt", "odp", "strict pptx"), "a presentation. Use presentation_read"),
    "workbook": "a spreadsheet. Use spreadsheet_read",
    "pdf": "a PDF. Use pdf_read",
    "sqlite": "a SQLite database. Give it alone to sql_query",
    "image": "an image. Use image_view",
    "media": "audio or video. Use stt_transcribe or ffmpeg_run",
    "epub": "an e-book. Use document_read",
    "msg": "an Outlook message. Use mail_file_read",
    "vcard": "a list of contacts. Use file_read",
    "archive": "an archive. Use archive_list",
    "other archive": "a RAR, 7z or Zstandard archive. Ask for a zip",
    "apple": "from Pages, Numbers or Keynote. Ask for it as a PDF or an Office file",
    "html": "a web page (HTML) or XML, perhaps a sign-in page that was saved in its place. Use document_read",
    "json": "JSON. Use sql_query, jsonl or file_read",
    "text": "plain text. Use file_read",
    "compound": "an old Microsoft file of a kind that I cannot read. Ask for it as .docx or PDF",
    "binary": "a binary file of a kind that I do not know. Inspect it with shell_exec",
    "encrypted": "encrypted with a password. Ask for a copy that is saved without one",
    "damaged": "a damaged or cut short Office or zip file. Ask for it again",
    "empty": "empty. Ask for it again",
}


def kind_of(file: BinaryIO) -> str:
    """Parses a zip or an old Office file, so call it in a worker."""
    file.seek(0)
    head = file.read(1024)
    try:
        if head.startswith(ZIP):
            return _package_kind(zipfile.ZipFile(file))
        if head.startswith(COMPOUND):
            return _compound_kind(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, IndexError, ValueError):
        return "damaged"
    finally:
        file.seek(0)
    rest = "empty" if not head else "binary" if b"\0" in head else "text"
    return next((kind for start, kind in _STARTS.items() if re.match(start, head, re.DOTALL)), rest)


def kind_at(path: Path) -> str:
    with open_file(path) as file:
        return kind_of(file)


def wrong_kind(path: Path, kind: str) -> Problem:
    return Problem(f"By its content, {path.name} is {_WHAT[kind]}.")


def identify(path: Path, *wanted: str) -> str:
    """A document's or a deck's kind. Raises unless that is a wanted one. "text" is for a decoder to confirm."""
    kind = kind_at(path)
    blank = kind == "empty" and path.suffix.lower() in (".md", ".txt")
    if "text" in wanted and (blank or kind in (*TEXTS, "binary")):  # UTF-16 looks binary
        return "text"
    if kind not in wanted:
        raise wrong_kind(path, kind)
    if kind == "rtf" and not load(path).rstrip(b"\0 \r\n").endswith(b"}"):
        raise Problem(f"{path.name} is cut short. Ask for the file again.")
    if kind not in ("rtf", "doc", "ppt"):
        with open_file(path) as file:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > LARGEST_UNPACKED_MB << 20:
                raise Problem(f"{path.name} unpacks to more than the limit of {LARGEST_UNPACKED_MB} MB. Split it.")
    return kind


def _package_kind(package: zipfile.ZipFile) -> str:
    names = [name.replace("\\", "/") for name in package.namelist()]  # Some Windows programs write these.

    def start_of(name: str) -> bytes:
        return package.open(name).read(2**20) if name in package.NameToInfo else b""

    if any(entry.flag_bits & 1 for entry in package.infolist()):
        return "encrypted"
    if label := start_of("mimetype"):
        if b"encryption-data" in start_of("META-INF/manifest.xml"):
            return "encrypted"
        return next((kind for mark, kind in _OPEN_DOCUMENTS.items() if mark in label), "archive")
    if "_rels/.rels" not in names and "xl/workbook.xml" not in names:
        return "apple" if any(name.endswith(".iwa") for name in names) else "archive"
    kind = next((kind for top, kind in _PACKAGES.items() if any(n.lower().startswith(top) for n in names)), "archive")
    strict = kind in ("docx", "pptx") and b"purl.oclc.org/ooxml" in start_of("_rels/.rels")
    return f"strict {kind}" if strict else kind


def _compound_kind(file: BinaryIO) -> str:
    import olefile

    with olefile.OleFileIO(file, raise_defects=olefile.DEFECT_INCORRECT) as compound:
        locked = compound.exists("WordDocument") and compound.openstream("WordDocument").read(12)[11] & 1
        if locked or compound.exists("EncryptedPackage") or compound.exists("EncryptedSummary"):
            return "encrypted"
        return next((kind for stream, kind in _STREAMS.items() if compound.exists(stream)), "compound")
