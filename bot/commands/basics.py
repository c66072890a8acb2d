"""Help, status, and ending what is going on."""

from bot.commands.conversation import withdraw_cards
from bot.operations import health
from brain.chat import inbox, prompts
from brain.chat.commands import Order, command
from brain.models.messages import Text
from brain.phrases import Markdown, duration, phrase, plain, shorten, translated
from brain.store import conversations, turns
from brain.store.conversations import Entry
from brain.store.database import Tx
from brain.turns import control, outages
from brain.turns.choice import chosen_model


@command("help", "List the commands", in_groups=True)
def help_(tx: Tx, order: Order) -> str:
    listed = (c for c in order.brain.commands if c.name != "start" and (c.in_groups or not order.message.group))
    return "\n".join(plain(f"{f'/{c.name} {c.usage}'.strip()}: {translated(c.help)}") for c in listed)


@command("start", "Say hello", in_groups=True)
def start(tx: Tx, order: Order) -> str:
    return phrase("I am here. Write to me, or send a photo or a file. /help lists the commands.")


@command("new", "Start a new conversation", "[message]", in_groups=True)
def new(tx: Tx, order: Order) -> str:
    bound = conversations.bound_to(tx, order.chat)
    withdraw_cards(tx, order.chat)
    conversations.bind(tx, order.chat, None)
    tx.run("DELETE FROM queue WHERE conversation IS NULL AND chat = ?", order.chat.key)
    if order.argument:
        conversations.enqueue(tx, conversations.current(tx, order.chat), Entry((Text(order.argument),)))
    if bound and conversations.is_busy(tx, bound.id):
        return phrase("New conversation. The last one finishes its work here; /resume {id} returns to it.", id=bound.id)
    return phrase("New conversation.")


@command("stop", "Stop the running turn", in_groups=True)
def stop(tx: Tx, order: Order) -> str:
    stopped = [control.stop(tx, conversation) for conversation in conversations.active_in(tx, order.chat)]
    return phrase("Stopped.") if any(stopped) else phrase("Nothing is running.")


@command("cancel", "End everything here: the turn, waiting messages, prompts and background commands", in_groups=True)
def cancel(tx: Tx, order: Order) -> str:
    inbox.drop_held(tx, order.chat)
    control.cancel_chat(tx, order.chat)
    return phrase("Cancelled. Nothing is running here now.")


@command("status", "Show what I am doing, and the state of each channel")
def status(tx: Tx, order: Order) -> str:
    brain, bound = order.brain, conversations.bound_to(tx, order.chat)
    turn = turns.open_turn(tx, bound.id) if bound else None
    if turn is None:
        doing = phrase("idle")
    elif outages.holds(tx, turn):
        doing = phrase("waiting for the model's provider")
    elif turn.state == "waiting":
        doing = phrase("waiting")
    else:
        doing = phrase("working for {time}", time=duration(tx.now - turn.started_at))
    lines = [
        phrase("Model: {model}", model=chosen_model(tx, brain.settings).name),
        phrase("This chat: {doing}", doing=doing),
        phrase("Running for {time}", time=duration(tx.now - brain.started_at)),
        *(phrase("{name}: {state}", name=name.title(), state=state) for name, state in brain.channel_states().items()),
    ]
    if waiting := len(prompts.where(tx, "conversation IS NOT NULL")):
        lines.append(phrase("Waiting for your answer: {count} (/pending)", count=waiting))
    if unsent := tx.value("SELECT count(*) FROM outbox WHERE state = 'pending'"):
        lines.append(phrase("Messages still to send: {count}", count=unsent))
    if failed := tx.column("SELECT error FROM outbox WHERE state = 'failed' AND created_at > ?", tx.now - 86400):
        lines.append(
            phrase("Undelivered in the last day: {count} ({why})", count=len(failed), why=shorten(failed[-1], 200))
        )
    lines += (phrase("A skill is broken: {fault}", fault=fault) for fault in brain.registry.faults[:5])
    lines += map(plain, health.faults(brain))
    return Markdown("\n".join(lines))
