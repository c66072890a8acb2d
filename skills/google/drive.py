"""Finding, exporting and uploading Drive files."""

import asyncio
import re
from pathlib import Path

from brain.core.base.files import open_resolved
from brain.core.base.media_types import BYTES, media_type
from brain.toolkit.formats.decoding import as_text
from brain.toolkit.services import google
from brain.toolkit.services.api import Json, Service, facts, path
from wolfeel import Context, Problem

FILES = "/drive/v3/files"
FIELDS = "id,name,mimeType,size,modifiedTime,webViewLink"
LARGEST_UPLOAD = 50 * 2**20
NATIVE = "application/vnd.google-apps."
_OFFICE = "application/vnd.openxmlformats-officedocument."
KINDS = {"doc": "document", "sheet": "spreadsheet", "slides": "presentation", "folder": "folder"}
AS_TEXT = {"document": "text/markdown", "spreadsheet": "text/csv", "presentation": "text/plain"}
_EXPORTS = {
    "document": {".docx": f"{_OFFICE}wordprocessingml.document", ".md": "text/markdown", ".txt": "text/plain"},
    "spreadsheet": {".xlsx": f"{_OFFICE}spreadsheetml.sheet", ".csv": "text/csv"},
    "presentation": {".pptx": f"{_OFFICE}presentationml.presentation", ".txt": "text/plain"},
    "drawing": {".png": "image/png", ".svg": "image/svg+xml"},
}


def quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def search_text(words: str, kind: str, folder: str) -> str:
    clauses = ["trashed = false", *(f"fullText contains {quoted(word)}" for word in words.split())]
    if kind:
        clauses.append(f"mimeType = {quoted('application/pdf' if kind == 'pdf' else NATIVE + KINDS[kind])}")
    if folder:
        clauses.append(f"{quoted(google.file_id(folder))} in parents")
    return " and ".join(clauses)


def line(file: Json) -> str:
    size = f"{int(file['size']):,} bytes" if "size" in file else ""
    known = (file["name"], file["mimeType"].removeprefix(NATIVE), size, file.get("modifiedTime", "")[:10])
    return f"[{file['id']}] {facts(*known, file.get('webViewLink'))}"


async def about(context: Context, api: Service, file: str) -> Json:
    """A shortcut stands for the file that it leads to."""
    query = {"fields": f"{FIELDS},shortcutDetails", "supportsAllDrives": True}
    found: Json = await api.get(context, path(FILES + "/{}", google.file_id(file)), **query)
    if target := found.get("shortcutDetails", {}).get("targetId"):
        found = await api.get(context, path(FILES + "/{}", target), **query)
    return found


async def is_private(context: Context, api: Service, file: str) -> bool:
    """A file on a shared drive has neither field."""
    query = {"fields": "shared,ownedByMe", "supportsAllDrives": True}
    found = await api.get(context, path(FILES + "/{}", google.file_id(file)), **query)
    return bool(found.get("ownedByMe") and not found.get("shared"))


def export_type(file: Json, suffix: str) -> str:
    """Empty for a file that is not one of Google's own, and so is taken as it is."""
    if not file["mimeType"].startswith(NATIVE):
        return ""
    if (kind := file["mimeType"].removeprefix(NATIVE)) not in _EXPORTS:
        raise Problem(f"{file['name']} is a {kind}, which Drive does not export.")
    types = _EXPORTS[kind] | {".pdf": "application/pdf"}
    if suffix.lower() not in types:
        raise Problem(f"{file['name']} is a Google {kind}. End the path in one of: {', '.join(types)}.")
    return types[suffix.lower()]


async def content(context: Context, api: Service, file: Json, export: str) -> bytes:
    where = path(FILES + ("/{}/export" if export else "/{}"), file["id"])
    query = {"mimeType": export} if export else {"alt": "media", "supportsAllDrives": True}
    return (await api.request(context, "GET", where, query=query)).content


def readable(data: bytes) -> str:
    """A Doc's Markdown carries each picture whole, which would bury the text."""
    return re.sub(r"<data:image/[^>]*>", "<picture>", as_text(data))


async def to_upload(context: Context, file: Path) -> tuple[str, bytes]:
    forms = [form.encode(errors="replace") for form in context.secrets.forms()]

    def read() -> bytes:
        with open_resolved(file) as source:
            data = source.read(LARGEST_UPLOAD + 1)
        if len(data) > LARGEST_UPLOAD:
            raise Problem(f"{file.name} is over {LARGEST_UPLOAD >> 20} MB. Shrink or split it.")
        if any(form in data for form in forms):
            raise Problem(f"{file.name} holds the value of a secret, so it is not uploaded.")
        return data

    return media_type(file) or BYTES, await asyncio.to_thread(read)
