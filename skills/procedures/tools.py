import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from brain.core.base.effects import Requires
from brain.core.base.phrases import shorten
from brain.features.projects import editing, procedures, projects
from brain.toolkit.pages import LONGEST_TEXT
from wolfeel import Context, Effect, Need, Result, tool

Name = Annotated[str, Field(description="Title, or number in procedure_list")]
Title = Annotated[str, Field(min_length=1, max_length=100)]
Prompt = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]
Icon = Annotated[str, Field(max_length=16, description="An emoji")]
Mode = Literal["single", "workflow"]


@tool(Effect.READ)
def procedure_list(context: Context) -> str:
    """List the saved procedures."""
    pages = enumerate(procedures.shelf(context.home).all(), 1)
    lines = [f"{number}. {page.label}: {page.fault or shorten(page.text, 80)}" for number, page in pages]
    return "\n".join(lines) or "There are no procedures."


@tool(Effect.READ, secrets="keep")
def procedure_view(context: Context, procedure: Name) -> str:
    """Show a procedure whole."""
    shelf = procedures.shelf(context.home)
    return shelf.render(shelf.find(procedure).sound())


@tool(Effect.LASTING, secrets="keep")
async def procedure_create(
    context: Context, title: Title, prompt: Prompt, mode: Mode | None = None, project: str = "", icon: Icon = ""
) -> str:
    """Save a procedure. With a project, its runs get that project's instructions and files."""
    shelf, markers = procedures.shelf(context.home), {"mode": mode, "project": await _project(context, project)}
    page = await editing.save(context, shelf, lambda: shelf.new(title), None, prompt, icon=icon, **markers)
    return f"Saved. The owner starts it with /run {page.title}"


@procedure_create.assess
def _creating(context: Context, title: str) -> Need:
    shelf = procedures.shelf(context.home)
    return editing.need("create", shelf, shelf.new(title))


@tool(Effect.LASTING, secrets="keep")
async def procedure_edit(
    context: Context,
    procedure: Name,
    title: Title | None = None,
    prompt: Prompt | None = None,
    mode: Mode | None = None,
    project: Annotated[str, Field(description='"" for none')] | None = None,
    icon: Icon | None = None,
) -> str:
    """Replace the given parts of a procedure."""
    shelf, markers = procedures.shelf(context.home), {"mode": mode, "project": await _project(context, project)}
    await editing.save(context, shelf, lambda: shelf.find(procedure), title, prompt, icon=icon, **markers)
    return "Changed."


@procedure_edit.assess
def _editing(context: Context, procedure: str) -> Need:
    shelf = procedures.shelf(context.home)
    return editing.need("change", shelf, shelf.find(procedure))


async def _project(context: Context, name: str | None) -> str | None:
    """Its file name, which outlasts a change of title."""
    return (await asyncio.to_thread(projects.shelf(context.home).find, name)).id if name else name


@tool(Effect.LASTING, secrets="keep")
async def procedure_delete(context: Context, procedure: Name) -> str:
    """Delete a procedure."""
    await editing.delete(context, await asyncio.to_thread(procedures.shelf(context.home).find, procedure))
    return "Deleted."


@procedure_delete.assess
def _deleting(context: Context, procedure: str) -> Need:
    shelf = procedures.shelf(context.home)
    return editing.need("delete", shelf, shelf.find(procedure))


# Lasting, because the run has no outside mark, so outside content must not be able to start it.
@tool(Effect.LASTING, secrets="keep")
async def procedure_run(context: Context, procedure: Name) -> Result:
    """Start a procedure in the background. Its result is sent to this chat."""
    page = await asyncio.to_thread(procedures.shelf(context.home).find, procedure)
    notice = await context.journal.step(procedures.start_from, context.home, page, context.call.turn)
    return Result("Started, and the owner has been told. The result reaches them by itself.", notice=notice)


@procedure_run.assess
def _running(context: Context, procedure: str) -> Need:
    shelf = procedures.shelf(context.home)
    return replace(editing.need("run", shelf, shelf.find(procedure).sound()), requires=Requires.LEAD)
