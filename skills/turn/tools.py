import time
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, Field

from brain.core.base.phrases import duration, phrase, plain
from brain.core.base.settings import owner_zone
from brain.features.countdown.feature import Countdowns, countdown_needs
from brain.toolkit.times import reading
from wolfeel import Context, Effect, Need, Result, tool

MARKS = {"pending": "⬜", "in_progress": "▶️", "completed": "✅", "cancelled": "✖️"}
# A shorter wait looks like any other work.
ANNOUNCED_SECONDS = 10


class Todo(BaseModel):
    content: Annotated[str, Field(max_length=300, validation_alias=AliasChoices("content", "text"))]
    status: Literal["pending", "in_progress", "completed", "cancelled"] = "pending"


@tool(Effect.READ, in_groups=True, alone=True, secrets="keep")
async def todo_write(context: Context, todos: Annotated[list[Todo], Field(min_length=1, max_length=40)]) -> str:
    """Show the user your whole task list. It is one message, updated in place."""
    lines = (f"{MARKS[todo.status]} {plain(' '.join(todo.content.split()))}" for todo in todos)
    await context.say("\n".join(lines), slot=f"todo:{context.call.turn}")
    return f"Shown. Still open: {sum(todo.status in ('pending', 'in_progress') for todo in todos)}."


@tool(Effect.READ, in_groups=True, alone=True, secrets="keep")
async def wait(
    context: Context, seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0, reason: str = "", until: str = ""
) -> str:
    """Pause this turn for seconds, or until a time such as "5pm", even across restarts. A message from the user ends
    it early."""
    if until:
        seconds = max(0, (await reading.coming(context, until)).timestamp() - context.journal.clock.now())
    notice = phrase("Waiting {time}. {reason}", time=duration(seconds), reason=reason)
    elapsed = await context.sleep(seconds, notice if seconds >= ANNOUNCED_SECONDS else "")
    now = datetime.fromtimestamp(time.time(), owner_zone(context.settings))
    return f"{'The time has elapsed' if elapsed else 'Interrupted by a message'}. It is now {now:%Y-%m-%d %H:%M:%S}."


@tool(Effect.READ, core=True, in_groups=True, alone=True)
async def close_turn() -> Result:
    """End the turn with no reply. Put it after calls that save, schedule, change or send, when their receipt is all
    that the user needs. If one fails, the turn goes on."""
    return Result("Closed, unless a call beside it failed or left no receipt. In that case, reply now.", ends_turn=True)


@tool(Effect.READ, in_groups=True, alone=True, secrets="keep")
async def approval_withdraw(context: Context, tool: str = "") -> str:
    """Close the open card for that tool's call, or every open card, when the user no longer wants it."""
    closed = await context.withdraw_approvals(tool)
    return f"Cards closed: {closed}."


@tool(Effect.CONTAINED, secrets="keep")
async def countdown_start(
    context: Context,
    tool: str,
    arguments: dict[str, Any] | None = None,
    seconds: Annotated[int, Field(ge=1, le=300)] = 10,
) -> str:
    """Arm a tool call to run some seconds after your reply is delivered. The user can abort it."""
    await context.use(Countdowns).arm(context, tool, arguments or {}, seconds)
    return f"Armed. It runs {seconds} s after your reply is delivered, unless the owner aborts it. Finish your reply."


@countdown_start.assess
async def _needs_of_the_armed_call(
    context: Context, tool: str, arguments: dict[str, Any] | None, seconds: int
) -> list[Need]:
    return await countdown_needs(context, tool, arguments or {}, seconds)
