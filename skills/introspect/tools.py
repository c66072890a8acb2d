from typing import Annotated

from pydantic import Field

from brain.features.usage import introspection
from wolfeel import Context, Effect, Result, tool


@tool(Effect.READ)
async def usage_report(context: Context, period: str = "today") -> Result:
    """Your calls, tokens and cost, by model, job and day. Period: today, yesterday, week, month, all, 14d, 2027-01."""
    return await introspection.spending(context, period)


@tool(Effect.READ)
async def agent_performance(context: Context, days: Annotated[int, Field(ge=1, le=3660)] = 30) -> str:
    """How your turns and tool calls have ended: what worked, failed or was refused."""
    return await introspection.performance(context, days)


@tool(Effect.READ)
async def agent_status(context: Context) -> str:
    """Your uptime, model, channels, context size, spending, memory and disk."""
    return await introspection.status(context)
