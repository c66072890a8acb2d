"""Git always runs in the sandbox, reads included, because a repository's hooks and settings can run programs."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from brain.toolkit import programs
from wolfeel import Context, Effect, FunctionTool, Need, Problem, ReadPath, Result, tool

ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_EDITOR": "false"}
SETTINGS = "-c core.fsmonitor=false -c core.quotePath=false -c color.ui=never -c gc.autoDetach=false".split()
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv")
MOST_BYTES = 2**20
Revision = Annotated[str, Field(pattern=r"^([^-\s][^\n]*)?$", max_length=250)]
Branch = Annotated[str, Field(pattern=r"^[^-\s]\S*$", max_length=250)]
Files = Annotated[list[str] | None, Field(max_length=500, description="Relative to the repository")]
reads = tool(Effect.READ, outside="a git repository", secrets="keep", programs=["git"])
changes = tool(Effect.CONTAINED, outside="a git repository", secrets="keep", programs=["git"])


async def _git(context: Context, repo: Path, *arguments: str) -> Result:
    argv, output = ["git", *SETTINGS, *filter(None, arguments)], programs.Collected(MOST_BYTES)
    env = ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(context.paths.start.parent)}
    finished = await programs.in_files(context, argv, cwd=repo, env=env, on_output=output.feed)
    text = output.decode(errors="replace").rstrip()
    if output.overflowed:
        text = text.rpartition("\n")[0] + "\n[The rest is left out. Name files, or ask for the summary.]"
    if finished.cut_short not in ("", "leftovers"):
        text += f"\n[Ended early: {finished.cut_short}.]"
    return Result(text or "Git printed nothing.", failed=finished.status != 0)


@reads
async def git_status(context: Context, repo: ReadPath) -> Result:
    """The branch, and the files that are changed, staged or new."""
    return await _git(context, repo, "status", "--short", "--branch")


@reads
async def git_diff(
    context: Context,
    repo: ReadPath,
    revision: Revision = "",
    files: Files = None,
    staged: bool = False,
    summary: bool = False,
) -> Result:
    """Unstaged or staged changes, or those since a revision or in a range such as main..HEAD."""
    flags = ("--staged" if staged else "", "--stat" if summary else "")
    return await _git(context, repo, "diff", *PLAIN_DIFF, *flags, revision, "--", *files or ())


@reads
async def git_log(
    context: Context,
    repo: ReadPath,
    revision: Revision = "",
    files: Files = None,
    limit: Annotated[int, Field(ge=1, le=500)] = 20,
    patch: bool = False,
) -> Result:
    """Commits, newest first. With patch, their whole messages and changes."""
    shape = ("--patch", *PLAIN_DIFF) if patch else ("--format=%h %as %an%d: %s",)
    return await _git(context, repo, "log", f"--max-count={limit}", *shape, revision, "--", *files or ())


@changes
async def git_commit(
    context: Context, repo: ReadPath, message: Annotated[str, Field(min_length=1)], files: Files = None
) -> Result:
    """Commit these files and no others, or without files what is staged."""
    if files is not None and not (files and all(files)):
        raise Problem("Name each file, or leave files out to commit what is staged.")
    if files and (added := await _git(context, repo, "add", "--", *files)).failed:
        return added
    return await _git(context, repo, "commit", f"--message={message}", "--", *files or ())


@changes
async def git_branch(context: Context, repo: ReadPath, switch: Branch | None = None, create: bool = False) -> Result:
    """List the branches, or switch to one, which may be new."""
    if switch is None:
        return await _git(context, repo, "branch", "--all", "--verbose")
    return await _git(context, repo, "switch", "--create" if create else "", switch)


@changes
async def git_stash(context: Context, repo: ReadPath, action: Literal["list", "push", "pop"]) -> Result:
    """Set uncommitted changes aside, list them, or bring the latest back."""
    return await _git(context, repo, "stash", action)


def _assess(each: FunctionTool) -> None:
    @each.assess
    async def needs(context: Context, repo: Path) -> Need:
        if not repo.is_relative_to(context.paths.start):
            raise Problem(f"{repo} is outside the files folder. Use shell_exec with host=true, which asks the owner.")
        if not repo.is_dir():
            raise Problem(f"{repo} is not a folder.")
        if why := await programs.why_no_sandbox(context):
            does = f"run git and this repository's hooks unconfined, because {why}"
            return Need(Effect.OUTWARD, does, state=await programs.state_of(context, "git"), repeatable=False)
        return Need(each.info.effect)


for _each in (git_status, git_diff, git_log, git_commit, git_branch, git_stash):
    _assess(_each)
