"""Makes, in a worker, a picture that any vision model takes: upright, small, and JPEG or PNG."""

import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from brain.core.base.home import Home, conversation_folder
from brain.core.base.messages import Image
from brain.core.base.workers import Workers
from brain.toolkit.formats.images import Box, cropped, on_white, open_image, upright

if TYPE_CHECKING:
    from brain.core.tools.context import Context

LONGEST_SIDE = 1568  # providers shrink anything larger
MOST_PNG_BYTES = 1_500_000


class Picture(NamedTuple):
    image: Image
    original_size: tuple[int, int]
    size: tuple[int, int]


async def prepare_picture(
    workers: Workers, home: Home, conversation: int, source: Path, crop: Box | None = None, side: int = LONGEST_SIDE
) -> Picture:
    """`source` is a resolved path. `crop` is left, top, right and bottom, in pixels of the upright image."""
    stem = conversation_folder(home.pictures, conversation) / secrets.token_hex(8)
    return await workers.call(_shrink, source, stem, crop, side, timeout=60)


async def picture_for(context: "Context", path: Path, crop: Box | None = None, side: int = LONGEST_SIDE) -> Picture:
    """The picture as a tool returns it to the model."""
    return await prepare_picture(context.use(Workers), context.home, context.conversation.id, path, crop, side)


async def pictures_for(context: "Context", paths: Iterable[Path]) -> tuple[Image, ...]:
    return tuple([(await picture_for(context, path)).image for path in paths])


def _shrink(source: Path, stem: Path, crop: Box | None, side: int) -> Picture:
    with open_image(source) as opened:
        lossless = opened.format not in ("JPEG", "MPO", "HEIF")
        image = upright(opened)
    width, height = image.size
    image = cropped(image, crop) if crop else image
    image.thumbnail((side, side))
    flat = on_white(image)
    stem.parent.mkdir(parents=True, exist_ok=True)
    if lossless:
        flat.save(path := stem.with_suffix(".png"), compress_level=3)
        if path.stat().st_size <= MOST_PNG_BYTES:
            return Picture(Image(str(path), "image/png"), (width, height), flat.size)
        path.unlink()
    flat.save(path := stem.with_suffix(".jpg"), quality=85)
    return Picture(Image(str(path), "image/jpeg"), (width, height), flat.size)
