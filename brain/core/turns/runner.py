"""One task for each conversation that has a step to take, and none for those that wait."""

import asyncio

from brain.core.base.phrases import phrase
from brain.core.base.server_state import ServerState
from brain.core.base.tasks import Lanes, Tasks, sleep_until_set
from brain.core.store import conversations, timekeeping, turns
from brain.core.store.conversations import WAKE
from brain.core.store.database import Journal, Tx
from brain.core.turns import control, outages
from brain.core.turns.loop import Loop

SUSPECT_STRIKES = 3  # A turn gets a strike when the server crashes while it runs.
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
        healthy, suspects = await self._journal.step(_sort_open_turns, self._server)
        for conversation in healthy:
            self._lanes.wake(conversation)
        if suspects:
            self._tasks.start(self._run_alone(healthy, suspects))
        self._alarms.wake(None)

    async def _run_alone(self, healthy: list[int], suspects: list[turns.Turn]) -> None:
        """Turns that were running at several crashes go one at a time, so that only the guilty one is stopped."""
        for conversation in healthy:
            await self._lanes.idle(conversation)
        for turn in suspects:
            await self._journal.step(turns.update, turn.id, alone=True)
            self._lanes.wake(turn.conversation)
            await self._lanes.idle(turn.conversation)

    def _on_alarm_set(self, _: float) -> None:
        self._alarm_set.set()
        self._alarms.wake(None)

    async def _ring_alarms(self, _: None) -> None:
        while (seconds := await self._journal.step(_wake_due, self._server)) is not None:
            await sleep_until_set(self._alarm_set, min(seconds, LONGEST_SLEEP))


def _follow_clock(tx: Tx, jump: float) -> None:
    turns.follow_clock(tx, jump)
    if jump < 0:
        outages.try_now(tx)


def _wake_due(tx: Tx, server: ServerState) -> float | None:
    """Returns the seconds until something more is due."""
    times = [at for at in (turns.wake_due(tx, server.handles), outages.wake_due(tx, server)) if at is not None]
    return min(times) - tx.believed if times else None


def _sort_open_turns(tx: Tx, server: ServerState) -> tuple[list[int], list[turns.Turn]]:
    """The conversations to wake, and the turns that may be what crashed the server."""
    working = conversations.working(tx, paused_too=False)
    # A suspect is blamed only for a crash that no other turn could have caused.
    open_turns = filter(None, (turns.open_turn(tx, each.id) for each in working))
    others_ran = any(turn.state == "running" and turn.strikes < SUSPECT_STRIKES for turn in open_turns)
    healthy, suspects = [], []
    for conversation in (each.id for each in working if server.handles(each.chat)):
        turn, strikes = turns.open_turn(tx, conversation), 0
        if turn and turn.state == "running":
            to_blame = turn.strikes < SUSPECT_STRIKES or (turn.alone and not others_ran)
            strikes = turn.strikes + 1 if server.crashed and to_blame else turn.strikes
            turns.update(tx, turn.id, strikes=strikes, alone=False)
        if turn and strikes >= MOST_STRIKES:
            why = phrase("I stopped working on your last message, because the server crashed each time that I tried.")
            control.fail_turn(tx, turn, why)
        elif turn and strikes >= SUSPECT_STRIKES:
            suspects.append(turn)
        elif not turn or turn.state == "running" or conversations.has_entries(tx, conversation):
            healthy.append(conversation)
    return healthy, suspects
