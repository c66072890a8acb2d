"""What a call does to hand tasks to agents, wait for them and stop them."""

from collections.abc import Sequence

from brain.core.base.effects import Effect, Need
from brain.core.base.errors import Problem
from brain.core.chat import prompts
from brain.core.models.providers import resolve
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.tools.context import Context
from brain.core.tools.registry import Registry
from brain.core.tools.tool import Result
from brain.core.turns.choice import model_of
from brain.features.agents import modes, named, reports, rows, tasks


def require_workflow(tx: Tx, context: Context) -> None:
    if modes.of(tx, context.conversation) != "workflow":
        raise Problem("That is for workflow mode, which the owner turns on with /mode workflow. Use delegate.")


async def need_for(context: Context, wanted: list[tuple[str, str]]) -> Need:
    """For tasks that are given as their named agent and their model. Either may be ""."""
    own = await context.journal.step(model_of, context.settings, context.conversation)
    names = [named.find(context.home, context.conversation, agent).model or model for agent, model in wanted]
    models = [resolve(context.settings, name) for name in names if name]
    if own.local and (hosted := sorted({model.name for model in models if not model.local})):
        listed = ", ".join(hosted)
        why = f"send a task to {listed}, although this conversation's model is on your own hardware"
        return Need(Effect.OUTWARD, why, scope=f"agents:{listed}", scope_label=f"agents on {listed}")
    return Need(Effect.READ)


def task_for(
    context: Context, text: str, agent: str, name: str, phase: str, model: str, tools: list[str] | None
) -> tasks.Task:
    """What a named agent's file says holds, whatever the call says."""
    own = named.find(context.home, context.conversation, agent)
    tools = None if tools is None else _tools_named(context, tools, "tool_search finds their names.")
    if own.tools is not None:
        allowed = _tools_named(context, own.tools, f"Correct the tools in brain/agents/{own.name}.md.")
        tools = [tool for tool in allowed if tools is None or tool in tools]
    return tasks.Task(text=text, name=name or own.name, phase=phase, model=model.strip(), tools=tools, named=own)


def _tools_named(context: Context, names: list[str], cure: str) -> list[str]:
    skills = context.use(Registry).skills
    known = {skill.name: [info.name for info in skill.tools] for skill in skills}
    known |= {info.name: [info.name] for skill in skills for info in skill.tools}
    if unknown := [name for name in names if name not in known]:
        raise Problem(f"No tool or skill is named {', '.join(unknown)}. {cure}")
    return list(dict.fromkeys(tool for name in names for tool in known[name]))


async def collect(context: Context, batch: Sequence[int]) -> Result:
    what = (context.call, context.conversation.id, batch)
    while (finished := await context.journal.step(reports.take, *what)) is None:
        if context.wait_for(lambda tx: reports.begin_wait(tx, *what)) is None:
            rest = await context.journal.step(_still_running, context)
            return Result(f"A message came first. {rest} Reports follow as messages, or through agents_await.")
    blocks = [*map(reports.text_of, finished), "" if batch else await context.journal.step(_still_running, context)]
    return Result(
        "\n\n".join(filter(None, blocks)),
        outside=next((agent.outside for agent in finished if agent.outside), ""),
        failed=bool(batch) and all(agent.state == "failed" for agent in finished),
    )


def _still_running(tx: Tx, context: Context) -> str:
    def shown(agent: rows.Agent) -> str:
        asks = any(prompts.waiting(tx, conversation=member) for member in conversations.family(tx, agent.id))
        return f"{agent.label}, which waits for the owner to answer its card" if asks else agent.label

    running = rows.running_under(tx, context.conversation.id)
    return f"Still running: {'; '.join(map(shown, running))}." if running else "No agent is running."


def cancel(tx: Tx, context: Context, agent: str) -> str:
    found = rows.named(tx, context.conversation.id, agent)
    reports.cancel(tx, found)
    return f"{found.label} {'is stopped' if found.state == 'running' else 'had already finished'}."
