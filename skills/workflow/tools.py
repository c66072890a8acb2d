from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from brain.core.chat import prompts
from brain.core.models.providers import resolve
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.tools.registry import Registry
from brain.core.turns.choice import chosen_model
from brain.features.agents import modes, progress, reports, rows, tasks
from wolfeel import Context, Effect, Need, Problem, Result, tool

Words = Annotated[str, Field(min_length=1, max_length=100_000)]
Model = Annotated[str, Field(description="provider/model; default: yours")]
Tools = Annotated[list[str], Field(description="Names of the tools or skills that it may use; default: all")]
Name = Annotated[str, Field(description="Its number or name")]

# These count as reading: each is safe to run again, and whatever an agent does passes the gate by itself.
step = tool(Effect.READ, in_groups=True, alone=True, secrets="keep")


class Task(BaseModel):
    # A misspelt tool list must not pass for none.
    model_config = ConfigDict(extra="forbid")
    task: Annotated[Words, Field(validation_alias=AliasChoices("task", "goal"))]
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
    model: Model = "",
    tools: Tools | None = None,
) -> Result:
    """Have sub-agents do one task, or several at once, and return their reports."""
    if not (batch := [*([Task(task=task)] if task else []), *(tasks or [])]):
        raise Problem("Give a task, or a list of tasks.")
    wanted = [
        _task(context, one.task, one.name or "", "", one.model or model, tools if one.tools is None else one.tools)
        for one in batch
    ]
    return await _collect(context, [agent.id for agent in await _spawn(context, wanted)])


@delegate.assess
async def _delegating(context: Context, tasks: list[Task] | None, model: str) -> Need:
    return await _using(context, [model, *(one.model or "" for one in tasks or [])])


@step
async def workflow_plan(context: Context, phases: Annotated[list[str], Field(min_length=1, max_length=20)]) -> str:
    """Name, or rename, the phases of the work. The owner sees them with their agents."""
    await context.journal.step(_require_workflow, context)
    await context.journal.step(progress.plan, context.call, phases)
    return "Planned. Give each agent its phase."


@step
async def agent_spawn(
    context: Context, task: Words, name: str = "", phase: str = "", model: Model = "", tools: Tools | None = None
) -> str:
    """Start an agent on a task that stands by itself, and go on at once."""
    (agent,) = await _spawn(context, [_task(context, task, name, phase, model, tools)])
    return f"{agent.label} has started."


@agent_spawn.assess
async def _spawning(context: Context, model: str) -> Need:
    await context.journal.step(_require_workflow, context)
    return await _using(context, [model])


@step
async def agent_send(context: Context, agent: Name, message: Words) -> str:
    """Steer a running agent, or give a finished one more to do. It remembers its work."""
    return f"{(await context.journal.step(tasks.send, context.call, agent, message)).label} has it, and is running."


@step
async def agents_await(context: Context) -> Result:
    """Wait until an agent finishes, and return each report that you have not read."""
    return await _collect(context, ())


@step
async def agent_cancel(context: Context, agent: Name) -> str:
    """Stop an agent at once."""

    def cancel(tx: Tx) -> str:
        found = rows.named(tx, context.conversation.id, agent)
        reports.cancel(tx, found)
        return f"{found.label} {'is stopped' if found.state == 'running' else 'had already finished'}."

    return await context.journal.step(cancel)


def _require_workflow(tx: Tx, context: Context) -> None:
    if modes.of(tx, context.conversation) != "workflow":
        raise Problem("That is for workflow mode, which the owner turns on with /mode workflow. Use delegate.")


async def _using(context: Context, names: list[str]) -> Need:
    own = await context.journal.step(chosen_model, context.settings, context.conversation.model)
    models = [resolve(context.settings, name) for name in names if name]
    if own.local and (hosted := sorted({model.name for model in models if not model.local})):
        listed = ", ".join(hosted)
        why = f"send a task to {listed}, although this conversation's model is on your own hardware"
        return Need(Effect.OUTWARD, why, scope=f"agents:{listed}", scope_label=f"agents on {listed}")
    return Need(Effect.READ)


def _task(context: Context, text: str, name: str, phase: str, model: str, tools: list[str] | None) -> tasks.Task:
    if tools is not None:
        skills = context.use(Registry).skills
        known = {skill.name: [info.name for info in skill.tools] for skill in skills}
        known |= {info.name: [info.name] for skill in skills for info in skill.tools}
        if unknown := [name for name in tools if name not in known]:
            raise Problem(f"No tool or skill is named {', '.join(unknown)}. tool_search finds their names.")
        tools = list(dict.fromkeys(tool for name in tools for tool in known[name]))
    return tasks.Task(text=text, name=name, phase=phase, model=model.strip(), tools=tools)


async def _spawn(context: Context, wanted: list[tasks.Task]) -> list[rows.Agent]:
    return await context.journal.step(tasks.spawn, context.call, wanted)


async def _collect(context: Context, batch: Sequence[int]) -> Result:
    what = (context.call, context.conversation.id, batch)
    while (landed := await context.journal.step(reports.take, *what)) is None:
        if context.wait_for(lambda tx: reports.begin_wait(tx, *what)) is None:
            rest = await context.journal.step(_still_running, context)
            return Result(f"A message came first. {rest} Reports follow as messages, or through agents_await.")
    blocks = [*map(reports.text_of, landed), "" if batch else await context.journal.step(_still_running, context)]
    return Result(
        "\n\n".join(filter(None, blocks)),
        outside=next((agent.outside for agent in landed if agent.outside), ""),
        failed=bool(batch) and all(agent.state == "failed" for agent in landed),
    )


def _still_running(tx: Tx, context: Context) -> str:
    def shown(agent: rows.Agent) -> str:
        asks = any(prompts.waiting(tx, conversation=member) for member in conversations.family(tx, agent.id))
        return agent.label + ", which waits for the owner to answer its card" * asks

    running = rows.running_under(tx, context.conversation.id)
    return f"Still running: {'; '.join(map(shown, running))}." if running else "No agent is running."
