"""What the model is shown of each kind of file. Each excerpt is fuller than the last, since time may run out."""

import contextlib
import re
from collections.abc import AsyncIterator
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.messages import Image
from brain.core.base.phrases import shorten
from brain.core.tools.tool import Result
from brain.features.attachments import passages
from brain.features.attachments.file import AttachedFile, seems_to_hold_keys
from brain.toolkit.formats.paging import NOTE_ROOM, fitting

MOST_SHEETS = 3
MOST_SCANS = 4  # pages
MOST_UNPACKED = 8  # files
_PROSE = ("file_read", "document_read", "presentation_read")
_WHOLE = "End of the file. Answer from the text above: there is no need to read it again."
_UNPACKED = "Answer from the texts above. archive_read is only for a file whose text is not shown."
_ENDINGS = {
    "archive_list": "These are the names of all its files. archive_read reads one of them.",
    "calendar_file_read": "These are its events from a week ago to a year on. calendar_file_read takes other dates.",
    "mail_file_read": "End of the mail. Answer from the text above. mail_file_attachment saves any file that it holds.",
    "image_view": "The picture follows.",
}
# The line with which a tool says how to go on.
_GO_ON = re.compile(
    r'^\[(?:More|The line goes on|The next cells|[\d,]+ more)[^\n]*? (?:with ((?:\w+=(?:\d+|"[\d,-]+"),? ?)+)|'
    r"list from ([\dT:-]+))[^\n]*\]$\n?",
    re.MULTILINE,
)
_NOTES_IN_ARCHIVE = re.compile(r"(?im)^(.+\.(?:txt|md|csv))  \(([\d,]+) bytes, [\d-]+\)$")
_HEADING = re.compile(r"(?m)^(?:\d+: )?#{1,3} \S.*")
_DEFINITION = re.compile(r"(?m)^\d+: (?:(?:export|default|async|pub|public) )*(?:def|class|function|func|fn) \w.*")


class Excerpt(NamedTuple):
    text: str  # outside content
    ending: str  # whether that is all, or how to read on
    images: tuple[Image, ...] = ()


async def excerpts(file: AttachedFile) -> AsyncIterator[Excerpt]:
    await file.identify()
    kinds = {"pdf_read": _pdf, "spreadsheet_read": _table, "sql_query": _database, "archive_list": _archive}
    async for excerpt in kinds.get(file.tool, _text)(file):
        yield excerpt
    if file.asked and not excerpt.images and (found := await _passages(file, excerpt)):
        yield excerpt._replace(text="\n".join([excerpt.text, *found]))


async def _passages(file: AttachedFile, shown: Excerpt) -> list[str]:
    """They spare a model the search for its answer. A small one also loses its place in a table that it sees whole."""
    is_table = file.tool == "spreadsheet_read"
    is_long = _is_cut(shown) and (is_table or file.tool in (*_PROSE, "pdf_read"))
    if not (is_long or (is_table and file.for_small_model)):
        return []
    whole = (await file.searched()).text
    if seems_to_hold_keys("", whole.encode(errors="replace")):
        return []
    if is_table:
        rows = [] if _GO_ON.search(whole[-NOTE_ROOM:]) else passages.in_table(whole, file.asked)
        fits = rows and sum(map(len, rows)) <= file.room // 4
        return ["Words of the message in the first sheet:", *rows] if fits else []
    lines = fitting(passages.in_text(whole, file.asked, shown.text), file.room // 4)
    return ["Later lines with words of the message, of which there may be more:", *lines] if lines else []


def _excerpt(file: AttachedFile, result: Result, room: int, **arguments: object) -> Excerpt:
    """The tool's hint of how to go on becomes a whole call."""
    text, hints = result.text, list(_GO_ON.finditer(result.text))
    if len(text) > room + 2 * NOTE_ROOM:  # Some results have no pages, or a head that is longer than one.
        text = "\n".join(fitting(text.split("\n"), room)) or text[:room]
    elif hints:
        hint = hints[-1]
        text = text[: hint.start()] + text[hint.end() :]
        pairs = re.findall(r'(\w+)=(?:(\d+)|"([^"]*)")', hint[1] or f'start="{hint[2]}"')
        arguments |= {name: int(number) if number else words for name, number, words in pairs}
    else:
        return Excerpt(text.rstrip(), _ENDINGS.get(file.tool, _WHOLE), result.images)
    return Excerpt(text.rstrip(), _read_on(file, **arguments), result.images)


def _read_on(file: AttachedFile, **arguments: object) -> str:
    return f"That is only the beginning. If the answer is not in it, {file.spelled(file.tool, **arguments)}"


def _is_cut(excerpt: Excerpt) -> bool:
    return excerpt.ending not in (_WHOLE, _UNPACKED, *_ENDINGS.values())


def _outlined(beginning: Excerpt, outline: list[str], room: int) -> Excerpt:
    shown = fitting((shorten(line, 120) for line in outline), room)
    shown += [f"({len(outline) - len(shown):,} more lines of outline)"] if len(shown) < len(outline) else []
    return beginning._replace(text="\n".join([*shown, "It begins:", beginning.text])) if outline else beginning


async def _text(file: AttachedFile) -> AsyncIterator[Excerpt]:
    has_outline = file.tool in _PROSE
    whole = await (file.searched() if has_outline else file.read(file.tool, file.room))
    if not has_outline or len(whole.text) <= file.room:
        excerpt = _excerpt(file, whole, file.room)
        if file.tool == "mail_file_read" and re.match(r"[\d,]+ of [\d,]+ messages", whole.text):
            excerpt = excerpt._replace(ending=f"That is a list. To read a message, {file.spelled(file.tool, number=1)}")
        numbered = file.tool == "file_read" and excerpt.text.startswith("1: ")
        yield excerpt._replace(text=re.sub(r"(?m)^\d+:(?: |$)", "", excerpt.text)) if numbered else excerpt
        return
    is_code = file.tool == "file_read" and file.real_path.suffix.lower() not in (".md", ".markdown")
    headings = (_DEFINITION if is_code else _HEADING).findall(whole.text)
    title = "Outline of its first part:" if _GO_ON.search(whole.text[-NOTE_ROOM:]) else "Outline:"
    beginning = _excerpt(file, await file.read(file.tool, file.room // 2), file.room)
    yield _outlined(beginning, [title, *headings] if headings else [], file.room // 3)


async def _archive(file: AttachedFile) -> AsyncIterator[Excerpt]:
    """Its names, and then its text files, if they are few and all fit."""
    yield (excerpt := _excerpt(file, await file.read(file.tool, file.room), file.room))
    sizes = {name: int(size.replace(",", "")) for name, size in _NOTES_IN_ARCHIVE.findall(excerpt.text)}
    if len(sizes) > MOST_UNPACKED or sum(sizes.values()) + len(excerpt.text) > file.room // 2 or _is_cut(excerpt):
        return
    for name in sizes:
        with contextlib.suppress(Problem):  # It is binary.
            text, _, _count = (await file.read("archive_read", file.room, entry=name)).text.rpartition("\n")
            if not seems_to_hold_keys(name, text.encode(errors="replace")):
                yield (excerpt := Excerpt(f"{excerpt.text}\n\nThe text of {name}:\n{text}", _UNPACKED))


async def _pdf(file: AttachedFile) -> AsyncIterator[Excerpt]:
    """A scan takes seconds for each page. Recognised pages are kept, so reading them again is quick."""
    for last in (1, 2, MOST_SCANS, 0):
        result = await file.read(file.tool, file.room, pages=f"1-{last}" if last else "")
        count = int(found[1]) if (found := re.search(r"\[Page 1 of (\d+)", result.text)) else 0
        if _is_cut(excerpt := _excerpt(file, result, file.room)):
            break
        if not 0 < last < count:
            yield excerpt
            return
        yield excerpt._replace(ending=_read_on(file, pages=f"{last + 1}-{count}"))
        if last == MOST_SCANS and result.images:
            return
    beginning = _excerpt(file, await file.read(file.tool, file.room // 2), file.room)
    search = file.spelled("pdf_search", query="a word")
    yield (beginning := beginning._replace(ending=f"{beginning.ending} To find a word in it, {search}"))
    outline = (await file.read("pdf_info", file.room // 3)).text.partition("\nOutline:\n")[2].splitlines()
    yield _outlined(beginning, outline and ["Outline:", *outline], file.room // 3)


async def _table(file: AttachedFile) -> AsyncIterator[Excerpt]:
    opening = await file.read(file.tool, file.room // 4)
    yield _excerpt(file, opening, file.room)._replace(ending=_read_on(file))
    listed = re.search(r"(?m)^Sheet (.*?), of: (.*)\.$", opening.text)
    others = [name for name in listed[2].split(", ") if name != listed[1]] if listed else []
    names = ["", *(name for name in others if not name.endswith(" (hidden)"))][
        : min(MOST_SHEETS, file.room // 1500 + 1)
    ]
    sheets: list[Excerpt] = []
    for name in names:
        sheets.append(await _sheet(file, file.room // len(names), {"sheet": name} if name else {}))
        endings = [sheet.ending for sheet in sheets if _is_cut(sheet)][:1]
        if endings:
            endings.append(f"To filter or add up its rows, {file.spelled('sql_query', query=_query(listed))}")
        if unread := [other.removesuffix(" (hidden)") for other in others if other not in names[: len(sheets)]]:
            endings.append(f"For another sheet, {file.spelled(file.tool, sheet=unread[0])}")
        yield Excerpt("\n\n".join(sheet.text for sheet in sheets), " ".join(endings) or _WHOLE)


def _query(sheets: re.Match[str] | None) -> str:
    """With several sheets, an empty query lists their tables."""
    return "" if sheets and sheets[1] != sheets[2] else "SELECT count(*) FROM data"


async def _sheet(file: AttachedFile, room: int, which: dict[str, str]) -> Excerpt:
    """Its rows, and then the totals of all of them, which a model would get wrong by itself."""
    summary = (await file.read("spreadsheet_analyze", room, **which)).text.splitlines()
    rows = _excerpt(file, await file.read(file.tool, room * 2 // 3, **which), room, **which)
    if _is_cut(rows):  # A few rows show what the rest are like.
        rows = _excerpt(file, await file.read(file.tool, room // 3, limit=10, **which), room // 3, **which)
    lines = [_plainly(line) for line in summary if line not in rows.text and "rows of data" not in line]
    shown = fitting(lines, max(room - len(rows.text), room // 3))
    shown += ["(spreadsheet_analyze gives the other columns)"] if len(shown) < len(lines) else []
    return rows._replace(text="\n".join([rows.text, "Each column, over all rows of data:", *shown]))


def _plainly(line: str) -> str:
    """Without the figures that few ask for, and that a small model would take for those that are."""
    line = re.sub(r", (?:median|sample deviation) [^,;]+|, commonest (?:[^()]* \(1\))+", "", line)
    line = re.sub(r"(?<=, mean )-?[1-9]\d*\.\d{5,}(?=,)", lambda mean: f"{float(mean[0]):.4f}", line)
    return line.replace(", mean ", ", average ")


async def _database(file: AttachedFile) -> AsyncIterator[Excerpt]:
    tables = _excerpt(file, await file.read(file.tool, file.room), file.room)
    yield tables._replace(ending=f"Those are its tables. For their rows, {file.spelled(file.tool, query='SELECT ...')}")
