"""The text of an approval: what would happen, in a person's words, with nothing that matters left out."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from brain.core.base.effects import Effect, Need
from brain.core.base.phrases import Markdown, code, code_block, phrase, plain, translated
from brain.core.base.translatable import Translatable, rewrite, translatable
from brain.core.safety.gate import Verdict
from brain.core.safety.grants import Grant
from brain.core.safety.invisible import spelled_out


class CardItem(NamedTuple):
    """One call on a card."""

    does: str  # Markdown that finishes "I would ..."
    body: str


def item(tool: str, arguments: Mapping[str, object], needs: Sequence[Need], verdict: Verdict) -> CardItem:
    """Each argument is shown, unless the tool's own words stand for it."""
    shown_needs = [need for need in needs if need in verdict.unmet or need.detail or need.explains]
    whys = list(dict.fromkeys(need.why for need in shown_needs if need.why)) or [f"use {tool}"]
    explained = {name for need in shown_needs for name in need.explains}
    blocks: list[str] = [
        _argument(name, value) for name, value in arguments.items() if name not in explained and value is not None
    ]
    blocks += dict.fromkeys(spelled_out(need.detail) for need in shown_needs if need.detail)
    return CardItem(_listed(whys), "\n\n".join(blocks))


def text(items: Sequence[CardItem], notes: str = "", asker: str = "") -> str:
    if len(items) == 1:
        blocks: list[str] = [phrase("**Approve?** I would {does}.", does=Markdown(items[0].does)), items[0].body]
    else:
        blocks = [phrase("**Approve these {count}?**", count=len(items))]
        for number, (does, body) in enumerate(items, 1):
            blocks += [phrase("**{number})** I would {does}.", number=number, does=Markdown(does)), body]
    if asker:
        blocks.append(phrase("Asked by: {asker}", asker=_inline(asker)))
    return "\n\n".join(filter(None, [*blocks, notes]))


def notes(verdicts: Sequence[Verdict], outside: str) -> str:
    """Why the owner is asked, where that is not plain, and what "always" would mean."""
    lines = []
    source = translatable(_inline(outside))
    bounds = {verdict.bound for verdict in verdicts}
    if "changes" in bounds:
        lines.append(phrase("I have made many changes since reading {source}. A yes covers the rest.", source=source))
    elif "links" in bounds:
        lines.append(phrase("I have looked up a lot since reading {source}. A yes lets me go on.", source=source))
    elif outside and all(need.effect in _OTHERWISE_UNASKED for verdict in verdicts for need in verdict.unmet):
        lines.append(phrase("I ask because this conversation has read outside content: {source}.", source=source))
    elif outside:
        lines.append(phrase("This conversation has read outside content: {source}.", source=source))
    if all(verdict.always for verdict in verdicts):
        granted = (grant for verdict in verdicts for grant in verdict.always)
        lines.append(phrase('"Always" allows {what}.', what=_listed(dict.fromkeys(map(_meaning, granted)))))
    return " ".join(lines)


def raw(calls: Iterable[tuple[str, str]]) -> str:
    """The calls as the model wrote them, for whoever asks."""
    return "\n\n".join(code_block(spelled_out(f"{name} {arguments}"), "json") for name, arguments in calls)


_OTHERWISE_UNASKED = (Effect.LASTING, Effect.FETCH, Effect.QUERY)


def _meaning(grant: Grant) -> str:
    if grant.scope.startswith("tool:"):
        return Translatable("me to {change}", change=translatable(grant.label))
    if not grant.scope.startswith("call:"):
        return grant.label
    return "exactly this, until the files that it uses change" if grant.pin else "exactly this"


def _inline(words: str) -> str:
    """For words inside a sentence, where a line break in a file's name could pass for a line of the card's own."""
    return rewrite(words, lambda text: spelled_out(text).replace("\n", "⟨U+000A⟩"))


def _listed(texts: Iterable[str]) -> Markdown:
    return plain("; ".join(translated(_inline(each)) for each in texts))


def _argument(name: str, value: object) -> Markdown:
    label, shown = plain(spelled_out(name).replace("_", " ").capitalize()), spelled_out("\n".join(_lines(value)))
    if "\n" in shown or len(shown) > 40 or shown != shown.strip():
        return Markdown(f"{label}:\n{code_block(shown)}")
    return Markdown(f"{label}: {code(shown or ' ')}")


def _lines(value: object) -> Iterator[str]:
    """Nested values as an outline."""
    if isinstance(value, dict | list) and value:
        labelled = [(f"{k}:", v) for k, v in value.items()] if isinstance(value, dict) else [("-", v) for v in value]
        for label, inner in labelled:
            first, *rest = _lines(inner)
            lone = not rest and not (inner and isinstance(inner, dict | list))
            yield from [f"{label} {first}"] if lone else [label, *(f"  {line}" for line in (first, *rest))]
    elif isinstance(value, bool):
        yield "yes" if value else "no"
    else:
        yield from (value if isinstance(value, str) else json.dumps(value)).split("\n")
