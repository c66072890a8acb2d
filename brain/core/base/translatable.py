"""Text that the model and the log read in English, and the owner in their own language."""

from collections.abc import Callable, Iterable
from typing import Any, Self


class Translatable(str):
    """An English string that keeps its template and values, so that it can be said again in another language.

    `Translatable("write to {where}", where="Berlin")` equals "write to Berlin". A value that is itself a `Translatable`
    is translated too, and any other is left alone. String operations give plain strings: use `rewrite` and `join`.
    """

    template: str
    values: dict[str, str]

    def __new__(cls, template: str, /, **values: object) -> Self:
        text = super().__new__(cls, template.format_map(values) if values else template)
        text.template = template
        text.values = {name: str(value) for name, value in values.items() if f"{{{name}}}" in template}
        return text

    def __str__(self) -> str:
        return self  # So `str(error)` keeps the template of an exception's message.

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, str]]:
        return (self.template,), self.values  # for pickle


def translatable(text: str) -> Translatable:
    """For the program's own words. A text with no values, such as a state or a command's help, is its own template."""
    return text if isinstance(text, Translatable) else Translatable(text)


def join(separator: str, texts: Iterable[str]) -> Translatable:
    """`str.join` for the program's own words."""
    values = {f"text{number}": translatable(text) for number, text in enumerate(texts)}
    return Translatable(separator.join(f"{{{name}}}" for name in values), **values)


def rewrite(text: str, change: Callable[[str], str]) -> str:
    """Equals `change(text)`, and keeps the template if making the change to each value comes to the same.

    So a secret that only the whole sentence gives away is never left in a value.
    """
    changed = change(text)
    if not isinstance(text, Translatable):
        return changed
    if changed == text:
        return text
    rebuilt = Translatable(text.template, **{name: rewrite(value, change) for name, value in text.values.items()})
    return rebuilt if rebuilt == changed else changed


def to_json(text: str) -> Any:
    if not isinstance(text, Translatable):
        return text
    return [text.template, {name: to_json(value) for name, value in text.values.items()}]


def from_json(data: Any) -> str:
    if isinstance(data, str):
        return data
    template, values = data
    return Translatable(template, **{name: from_json(value) for name, value in values.items()})
