"""A PDF's facts, text and search."""

import contextlib
import io
import itertools
import math
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved, replacing
from brain.toolkit.formats.images import UNREAD
from brain.toolkit.formats.paging import fitting
from brain.toolkit.formats.pdf import LONG_BOOK, Content, Document, page_content
from skills.pdf.opening import is_cut_short, opened
from skills.pdf.pages import select, spell
from skills.pdf.scans import Scans, version_of

Masks = list[tuple[str, str]]  # each secret's form and label: one that a cut divides could not be masked later
SAMPLED_PAGES = 12
SNIPPET_WORDS = 12
FEW_PICTURES = 15  # pages with pictures that a search reads unasked
RECOGNISED = "recognised (OCR), which may err: check figures that matter"
CUT_SHORT = "The file is cut short (truncated), so parts may be missing."
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u00ad\u200b-\u200f]")
_PLAIN = {"‘": "'", "’": "'", "“": '"', "”": '"', "‐": "", "–": "", "−": "", "-": ""}
# Fonts give Arabic letters Persian names.
_PLAIN |= {"ı": "i", "\u06cc": "\u064a", "\u06a9": "\u0643", "\u06be": "\u0647"}
_LOOSE_ACCENT = re.compile(r"[´ˆ˜¯˘˙¨˚˝ˇ¸˛](?:(?=\w)|(?<=\w.))")  # as TeX draws it, apart from its letter


def _shown(text: str, masks: Masks) -> str:
    text = text.replace("\u00ad", "")
    for form, label in masks:
        text = text.replace(form, label)
    return text


def info(path: Path, password: str, room: int) -> str:
    with opened(path, password) as (file, document):
        count, (width, height) = len(document), document.get_page_size(0)
        size = f"{os.fstat(file.fileno()).st_size:,} bytes"
        lines = [f"{path.name}: {count:,} pages, {width / 72 * 25.4:.0f} x {height / 72 * 25.4:.0f} mm, {size}."]
        lines += [f"{key}: {value[:200]}" for key, value in document.get_metadata_dict(skip_empty=True).items()]
        sample = range(1, count + 1, math.ceil(count / SAMPLED_PAGES))
        scans = sum(page_content(document, number).scanned for number in sample)
        notes = {
            CUT_SHORT: is_cut_short(file),
            "It is encrypted.": pdfium.raw.FPDF_GetSecurityHandlerRevision(document) != -1,
            "It has a form: see pdf_form.": document.get_formtype(),
            "It has a digital signature (not checked).": pdfium.raw.FPDF_GetSignatureCount(document) > 0,
            _attached(document): document.count_attachments(),
            f"{scans} of {len(sample)} sampled pages are scans, whose text pdf_read recognises.": scans,
        }
        lines += [note for note, holds in notes.items() if holds]
        return "\n".join(lines + _outline(document, room - sum(len(line) + 1 for line in lines)))


def _outline(document: Document, room: int) -> list[str]:
    """As many levels as fit."""
    entries = []
    for mark in itertools.islice(document.get_toc(max_depth=3), 5000):
        index = target.get_index() if (target := mark.get_dest()) else None
        page = "" if index is None else f" (page {index + 1})"
        entries.append((mark.level, f"{'  ' * mark.level}{mark.get_title()[:120]}{page}"))
    for depth in (3, 2, 1):
        lines = [line for level, line in entries if level < depth]
        if (shown := fitting(lines, room)) == lines:
            return ["Outline:", *lines] if lines else []
    return ["Outline:", *shown, "[The outline goes on: find a heading with pdf_search.]"]


def _attached(document: Document) -> str:
    names = [document.get_attachment(at).get_name()[:80] for at in range(min(document.count_attachments(), 10))]
    return f"It has {document.count_attachments()} attached files, which are not shown: {', '.join(names)}."


def _left_out(file: BinaryIO, document: Document) -> list[str]:
    is_xfa = document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL
    notes = {
        CUT_SHORT: is_cut_short(file),
        _attached(document): document.count_attachments(),
        "It is an XFA form, whose content only Adobe Reader shows.": is_xfa,
    }
    return [note for note, holds in notes.items() if holds]


def _scans(path: Path, file: BinaryIO, document: Document, password: str, folder: Path) -> Scans:
    """What a password protects is not left on the disk in the clear."""
    return Scans(document, version_of(path, file), None if password else folder)


def read(
    path: Path, password: str, pages: str, offset: int, folder: Path, room: int, masks: Masks
) -> tuple[str, list[int]]:
    """The text, and the scanned pages in it."""
    with opened(path, password) as (file, document):
        chosen, scanned = select(pages, len(document)), []
        scans, parts = _scans(path, file, document, password, folder), _left_out(file, document)
        room -= len(spell(chosen, 100)) + sum(map(len, parts))
        for at, number in enumerate(chosen):
            onward = f'pages="{spell(chosen[at:], 100)}"'
            content = page_content(document, number, columns=True)
            if at and (len(content.text) > room or scans.out_of_time):
                parts.append(f"[More follows: read with {onward}]")
                break
            kind, text = _with_pictures(content, scans, number)
            head, body = f"[Page {number} of {len(document)}{kind}]\n", _shown(text, masks)[0 if at else offset :]
            if len(head) + len(body) > room:
                if not at:
                    taken = max(room - len(head), 1)
                    parts.append(head + body[:taken])
                    onward += f", offset={offset + taken}"
                parts.append(f"[More follows: read with {onward}]")
                break
            parts.append(head + body)
            room -= len(head) + len(body) + 2
            if content.scanned:
                scanned.append(number)
        return "\n\n".join(parts), scanned


def _with_pictures(content: Content, scans: Scans, number: int) -> tuple[str, str]:
    """What kind of page it is, and all of its text."""
    text, pictures = content.text, "pictures" if content.pictures > 1 else "picture"
    if content.recognised and not content.scanned:
        return f": a scan, with text that its maker {RECOGNISED}", text
    if not (content.scanned or content.pictures):
        return "" if text else ": blank", text
    kind = ": a scan or picture" if content.scanned else f", with {content.pictures} {pictures}"
    if not (found := scans.text(number, whole=content.scanned)):
        return f"{kind}, in which no text was found", text
    return kind, f"{text}\n[Text in the {pictures}, {RECOGNISED}:]\n{found}".lstrip("\n")


def _fold(line: str) -> str:
    """Without case, accents and hyphens, but with as many words, so that a match can be found in the original."""
    if not line.isascii():
        line = _MARKS.sub("", unicodedata.normalize("NFKD", _LOOSE_ACCENT.sub("", line)))
    line = line.casefold()
    for typeset, plain in _PLAIN.items():
        line = line.replace(typeset, plain)
    return line


def _entry(kind: str, text: str) -> bytes:
    line = " ".join(text.split())
    return f"{kind}\t{_fold(line)}\t{line}\n".encode(errors="replace")


def _index(document: Document) -> Iterator[bytes]:
    """A line for each page: whether it is a scan or has pictures, its folded text and its text, with tabs between."""
    for number in range(1, len(document) + 1):
        content = page_content(document, number)
        yield _entry("scan" if content.scanned else "pictures" if content.pictures else "", content.text)


def _cached_index(path: Path, file: BinaryIO, document: Document, folder: Path) -> io.BufferedReader:
    cache = folder / f"pdf-text-{version_of(path, file)}.tsv"
    with contextlib.suppress(FileNotFoundError):
        return open_resolved(cache)
    with replacing(cache, 0o600) as draft:
        draft.writelines(_index(document))
    return open_resolved(cache)


class _Match(NamedTuple):
    page: int
    times: int
    entry: bytes  # empty once there are more matches than can be shown
    recognised: bool = False


def search(path: Path, password: str, query: str, pages: str, limit: int, folder: Path, room: int, masks: Masks) -> str:
    needle = _fold(" ".join(query.strip().strip('"').split()))
    if not needle.strip():
        raise Problem("The query is empty. Give a word or a phrase.")
    with opened(path, password) as (file, document), contextlib.ExitStack() as stack:
        wanted, sought = set(select(pages, len(document))), needle.encode()
        index = _index(document) if password else stack.enter_context(_cached_index(path, file, document, folder))
        matches: list[_Match] = []
        pictured: dict[int, bool] = {}
        for number, entry in enumerate(index, 1):
            if number in wanted:
                kind, folded, _ = entry.split(b"\t")
                if kind:
                    pictured[number] = kind == b"scan"
                if times := folded.count(sought):
                    matches.append(_Match(number, times, entry if len(matches) < limit else b""))
        scans = _scans(path, file, document, password, folder)
        more, notes = _search_pictures(scans, pictured, len(wanted), sought)
        lines = _report(document, sorted(matches + more), needle, wanted, limit, room, masks)
        return "\n".join([*lines, *notes, *_left_out(file, document)])


def _search_pictures(
    scans: Scans, pictured: dict[int, bool], count: int, sought: bytes
) -> tuple[list[_Match], list[str]]:
    """`pictured` says of each page whether it is a scan. A long book's figures are read only when asked for."""
    scanned = sum(pictured.values())
    few = FEW_PICTURES if count <= LONG_BOOK else 0
    scans_matter = scanned <= few or scanned * 2 >= count
    matches, skipped, illegible = [], [], []
    for number, whole in pictured.items():
        if (len(pictured) <= few or (whole and scans_matter)) and not scans.out_of_time:
            text: str | None = scans.text(number, whole=whole)
        else:
            text = scans.kept(number)
        if text is None:
            skipped.append(number)
            continue
        words, warned, _ = text.partition(UNREAD)
        if warned:
            illegible.append(number)
        if times := (entry := _entry("", words)).split(b"\t")[1].count(sought):
            matches.append(_Match(number, times, entry, recognised=True))
    notes = []
    if read := sorted(pictured.keys() - set(skipped)):
        notes.append(f"Text in the scans or pictures on pages {spell(read, 10)} was {RECOGNISED}.")
    if illegible:
        notes.append(f"Some writing on pages {spell(illegible, 10)} could not be read or searched: pdf_read says why.")
    if skipped:
        notes.append(
            f"The scans or pictures on pages {spell(skipped, 10)} were not searched, since that is slow. "
            f'To search them, give {FEW_PICTURES} at a time, as in pages="{spell(skipped[:FEW_PICTURES])}".'
        )
    return matches, notes


def _report(
    document: Document, matches: list[_Match], needle: str, wanted: set[int], limit: int, room: int, masks: Masks
) -> list[str]:
    def line(match: _Match) -> str:
        text = match.entry.split(b"\t")[2].decode()
        snippet = _snippet(text, needle, masks)
        # The index has a page as it was drawn, where a figure may stand beside the wrong label.
        if not match.recognised and re.search(r"\d", snippet):
            laid_out = page_content(document, match.page, columns=True).text
            snippet = _snippet(" ".join(re.sub(r"(?<=\S)  +", " | ", laid_out).split()), needle, masks) or snippet
        about = (f" ({match.times} times)" if match.times > 1 else "") + (" (recognised)" if match.recognised else "")
        return f"Page {match.page}{about}: {snippet}"

    shown = fitting(map(line, matches[:limit]), room - 900)  # The rest is for the notes.
    total, pages = sum(match.times for match in matches), len({match.page for match in matches})
    lines = [f"{f'{total:,} matches on {pages:,}' if total else 'No match on any'} of {len(wanted):,} pages.", *shown]
    if unshown := list(dict.fromkeys(match.page for match in matches[len(shown) :])):
        rest = spell(sorted(page for page in wanted if page >= unshown[0]), 20)
        lines.append(f'[More on pages {spell(unshown, 20)}: search with pages="{rest}"]')
    return lines


def _snippet(text: str, needle: str, masks: Masks) -> str:
    before, found, _ = _fold(text).partition(needle)
    if not found:
        return ""
    words, at = _shown(text, masks).split(), before.count(" ")
    snippet = " ".join(words[max(at - SNIPPET_WORDS, 0) : at + needle.count(" ") + SNIPPET_WORDS + 1])
    # Chinese, Japanese and Thai have no spaces to count.
    start = max(_fold(snippet).find(needle) - 150, 0)
    return snippet[start : start + 400]
