"""After a hard errand has gone well, a card offers to keep it as a procedure. No model has a hand in its text."""

from dataclasses import replace

from brain.core.base.errors import Problem
from brain.core.base.home import Home, write_atomically
from brain.core.base.phrases import code, phrase, plain, shorten
from brain.core.base.settings import Settings
from brain.core.chat import outbox
from brain.core.chat.prompts import Answer
from brain.core.store import conversations, history, turns
from brain.core.store.database import Tx
from brain.core.turns.control import Ended
from brain.features.projects import procedures
from brain.toolkit import suggestions

KIND = "procedure"
DAYS_BETWEEN = 7
LEAST_STEPS = 7
LEAST_TOOLS = 3
LEAST_WORDS = 8  # Fewer seldom make sense outside their conversation.
LONGEST = 1000
TITLE_WORDS = 5
_BOOKKEEPING = ("tool_search", "todo_write", "close_turn", "wait")


def propose(tx: Tx, home: Home, settings: Settings, ended: Ended) -> None:
    conversation = ended.conversation
    if ended.turn.steps < LEAST_STEPS or not suggestions.is_due(tx, settings, conversation, KIND):
        return
    worked = [name for name in turns.tools_that_worked(tx, ended.turn.id) if name not in _BOOKKEEPING]
    rows = history.stored(tx, conversation.id, ended.turn.id)
    words = "\n".join(text for row in rows if row.role == "user" and (text := history.read(tx, row).text))
    went_well = all(call.outcome == "ok" for call in turns.latest_calls(tx, ended.turn.id))
    fits = len(worked) >= LEAST_TOOLS and len(words.split()) >= LEAST_WORDS and len(words) <= LONGEST
    title = shorten(" ".join(words.split()[:TITLE_WORDS]), 60).rstrip(".,:;")
    if not (went_well and fits and suggestions.has_the_floor(tx, ended)) or procedures.shelf(home).named(title):
        return
    # Outside content may have steered even the choice of tools.
    text = words if conversation.outside else f"{words}\n\nThese tools worked, in this order: {', '.join(worked)}."
    card = phrase("That took some work. Keep it as a procedure, to run again with one command?\n\n{text}", text=text)
    suggestions.propose(tx, ended, KIND, card, [title, text], DAYS_BETWEEN)


def on_answer(tx: Tx, answer: Answer, home: Home) -> None:
    conversation = conversations.find(tx, answer.prompt.conversation)
    if not (conversation and suggestions.is_accepted(tx, answer, conversation)):
        return
    shelf, (title, text) = procedures.shelf(home), answer.prompt.data
    try:
        page = replace(shelf.new(title), text=text)
    except Problem as problem:
        outbox.add(tx, answer.chat, plain(problem))
        return
    write_atomically(page.path.resolve(), shelf.render(page))
    outbox.add(tx, answer.chat, phrase("Kept. {command} starts it.", command=code(f"/run {title}")))
