"""Each run of a job is a conversation, and old ones must not fill the disk."""

import shutil

from brain.core.base.home import Home, conversation_folder
from brain.core.store import conversations, timekeeping
from brain.core.store.database import Journal, Tx
from brain.features.schedule.jobs import KEPT_SECONDS

BATCH = 20


async def prune(home: Home, journal: Journal) -> None:
    while await journal.step(_drop_some, home):
        pass


def _drop_some(tx: Tx, home: Home) -> bool:
    """Unlike an erasure, it leaves the audit log, what was remembered and what was downloaded."""
    sql = """SELECT id FROM conversations AS old WHERE kind = 'job' AND active_at < ? AND subject GLOB 'job:*'
        AND NOT EXISTS (SELECT 1 FROM runs WHERE conversation = old.id)
        AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = old.id AND ended_at IS NULL)
        AND NOT EXISTS (SELECT 1 FROM outbox WHERE conversation = old.id AND +state = 'pending')
        AND id NOT IN (SELECT conversation FROM shell_jobs) LIMIT ?"""
    found = tx.column(sql, timekeeping.surely_past(tx) - KEPT_SECONDS, BATCH)
    for conversation in found:
        for member in conversations.family(tx, conversation):
            for parent in (home.tool_output, home.snapshots):
                shutil.rmtree(conversation_folder(parent, member), ignore_errors=True)
        tx.run("DELETE FROM conversations WHERE id = ?", conversation)
    return bool(found)
