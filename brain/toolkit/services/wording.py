"""Pieces of the sentences on a service's cards."""

from collections.abc import Iterable

from brain.core.base.phrases import code, phrase, shorten
from brain.core.base.translatable import Translatable

MOST_LISTED = 10
CHANGED_SINCE = "It has been changed again since, so I left it as it is."


def counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count} {thing}s"


def joined(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return Translatable("{others} and {last}", others=", ".join(others), last=last) if others else last


def titled(title: str) -> str:
    """Names a thing that exists already, which a part of its title does well enough."""
    return f'"{shorten(title, 100)}"'


def bullets(lines: list[str], total: int = 0) -> str:
    """`total` counts those that were not looked up too."""
    more = [phrase("- and {count} more", count=total - len(lines))] if total > len(lines) else []
    return "\n".join([*(f"- {code(line)}" for line in lines), *more])
