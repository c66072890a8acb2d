"""Choosing the model. The choice holds for every chat."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, code, phrase
from brain.core.brain import Brain
from brain.core.chat.commands import Invocation, slow_command
from brain.core.models.providers import BUILT_IN, Model, resolve
from brain.core.store.database import Tx
from brain.core.turns.choice import choose_model, chosen_model

MOST_LISTED = 20


@slow_command("model", "Show the models, or switch to one", "[name]")
async def model(invocation: Invocation) -> str:
    brain, wanted = invocation.brain, invocation.argument
    names = await brain.models.available()
    matches = [name for name in names if wanted.lower() in name.lower()]
    exact = [name for name in matches if wanted.lower() in (name.lower(), name.lower().partition("/")[2])]
    if wanted and len(exact or matches) <= 1:
        # A provider may serve a model that it does not list.
        return await _switch(brain, resolve(brain.settings, (exact or matches or [wanted])[0]), listed=bool(matches))
    current = await brain.journal.step(chosen_model, brain.settings)
    lines = [
        phrase("I use {model}. /model NAME switches.", model=code(current.name)),
        *map(code, matches[:MOST_LISTED]),
    ]
    if len(matches) > MOST_LISTED:
        lines.append(phrase("There are {count} more; /model WORD narrows the list.", count=len(matches) - MOST_LISTED))
    return Markdown("\n".join(lines))


@slow_command("local", "Switch to a model on your own hardware")
async def local(invocation: Invocation) -> str:
    brain = invocation.brain
    return await _switch(brain, await _latest(brain, local=True) or resolve(brain.settings, "local/"))


@slow_command("cloud", "Switch back to a hosted model")
async def cloud(invocation: Invocation) -> str:
    if found := await _latest(invocation.brain, local=False):
        return await _switch(invocation.brain, found)
    return phrase("No hosted model is set up. Add a provider's key to .env, then pick one with /model.")


async def _latest(brain: Brain, *, local: bool) -> Model | None:
    """The last model of that kind that was used, or else the first on offer."""
    last = await brain.journal.step(Tx.recall, "model.local" if local else "model.cloud")
    return _first(brain, [last, ""], local) or _first(brain, await brain.models.available(), local)


def _first(brain: Brain, names: list[str], local: bool) -> Model | None:
    for name in names:
        try:
            if (found := resolve(brain.settings, name)).local == local:
                return found
        except Problem:
            continue
    return None


async def _switch(brain: Brain, chosen: Model, *, listed: bool = True) -> str:
    notice = _download_notice(brain, chosen) if chosen.provider is BUILT_IN else ""
    await brain.journal.step(choose_model, brain.settings, chosen)
    if notice:
        return notice
    if listed or chosen.provider is BUILT_IN:
        return phrase("I now use {model}.", model=code(chosen.name))
    return phrase("I now use {model}, although its provider does not list it.", model=code(chosen.name))


def _download_notice(brain: Brain, chosen: Model) -> str:
    from brain.core.models.local import choices

    choice = choices.named(chosen.id) if chosen.id else choices.fitting()[0]
    if choice.weights(brain.home.models):
        return ""
    name = code(f"local/{choice.name}")
    if not choice.download_gb:
        return phrase("I now use {model}. Your next message starts its download.", model=name)
    return phrase(
        "I now use {model}. Your next message starts its download of {size} GB.", model=name, size=choice.download_gb
    )
