import re
import time
from pathlib import Path
from typing import Annotated

from pydantic import Field

from brain.core.base.masks import PLACEHOLDER
from brain.core.base.phrases import duration, shorten
from brain.core.base.translatable import Translatable
from brain.features.shell.command import ShellCommand
from brain.features.shell.jobs import SOURCE, ShellJob, ShellJobs
from brain.toolkit import programs
from wolfeel import Context, Effect, Need, Problem, ReadPath, Result, tool

DEFAULT_SECONDS = 120
LONGEST_COMMAND = 100_000  # Linux takes 128 KB in one argument.
ROOM_FOR_NOTES = 700
_REFUSED = re.compile(r"Permission denied|not permitted|not resolve|name resolution|n't connect|EAI_AGAIN|EACCES", re.I)
SANDBOX_HINT = (
    "The sandbox writes only in files/ and $TMPDIR (not /tmp), reads only those, uploads/, skills and system "
    "folders, and has no network."
)
WAY_OUT = " If the task needs more, use network=true or host=true; the owner is asked."


@tool(Effect.CONTAINED, core=True, outside=SOURCE, secrets="own")
async def shell_exec(
    context: Context,
    command: str,
    cwd: ReadPath | None = None,
    timeout: Annotated[float | None, Field(allow_inf_nan=False)] = None,
    background: bool = False,
    network: bool = False,
    host: bool = False,
) -> Result:
    """Run bash, sandboxed in files/. timeout: seconds (120). network and host (no sandbox) ask the user."""
    host = host or bool(await programs.why_no_sandbox(context))
    seconds = timeout or (None if background else DEFAULT_SECONDS)
    planned = ShellCommand(context, command, cwd, seconds, network, host)
    if background:
        job = await context.use(ShellJobs).start(planned)
        return Result(
            f"Started job {job.id}. Its output goes to {job.output.path}, and its end will be reported in this chat. "
            "shell_jobs() lists jobs; shell_stop(job) ends one."
        )
    output = planned.output(max(200, context.output_limit - ROOM_FOR_NOTES), context.output_file)
    finished = await planned.run(output)
    text, failed = output.text(), finished.status != 0 or finished.cut_short not in ("", "leftovers")
    hint = ""
    if failed and not host and _REFUSED.search(text):
        hint = SANDBOX_HINT if context.home.is_member else SANDBOX_HINT + WAY_OUT
    notes = " ".join(filter(None, (planned.ending(finished), hint)))
    return Result(f"{text}\n[{notes}]".lstrip("\n") if notes else text, failed=failed)


@shell_exec.assess
async def _needs(
    context: Context, command: str, cwd: Path | None, timeout: float | None, network: bool, host: bool
) -> list[Need]:
    if not command.strip() or len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise Problem(f"A command has from 1 to {LONGEST_COMMAND:,} bytes. Write a longer one to a file, and run that.")
    if timeout is not None and timeout < 0:
        raise Problem("timeout is a number of seconds above 0.")
    if cwd and not cwd.is_dir():
        raise Problem(f"{cwd} is not a folder.")
    names = sorted(set(PLACEHOLDER.findall(command)))
    needs = [Need(Effect.OUTWARD, Translatable("use the secret {names}", names=", ".join(names)))] if names else []
    why = "" if host else await programs.why_no_sandbox(context)
    confined = not (host or why)
    programs.check_allowed(context, host=not confined, network=network)
    runs = "" if confined and not (network or names) else await programs.state_of(context, command)
    if not confined:
        does = "run outside the sandbox" if host else Translatable("run unconfined, because {why}", why=why)
        return [Need(Effect.OUTWARD, does, state=runs, explains=("host", "network", "timeout")), *needs]
    if cwd and not any(cwd.is_relative_to(folder.resolve()) for folder in (context.home.files, context.home.uploads)):
        raise Problem(f"{cwd} is outside the sandbox. Leave cwd out to start in files/, or use host=true.")
    effect, does = (Effect.OUTWARD, "use the network") if network else (Effect.CONTAINED, "")
    return [Need(effect, does, state=runs, explains=("host", "network", "timeout")), *needs]


@tool(Effect.READ, secrets="keep")
async def shell_jobs(context: Context) -> Result:
    """List the background jobs that are running, each with its latest output."""
    jobs = context.use(ShellJobs).running.values()
    listed = "\n\n".join(f"Running for {duration(time.time() - job.started_at)}: {_describe(job)}" for job in jobs)
    return Result(listed, outside=SOURCE) if listed else Result("No background job is running.")


@tool(Effect.CONTAINED, secrets="keep")
async def shell_stop(context: Context, job: int | None = None) -> Result:
    """End one background job and all that it started, or without a number every job of this chat."""
    jobs = context.use(ShellJobs)
    if job is not None and job not in jobs.running:
        raise Problem(f"Job {job} is not running. Running: {', '.join(map(str, jobs.running)) or 'none'}.")
    chosen = [each for each in jobs.running.values() if each.id == job or (job is None and _belongs(each, context))]
    await jobs.stop(chosen)
    listed = "\n\n".join(f"Stopped {_describe(each)}" for each in chosen)
    return Result(listed, outside=SOURCE) if listed else Result("No background job of this chat is running.")


def _belongs(job: ShellJob, context: Context) -> bool:
    origin = job.command.context
    return origin.conversation.id == context.conversation.id or origin.chat == context.chat


def _describe(job: ShellJob) -> str:
    return f"job {job.id}, `{shorten(job.command.text, 200)}`. Log: {job.output.path}\n{job.output.tail(400)}".rstrip()
