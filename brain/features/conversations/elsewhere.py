"""What a person has going outside this conversation, on any channel. It is told in words that mark nothing."""

from datetime import datetime, tzinfo

from brain.core.base.chats import title_of
from brain.core.base.errors import Problem
from brain.core.base.phrases import shorten
from brain.core.chat import prompts, speakers
from brain.core.chat.prompts import APPROVAL, Prompt
from brain.core.store import conversations, history, turns
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx
from brain.core.turns import control
from brain.core.turns.control import Ended

MOST_NAMED = 4
MOST_LOOKED_AT = 20  # cards, and conversations at work, since this is done for every message
LONG_SECONDS = 60  # The owner has not yet lost sight of work that is younger.
_HOLDING = (APPROVAL, "question", "plan")
_BRING = ' If they ask about one, tool_call card_bring {"card": N} shows it here.'


def note(tx: Tx, here: Conversation, zone: tzinfo) -> str:
    """Each thing is told once in a conversation."""

    def since(moment: float) -> str:
        return f"since {datetime.fromtimestamp(moment, zone):%a %H:%M}"

    cards = _cards(tx, here)
    lines = [(f"card {card.id}, {_asks(card)} {since(card.created_at)}", root) for card, root in cards]
    waiting = {root.id for _, root in cards}
    background = set().union(*tx.ask(control.BACKGROUND_WORK))
    busy = background | conversations.long_at_work(tx, tx.now - LONG_SECONDS, MOST_LOOKED_AT)
    for root in filter(None, {_theirs(tx, here, number) for number in busy}):
        turn = turns.latest(tx, root.id)
        if turn and root.id not in waiting and tx.now - turn.started_at > LONG_SECONDS:
            lines.append((f"still at work {since(turn.started_at)}", root))
    # Each line ends with its conversation, so that this copy is erased with it.
    new = [
        f"- {_about(tx, root)}: {state} (on {title_of(root.chat.channel)}, conversation {root.id})"
        for state, root in lines[-MOST_NAMED:]
        if not history.mentions(tx, here.id, f"{state} (on {title_of(root.chat.channel)}, conversation {root.id})")
    ]
    return "\n".join([f"[This user's other work, as of now.{_BRING if cards else ''}]", *new]) if new else ""


def ask_for(tx: Tx, here: Conversation, number: int) -> str:
    """With no number, all of them. They follow the reply, so that a plain yes answers the card."""
    if not (wanted := [card.id for card, _ in _cards(tx, here) if number in (0, card.id)][-MOST_NAMED:]):
        raise Problem("No such card of this user's waits in another conversation. It may have been answered.")
    tx.remember(key := f"bring.{here.id}", " ".join([*tx.recall(key).split(), *map(str, wanted)]))
    return "It follows your reply, and can be answered here. Say in a line what it waits for."


def bring(tx: Tx, ended: Ended) -> None:
    if wanted := tx.recall(key := f"bring.{ended.conversation.id}").split():
        tx.forget(key)
        for number in sorted(set(map(int, wanted))):
            for card in prompts.waiting(tx, id=number):
                prompts.show(tx, card, ended.conversation.chat)


def _cards(tx: Tx, here: Conversation) -> list[tuple[Prompt, Conversation]]:
    held = prompts.newest(tx, _HOLDING, MOST_LOOKED_AT)
    return [(card, root) for card in held if (root := _theirs(tx, here, card.conversation))]


def _theirs(tx: Tx, here: Conversation, number: int | None) -> Conversation | None:
    """The conversation that the work is for in the end, if it is another of the same person's."""
    if here.kind != "chat" or here.is_group or not (number and conversations.find(tx, number)):
        return None
    root = conversations.lineage(tx, number)[-1]
    if root.id == here.id or root.is_group:
        return None
    is_theirs = root.chat == here.chat or speakers.of(tx, root.chat).label == speakers.of(tx, here.chat).label
    return root if is_theirs else None


def _asks(card: Prompt) -> str:
    if card.kind != APPROVAL:
        return "waiting for their answer"
    return f"waiting for their approval of {', '.join(dict.fromkeys(call['name'] for call in card.data['calls']))}"


def _about(tx: Tx, root: Conversation) -> str:
    if root.kind != "chat":
        return root.grantee.replace(":", " ") or f"a {root.kind}"
    words = next((history.read(tx, row).text for row in history.by_owner(tx, root.id, 1)), "")
    return f'"{shorten(words, 100)}"'
