"""The items in a list's text. A change touches only their lines, so a person's headings and notes stay."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from brain.core.base.front_matter import FRONT_MATTER
from brain.core.base.words import fold
from brain.toolkit.formats.decoding import BOM

_BULLET = re.compile(r"(\s{0,16}(?:[-*+•]|\d{1,4}[.)])[ \t]+)(?:\[([ xX]?)\](?:[ \t]+|$))?(.*)")

Edit = tuple[int, str | None, str | None]
"""A line's number, what it was and what it became. None is no line."""


class Item(NamedTuple):
    line: int
    text: str
    ticked: bool


def text_of(line: str) -> str:
    return (bullet[3] if (bullet := _BULLET.fullmatch(line)) else line).strip()


def words(text: str) -> tuple[str, ...]:
    """Equal for two spellings of one item."""
    found = re.findall(r"[^\W_]+|[^\w\s.,;:!?*'’\"()-]", fold(text))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in found) or (text,)


@dataclass
class Checklist:
    lines: list[str]
    start: str = ""  # a BOM and front matter
    line_end: str = "\n"
    ends_open: bool = False  # the last line has no end

    @classmethod
    def read(cls, text: str) -> "Checklist":
        body = text.removeprefix(BOM)
        front = FRONT_MATTER.match(body.replace("\r", " "))
        if front and re.match(r"[\w-]+: ?", front[1]):  # Otherwise these are two rules, with items between them.
            body = body[front.end() :]
        lines = re.split(r"\r\n|\r|\n", body)
        line_end = "\r\n" if "\r\n" in body else "\n"
        return cls(lines if lines[-1] else lines[:-1], text.removesuffix(body), line_end, bool(lines[-1]))

    def __str__(self) -> str:
        is_open = self.ends_open and self.lines[-1:] != [""]
        return self.start + self.line_end.join(self.lines if is_open else [*self.lines, ""])

    @property
    def items(self) -> list[Item]:
        """The bullets. In a file that has none, each line is an item."""
        bullets = [Item(n, found[3].strip(), found[2] in ("x", "X")) for n, found in self._bullets()]
        return [item for item in bullets if item.text] or [Item(n, self.lines[n].strip(), False) for n in self._plain()]

    @property
    def is_mostly_bullets(self) -> bool:
        return len(self._bullets()) > 2 * len(self._plain())

    def add(self, texts: list[str]) -> list[Edit]:
        """After the last item, in the style of the first."""
        edits, bullets = self._give_bullets(), self._bullets()
        at = bullets[-1][0] + 1 if bullets else len(self.lines)
        while at < len(self.lines) and self.lines[at].startswith((" ", "\t")):
            at += 1
        mark = bullets[0][1][1] if bullets else "- "
        box = "[ ] " if not bullets or any(found[2] is not None for _, found in bullets) else ""
        last = max((int(n) for _, found in bullets for n in re.findall(r"\d+", found[1])), default=0)
        for n, text in enumerate(texts):
            edits.append(self._edit(at + n, None, re.sub(r"\d+", str(last + n + 1), mark) + box + text))
        return edits

    def tick(self, items: list[Item], ticked: bool = True) -> list[Edit]:
        edits = self._give_bullets()
        for item in items:
            if found := _BULLET.fullmatch(old := self.lines[item.line]):
                edits.append(self._edit(item.line, old, f"{found[1]}[{'x' if ticked else ' '}] {found[3]}"))
        return edits

    def remove(self, items: list[Item]) -> list[Edit]:
        return [self._edit(item.line, self.lines[item.line], None) for item in sorted(items, reverse=True)]

    @property
    def ends(self) -> tuple[str, bool]:
        """For `take_back`, since a file that has lost its lines no longer shows this."""
        return self.line_end, self.ends_open

    def take_back(self, edits: list[Edit], ends: tuple[str, bool]) -> bool:
        """Leaves later changes to other lines as they are. False if one of these lines has changed."""
        self.line_end, self.ends_open = ends
        for at, old, new in reversed(edits):
            if new is not None and self.lines[at : at + 1] != [new]:
                if not (places := [n for n, line in enumerate(self.lines) if line == new]):
                    return False
                at = min((abs(n - at), n) for n in places)[1]
            self._edit(at, new, old)
        return True

    def _edit(self, at: int, old: str | None, new: str | None) -> Edit:
        self.lines[at : at + (old is not None)] = [] if new is None else [new]
        return at, old, new

    def _give_bullets(self) -> list[Edit]:
        plain = [item for item in self.items if not _BULLET.fullmatch(self.lines[item.line])]
        return [self._edit(item.line, self.lines[item.line], f"- {item.text}") for item in plain]

    def _bullets(self) -> list[tuple[int, re.Match[str]]]:
        found = ((n, _BULLET.fullmatch(line)) for n, line in enumerate(self.lines) if line.strip("-*_ "))
        return [(n, bullet) for n, bullet in found if bullet]

    def _plain(self) -> list[int]:
        return [n for n, line in enumerate(self.lines) if not (_is_layout(line) or _BULLET.fullmatch(line))]


def _is_layout(line: str) -> bool:
    """A heading, a rule, a blank, or what leads into items."""
    return not line.strip("-=*_ \t") or line.lstrip().startswith("#") or line.rstrip("* ").endswith(":")
