"""Runs the real server with two more features."""

from bot import installed
from brain.core.chat import outbox, prompts
from brain.core.chat.commands import command
from brain.core.chat.prompts import Option
from brain.core.feature import Feature
from brain.core.store import turns
from brain.core.store.database import Journal
from brain.core.turns import control


@command("streak", "Count the turns in a row")
def streak(tx, invocation):
    question = f"The streak is {tx.recall('streak') or 0}. Start afresh?"
    prompts.add(tx, invocation.chat, "streak", question, [Option("Afresh", "yes"), Option("Keep it", "no")])


class Streaks(Feature):
    commands = (streak,)

    def cards(self):
        return {"streak": self._answered}

    def _answered(self, tx, answer):
        if answer.value == "yes":
            tx.remember("streak", "0")
            outbox.add(tx, answer.chat, "The streak starts afresh.")

    async def system_prompt(self, conversation):
        return {"Streaks": "Praise a long streak."}

    async def note(self, conversation, words):
        if "break the note" in words:
            raise RuntimeError
        return f"[The message has {len(words.split())} words.]"

    def turn_ended(self, tx, ended):
        tx.remember("streak", str(int(tx.recall("streak") or 0) + 1))
        if "pong-break" in ended.text:
            raise RuntimeError


class Screen:
    """Notes what it hears, as a web page would show it."""

    def __init__(self, journal: Journal):
        self._journal, self._leave, self.heard = journal, [], []

    def watch(self):
        lines = {
            turns.TURN_STARTED: lambda turn: "turn started",
            turns.CALL_STARTED: lambda call: f"{call.name} started",
            turns.CALL_ENDED: lambda call: f"{call.name} {call.outcome}",
            control.TURN_ENDED: lambda ended: f"turn {ended.ending}",
        }
        for event, line in lines.items():
            self._leave.append(self._journal.after(event, lambda value, line=line: self.heard.append(line(value))))

    def leave(self):
        while self._leave:
            self._leave.pop()()


@command("screen", "Watch the turns, leave, or show what was heard", "watch|leave|show")
def screen(tx, invocation):
    own = invocation.use(Screen)
    {"watch": own.watch, "leave": own.leave, "show": lambda: None}[invocation.argument]()
    return f"Heard: {', '.join(own.heard) or 'nothing'}."


class Screens(Feature):
    commands = (screen,)


if __name__ == "__main__":
    import sys

    from bot import server
    from bot.cli import main

    server.FEATURES = (*installed.FEATURES, Streaks, Screens)
    sys.argv[1:] = ["serve"]
    main()
