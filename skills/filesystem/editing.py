"""Exact replacement in a file's text, and diffs."""

import bisect
import difflib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.core.base.masks import NO_MASKS, Masks
from brain.toolkit.formats.decoding import BOM
from skills.filesystem.text import line_end

LARGEST_BYTES = 32 * 2**20
_LINE_END = re.compile(r"\r\n|(?<!\r)\n|\r(?!\n)")


@dataclass(frozen=True)
class Edit:
    before: str  # masked, as is the next
    after: str
    content: bytes
    count: int


def read_whole(path: Path) -> bytes:
    with open_resolved(path) as file:
        content = file.read(LARGEST_BYTES + 1)
    if len(content) > LARGEST_BYTES:
        raise Problem(f"{path.name} is over {LARGEST_BYTES // 2**20} MB, too large to edit here. Use shell_exec.")
    return content


def plan_edit(path: Path, encoding: str, old: str, new: str, replace_all: bool, masks: Masks = NO_MASKS) -> Edit:
    if not old or old == new:
        raise Problem("old_string must not be empty, nor the same as new_string. To add to the end, use file_write.")
    original = read_whole(path)
    before = _decode_exactly(original, encoding)
    # Models write LF whatever the file has.
    pattern = re.compile(f"(?:{_LINE_END.pattern})".join(map(re.escape, _LINE_END.split(old))))
    hidden, shown = masks.spans(before), masks.apply(before, keep_lines=True)
    if not (first := next(_matches(pattern, before, hidden), None)):
        raise Problem(f"old_string is not in {path.name}, and nothing changed. {_why_missing(shown, old)}")
    if not replace_all and (second := next(_matches(pattern, before, hidden, first.start() + 1), None)):
        lines = " and ".join(str(before.count("\n", 0, match.start()) + 1) for match in (first, second))
        raise Problem(
            f"old_string is in {path.name} more than once, first at lines {lines}, and nothing changed. "
            "Include more of the text around it, or set replace_all."
        )
    usual, lines_of_new = line_end(before), _LINE_END.split(new)
    pieces, done = [], 0
    for match in _matches(pattern, before, hidden):
        own = _LINE_END.search(match[0])
        pieces.append(before[done : match.start()] + (own[0] if own else usual).join(lines_of_new))
        done = match.end()
    after = "".join(pieces) + before[done:]
    return Edit(shown, masks.apply(after, keep_lines=True), encode(after, encoding), len(pieces))


def _matches(
    pattern: re.Pattern[str], text: str, hidden: list[tuple[int, int]], start: int = 0
) -> Iterator[re.Match[str]]:
    """One that begins or ends inside a secret is none: it would confirm a guess, and the edit would undo the mask."""

    def is_inside(place: int) -> bool:
        last = bisect.bisect_left(hidden, (place, 0)) - 1
        return last >= 0 and place < hidden[last][1]

    while match := pattern.search(text, start):
        if is_inside(match.start()) or is_inside(match.end()):
            start = match.start() + 1
        else:
            yield match
            start = match.end()


def _decode_exactly(content: bytes, encoding: str) -> str:
    try:
        text = content.decode(encoding, "surrogateescape")
        if text.encode(encoding, "surrogateescape") == content:
            return text
    except UnicodeError:
        pass
    raise Problem(f"The file is not clean {encoding}, so an edit would alter other bytes. Use shell_exec.")


def encode(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        cure = "Leave it out" if encoding == "utf-8" else "Leave it out, or write the whole file anew as UTF-8"
        raise Problem(f"{text[error.start]!r} cannot be stored in this file, which is {encoding}. {cure}.") from None


def encode_like(text: str, sample: bytes, encoding: str) -> bytes:
    """Text to be appended, in the encoding and line ends that the file already has."""
    end = line_end(sample.decode(encoding, "replace"))
    return encode(text if end == "\n" else end.join(_LINE_END.split(text)), encoding)


def _why_missing(text: str, old: str) -> str:
    if re.match(r"-?\d+: ", old):
        return "Leave out the line numbers that file_read shows."
    if "[secret:" in old:
        return "A mask is not the value: edit the text beside it, or write {{secret:NAME}} for a stored secret."
    if old.split() and "".join(old.split()) in "".join(text.split()):
        return "It is there with other spaces, tabs or line breaks: copy it exactly from file_read."
    return "Read the file again, and copy the text exactly."


def diff(before: str, after: str, room: int) -> str:
    """Unified, cut short after `room` characters. Time can grow with the square of the number of lines."""
    old, new = (_LINE_END.split(text.removeprefix(BOM).encode(errors="replace").decode()) for text in (before, after))
    if old[-1] == new[-1] == "":
        del old[-1], new[-1]
    text = "\n".join(itertools.islice(difflib.unified_diff(old, new, lineterm="", n=2), 2, None))
    if len(text) <= room:
        return text
    shown = text[: text.rfind("\n", 0, room) + 1]
    return f"{shown}[… and {len(text) - len(shown):,} more characters of diff]"
