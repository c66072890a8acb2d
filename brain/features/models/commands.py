"""Choosing the model. The choice holds for every chat."""

import contextlib

from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, code, phrase
from brain.core.chat.commands import Invocation, slow_command
from brain.core.models import catalog
from brain.core.models.providers import BUILT_IN, Model, resolve
from brain.core.store.database import Tx
from brain.core.turns.choice import choose_model, chosen_model

MOST_LISTED = 20


@slow_command("model", "Show the models, or switch to one", "[name]")
async def model(invocation: Invocation) -> str:
    wanted = invocation.argument
    names = await catalog.available(invocation.settings)
    matches = [name for name in names if wanted.lower() in name.lower()]
    exact = [name for name in matches if wanted.lower() in (name.lower(), name.lower().partition("/")[2])]
    if wanted and len(exact or matches) <= 1:
        # A provider may serve a model that it does not list.
        name = (exact or matches or [wanted])[0]
        return await _switch(invocation, resolve(invocation.settings, name), listed=bool(matches))
    current = await invocation.journal.step(chosen_model, invocation.settings)
    lines = [phrase("I use {model}. /model NAME switches.", model=code(current.name))]
    lines += map(code, matches[:MOST_LISTED])
    if len(matches) > MOST_LISTED:
        lines.append(phrase("There are {count} more; /model WORD narrows the list.", count=len(matches) - MOST_LISTED))
    return Markdown("\n".join(lines))


@slow_command("local", "Switch to a model on your own hardware")
async def local(invocation: Invocation) -> str:
    return await _switch(invocation, await _latest(invocation, local=True) or resolve(invocation.settings, "local/"))


@slow_command("cloud", "Switch back to a hosted model")
async def cloud(invocation: Invocation) -> str:
    if found := await _latest(invocation, local=False):
        return await _switch(invocation, found)
    return phrase("No hosted model is set up. Add a provider's key to .env, then pick one with /model.")


async def _latest(invocation: Invocation, *, local: bool) -> Model | None:
    """The last model of that kind that was used, or else the first on offer."""
    last = await invocation.journal.step(Tx.recall, "model.local" if local else "model.cloud")
    if found := _first(invocation, [last, ""], local):  # "" stands for MODEL_NAME
        return found
    return _first(invocation, await catalog.available(invocation.settings), local)


def _first(invocation: Invocation, names: list[str], local: bool) -> Model | None:
    for name in names:
        with contextlib.suppress(Problem):
            if (found := resolve(invocation.settings, name)).local == local:
                return found
    return None


async def _switch(invocation: Invocation, chosen: Model, *, listed: bool = True) -> str:
    notice = _download_notice(invocation, chosen) if chosen.provider is BUILT_IN else ""
    await invocation.journal.step(choose_model, invocation.settings, chosen)
    if notice:
        return notice
    if listed or chosen.provider is BUILT_IN:
        return phrase("I now use {model}.", model=code(chosen.name))
    return phrase("I now use {model}, although its provider does not list it.", model=code(chosen.name))


def _download_notice(invocation: Invocation, chosen: Model) -> str:
    from brain.core.models import local_choices

    choice = local_choices.named(chosen.id) if chosen.id else local_choices.fitting()[0]
    if choice.weights(invocation.home.models):
        return ""
    name, size = code(f"local/{choice.name}"), choice.download_gb
    if not size:
        return phrase("I now use {model}. Your next message starts its download.", model=name)
    return phrase("I now use {model}. Your next message starts its download of {size} GB.", model=name, size=size)
