"""Identity, instructions and memory. What the owner's file lacks is added at its end."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from bot.importer import files
from bot.importer.run import Run, item
from brain.core.base.home import read_text
from brain.core.turns.instructions import LONGEST_FILE, STARTERS
from brain.features.memory import facts

_COMMENT = re.compile(r"(?:(?<![ \t])[ \t]+)?<!--(?:(?!<!--).)*?-->", re.S)
_UNFILLED = re.compile(r"^[ \t]*[-*] [^:\n]+:[ \t]*<!--[^\n>]*-->[ \t]*(?:\n(?![ \t]+\S)|\Z)", re.M)
_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
# A fenced block, or a line with those indented under it; then the blank lines that follow.
_UNIT = re.compile(r"(?:```.*\n(?:(?!```).*\n)*```.*\n|#.*\n|.*\S.*\n(?:[ \t]+\S.*\n)*)(?:[ \t]*\n)*")
_ENTRY = re.compile(r"^(?=##? )", re.M)
_MEMORY = {"knowledge": "Facts", "episodes": "Episodes", "consolidated": "Lines of weekly summaries"}


class _Unit(NamedTuple):
    text: str
    headings: tuple[str, ...]  # the lines that it stands under, outermost first

    @property
    def key(self) -> tuple[str, str]:
        """A file's title does not count, since the owner's file may have another."""
        under = "".join(line for line in self.headings if not line.startswith("# "))
        return _folded(under), _folded(self.text)


def bring(run: Run) -> None:
    for name in STARTERS:
        if run.source.has(f"brain/{name}"):
            with run.attempt(f"brain/{name}"):
                text = files.instruction(run, _UNFILLED.sub("", run.source.text(f"brain/{name}")))
                if merge(run, name, text, "Lines of identity and instructions"):
                    _advise(run, name, _COMMENT.sub("", text))
    for kind, what in _MEMORY.items():
        with run.attempt(folder := f"brain/hippocampus/{kind}"):
            for name, is_folder in run.source.entries(folder):
                if is_folder or not name.lower().endswith(".md"):
                    run.leave(name, "Memory is Markdown files only.")
                    continue
                with run.attempt(name):
                    merge(run, name.removeprefix("brain/"), run.source.text(name), what)


def _advise(run: Run, name: str, text: str) -> None:
    if "You are Wolffish" in text:
        run.notes.append(f'brain/{name} says "You are Wolffish". Edit it if the agent should answer to Wolfeel.')
    if len(text) > LONGEST_FILE:
        run.notes.append(f"The model is given only the first {LONGEST_FILE:,} characters of brain/{name}.")


def merge(run: Run, name: str, text: str, what: str) -> bool:
    """Returns whether anything was new. Comments go: Wolffish hid them from the model, and Wolfeel would not."""
    path, by_entry = run.home.brain / name, "/episodes/" in name
    units = list(_units(run.secrets.mask(text if by_entry else _COMMENT.sub("", text)), by_entry))
    keys = [item("text", name, unit.key) for unit in units]
    new: list[_Unit] = []

    def merged(old: str) -> str:
        own = "" if old.strip() == STARTERS.get(name, "").strip() else old.strip()
        have = {unit.key for unit in _units(own, by_entry)}
        saved = {_folded(f"- {fact.text}") for fact in facts.parse(own, path) if fact.day}
        fresh = (unit for unit, key in zip(units, keys, strict=True) if key not in run.known)
        new.extend(unit for unit in fresh if unit.key not in have and unit.key[1] not in saved)
        if not new:
            return old
        if not own:
            return _render(new)
        if not by_entry:
            run.notes.append(f"Your brain/{name} keeps its text, and Wolffish's is added below.")
        # Under a title of their own, the lines do not fall under the owner's last heading.
        titled = new[0].headings and new[0].headings[0].startswith("# ")
        title = "" if titled else f"# {PurePath(name).stem.capitalize()}\n\n"
        return old.removesuffix("\n") + "\n\n" + title + _render(new)

    if run.for_real:
        facts.edit(path, merged)
    else:
        merged(read_text(path))
    run.new += {what: len(new)}
    run.existing += {what: len(units) - len(new)}
    for key in keys:
        run.done(key)
    return bool(new)


def _units(text: str, by_entry: bool) -> Iterator[_Unit]:
    above: dict[int, str] = {}
    for piece in _ENTRY.split(text + "\n") if by_entry else _UNIT.findall(text + "\n"):
        if heading := _HEADING.fullmatch(piece.strip()):
            level = len(heading[1])
            above = {outer: line for outer, line in above.items() if outer < level} | {level: piece}
        elif piece.strip():
            yield _Unit(piece, tuple(above.values()))


def _render(units: list[_Unit]) -> str:
    pieces: list[str] = []
    shown: tuple[str, ...] = ()
    for unit in units:
        for depth, heading in enumerate(unit.headings, 1):
            if shown[:depth] != unit.headings[:depth]:
                needs_gap = pieces and not pieces[-1].endswith("\n\n")
                pieces.append(f"\n{heading}" if needs_gap else heading)
        pieces.append(unit.text)
        shown = unit.headings
    return "".join(pieces).rstrip() + "\n"


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold().rstrip(".")
