"""What became of tool calls. Only counts and the names of installed tools leave here, so no outside text does."""

from collections import Counter, defaultdict
from collections.abc import Collection

from brain.core.store.database import Tx
from brain.core.tools.registry import Registry
from brain.features.usage import rows

RECENT_CALLS = 500
MOST_NAMED = 5
UNKNOWN_TOOL = "(no such tool)"


def installed(registry: Registry) -> set[str]:
    return {tool.name for skill in registry.skills for tool in skill.tools}


def tally(tx: Tx, tools: Collection[str], since: float = 0, most: int = RECENT_CALLS) -> dict[str, Counter[str]]:
    """For each tool, how often it had each outcome, and how often the owner "approved" or "denied" it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, outcome, count in rows.outcomes(tx, since, most):
        counts[name if name in tools else UNKNOWN_TOOL][outcome] += count
    return counts


def digest(tx: Tx, tools: Collection[str]) -> str:
    """For the system prompt. It is empty until there is a pattern."""
    counts = tally(tx, tools, tx.now - 30 * 86400)
    counts.pop(UNKNOWN_TOOL, None)
    lines = []
    for bad, good, least, lesson in (
        ("denied", "approved", 2, "The owner usually denies these, so prefer another way"),
        ("failed", "ok", 3, "These have mostly failed, so check their arguments"),
    ):
        often = [name for name, count in counts.items() if count[bad] >= least and count[bad] > count[good]]
        ranked = sorted(often, key=lambda name: (-counts[name][bad], name))[:MOST_NAMED]
        if named := [f"{name} ({counts[name][bad]} of {counts[name][bad] + counts[name][good]})" for name in ranked]:
            lines.append(f"{lesson}: {', '.join(named)}.")
    return "\n".join(lines)
