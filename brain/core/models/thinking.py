"""How hard a model is asked to think, in each provider's own words.

Models differ in what they accept, and new ones change the rules. So a level is a list of ways to ask, and a way that
the server refuses gives place to the next. After the last, the request says nothing of thinking.
"""

import re
from dataclasses import replace
from typing import Literal, NamedTuple

from brain.core.base.messages import Json
from brain.core.models.providers import BUILT_IN, Model, Quirk

LEVELS = {"off": Quirk.THINK_OFF, "normal": Quirk.NONE, "high": Quirk.THINK_HIGH, "max": Quirk.THINK_MAX}
Shortfall = Literal["", "least", "ignored"]
"""A model may do as it is asked, think as little as it can where it was to stop, or take no notice."""

_REFUSALS = (Quirk.FIRST_WAY_REFUSED, Quirk.SECOND_WAY_REFUSED, Quirk.THIRD_WAY_REFUSED, Quirk.FOURTH_WAY_REFUSED)
_REASONING = ("reasoning", "reasoning_content", "thinking", "think_chunk")  # where the wire formats keep it
# What is known beforehand, so that /think can say it at once.
_ALWAYS_THINKS = re.compile(
    r"claude-(fable|mythos|opus-5[-.][56]\b|sonnet-5[-.]6)|(^|/)(o\d|gpt-5(-mini|-nano)?$)|gpt-6\S*-astra|gpt-6\.[12]-sol"
    r"|gpt-oss|gemini-(3|.*pro)|grok-4\.[5-7]|glm-5\.3|minimax-m2|deepseek-r1|qwq|magistral|-thinking"
)
_NEVER_THINKS = re.compile(r"gpt-[34]|claude-3-(5|haiku|opus)|moonshot-v1|mistral-large|codestral")


class Way(NamedTuple):
    fields: Json  # for the request's body
    shortfall: Shortfall = ""


class Dialect(NamedTuple):
    off: list[Json]
    least: list[Json]  # for a model that cannot stop
    high: list[Json]
    max: list[Json]


def _efforts(*values: str, **others: object) -> list[Json]:
    return [{"reasoning_effort": value, **others} for value in values]


def _nested(*values: str, **others: object) -> list[Json]:
    return [{"reasoning": {"effort": value, **others}} for value in values]


def _kind(name: str, **others: object) -> Json:
    return {"thinking": {"type": name, **others}}


def _claude(effort: str, budget: int) -> list[Json]:
    return [_kind("adaptive") | {"output_config": {"effort": effort}}, _kind("enabled", budget_tokens=budget)]


def _switched(off: Json, on: Json, *more: Json) -> Dialect:
    """For a provider with a switch, whose newer models also take an effort."""
    high, most = ([*_efforts(effort, **on), on, *more] for effort in ("high", "max"))
    return Dialect([off], _efforts("low"), high, most)


def _template(thinks: bool) -> Json:
    return {"chat_template_kwargs": {"enable_thinking": thinks}}


_OPENAI = Dialect(_efforts("none"), _efforts("minimal", "low"), _efforts("high"), _efforts("max", "xhigh", "high"))
_TYPED = _switched(_kind("disabled"), _kind("enabled"))
_RESPONSES = Dialect(_nested("none"), _nested("minimal", "low"), _nested("high"), _nested("max", "xhigh", "high"))
_DIALECTS = {
    "anthropic": Dialect(
        [_kind("disabled"), _kind("between_tools")],
        [{"output_config": {"effort": "low"}}],
        _claude("high", 10_000),
        _claude("max", 24_000),
    ),
    "minimax": Dialect([_kind("disabled")], [], [_kind("adaptive")], [_kind("adaptive")]),
    "openai": _OPENAI,
    "gemini": _OPENAI._replace(max=_efforts("high")),
    "xai": _OPENAI._replace(least=_efforts("low"), max=_efforts("xhigh", "high")),
    "groq": Dialect(_efforts("none"), _efforts("low"), _efforts("high", "default"), _efforts("high", "default")),
    "mistral": Dialect(_efforts("none"), [], _efforts("high"), _efforts("high")),
    "deepseek": _TYPED,
    "kimi": _TYPED,
    "zai": _TYPED,
    "qwen": _switched(
        {"enable_thinking": False}, {"enable_thinking": True}, {"enable_thinking": True, "thinking_budget": 32_768}
    ),
    "openrouter": Dialect(
        _nested("none"), _nested("low"), _nested("high", enabled=True), _nested("max", "high", enabled=True)
    ),
    "ollama": Dialect(
        [{"think": False}],
        [{"think": "low"}],
        [{"think": "high"}, {"think": True}],
        [{"think": "max"}, {"think": "high"}, {"think": True}],
    ),
    # llama.cpp, vLLM and SGLang hand a switch to the model's template. Gateways take an effort, and may refuse that.
    "": Dialect(
        [*_efforts("none", **_template(False)), *_efforts("none"), _template(False)],
        _efforts("low"),
        [*_efforts("high", **_template(True)), *_efforts("high"), _template(True)],
        [*_efforts("high", **_template(True)), *_efforts("high"), _template(True)],
    ),
    # On a processor, thinking would put minutes before each answer.
    BUILT_IN.name: Dialect([{}], [], [], []),
}


def at(model: Model, level: str) -> Model:
    return replace(model, quirks=model.quirks & ~LEVELS[level_of(model)] | LEVELS.get(level, Quirk.NONE))


def level_of(model: Model) -> str:
    return next((level for level, quirk in LEVELS.items() if quirk & model.quirks), "normal")


def way(model: Model) -> Way:
    """The first that its server has not refused. "normal" is the provider's default, so nothing is asked."""
    if (level := level_of(model)) == "normal":
        return Way({})
    dialect = _RESPONSES if model.wire == "responses" else _DIALECTS[model.provider.name]
    name = model.id.lower()
    if _NEVER_THINKS.search(name):
        return Way({}, "" if level == "off" else "ignored")
    stops = model.provider is BUILT_IN or not _ALWAYS_THINKS.search(name)
    if level == "off":
        ways = [*map(Way, dialect.off if stops else ()), *(Way(fields, "least") for fields in dialect.least)]
    else:
        ways = list(map(Way, dialect.high if level == "high" else dialect.max))
    refused = sum(quirk in model.quirks for quirk in _REFUSALS)
    if refused < len(ways):
        return ways[refused]
    # A model that takes no word about thinking is most likely one that never does. `unheeded` finds out the others.
    return Way({}, "" if level == "off" and stops and refused < len(_REFUSALS) else "ignored")


def next_way(model: Model) -> Quirk:
    """What gives up the present way of asking. NONE if nothing is asked."""
    return next(quirk for quirk in _REFUSALS if quirk not in model.quirks) if way(model).fields else Quirk.NONE


def unheeded(model: Model, opaque: Json) -> Quirk:
    """What gives up every way to say "off", if the server has taken one and answered with reasoning all the same."""
    # Claude refuses what it cannot do, and sends its remarks between calls as thinking.
    if level_of(model) != "off" or model.provider.name == "anthropic":
        return Quirk.NONE
    if not any(str(opaque.get(name) or "").strip() for name in _REASONING):
        return Quirk.NONE
    given_up = Quirk.NONE
    for quirk in _REFUSALS:
        if not way(replace(model, quirks=model.quirks | given_up)).shortfall:
            given_up |= quirk
    return given_up
