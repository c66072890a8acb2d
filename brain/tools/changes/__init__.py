"""Keeps each file as it was before a turn changed it, so that the turn can be taken back."""

from brain.tools.changes.restoring import ChangedSince, NothingKept, undo
from brain.tools.changes.rows import GREW, Summary, summary
from brain.tools.changes.runs import StillRunning, changing, creating, recording, recover
from brain.tools.changes.states import digest

__all__ = [
    "GREW",
    "ChangedSince",
    "NothingKept",
    "StillRunning",
    "Summary",
    "changing",
    "creating",
    "digest",
    "recording",
    "recover",
    "summary",
    "undo",
]
