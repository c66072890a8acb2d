"""Keeps each file as it was before a turn changed it, so that the turn can be taken back."""

from brain.core.tools.changes.restoring import ChangedSince, NothingKept, undo
from brain.core.tools.changes.rows import GREW, ChangedFiles, summary
from brain.core.tools.changes.runs import Recorder, StillRunning, recover

__all__ = [
    "GREW",
    "ChangedFiles",
    "ChangedSince",
    "NothingKept",
    "Recorder",
    "StillRunning",
    "recover",
    "summary",
    "undo",
]
