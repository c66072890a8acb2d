"""A conversation that a pause has begun starts with the last exchanges of the one before."""

import itertools
import json

from brain.core.base.translatable import Translatable
from brain.core.chat.answers import asks_or_offers
from brain.core.models import tokens
from brain.core.store import conversations, history
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

MOST_TURNS = 3
MESSAGES_READ = 60
LAST_TOKENS, OTHER_TOKENS = 300, 60  # the last reply may be a draft
FRESH_SECONDS = 12 * 3600
HEAD = "[The last exchanges before a pause. They are over: act only on the new message.]"
SOURCE = Translatable("the conversation before the pause")


def note(tx: Tx, old: Conversation, new: Conversation) -> None:
    """A command may be what ends the pause, so the exchanges wait for the first message."""
    tx.remember(f"pause.{new.chat.key}", f"{old.id} {new.id}")


def bridge(tx: Tx, conversation: Conversation) -> None:
    before, _, after = tx.recall(key := f"pause.{conversation.chat.key}").partition(" ")
    if after != str(conversation.id):
        return
    tx.forget(key)
    if not (old := conversations.find(tx, int(before))) or not (said := _last_said(tx, old.id)):
        return
    # A reply that followed outside content marks this conversation too, which costs cards. So it comes along only
    # while it may still be spoken of, and a mark is not handed on from one pause to the next for ever.
    last, last_text = said[-1]
    is_fresh, is_open = tx.now - old.active_at < FRESH_SECONDS, last.role == "assistant" and asks_or_offers(last_text)
    with_marked = (is_fresh and is_open) if old.outside == SOURCE else (is_fresh or is_open)
    lines, outside = [HEAD], ""
    for row, text in said:
        who, marked = ("you", bool(row.outside)) if row.role == "assistant" else ("owner", False)
        shown = json.dumps(tokens.clip(text, LAST_TOKENS if row is last else OTHER_TOKENS), ensure_ascii=False)
        if marked and with_marked:
            who, outside = f"{who}, after outside content", SOURCE
        elif marked:
            shown = "(left out; memory_get has it)"
        # Each line names its conversation, so that this copy is erased with it.
        lines.append(f"[ref message:{row.id}, conversation {old.id}, {who}] {shown}")
    conversations.add_context(tx, conversation.chat, "\n".join(lines), outside)


def _last_said(tx: Tx, conversation: int) -> list[tuple[history.Stored, str]]:
    """Of each of the last turns, the owner's words and the final reply. The newest is last."""
    rows = (row for row in history.dialogue(tx, conversation, MESSAGES_READ) if not row.withheld)
    said = [(row, text) for row in rows if (text := history.read(tx, row).text.strip())]
    kept = []
    for _, turn in itertools.islice(itertools.groupby(said, lambda each: each[0].turn), MOST_TURNS):
        kept += [each for place, each in enumerate(turn) if not place or each[0].role == "user"][:MOST_TURNS]
    return kept[::-1]
