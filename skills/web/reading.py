"""What was fetched, as text. It runs in a worker."""

import contextlib
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from brain.core.base.errors import Problem
from brain.core.base.files import replace_resolved
from brain.core.base.media_types import media_type, suffix_for
from brain.toolkit.formats.decoding import decode, label_of

MOST_CHARACTERS = 4_000_000
LAID_OUT_PAGES = 50  # Keeping columns is slow, and the first part waits for the whole file.
_TEXT = re.compile(r"text/.*|.*[/+](json|xml|yaml|x-yaml|x-ndjson|javascript|toml|x-sh)")
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream")
_HTML = re.compile(rb"\W*(!doctype html|html)", re.I)


def read(body: bytes, url: str, content_type: str, folder: Path) -> str:
    """What is not text is saved in the folder."""
    kind = content_type.partition(";")[0].strip().lower()
    if not body.strip():
        return ""
    if body[:1024].lstrip().startswith(b"%PDF-"):
        saved = _save(body, url, "application/pdf", folder)
        return f"{saved}\n\n{_pdf(body, saved)}"
    is_html = "html" in kind or (kind in (*_UNLABELLED, "application/pdf") and _HTML.match(body[:200]))
    label = label_of(content_type, body if is_html or "xml" in kind else b"")
    if not (is_html or not kind or _TEXT.fullmatch(kind)) or (text := decode(body, label)) is None:
        return _save(body, url, kind, folder)
    if is_html:
        from skills.web.pages import markdown

        text = markdown(text, url)
    if len(text) > MOST_CHARACTERS:
        return f"Only the start is shown. {_save(body, url, kind, folder)}\n\n{text[:MOST_CHARACTERS]}"
    return text


def _pdf(body: bytes, saved: str) -> str:
    import pypdfium2  # type: ignore[import-untyped]

    from brain.toolkit.formats.pdf import open_pdf, page_content

    pages, size = [], 0
    try:
        with contextlib.closing(open_pdf(body)) as document:
            for number in range(1, len(document) + 1):
                text, scanned, pictures, _ = page_content(document, number, columns=number <= LAID_OUT_PAGES)
                pages.append(f"## Page {number}\n{text}".replace("\u00ad", ""))
                if scanned or pictures:
                    pages[-1] += "\n(This page is a scan or has pictures. pdf_read gives their text.)"
                if (size := size + len(text)) > MOST_CHARACTERS:
                    pages.append("Read the later pages with pdf_read.")
                    break
    except pypdfium2.PdfiumError as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged or cut short"
        raise Problem(f"The PDF {cause}. {saved}") from None
    return "\n\n".join(pages)


def _save(body: bytes, url: str, kind: str, folder: Path) -> str:
    name = re.sub(r"[^\w.-]+", "_", unquote(urlsplit(url).path.rpartition("/")[2]))[-60:].strip("._-") or "download"
    if kind not in _UNLABELLED and (kind == "application/pdf" or not media_type(name)):
        suffix = suffix_for(kind)
        name = name.removesuffix(suffix) + suffix
    replace_resolved(folder / name, body)
    return f"The file ({kind or 'unknown type'}, {len(body):,} bytes) is saved as {folder / name}"
