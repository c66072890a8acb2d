import asyncio
import re
from datetime import datetime

from brain.core.base.settings import owner_zone
from skills.calculator import dates, numbers
from wolfeel import Context, Effect, Problem, tool

LONGEST = 2000
_LEAD_IN = re.compile(r"(?i)^(?:what(?:'s| is)|how much is|calculate|convert) ")
_CONVERSION = re.compile(r"(?i)(.*\d.*[a-z°²³'\"].*) (?:to|in|into|as) ([a-z°µ][^%]*)")


@tool(Effect.READ, core=True, in_groups=True, secrets="keep")
async def calculate(context: Context, expression: str) -> str:
    """Work out numbers, units or dates: "18% of 74.50", "5 miles to km", "today + 90 days", "days until 24 December",
    "weekday of 2027-07-04", "time in Tokyo"."""
    if len(expression) > LONGEST:
        raise Problem(f"An expression may have {LONGEST:,} characters. For a table, use the spreadsheet tools.")
    text = _LEAD_IN.sub("", " ".join(expression.split())).strip(" ?=")
    now = datetime.fromtimestamp(context.journal.clock.now(), owner_zone(context.settings))
    if answer := await asyncio.to_thread(dates.answer, text, now):
        return answer
    if len(text) < 200 and (conversion := _CONVERSION.fullmatch(text)):
        # The table of units takes memory, so a worker holds it.
        return str(await context.work("skills.calculator.units:convert", *conversion.groups(), timeout=20))
    return await asyncio.to_thread(numbers.answer, text)
