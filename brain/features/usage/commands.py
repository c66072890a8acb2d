"""What the model's calls have cost, and today's cap."""

import logging
import secrets

from brain.core.base.errors import Problem
from brain.core.base.phrases import Markdown, phrase
from brain.core.base.settings import owner_zone
from brain.core.base.workers import Workers
from brain.core.chat import outbox
from brain.core.chat.channel import Media
from brain.core.chat.commands import Invocation, command, slow_command
from brain.core.store.database import Tx
from brain.features.usage import budget
from brain.features.usage.budget import Budget
from brain.features.usage.prices import Prices

log = logging.getLogger(__name__)


@slow_command("usage", "Show tokens and cost by day, model and job", "[today|week|month|DAYS]")
async def usage(invocation: Invocation) -> str:
    from brain.features.usage.report import gather

    await invocation.use(Prices).settle()
    await invocation.use(Budget).count_the_others()
    report = await invocation.journal.step(gather, owner_zone(invocation.settings), invocation.argument)
    today = (await invocation.journal.step(budget.today, invocation.settings)).describe()
    if not report.total.calls:
        return phrase("No model was called in {period}. {today}", period=report.period, today=today)
    path, cap = invocation.home.spool / f"{secrets.token_hex(8)}.png", invocation.settings[budget.DAILY_BUDGET_USD]
    try:
        await invocation.use(Workers).call("brain.features.usage.chart:draw", report, cap, path)
        chart = Media(path=path, kind="image", name="usage.png")
        await invocation.journal.step(outbox.add, invocation.chat, media=chart)
    except Problem as problem:
        log.warning("The usage chart could not be drawn: %s", problem)
    return Markdown(f"{today}\n\n{report.describe()}")


@command("budget", "Show today's spending cap, or change it for today", "[DOLLARS|+DOLLARS]")
def budget_(tx: Tx, invocation: Invocation) -> str:
    today = budget.today(tx, invocation.settings)
    if not invocation.argument and invocation.home.is_member:
        return today.describe()
    if not invocation.argument:
        return phrase("{today} /budget 10 sets today's cap; DAILY_BUDGET_USD sets every day's.", today=today.describe())
    try:
        amount = budget.dollars(invocation.argument.removeprefix("+"))
    except ValueError as error:
        raise Problem(f"The cap {error}.") from None
    if invocation.argument.startswith("+"):
        amount += max(today.cap, today.used)
    return invocation.use(Budget).set_cap(tx, amount)
