import asyncio
import base64
import time
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from brain.core.base.files import open_resolved
from brain.core.base.phrases import duration, shorten
from brain.features.video import rows as videos
from brain.features.video.renders import KEY, MODEL, Renders
from brain.toolkit.services.api import Json, listing
from wolfeel import Context, Effect, Need, Problem, ReadPath, tool

LARGEST_FRAME = 20 * 2**20
FORMATS = {b"\xff\xd8\xff": "jpeg", b"\x89PN": "png", b"RIF": "webp"}


@tool(Effect.OUTWARD, secrets="keep", settings=[KEY.name])
async def video_generate(
    context: Context,
    prompt: Annotated[str, Field(min_length=1, max_length=7000)],
    seconds: Annotated[int, Field(ge=4, le=15)] = 6,
    ratio: Literal["21:9", "16:9", "4:3", "1:1", "3:4", "9:16"] = "16:9",
    resolution: Literal["768P", "2K"] = "768P",
    first_frame: ReadPath | None = None,
    last_frame: ReadPath | None = None,
) -> str:
    """Order a video, which costs money. It takes minutes, and reaches this chat by itself."""
    frames = {"first_frame": first_frame, "last_frame": last_frame}
    pictures = [await asyncio.to_thread(_frame, role, file) for role, file in frames.items() if file]
    body = {
        "model": context.settings[MODEL],
        "content": [{"type": "text", "text": prompt}, *pictures],
        "duration": seconds,
        "resolution": resolution,
        "ratio": "adaptive" if pictures else ratio,
    }
    video = await context.use(Renders).order(context.conversation.id, prompt, body)
    return f"Video {video} is being made, and will be sent to this chat. Do not wait for it."


@video_generate.assess
def _needs(seconds: int, resolution: str, first_frame: Path | None, last_frame: Path | None) -> Need:
    # The daily budget does not see this spending, so no grant may stand in for the owner.
    what = "this and the pictures" if first_frame or last_frame else "this"
    why = f"send {what} to MiniMax, which charges for {seconds} s of video at {resolution}"
    return Need(Effect.OUTWARD, why, explains=("seconds", "resolution"), repeatable=False)


def _frame(role: str, file: Path) -> Json:
    with open_resolved(file) as opened:
        data = opened.read(LARGEST_FRAME + 1)
    if data[:3] not in FORMATS or len(data) > LARGEST_FRAME:
        raise Problem(f"{file.name} must be a JPEG, PNG or WebP of at most {LARGEST_FRAME // 2**20} MB.")
    url = f"data:image/{FORMATS[data[:3]]};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}, "role": role}


@tool(Effect.READ, outside="the video service", secrets="keep", settings=[KEY.name])
async def video_status(context: Context) -> str:
    """List the latest videos: being made, done (with the file) or failed (with the reason)."""
    rows = await context.journal.step(videos.latest, 10)
    lines = [
        f"Video {row.id}, ordered {duration(time.time() - row.started_at)} ago "
        f"({shorten(row.prompt, 60)}): {row.state}. {row.note}"
        for row in rows
    ]
    return listing(lines, empty="No video has been ordered.")


@tool(Effect.CONTAINED, secrets="keep", settings=[KEY.name])
async def video_cancel(context: Context, video: int) -> str:
    """Cancel a video that still waits in the service's queue."""
    row = await context.journal.step(videos.rendering, video)
    if not row:
        raise Problem(f"Video {video} is not being made. video_status lists them.")
    if not await context.use(Renders).cancel(row):
        raise Problem(f"MiniMax has begun video {video}, so it cannot be cancelled. It will be sent when it is ready.")
    return f"Video {video} is cancelled."
