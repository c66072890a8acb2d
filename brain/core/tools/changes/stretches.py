"""Joins the rows of one path, as from a tool, a command and an agent, as far as nobody else came between them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from brain.core.tools.changes import states
from brain.core.tools.changes.rows import Change

AT_ONCE_SECONDS = 10  # A command that touches a path hours apart was not at work on it all the while.


class Stretch(NamedTuple):
    change: Change  # from what the first row found to what the last one left
    rows: list[Change]


def by_path(made: list[Change]) -> dict[Path, list[Stretch]]:
    """Each path's are oldest first."""
    found: dict[Path, list[Change]] = {}
    for change in sorted(made, key=lambda change: change.created_at):
        found.setdefault(change.path, []).append(change)
    return {path: _joined(own) for path, own in found.items()}


def _joined(own: list[Change]) -> list[Stretch]:
    joined: list[Stretch] = []
    for change in own:
        if not (joined and any(_goes_with(earlier, change) for earlier in reversed(joined[-1].rows))):
            joined.append(Stretch(change, [change]))
            continue
        whole, members = joined[-1]
        # Of those that ran at once, any may have been the last to touch the path.
        outcomes = (each.outcome for each in members if each.left_at > change.created_at)
        outcome = next((each for each in outcomes if states.still_is(change.path, each)), change.outcome)
        joined[-1] = Stretch(replace(whole, outcome=outcome), [*members, change])
    return joined


def _goes_with(earlier: Change, later: Change) -> bool:
    """Whether what the later one found is the earlier one's work, finished or not, or is what that one found too."""
    at_once = 0 < earlier.left_at - later.created_at < AT_ONCE_SECONDS
    return at_once or later.original in (earlier.outcome, earlier.original)
