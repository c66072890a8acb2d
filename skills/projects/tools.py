import asyncio
import shutil
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field

from brain.core.base.phrases import phrase
from brain.core.base.settings import owner_zone
from brain.features.projects import copies, editing, projects
from brain.toolkit.pages import LONGEST_TEXT, Page
from wolfeel import Context, Effect, Need, Problem, ReadPath, Result, tool

Name = Annotated[str, Field(description="Title, or number in project_list")]
Title = Annotated[str, Field(min_length=1, max_length=100)]
Icon = Annotated[str, Field(max_length=16, description="An emoji")]
Instructions = Annotated[str, Field(max_length=LONGEST_TEXT)]
MOST_CONVERSATIONS = 100


def _find(context: Context, project: str) -> Page:
    return projects.shelf(context.home).find(project)


def _when(context: Context, at: float) -> str:
    return f"{datetime.fromtimestamp(at, owner_zone(context.settings)):%Y-%m-%d %H:%M}"


@tool(Effect.READ)
def project_list(context: Context) -> str:
    """List the projects."""
    lines = []
    for number, page in enumerate(projects.shelf(context.home).all(), 1):
        about = page.fault or f"edited {_when(context, page.path.stat().st_mtime)}"
        lines.append(f"{number}. {page.label}; files: {len(projects.files(context.home, page))}; {about}")
    return "\n".join(lines) or "There are no projects."


@tool(Effect.READ, secrets="keep")
def project_view(context: Context, project: Name) -> str:
    """Show a project's instructions and files."""
    page = _find(context, project).sound()
    files = [f"{path} ({path.stat().st_size:,} bytes)" for path in projects.files(context.home, page)]
    return "\n".join([f"{page.label} ({page.path})", page.text or "(no instructions)", "", *(files or ["No files."])])


@tool(Effect.LASTING, secrets="keep")
async def project_create(
    context: Context,
    title: Title,
    instructions: Instructions = "",
    icon: Icon = "",
    files: list[ReadPath] | None = None,
) -> str:
    """Create a project, perhaps with copies of files."""
    shelf = projects.shelf(context.home)
    page = await editing.save(context, shelf, lambda: shelf.new(title), text=instructions, icon=icon)
    added = await asyncio.to_thread(_copy, context, page, files or [])
    return f"Created. Files: {', '.join(added) or 'none'}. The owner enters it with /project {page.title}"


@project_create.assess
def _creating(context: Context, title: str, files: list[Path] | None) -> Need:
    shelf = projects.shelf(context.home)
    copies.check(files or [], 0)
    return editing.need("create", shelf, shelf.new(title))


@tool(Effect.LASTING, secrets="keep")
async def project_update(
    context: Context,
    project: Name,
    title: Title | None = None,
    instructions: Instructions | None = None,
    icon: Icon | None = None,
) -> str:
    """Replace a project's title, instructions or icon."""
    shelf = projects.shelf(context.home)
    await editing.save(context, shelf, lambda: shelf.find(project), title, instructions, icon=icon)
    return "Changed. Its conversations hear of it at once."


@project_update.assess
def _updating(context: Context, project: str) -> Need:
    return editing.need("change", projects.shelf(context.home), _find(context, project))


@tool(Effect.LASTING, secrets="keep")
def project_add_files(context: Context, project: Name, files: Annotated[list[ReadPath], Field(min_length=1)]) -> Result:
    """Copy files into a project."""
    page = _find(context, project)
    names = ", ".join(_copy(context, page, files))
    notice = phrase("Added to {project}: {names}", project=page.label, names=names)
    return Result(f"Now in {projects.folder(context.home, page)}: {names}", notice=notice)


@project_add_files.assess
def _adding(context: Context, project: str, files: list[Path]) -> Need:
    page = _find(context, project)
    copies.check(files, len(projects.files(context.home, page)))
    return editing.need("add files to", projects.shelf(context.home), page)


def _copy(context: Context, page: Page, files: list[Path]) -> list[str]:
    return [copies.add(source, projects.folder(context.home, page)) for source in files]


@tool(Effect.LASTING, secrets="keep")
async def project_remove_file(context: Context, project: Name, file: str) -> str:
    """Delete a project's copy of a file."""
    copy = _copy_named(context, _find(context, project), file)
    async with context.changes.changing([copy]):
        copy.unlink()
    return "Removed."


@project_remove_file.assess
def _removing(context: Context, project: str, file: str) -> Need:
    page = _find(context, project)
    return editing.need(f"remove {_copy_named(context, page, file).name} from", projects.shelf(context.home), page)


def _copy_named(context: Context, page: Page, file: str) -> Path:
    names = [path.name for path in projects.files(context.home, page)]
    if Path(file).name not in names:
        raise Problem(f"{page.title} has no file {file}. It has: {', '.join(names) or 'none'}.")
    return projects.folder(context.home, page).resolve() / Path(file).name


@tool(Effect.READ, secrets="keep")
async def project_conversations(context: Context, project: Name) -> str:
    """List a project's conversations, newest first."""
    page = await asyncio.to_thread(_find, context, project)
    found = await context.journal.step(projects.conversations_of, page, MOST_CONVERSATIONS)
    lines = [f"#{each.id} {each.title}; messages: {count}; {_when(context, each.active_at)}" for each, count in found]
    return "\n".join(lines) or "It has no conversations yet."


@tool(Effect.LASTING, secrets="keep")
async def project_delete(context: Context, project: Name) -> str:
    """Delete a project and its copies of files. Its conversations stay."""
    page = await asyncio.to_thread(_find, context, project)
    await editing.delete(context, page)
    await context.journal.step(projects.unbind_all, page)
    async with context.changes.changing([path.resolve() for path in projects.files(context.home, page)]):
        await asyncio.to_thread(shutil.rmtree, projects.folder(context.home, page), ignore_errors=True)
    return "Deleted."


@project_delete.assess
def _deleting(context: Context, project: str) -> Need:
    return editing.need("delete", projects.shelf(context.home), _find(context, project))
