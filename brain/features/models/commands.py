"""Choosing the model. The choice holds for every chat, unless it is made with "here"."""

import contextlib

from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, code, phrase
from brain.core.chat.commands import Invocation, slow_command
from brain.core.models import catalog
from brain.core.models.providers import BUILT_IN, Model, resolve
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.turns import outages
from brain.core.turns.choice import choose_model, chosen_model

MOST_LISTED = 20


@slow_command("model", "Show the models, or switch to one", "[here] [name]", in_groups=True)
async def model(invocation: Invocation) -> str:
    words = invocation.argument.split()
    wanted = " ".join(word for word in words if word.lower() != "here")
    here = len(wanted.split()) < len(words)
    if invocation.message.group and not (here and wanted):
        return phrase("/{name} is private. Send it to me in a direct chat.", name="model")
    if here and wanted.lower() in ("off", "default"):
        usual = await invocation.journal.step(_choose, invocation, None, True)
        return phrase("This chat uses {model}, like the others.", model=code(usual.name))
    names = await catalog.available(invocation.settings)
    matches = [name for name in names if wanted.lower() in name.lower()]
    exact = [name for name in matches if wanted.lower() in (name.lower(), name.lower().partition("/")[2])]
    if wanted and len(exact or matches) <= 1:
        # A provider may serve a model that it does not list.
        name = (exact or matches or [wanted])[0]
        return await _switch(invocation, resolve(invocation.settings, name), listed=bool(matches), here=here)
    current = await invocation.journal.step(chosen_model, invocation.settings)
    lines = [phrase("I use {model}. /model NAME switches.", model=code(current.name))]
    if own := (await invocation.journal.step(conversations.choice_in, invocation.chat)).model:
        lines.append(phrase("This chat has its own: {model}. /model here off ends that.", model=code(own)))
    else:
        lines.append(phrase("/model here NAME switches this chat alone."))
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


async def _switch(invocation: Invocation, chosen: Model, *, listed: bool = True, here: bool = False) -> str:
    said = _switched(invocation, chosen, listed)
    await invocation.journal.step(_choose, invocation, chosen, here)
    return Markdown(f"{said} {phrase('That is for this chat alone, until /model here off.')}") if here else said


def _choose(tx: Tx, invocation: Invocation, chosen: Model | None, here: bool) -> Model:
    """Returns the model of this chat. A choice for every chat is for this one too, whatever it had."""
    chat, settings = invocation.chat, invocation.settings
    conversations.choose_in(tx, chat, model=chosen.name if chosen and here else "")
    if not (chosen and here):
        conversations.choose_in(tx, chat._replace(thread=""), model="")
    if chosen and not here:
        choose_model(tx, settings, chosen)
    outages.try_now(tx)
    return chosen or chosen_model(tx, settings)


def _switched(invocation: Invocation, chosen: Model, listed: bool) -> str:
    if chosen.provider is BUILT_IN and (notice := _download_notice(invocation, chosen)):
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
