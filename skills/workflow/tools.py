from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from brain.features.agents import delegating, progress, rows, tasks
from wolfeel import Context, Effect, Need, Problem, Result, tool

Words = Annotated[str, Field(min_length=1, max_length=100_000)]
Model = Annotated[str, Field(description="provider/model; default: yours")]
Tools = Annotated[list[str], Field(description="Names of the tools or skills that it may use; default: all")]
Named = Annotated[str, Field(description="One of the owner's named agents")]
Name = Annotated[str, Field(description="Its number or name")]

# These count as reading: each is safe to run again, and whatever an agent does passes the gate by itself.
step = tool(Effect.READ, in_groups=True, alone=True, secrets="keep")


class Task(BaseModel):
    # A misspelt tool list must not pass for none.
    model_config = ConfigDict(extra="forbid")
    task: Annotated[Words, Field(validation_alias=AliasChoices("task", "goal"))]
    agent: Named | None = None
    name: str | None = None
    model: Model | None = None
    tools: Annotated[Tools | None, Field(validation_alias=AliasChoices("tools", "toolsets"))] = None


def _as_task(value: Any) -> Any:
    return {"task": value} if isinstance(value, str) else value


Batch = Annotated[list[Annotated[Task, BeforeValidator(_as_task)]], Field(max_length=tasks.MOST_AT_ONCE)]


@step
async def delegate(
    context: Context,
    task: Words | None = None,
    tasks: Batch | None = None,
    agent: Named = "",
    model: Model = "",
    tools: Tools | None = None,
) -> Result:
    """Have sub-agents do one task, or several at once, and return their reports."""
    if not (batch := [*([Task(task=task)] if task else []), *(tasks or [])]):
        raise Problem("Give a task, or a list of tasks.")
    wanted = []
    for one in batch:
        allowed = tools if one.tools is None else one.tools
        who = (one.agent or agent, one.name or "")
        wanted.append(delegating.task_for(context, one.task, *who, "", one.model or model, allowed))
    return await delegating.collect(context, [started.id for started in await _spawn(context, wanted)])


@delegate.assess
async def _delegating(context: Context, tasks: list[Task] | None, agent: str, model: str) -> Need:
    each = ((one.agent or agent, one.model or model) for one in tasks or [])
    return await delegating.need_for(context, [(agent, model), *each])


@step
async def workflow_plan(context: Context, phases: Annotated[list[str], Field(min_length=1, max_length=20)]) -> str:
    """Name, or rename, the phases of the work. The owner sees them with their agents."""
    await context.journal.step(delegating.require_workflow, context)
    await context.journal.step(progress.plan, context.call, phases)
    return "Planned. Give each agent its phase."


@step
async def agent_spawn(
    context: Context,
    task: Words,
    agent: Named = "",
    name: str = "",
    phase: str = "",
    model: Model = "",
    tools: Tools | None = None,
) -> str:
    """Start an agent on a task that stands by itself, and go on at once."""
    (started,) = await _spawn(context, [delegating.task_for(context, task, agent, name, phase, model, tools)])
    return f"{started.label} has started."


@agent_spawn.assess
async def _spawning(context: Context, agent: str, model: str) -> Need:
    await context.journal.step(delegating.require_workflow, context)
    return await delegating.need_for(context, [(agent, model)])


@step
async def agent_send(context: Context, agent: Name, message: Words) -> str:
    """Steer a running agent, or give a finished one more to do. It remembers its work."""
    found = await context.journal.step(tasks.send, context.call, agent, message)
    return f"{found.label} has it, and is running."


@step
async def agents_await(context: Context) -> Result:
    """Wait until an agent finishes, and return each report that you have not read."""
    return await delegating.collect(context, ())


@step
async def agent_cancel(context: Context, agent: Name) -> str:
    """Stop an agent at once."""
    return await context.journal.step(delegating.cancel, context, agent)


async def _spawn(context: Context, wanted: list[tasks.Task]) -> list[rows.Agent]:
    return await context.journal.step(tasks.spawn, context.call, wanted)
