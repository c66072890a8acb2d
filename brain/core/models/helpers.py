"""The models that work beside the chosen one: for chores, for pictures, and in its place when it fails."""

from dataclasses import replace

from brain.core.base.errors import Problem
from brain.core.base.settings import Setting, Settings, comma_list
from brain.core.models.providers import Model, resolve


def _one_name(text: str) -> tuple[str, ...]:
    if len(names := _names(text)) > 1:
        raise ValueError("must be one model's name")
    return names


def _names(text: str) -> tuple[str, ...]:
    return () if text.lower() in ("off", "none", "no") else tuple(dict.fromkeys(comma_list(text)))


MODEL_SMALL: Setting[tuple[str, ...]] = Setting(
    "MODEL_SMALL", "A cheaper model for summaries and other chores. Default: the chosen model.", (), _one_name
)
MODEL_VISION: Setting[tuple[str, ...]] = Setting(
    "MODEL_VISION", "Describes pictures to a model that cannot see. Default: text recognition.", (), _one_name
)
MODEL_FALLBACK: Setting[tuple[str, ...]] = Setting(
    "MODEL_FALLBACK", "Models that answer, in this order, while the chosen one fails. Comma-separated.", (), _names
)
SETTINGS = (MODEL_SMALL, MODEL_VISION, MODEL_FALLBACK)


def named(settings: Settings, setting: Setting[tuple[str, ...]], name: str) -> Model:
    try:
        return replace(resolve(settings, name), name_setting=setting.name)
    except Problem as problem:
        raise Problem(f"{setting.name} names {name}, which cannot be used. {problem}") from None


def beside(settings: Settings, setting: Setting[tuple[str, ...]], chosen: Model) -> list[Model | Problem]:
    """Those of the setting that may read what `chosen` reads. One that is not set up is given as its `Problem`.

    They were listed to go with MODEL_NAME. Whoever leaves a hosted one for a local model has not agreed to hosted ones.
    """
    found: list[Model | Problem] = []
    for name in settings[setting]:
        try:
            model = named(settings, setting, name)
            if model.name != chosen.name and (model.local or not chosen.local or resolve(settings).local):
                found.append(model)
        except Problem as problem:
            found.append(problem)
    return found
