"""Each run of a job is a conversation, and old ones must not fill the disk."""

import shutil

from brain.core.base.home import Home, conversation_folder
from brain.core.store import conversations, timekeeping
from brain.core.store.database import Journal, Tx
from brain.features.schedule import run_rows
from brain.features.schedule.jobs import KEPT_SECONDS

BATCH = 20


async def prune(home: Home, journal: Journal) -> None:
    while await journal.step(_drop_some, home):
        pass


def _drop_some(tx: Tx, home: Home) -> bool:
    """Unlike an erasure, it leaves the audit log, what was remembered and what was downloaded."""
    found = run_rows.orphaned_conversations(tx, timekeeping.surely_past(tx) - KEPT_SECONDS, BATCH)
    for conversation in found:
        for member in conversations.family(tx, conversation):
            for parent in (home.tool_output, home.snapshots):
                shutil.rmtree(conversation_folder(parent, member), ignore_errors=True)
        conversations.delete(tx, conversation)
    return bool(found)
