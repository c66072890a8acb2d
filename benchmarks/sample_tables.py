"""Compares tables, mail, calendars, contacts and e-books with a peer: python -m benchmarks.sample_tables FOLDER PYTHON

LibreOffice is the peer for workbooks, cell by cell. PYTHON is an interpreter that has the peers in sample_peers.py.
Each file that differs or is refused is listed for judging, since the peer may be the one that is wrong.
"""

import collections
import itertools
import json
import math
import re
import shutil
import sys
import tempfile
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import openpyxl
from openpyxl.utils.datetime import to_excel

from benchmarks.samples import ROOM, convert, differences, run
from brain.core.base.errors import Problem
from brain.toolkit.formats import epub, vcard
from skills.calendar import ics
from skills.documents import work as documents
from skills.mail import files as mail
from skills.spreadsheets import analysis, reading
from skills.spreadsheets.books import Book
from skills.spreadsheets.cells import letters, text_of
from skills.spreadsheets.specs import Hints
from skills.spreadsheets.tables import Table

WORKBOOKS, TABLES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (".csv", ".tsv", ".json")
OTHERS = (".eml", ".msg", ".ics", ".vcf", ".epub")


def same(ours, theirs):
    ours, theirs = (to_excel(v) if isinstance(v, date | time | timedelta) else v for v in (ours, theirs))
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)
    return text_of(ours).split() == text_of(theirs).split()


def cells_differ(ours, theirs, sheet=""):
    rows = enumerate(itertools.zip_longest(ours, theirs, fillvalue=[]), 1)
    cells = ((r, c, *pair) for r, row in rows for c, pair in enumerate(itertools.zip_longest(*row), 1))
    if wrong := [f"{sheet}!{letters(c)}{r} is {a!r:.40} for {b!r:.40}" for r, c, a, b in cells if not same(a, b)]:
        yield f"{len(wrong)} cells, such as {wrong[0]} and {wrong[-1]}"


def table(path, work, peer):
    book = Book(path)
    for name in book.names:  # The tools must get through it too.
        reading.read(path, name, "", Hints(), 0, 0, 30_000)
        analysis.analyze(path, name, Hints())
        if aside := [note for note in Table(book.grid(name), Hints()).notes() if "ounted as data" in note]:
            print(f"  ({path.name} {name}: {' '.join(aside)})")
    if path.suffix not in WORKBOOKS:
        return None if peer is None else list(cells_differ(book.grid().rows(), peer))
    if not (made := work / f"{path.stem}.xlsx").exists():
        return None
    theirs = openpyxl.load_workbook(made, data_only=True, read_only=True).worksheets
    notes = []
    for number, sheet in enumerate(theirs):
        rows = itertools.islice(sheet.iter_rows(min_row=1, min_col=1, values_only=True), 20_000)
        name = book.find(sheet.title) or (book.names[number] if len(theirs) == len(book.names) else None)
        notes += cells_differ(itertools.islice(book.grid(name).rows(), 20_000) if name else [], rows, sheet.title)
    return notes


def events(path, peer):
    span = datetime(1900, 1, 1, tzinfo=UTC), datetime(2040, 1, 1, tzinfo=UTC)
    if peer and any(repeats for _, _, repeats in peer):
        first = min(datetime.fromisoformat(start) for _, start, _ in peer).replace(tzinfo=UTC)
        span = first - timedelta(2), first + timedelta(3650)
    agenda = ics.read(ics.decode(path.read_bytes()), path.name, *span, sent=True)
    found = {(" ".join(event.title.split()), f"{event.start:%Y-%m-%dT%H:%M}") for event in agenda.events}
    lacking = [(title, start) for title, start, _ in peer or () if (title, start) not in found]
    return None if peer is None else [f"lacks {lacking[:2]}, and says {agenda.faults}"] * bool(lacking)


def compare(path, work, peer):
    """The differences, or None where the peer cannot read the file."""
    if path.suffix in WORKBOOKS + TABLES:
        return table(path, work, peer)
    if path.suffix == ".ics":
        return events(path, peer)
    if path.suffix == ".vcf":
        text = vcard.read(path)
        lacking = [value for value in peer or () if re.sub(r"\W", "", value) not in re.sub(r"\W", "", text)]
        return None if peer is None else [f"lacks {lacking[:3]}"] * bool(lacking)
    if path.suffix == ".epub":
        text = documents.read((epub.unpack(path, work), "html"), "text", 0, ROOM, [])
    else:
        text = mail.read(path, 1, "", UTC, 0, ROOM)
    return None if peer is None else list(differences(text, peer, peer, has_rows=False))


def main():
    counts = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        kept = (
            path for path in sorted(Path(sys.argv[1]).rglob("*")) if path.suffix.lower() in WORKBOOKS + TABLES + OTHERS
        )
        files = {Path(shutil.copy(path, work / f"{n}{path.suffix.lower()}")): path.name for n, path in enumerate(kept)}
        convert([path for path in files if path.suffix in WORKBOOKS], "xlsx", work / "theirs")
        peers = json.loads(run(sys.argv[2], "-P", Path(__file__).with_name("sample_peers.py"), *files))
        for path, name in files.items():
            try:
                notes = compare(path, work / "theirs" if path.suffix in WORKBOOKS else work, peers.get(path.name))
                outcome = "peer cannot read it" if notes is None else "differs" if notes else "agrees"
            except Problem as problem:
                outcome, notes = "refused", [str(problem)]
            except Exception as error:
                outcome, notes = "failed", [repr(error)]
            counts[path.suffix][outcome] += 1
            if outcome != "agrees":
                print(f"{name} ({path.name}): {outcome}. {'; '.join(notes or [])[:500]}", flush=True)
    for suffix, outcomes in [*sorted(counts.items()), ("all", sum(counts.values(), collections.Counter()))]:
        print(suffix, outcomes.total(), dict(outcomes))


if __name__ == "__main__":
    main()
