"""Finds and replaces text that formatting has split into runs."""

import bisect
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field

from brain.core.base.errors import Problem
from brain.toolkit.formats.text import clean

_ALIKE = str.maketrans("\xa0\u202f‘’“”\u2011\u03bc", "  ''\"\"-\xb5")
_PART_OF_ADDRESS = re.compile(r"\S*([@/]|\w\.[a-z]|[a-z][-_]?\d)\S*", re.IGNORECASE)


class Replacement(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    find: str = Field(min_length=1)
    replace: str


@dataclass
class Link:
    text: str
    address: str


def occurs(find: str, text: str) -> bool:
    return find.translate(_ALIKE) in text.translate(_ALIKE)


def _common(one: str, other: str) -> int:
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _whole(find: str, letter: str) -> str:
    """A pattern for the text where it is not a part of a longer row of such letters."""
    before = f"(?<!{letter})" if re.match(letter, find[0]) else ""
    after = f"(?!{letter})" if re.match(letter, find[-1]) else ""
    return before + re.escape(find) + after


class _Changes:
    """All are made in one pass, so none sees what another wrote. Of two that begin together, the longer wins."""

    def __init__(self, changes: Sequence[Replacement], everything: str) -> None:
        self.by_find: dict[str, Replacement] = {}
        for change in changes:
            if self.by_find.setdefault(change.find.translate(_ALIKE), change).replace != change.replace:
                raise Problem(f"Nothing was changed: {change.find!r} has two replacements. Give more text around each.")
        self.counts = dict.fromkeys(self.by_find, 0)
        # "1 March" does not mean the end of "21 March", unless there is nothing else that it could mean.
        self.whole_numbers = {find for find in self.by_find if re.search(_whole(find, r"\d"), everything)}
        ordered = sorted(self.by_find, key=len, reverse=True)
        patterns = (_whole(find, r"\d") if find in self.whole_numbers else re.escape(find) for find in ordered)
        self._pattern = re.compile("|".join(patterns) or "(?!)")

    def apply(self, pieces: list[str]) -> list[str]:
        """Changes a paragraph's runs in place, and gives what it found. Only what differs is touched."""
        matches = list(self._pattern.finditer("".join(pieces).translate(_ALIKE)))
        edges = [0, *itertools.accumulate(map(len, pieces))] if matches else []
        for match in reversed(matches):
            change = self.by_find[match[0]]
            new = clean(change.replace)
            head = _common(change.find, new)
            tail = _common(change.find[head:][::-1], new[head:][::-1])
            begin, end, text = match.start() + head, match.end() - tail, new[head : len(new) - tail]
            # A pure addition joins the run before it.
            first = bisect.bisect_right(edges, begin - (begin == end and head > 0)) - 1
            for index in range(first, max(bisect.bisect_left(edges, end), first + 1)):
                piece, edge = pieces[index], edges[index]
                pieces[index], text = piece[: max(begin - edge, 0)] + text + piece[end - edge :], ""
        return [match[0] for match in matches]

    def retarget(self, link: Link) -> tuple[list[str], str]:
        """An address follows the link's text. It also takes a change that is plainly meant for an address."""
        old, shown = link.address, [link.text.strip()]
        in_text = self.apply(shown)
        spelled = re.fullmatch(rf"(\w+:/*(?:www\.)?|){re.escape(link.text.strip())}(/?|\?.*)", old, re.IGNORECASE)
        if in_text and spelled and not re.search(r"\s", shown[0]):
            link.address = spelled[1] + shown[0] + spelled[2]
            return [], f" The link to {old} now goes to {link.address}."
        held = [find for find in self.by_find if re.search(_whole(quote(find, "%/:@?=&#+"), r"[^\W_]"), old)]
        meant = [find for find in held if find in in_text or _PART_OF_ADDRESS.fullmatch(find)]
        if not meant:
            return [], f" The link to {old} was left: to change it, replace its whole address." if held else ""
        written = {quote(find, "%/:@?=&#+"): self.by_find[find].replace for find in sorted(meant, key=len)[::-1]}
        pattern = "|".join(_whole(find, r"[^\W_]") for find in written)
        link.address = re.sub(pattern, lambda match: quote(written[match[0]], "%/:@?=&#+"), old)
        return meant, f" The link to {old} now goes to {link.address}."


def replace_all(
    paragraphs: list[list[str]],
    changes: Sequence[Replacement],
    links: Sequence[Link] = (),
    properties: Sequence[list[str]] = (),
) -> str:
    """Changes all three in place, and says what it did. Raises if a change finds nothing.

    `properties` are texts such as the file's title, which follow without being counted.
    """
    everything = "\0".join(map("".join, paragraphs)).translate(_ALIKE)
    plan = _Changes(changes, everything)
    for find in itertools.chain.from_iterable(map(plan.apply, paragraphs)):
        plan.counts[find] += 1
    retargeted = [plan.retarget(link) for link in links]
    elsewhere = {find for found, _ in retargeted for find in found}.union(*map(plan.apply, properties))
    remarks = []
    for find, change in plan.by_find.items():
        if not (count := plan.counts[find]) and find not in everything and find not in elsewhere:
            raise Problem(
                f"Nothing was changed: {change.find!r} was not found. Give exact text from within one paragraph, "
                "as it is before any replacement, without Markdown marks or automatic numbers."
            )
        remarks.append(f" Replaced {change.find[:60]!r} {count} time{'s' if count != 1 else ''} in the text.")
        remarks.append(_inside_others(find, everything, skipped=find in plan.whole_numbers))
        spellings = re.findall(_whole(find, r"\w"), everything, re.IGNORECASE)
        if others := sorted(set(spellings).difference(plan.by_find))[:5]:
            remarks.append(f" It was left where its capitals differ: {', '.join(others)}.")
    notes = list(dict.fromkeys(note for _, note in retargeted if note))
    return "".join(remarks + notes[:10]) + (f" So with {len(notes) - 10} more links." if len(notes) > 10 else "")


def _inside_others(find: str, everything: str, *, skipped: bool) -> str:
    """Names the longer words and numbers that hold the text, since they may not have been meant."""
    numbers, words = {}, {}
    for match in re.finditer(re.escape(find), everything):
        start, end = match.span()
        before, after = everything[max(start - 20, 0) : start], everything[end : end + 20]
        seams = (before[-1:] + find[0], find[-1] + after[:1])
        longer = re.split(r"\W", before)[-1] + find + re.split(r"\W", after)[0]
        if skipped and any(re.fullmatch(r"\d\d", seam) for seam in seams):
            numbers[longer] = True
        elif any(re.fullmatch(r"[0-9A-Za-zÀ-ӿ]{2}", seam) for seam in seams):
            words[longer] = True
        if len(numbers) + len(words) == 5:
            break
    left = f" It was left inside longer numbers: {', '.join(numbers)}." if numbers else ""
    return left + (f" Check these, which hold it too: {', '.join(words)}." if words else "")


def still_held(changes: Sequence[Replacement], parts: Sequence[Any]) -> str:
    """Says what stays in the XML of charts, diagrams and comments, which are not edited."""
    words = "".join(text for xml in parts for text in xml.itertext("{*}t", "{*}v"))
    left = [repr(change.find[:60]) for change in changes if occurs(change.find, words)]
    return f" A chart, diagram or comment still holds {', '.join(left)}." if left else ""
