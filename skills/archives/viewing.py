"""Looks into an archive without writing anything. Runs in a worker."""

import difflib
import time
from collections import Counter
from pathlib import Path

from brain.core.base.errors import Problem
from brain.toolkit.formats.decoding import decode
from brain.toolkit.formats.paging import fitting
from skills.archives.entries import Entry, matches, note, open_archive, tidy

MOST_TEXT_BYTES = 32 * 2**20


def listing(path: Path, encoding: str, glob: str, offset: int, limit: int, room: int) -> str:
    with open_archive(path, encoding) as found:
        everything = [entry for entry in found if entry.kind != "folder"]
    files = [entry for entry in everything if not entry.is_clutter]
    tops = Counter("".join(entry.name.partition("/")[:2]) for entry in files)
    head = f"{len(files):,} files, {sum(entry.size for entry in files):,} bytes unpacked."
    head += f" {hidden:,} system files are hidden." if (hidden := len(everything) - len(files)) else ""
    head += note("Top level", [f"{top} ({count:,})" if top.endswith("/") else top for top, count in tops.most_common()])
    if glob:
        files = [entry for entry in files if matches(entry.name, [glob])]
        head += f"\n{len(files):,} match {glob}."
    lines = [_line(entry) for entry in files[offset : offset + limit]]
    lines = fitting(lines, room - len(head)) or lines[:1]
    end = offset + len(lines)
    more = [f"[{len(files) - end:,} more. Go on with offset={end}.]"] if end < len(files) else []
    return "\n".join([head, *lines, *more])


def read(path: Path, encoding: str, password: str, name: str, start: int, end: int | None, room: int) -> str:
    if (text := decode(_content(path, encoding, password, tidy(name)))) is None:
        raise Problem(f"{name} is a binary file. Use archive_extract, then a tool for its format.")
    every = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    wanted = every[start - 1 : end]
    if not (shown := fitting(wanted, room) or wanted[:1]):
        raise Problem(f"{name} has {len(every):,} lines, and none in that range.")
    last = start + len(shown) - 1
    more = f" Go on with start_line={last + 1}." if last < len(every) else ""
    return "\n".join([*shown, f"[Lines {start} to {last} of {len(every)}.{more}]"])


def _content(path: Path, encoding: str, password: str, name: str) -> bytes:
    names = []
    with open_archive(path, encoding, password) as entries:
        for entry in (entry for entry in entries if entry.kind == "file"):
            if entry.name == name:
                if entry.size > MOST_TEXT_BYTES:
                    raise Problem(f"{name} is over {MOST_TEXT_BYTES // 2**20} MB. Use archive_extract, then file_read.")
                return bytes(entry.open().read(MOST_TEXT_BYTES))
            names.append(entry.name)
    if len(same := [other for other in names if other.endswith(f"/{name}")]) == 1:  # The folder was left out.
        return _content(path, encoding, password, same[0])
    near = [other for other in names if matches(other, [name])] or difflib.get_close_matches(name, names[:5000])
    raise Problem(f"{path.name} has no file {name}.{note('Near names', near) or ' archive_list shows what it holds.'}")


def _line(entry: Entry) -> str:
    date = time.strftime("%Y-%m-%d", time.localtime(min(max(entry.modified, 0), 2**35)))
    marks = (["encrypted"] if entry.encrypted else []) + ([entry.kind] if entry.kind != "file" else [])
    name = entry.name if entry.name.isprintable() else repr(entry.name)
    return f"{name}  ({', '.join([f'{entry.size:,} bytes', date, *marks])})"
