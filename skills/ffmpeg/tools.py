from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from brain.core.base.translatable import Translatable
from brain.toolkit import programs
from wolfeel import Context, Effect, Need, Problem, ReadPath, Result, tool

SOURCE = "ffmpeg's output"
LINES_SHOWN = 60
_FACTS = (
    "format=format_name,duration,size,bit_rate:format_tags=title,artist,creation_time:stream_side_data=rotation:"
    "stream=index,codec_type,codec_name,width,height,avg_frame_rate,sample_rate,channels:stream_tags=language"
)
_CURES = {
    "already exists": "Choose another name, or add -y to replace it.",
    "Permission denied": "It writes only in files/, and reads only there, in uploads/ and what `readable` names.",
    "not permitted": "The sandbox has no network.",
    "moov atom not found": "The file is cut short, or is no video. Ask for it again.",
    "Invalid data found": "The file is damaged, or is not audio or video.",
}


@tool(Effect.CONTAINED, programs=["ffmpeg"], outside=SOURCE, secrets="keep")
async def ffmpeg_run(
    context: Context,
    args: Annotated[list[str], Field(min_length=1, max_length=2000)],
    readable: list[ReadPath] | None = None,
    timeout: Annotated[float, Field(gt=0, le=6 * 3600)] = 900,
) -> Result:
    """Run ffmpeg, sandboxed in files/, with these arguments. readable names input files outside files/ and uploads/."""
    quiet = ("-hide_banner", "-nostdin", "-nostats")
    args = args[1:] if args[0] == "ffmpeg" else args
    return await _run(context, ["ffmpeg", *quiet, *args], readable or [], timeout)


@tool(Effect.READ, programs=["ffprobe"], outside=SOURCE, secrets="keep")
async def media_probe(context: Context, path: ReadPath) -> Result:
    """An audio or video file's format, duration in seconds, and streams."""
    argv = ["ffprobe", "-v", "error", "-show_entries", _FACTS, "-of", "compact", str(path)]
    return await _run(context, argv, [path], 60)


@ffmpeg_run.assess
async def _run_need(context: Context) -> Need:
    return await _need(context, Effect.CONTAINED)


@media_probe.assess
async def _probe_need(context: Context) -> Need:
    return await _need(context, Effect.READ)


async def _need(context: Context, confined: Effect) -> Need:
    why = await programs.why_no_sandbox(context)
    return Need(Effect.OUTWARD, Translatable("run unconfined, because {why}", why=why)) if why else Need(confined)


async def _run(context: Context, argv: list[str], readable: Sequence[Path], timeout: float) -> Result:
    # A folder would open all that lies under it, which is more than the gate was asked.
    if wrong := next((path for path in readable if not path.is_file()), None):
        raise Problem(f"{wrong} is not a file." if wrong.exists() else f"{wrong} does not exist.")
    done = await programs.in_files(context, argv, readable=readable, timeout=timeout)
    text = "\n".join(done.lines[-LINES_SHOWN:])
    if len(done.lines) > LINES_SHOWN:
        text = f"[Only the end is shown.]\n{text}"
    if done.cut_short == "timeout":
        return Result(f"{text}\n[Stopped after {timeout:g} s, unfinished. Give a longer timeout.]", failed=True)
    # Some versions end with status 0 when they decline to overwrite.
    if done.status or "already exists. Exiting" in text:
        cure = next((cure for sign, cure in _CURES.items() if sign in text), "")
        why = f"It went over its limit of {done.cut_short}." if done.cut_short else f"Exit code {done.status}."
        return Result(f"{text}\n[{why} {cure}]" if cure else f"{text}\n[{why}]", failed=True)
    return Result(text or "Done.")
