"""Reads one language's catalogue, and says things from it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from brain.core.base.languages.direction import is_right_to_left, mark_template, mark_value
from brain.core.base.phrases import Markdown, mark_commands, plain

# The placeholders that hold the program's own English. Any other holds a name or someone's words, and is left alone.
OWN_WORDS = frozenset(
    "age check first kind last length now outcome period problem schedule source state time times who why".split()
)
REASONS = frozenset(("change", "label"))
LONGEST_MATCHED = 1000
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_DURATION = re.compile(r"(\d+) (s|min|h|d)")
_MOMENT = re.compile(r"([A-Z][a-z]{2}) ((?:\d{4}-\d\d-\d\d )?\d\d:\d\d)")
_DAY = re.compile(r"\b([A-Z][a-z]{2})[a-z]*day (\d\d?) ([A-Z][a-z]+)")

Shapes = list[tuple[list[str], str]]
"""English, as fixed words that alternate with the names of values, and its translation."""


class Catalogue:
    def __init__(self, language: str) -> None:
        data = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text(encoding="utf-8"))
        self._phrases: dict[str, str] = data["phrases"]
        self._details: dict[str, str] = data["details"]
        self._units: dict[str, list[str]] = data["units"]
        self._weekdays: dict[str, str] = data["weekdays"]
        self._months: dict[str, str] = data["months"]
        self._texts = _shapes(data["commands"] | data["texts"])
        self._reasons = _shapes(data["reasons"])

    def phrase(self, template: str, values: Mapping[str, object]) -> Markdown:
        detail = self._details.get(template)
        shown = {
            name: value if isinstance(value, Markdown) else plain(str(value) if detail else self._value(name, value))
            for name, value in values.items()
        }
        if detail:
            return Markdown(mark_commands(detail).format_map(shown))
        return Markdown(_fill(mark_commands(self._phrases.get(template, template)), shown))

    def text(self, english: str) -> str:
        """Finished text, as the model and the log have it. What the catalogue lacks stays as it is."""
        if found := _DURATION.fullmatch(english):
            many, few = self._units[found[2]]
            return f"{found[1]} {few if 3 <= int(found[1][-2:]) <= 10 else many}"
        if all(moments := [_MOMENT.fullmatch(part) for part in english.split(", ")]):
            return "، ".join(f"{self._weekdays.get(m[1], m[1])} {mark_value(m[2])}" for m in moments if m)
        if _DAY.match(english):
            return _DAY.sub(
                lambda m: f"{self._weekdays.get(m[1], m[1])} {m[2]} {self._months.get(m[3], m[3])}", english
            )
        return self._match(english, self._texts)

    def reason(self, english: str) -> str:
        """Kept apart from other text, where "mail ..." or "change ..." would mean something else."""
        return self._match(english, self._reasons)

    def _match(self, english: str, shapes: Shapes) -> str:
        for shape, said in shapes if len(english) <= LONGEST_MATCHED else ():
            if (values := _values_in(english, shape)) is not None:
                return _fill(said, {name: self._value(name, value) for name, value in values.items()})
        return english

    def _value(self, name: str, value: object) -> str:
        if name in REASONS:
            return self.reason(str(value))
        return self.text(str(value)) if name in OWN_WORDS else str(value)


def _shapes(entries: Mapping[str, str]) -> Shapes:
    # Text that wraps another comes first, then the longest wording: "write to the page {title}" before "write to {x}".
    ranked = sorted(entries, key=lambda key: (not key.startswith("{problem}"), -len(_PLACEHOLDER.sub("", key))))
    return [(_PLACEHOLDER.split(english), entries[english]) for english in ranked]


def _values_in(text: str, shape: list[str]) -> dict[str, str] | None:
    if len(shape) == 1:
        return {} if text == shape[0] else None
    first, last = shape[0], shape[-1]
    if not (text.startswith(first) and text.endswith(last)):
        return None
    rest, values = text[len(first) : len(text) - len(last)], {}
    for name, following in zip(shape[1:-2:2], shape[2:-2:2], strict=True):
        values[name], _, rest = rest.partition(following)
    return values | {shape[-2]: rest} if rest else None


def _fill(template: str, values: Mapping[str, str]) -> str:
    if not is_right_to_left(template):
        return template.format_map(values)
    # A value that continues a command or a number, as in "/{name}", must not be cut off from it by a mark.
    free = re.findall(r"(?<![^\s(«])\{(\w+)\}", template)
    return mark_template(template).format_map({**values, **{name: mark_value(values[name]) for name in free}})
