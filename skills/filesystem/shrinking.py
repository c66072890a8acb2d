"""Makes a copy of a picture, a recording or a video that is small enough for a chat."""

import asyncio
import json
import shutil
from pathlib import Path

from brain.core.base.media_types import media_type
from brain.toolkit import programs
from brain.toolkit.formats import images
from wolfeel import Context, Problem

PICTURE_SIDE = 4096
ENCODING_SECONDS = 1800
LEAST_AUDIO_RATE, LEAST_VIDEO_RATE = 8_000, 120_000  # bits a second
_SIDES = ((4_000_000, 1920), (1_200_000, 1280), (500_000, 854), (0, 640))  # the longest side that a rate can fill
# No playlist, which would name other files.
_INPUT = ("-format_whitelist", "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mp3,wav,w64,flac,aac,aiff,caf,amr", "-i")


async def send_smaller(context: Context, file: Path, caption: str, limit: int) -> str:
    kind = media_type(file).partition("/")[0]
    too_large = f"{file.name} is {_megabytes(file.stat().st_size)}, and the chat takes {_megabytes(limit)} at most."
    with context.scratch() as folder:
        target = folder / file.name
        try:
            if kind == "image":
                copy, how = await context.work(_shrink_picture, file, target)
            elif kind in ("audio", "video"):
                copy, how = await _encode(context, file, target, limit)
            else:
                raise Problem("Compress or split it, or tell the owner where it is.")
            await context.send_file(copy, caption)
        except Problem as problem:
            raise Problem(f"Nothing was sent. {too_large} {problem}") from None
        return f"{too_large} Sent {copy.name} instead: {how}, {_megabytes(copy.stat().st_size)}. The original is kept."


def _shrink_picture(file: Path, target: Path) -> tuple[Path, str]:
    with images.open_image(file) as opened:
        part = "the first frame as " if getattr(opened, "n_frames", 1) > 1 else ""
        image = images.upright(opened)
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    copy = target.with_suffix(".jpg")
    images.on_white(image).save(copy, quality=85, icc_profile=image.info.get("icc_profile"))
    return copy, f"{part}a JPEG of {image.width}x{image.height}"


async def _encode(context: Context, file: Path, target: Path, limit: int) -> tuple[Path, str]:
    if not await asyncio.to_thread(shutil.which, "ffmpeg"):
        raise Problem("It can be shrunk once the owner installs ffmpeg.")
    if why := await programs.why_no_sandbox(context):
        raise Problem(f"It is not shrunk unasked, because {why}. Use ffmpeg_run.")
    seconds, moving = await _measure(context, file)
    # The container takes its share, and the encoder may run two seconds ahead of its rate.
    rate = int(limit * 8 * 0.93 / (seconds + 2))
    if rate < (LEAST_VIDEO_RATE if moving else LEAST_AUDIO_RATE):
        raise Problem(f"At {seconds / 60:.0f} minutes it is too long to shrink that far. Split it with ffmpeg_run.")
    suffix, options, how = _video_plan(rate) if moving else _audio_plan(rate)
    copy = target.with_suffix(suffix)
    argv = ["ffmpeg", "-nostdin", "-v", "error", *_INPUT, str(file), "-map_metadata", "-1", *options.split(), str(copy)]
    done = await programs.apart(context, argv, readable=[file], scratch=copy.parent, timeout=ENCODING_SECONDS)
    if done.status:
        why = done.cut_short or " ".join(done.output.decode(errors="replace").splitlines()[-2:])
        raise Problem(f"ffmpeg could not shrink it ({why}). Split it with ffmpeg_run.")
    return copy, how


async def _measure(context: Context, file: Path) -> tuple[float, bool]:
    """Its length, and whether it has video. A song's cover is none."""
    asked = ("-select_streams", "V", "-show_entries", "format=duration:stream=index", "-of", "json")
    done = await programs.apart(context, ["ffprobe", "-v", "quiet", *asked, *_INPUT, str(file)], readable=[file])
    try:
        found = json.loads(done.output)
        return float(found["format"]["duration"]), bool(found["streams"])
    except (ValueError, KeyError):
        raise Problem("ffmpeg cannot tell its length: it is damaged, or not audio or video.") from None


def _audio_plan(rate: int) -> tuple[str, str, str]:
    rate = min(rate, 160_000)
    if rate >= 64_000:
        return ".m4a", f"-vn -sn -ac 2 -ar 44100 -c:a aac -b:a {rate}", f"AAC at {rate // 1000} kbit/s"
    rate = rate * 9 // 10  # Ogg's pages weigh more at low rates
    return ".ogg", f"-vn -ac 1 -c:a libopus -vbr off -b:a {rate}", f"mono Opus at {rate // 1000} kbit/s"


def _video_plan(rate: int) -> tuple[str, str, str]:
    sound = min(128_000, rate // 4)
    rate = min(rate - sound, 8_000_000)
    side = next(side for least, side in _SIDES if rate >= least)
    scale = f"scale='min({side},iw)':'min({side},ih)':force_original_aspect_ratio=decrease:force_divisible_by=2"
    options = (
        f"-vf {scale} -c:v libx264 -preset veryfast -crf 23 -maxrate {rate} -bufsize {rate * 2} -pix_fmt yuv420p "
        f"-sn -c:a aac -ac 2 -ar 44100 -b:a {sound} -movflags +faststart"
    )
    return ".mp4", options, f"H.264 of up to {side} pixels and {rate // 1000} kbit/s"


def _megabytes(size: int) -> str:
    return f"{size / 2**20:.1f} MB"
