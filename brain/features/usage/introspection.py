"""What the model is told of its own spending, results and state."""

import asyncio
import os
import shutil
import time
from collections import Counter

from brain.core.base.machine import peak_memory
from brain.core.base.phrases import duration, in_english
from brain.core.base.server_state import ServerState
from brain.core.base.settings import owner_zone
from brain.core.chat.channels import Channels
from brain.core.safety import origins
from brain.core.store import turns
from brain.core.tools.context import Context
from brain.core.tools.registry import Registry
from brain.core.tools.tool import Result
from brain.core.turns import compaction_view
from brain.core.turns.assembly import Assembly
from brain.core.turns.choice import model_of
from brain.features.usage import budget, outcomes, report
from brain.features.usage.prices import Prices

MOST_DAYS_LISTED = 31
MOST_CALLS_READ = 20_000
MOST_TOOLS_LISTED = 25


async def spending(context: Context, period: str) -> Result:
    await context.use(Prices).settle()
    found = await context.journal.step(report.gather, owner_zone(context.settings), period)
    today = await context.journal.step(budget.today, context.settings)
    with in_english():
        days = [f"- {day}: {report.describe(total)}" for day, total in found.days.items()]
        by_day = ["", "**By day**", *days] if 1 < len(days) <= MOST_DAYS_LISTED else []
        text = "\n".join([today.describe(), found.describe(most=15), *by_day])
    return Result(text, outside=await context.journal.step(origins.of_model_names))


async def performance(context: Context, days: int) -> str:
    since, tools = time.time() - days * 86400, outcomes.installed(context.use(Registry))
    ended = await context.journal.step(turns.endings, since, MOST_CALLS_READ)
    counts = await context.journal.step(outcomes.tally, tools, since, MOST_CALLS_READ)
    ranked = sorted(counts, key=lambda name: -counts[name].total())[:MOST_TOOLS_LISTED]
    lines = [
        f"The last {days} days, or {MOST_CALLS_READ:,} calls at most.",
        f"Turns: {_listed(ended)}",
        f"Calls: {_listed(sum(counts.values(), Counter[str]()))}",
        *(f"- {name}: {_listed(counts[name])}" for name in ranked),
        await context.journal.step(outcomes.digest, tools),
    ]
    return "\n".join(lines).strip()


def _listed(counts: Counter[str]) -> str:
    ended = [f"{count} {outcome}" for outcome, count in counts.most_common() if outcome not in ("approved", "denied")]
    asked = f" (the owner approved {counts['approved']} and denied {counts['denied']})"
    return (", ".join(ended) or "none") + (asked if counts["approved"] or counts["denied"] else "")


async def status(context: Context) -> str:
    registry, home = context.use(Registry), context.home
    model = await context.journal.step(model_of, context.settings, context.conversation)
    used = (await context.use(Assembly).next_request(context.conversation.id)).tokens(model)
    compactions = len(await context.journal.step(compaction_view.made_at, context.conversation.id))
    disk = await asyncio.to_thread(shutil.disk_usage, home.root)
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    lines = [
        f"Uptime: {duration(time.time() - context.use(ServerState).started_at)}",
        f"Model: {model.name}{' (local)' if model.local else ''}",
        f"Channels: {'; '.join(f'{name} {state}' for name, state in context.use(Channels).states().items())}",
        f"Context: about {used:,} of {model.context_tokens:,} tokens; compactions: {compactions}",
        (await context.journal.step(budget.today, context.settings)).describe(),
        f"Skills: {len(registry.skills)}; broken: {len(registry.faults)}",
        f"Memory: {peak_memory() / 2**20:.0f} MB at the server's peak, of the machine's {installed / 2**30:.1f} GB",
        f"Disk: {disk.free / 2**30:.1f} GB free; the journal takes {home.journal.stat().st_size / 2**20:.1f} MB",
    ]
    return "\n".join(lines)
