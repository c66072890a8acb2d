"""Runs in a worker."""

import contextlib
import json
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from brain.core.base.errors import Problem
from brain.core.base.files import replacing
from brain.toolkit.formats import images

MOST_PIXELS = 150_000_000
_ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".tif", ".tiff", ".bmp", ".avif")
_TAGS = (
    Base.Make, Base.Model, Base.LensModel, Base.DateTimeOriginal, Base.OffsetTimeOriginal, Base.ExposureTime,
    Base.FNumber, Base.ISOSpeedRatings, Base.FocalLength, Base.Software, Base.Artist, Base.Copyright,
)  # fmt: skip


def describe(path: Path) -> str:
    with images.open_image(path) as image:
        exif = image.getexif()
        # Pillow itself reports a TIFF's upright size.
        turned = exif.get(Base.Orientation) in (5, 6, 7, 8) and image.format != "TIFF"
        width, height = image.size[::-1] if turned else image.size
        tags = {**exif, **exif.get_ifd(IFD.Exif)}
        facts = {
            "format": image.format,
            "width": width,
            "height": height,
            "bytes": path.stat().st_size,
            "mode": image.mode,
            "alpha": image.has_transparency_data,
            "frames": _frames(image),
            **{tag.name: str(tags[tag]).strip("\0 ")[:200] for tag in _TAGS if tag in tags},
            "location": _location(exif.get_ifd(IFD.GPSInfo)),
        }
    return json.dumps(facts, ensure_ascii=False)


def edit(path: Path, output: Path, crop: images.Box | None, turn: float, width: int, height: int, quality: int) -> str:
    if output.suffix.lower() not in _ENDINGS:
        raise Problem(f"{output.name} cannot be written. End its name with one of {', '.join(_ENDINGS)}.")
    kind = Image.registered_extensions()[output.suffix.lower()]
    with images.open_image(path) as opened:
        frames = _frames(opened)
        image = images.upright(opened)
    if frames > 1 and output == path:
        raise Problem(f"{path.name} has {frames} frames, and an edit keeps only the first. Write to another name.")
    profile = image.info.get("icc_profile")
    image = images.cropped(image, crop) if crop else image
    if turn:
        fill = "white" if image.mode == "RGB" else None
        image = image.rotate(-turn, Image.Resampling.BICUBIC, expand=True, fillcolor=fill)
    if width or height:
        scale = min(wanted / side for wanted, side in zip((width, height), image.size, strict=True) if wanted)
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        if size[0] * size[1] > MOST_PIXELS:
            raise Problem(f"{size[0]}x{size[1]} is over the limit of {MOST_PIXELS:,} pixels. Choose a smaller size.")
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    image = images.on_white(image) if kind in ("JPEG", "BMP") else image
    options: dict[str, Any] = {"compression": "tiff_lzw"} if kind == "TIFF" else {"quality": quality}
    with replacing(output) as draft:
        image.save(draft, kind, icc_profile=profile, **options)
    note = f" It holds only the first of {frames} frames." if frames > 1 else ""
    return f"Wrote {output} ({image.width}x{image.height}, {output.stat().st_size:,} bytes), without metadata.{note}"


def _frames(image: Image.Image) -> int:
    """A camera's JPEG may hold previews and depth maps, which are no frames."""
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _location(gps: dict[int, Any]) -> str | None:
    def degrees(tag: int, side: int) -> str:
        value = sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
        return f"{-value if gps.get(side) in ('S', 'W') else value:.5f}"

    # A phone without a fix writes the tags empty, or as 0/0.
    with contextlib.suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        place = f"{degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef)}, {degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef)}"
        return None if "nan" in place else place
    return None
