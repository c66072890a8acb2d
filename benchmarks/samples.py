"""Compares how documents are read with a peer reader: python -m benchmarks.samples FOLDER

The peers are pdftotext -layout for PDFs, LibreOffice's text for documents, and its PDF for decks. Each file that
differs or is refused is listed for judging, since the peer may be the one that is wrong. Of a PDF, three pages count.
"""

import collections
import difflib
import re
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path

from brain.core.base.errors import Problem
from brain.toolkit.formats.kinds import identify, kind_at
from skills.documents import work as documents
from skills.pdf import text as pdf
from skills.presentations import work as decks

PAGES, ROOM = 3, 10**8
DOCUMENTS, DECKS = (".docx", ".doc", ".odt", ".rtf"), (".pptx", ".ppt", ".odp")
LEAST_WORDS, LEAST_ORDER = 0.99, 0.9


def run(*argv):
    return subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False).stdout


def convert(files, form, folder):
    profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
    if files:
        run("soffice", profile, "--headless", "--convert-to", form, "--outdir", folder, *files)


def ours(path, work):
    if path.suffix == ".pdf":
        return pdf.read(path, "", f"1-{PAGES}", 0, work, ROOM, [])[0]
    form = "docx" if path.suffix in DOCUMENTS else "pptx"
    kinds = ("text", "doc", "odt", "rtf") if form == "docx" else ("ppt", "odp")
    kind = identify(path, form, f"strict {form}", *kinds)
    if kind not in (form, "text") and not (path := work / "ours" / f"{path.stem}.{form}").exists():
        raise Problem("LibreOffice could not convert it.")
    if form == "pptx":
        return decks.read(path, [], 0, ROOM, [])
    return documents.read((path, documents.text_format(path) if kind == "text" else form), "text", 0, ROOM, [])


def theirs(path, work):
    """The text as it is laid out, and in the peer's reading order."""
    if path.suffix in DOCUMENTS:
        made = work / "theirs" / f"{path.stem}.txt"
        return [made.read_text("utf-8-sig", "replace") if made.exists() else ""] * 2
    source = [work / "theirs" / f"{path.stem}.pdf"] if path.suffix in DECKS else ["-l", str(PAGES), path]
    return [run("pdftotext", *how, *source, "-") for how in (["-layout"], [])]


def words(text):
    return re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold())


def differences(text, laid_out, flowing, *, has_rows):
    found, wanted = words(text), words(laid_out)
    lacking, squashed = collections.Counter(wanted) - collections.Counter(found), "".join(found)
    # Readers differ over where words part, but a number must be whole.
    lost = [word for word in lacking if word.isalpha() and word not in squashed]
    if len(lost) > len(wanted) * (1 - LEAST_WORDS):
        yield f"words missing: {len(lost)} of {len(wanted)}, such as {lost[:6]}"
    if numbers := [word for word in lacking if not word.isalpha() and word not in set(found)]:
        yield f"numbers missing: {len(numbers)}, such as {numbers[:6]}"
    if wanted and (order := max(_in_order(found, words(peer)) for peer in (laid_out, flowing))) < LEAST_ORDER:
        yield f"in order: {order:.0%}"
    if has_rows and (broken := list(_broken_rows(text, laid_out))):
        yield f"rows that differ: {len(broken)}, such as {broken[0][:110]!r}"


def _in_order(found, wanted):
    shared = set(found) & set(wanted)
    found, wanted = ([word for word in some if word in shared][:3000] for some in (found, wanted))
    blocks = difflib.SequenceMatcher(None, found, wanted, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(min(len(wanted), len(found)), 1)


def _broken_rows(text, laid_out):
    """The peer's lines of short cells that end in a number, where no line of ours has the same."""
    lines = ["".join(words(line)) for line in text.split("\n")]
    for line in laid_out.split("\n"):
        cells = re.split(r"  +", line.strip())
        if len(cells) > 1 and re.fullmatch(r"\W*\d[\d.,]+\W*", cells[-1]) and max(map(len, cells)) < 40:
            row = "".join(words(line))
            if not any(row in other for other in lines):
                yield " | ".join(cells)


def main():
    counts = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as folder:
        work, files = Path(folder).resolve(), {}
        for number, path in enumerate(sorted(Path(sys.argv[1]).rglob("*"))):
            if (suffix := path.suffix.lower()) in (".pdf", *DOCUMENTS, *DECKS):
                files[Path(shutil.copy(path, work / f"{number}{suffix}"))] = path.name
        for suffixes, form, peer in ((DOCUMENTS, "docx", "txt:Text (encoded):UTF8"), (DECKS, "pptx", "pdf")):
            convert([path for path in files if path.suffix in suffixes and kind_at(path) != form], form, work / "ours")
            convert([path for path in files if path.suffix in suffixes], peer, work / "theirs")
        for path, name in files.items():
            peer = theirs(path, work)
            try:
                notes = list(differences(ours(path, work), *peer, has_rows=path.suffix == ".pdf"))
                outcome = "differs" if notes else "agrees" if words(peer[0]) else "peer has no text"
            except Problem as problem:
                outcome, notes = "refused", [f"{problem} (the peer has {len(words(peer[0]))} words)"]
            except Exception as error:
                outcome, notes = "failed", [repr(error)]
            counts[path.suffix][outcome] += 1
            if outcome != "agrees":
                print(f"{name}: {outcome}. {'; '.join(notes)}", flush=True)
    for suffix, outcomes in [*sorted(counts.items()), ("all", sum(counts.values(), collections.Counter()))]:
        print(suffix, outcomes.total(), dict(outcomes))


if __name__ == "__main__":
    main()
