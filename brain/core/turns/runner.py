"""One task for each conversation that has a step to take, and none for those that wait."""

import asyncio

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.base.tasks import Lanes, Tasks, sleep_until_set
from brain.core.store import conversations, timekeeping, turns
from brain.core.store.conversations import WAKE
from brain.core.store.database import Journal, Tx
from brain.core.turns import control, outages
from brain.core.turns.loop import Loop

SUSPECT_STRIKES = 3
MOST_STRIKES = 6
# Timers stand still while a machine is suspended, so the wall clock is read at least this often.
LONGEST_SLEEP = 60


class TurnRunner:
    def __init__(self, loop: Loop, journal: Journal, tasks: Tasks, server: ServerState) -> None:
        self._journal, self._tasks, self._server = journal, tasks, server
        self._lanes = Lanes[int](tasks, loop.drive)
        self._alarm_set = asyncio.Event()
        self._alarms = Lanes[None](tasks, self._ring_alarms)
        journal.after(WAKE, self._lanes.wake)
        journal.after(control.HALTED, self._lanes.interrupt)
        journal.after(turns.ALARM_SET, self._on_alarm_set)
        journal.during(timekeeping.SETTLED, _follow_clock)
        journal.after(timekeeping.SETTLED, self._on_alarm_set)

    async def recover(self) -> None:
        await self._journal.recheck()
        sound, suspects = await self._journal.step(_sort_open_turns, self._server)
        for conversation in sound:
            self._lanes.wake(conversation)
        if suspects:
            self._tasks.start(self._run_alone(sound, suspects))
        self._alarms.wake(None)

    async def _run_alone(self, sound: list[int], suspects: list[turns.Turn]) -> None:
        """Turns that were running at several crashes go one at a time, so that only the guilty one is stopped."""
        for conversation in sound:
            await self._lanes.idle(conversation)
        for turn in suspects:
            await self._journal.step(Tx.update, "turns", turn.id, alone=True)
            self._lanes.wake(turn.conversation)
            await self._lanes.idle(turn.conversation)

    def _on_alarm_set(self, _: float) -> None:
        self._alarm_set.set()
        self._alarms.wake(None)

    async def _ring_alarms(self, _: None) -> None:
        while (seconds := await self._journal.step(_wake_due, self._server)) is not None:
            await sleep_until_set(self._alarm_set, min(seconds, LONGEST_SLEEP))


def _follow_clock(tx: Tx, jump: float) -> None:
    """A wait keeps its length when the clock goes back."""
    if jump < 0:
        tx.run("UPDATE calls SET wake_at = wake_at + ? WHERE wake_at IS NOT NULL", jump)
        outages.try_now(tx)
    elif not jump:  # It came back by itself, so only what began meanwhile is wrong.
        tx.run("UPDATE calls SET wake_at = wake_at - created_at + ?1 WHERE wake_at NOTNULL AND created_at > ?1", tx.now)


def _wake_due(tx: Tx, server: ServerState) -> float | None:
    """Returns the seconds until something more is due."""
    times = [at for at in (_wake_due_calls(tx, server), outages.wake_due(tx, server)) if at is not None]
    return min(times) - tx.believed if times else None


def _wake_due_calls(tx: Tx, server: ServerState) -> float | None:
    sql = """SELECT calls.id, chat FROM calls JOIN turns ON turns.id = turn
        JOIN conversations ON conversations.id = conversation WHERE wake_at <= ?"""
    for call, chat in tx.all(sql, tx.believed):
        if server.handles(Chat.from_key(chat)):
            turns.answer_call(tx, call, True)
    next_at: float | None = tx.value("SELECT min(wake_at) FROM calls WHERE wake_at > ?", tx.believed)
    return next_at


def _sort_open_turns(tx: Tx, server: ServerState) -> tuple[list[int], list[turns.Turn]]:
    """The conversations to wake, and the turns that may be what crashed the server."""
    sql = """SELECT conversation FROM turns INDEXED BY turns_open WHERE ended_at IS NULL AND state = 'running'
        UNION SELECT conversation FROM queue WHERE conversation IS NOT NULL"""
    company = "SELECT 1 FROM turns INDEXED BY turns_open WHERE ended_at IS NULL AND state = 'running' AND strikes < ?"
    # A suspect is blamed only for a crash that no other turn could have caused.
    had_company = tx.one(company, SUSPECT_STRIKES) is not None
    sound, suspects = [], []
    for conversation in tx.column(sql):
        if not server.handles(conversations.get(tx, conversation).chat):
            continue
        turn, strikes = turns.open_turn(tx, conversation), 0
        if turn and turn.state == "running":
            strikes = turn.strikes + (
                server.crashed and (turn.strikes < SUSPECT_STRIKES or (turn.alone and not had_company))
            )
            tx.update("turns", turn.id, strikes=strikes, alone=False)
        if turn and strikes >= MOST_STRIKES:
            why = phrase("I stopped working on your last message, because the server crashed each time that I tried.")
            control.fail_turn(tx, turn, why)
        elif turn and strikes >= SUSPECT_STRIKES:
            suspects.append(turn)
        else:
            sound.append(conversation)
    return sound, suspects
