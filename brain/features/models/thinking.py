"""/think, and telling the owner of a model that cannot do as it says."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, code, phrase
from brain.core.chat import outbox
from brain.core.chat.commands import Invocation, command
from brain.core.models import thinking
from brain.core.models.metering import ModelCall
from brain.core.models.providers import Model
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.turns.choice import chosen_model

_ALSO = {"no": "off", "none": "off", "default": "normal", "on": "high", "hard": "high", "maximum": "max"}


@command("think", "Choose how hard the model thinks in this chat", "[off|normal|high|max]", in_groups=True)
def think(tx: Tx, invocation: Invocation) -> str:
    if wanted := invocation.argument.lower().strip(" .!"):
        if (level := _ALSO.get(wanted, wanted)) not in thinking.LEVELS:
            raise Problem(phrase("Send /think with off, normal, high or max."))
        conversations.choose_in(tx, invocation.chat, think=level)
    model = chosen_model(tx, invocation.settings, *conversations.choice_in(tx, invocation.chat))
    if wanted:  # What the server refused before is found out afresh.
        tx.remember(_told(model), thinking.way(model).shortfall)
    if shortfall := tx.recall(_told(model)) or thinking.way(model).shortfall:
        return _cannot(model, shortfall)
    return {
        "off": phrase("Thinking is off in this chat: answers are quicker and cheaper. /think normal undoes that."),
        "normal": phrase("Thinking is normal in this chat. /think with off, high or max changes that."),
        "high": phrase("Thinking is high in this chat: answers take longer and cost more. /think normal undoes that."),
        "max": phrase("Thinking is at its most in this chat: answers are slow and costly. /think normal undoes that."),
    }[thinking.level_of(model)]


def on_called(tx: Tx, call: ModelCall) -> None:
    """Says once what a server's refusals have shown."""
    if not (call.conversation and call.attempts and call.attempts[-1].whole):
        return
    model = call.attempts[-1].model
    if (shortfall := thinking.way(model).shortfall) and tx.recall(_told(model)) != shortfall:
        tx.remember(_told(model), shortfall)
        outbox.add(tx, call.conversation.chat, _cannot(model, shortfall))


def _told(model: Model) -> str:
    return f"think.{thinking.level_of(model)}.{model.name}"


def _cannot(model: Model, shortfall: str) -> Markdown:
    name = code(model.name)
    if shortfall == "least":
        return phrase("{model} cannot stop thinking, so it thinks as little as it can.", model=name)
    if thinking.level_of(model) == "off":
        return phrase("{model} cannot be told to stop thinking, so it answers as usual.", model=name)
    return phrase("{model} cannot be told to think harder, so it answers as usual.", model=name)
