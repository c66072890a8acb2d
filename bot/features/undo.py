"""Receipts and their Undo. A receipt joins the turn's answer, so this comes after the features that send one."""

from brain.core.base.tasks import Lanes
from brain.core.brain import Brain
from brain.core.tools import changes
from brain.core.turns import control, receipts, undoing


def install(brain: Brain) -> None:
    lane = Lanes[None](brain.tasks, lambda _: undoing.undo_asked(brain))
    brain.journal.during(control.ENDED, receipts.on_ended)
    brain.journal.during(changes.GREW, receipts.after_its_end)
    brain.journal.after(receipts.UNDO_ASKED, lane.wake)

    async def start() -> None:
        lane.wake(None)

    brain.on_start.append(start)
