"""Opens images as a viewer shows them or a document takes them. Only the worker that calls these imports Pillow."""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.core.base.paths import Paths
from brain.toolkit.formats.files import open_file
from brain.toolkit.formats.kinds import kind_of, wrong_kind

if TYPE_CHECKING:
    import PIL.Image

UNREAD = "[Warning: "  # begins the note on writing that could not be recognised
Box = tuple[int, int, int, int]
# By name, because Pillow hands some other formats to programs such as Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF", "ICO", "PPM")
LONGEST_EMBEDDED = 2400  # pixels
Embedded = tuple[bytes, int, int]  # JPEG or PNG, which every format takes, with its width and height


@contextlib.contextmanager
def open_image(source: Path) -> Iterator["PIL.Image.Image"]:
    with open_resolved(source) as file:
        if (kind := kind_of(file)) not in ("image", "binary", "text", "empty"):
            raise wrong_kind(source, kind)
        with decode_image(file) as image:
            yield image


@contextlib.contextmanager
def decode_image(file: BinaryIO) -> Iterator["PIL.Image.Image"]:
    """Reads only the header. `upright` gives the pixels."""
    import pi_heif  # type: ignore[import-untyped]
    import PIL.Image

    pi_heif.register_heif_opener()
    try:
        with PIL.Image.open(file, formats=_FORMATS) as image:
            yield image
    except PIL.Image.DecompressionBombError:
        raise Problem("The image has too many pixels (over 178 million). Send a smaller copy.") from None
    except (OSError, EOFError, SyntaxError, ValueError, RuntimeError):
        raise Problem("It is not an image that I can open, or it is cut short. Send it as JPEG or PNG.") from None


def upright(image: "PIL.Image.Image") -> "PIL.Image.Image":
    """As a viewer shows it, in RGB or RGBA. Of the metadata, only a colour profile that still applies is left."""
    import PIL.ImageOps

    PIL.ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
    if image.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        image = image.convert("I").point(lambda value: value / 256)
    plain = image.convert("RGBA" if image.has_transparency_data else "RGB")
    plain.info = {"icc_profile": profile} if profile else {}
    return plain


def cropped(image: "PIL.Image.Image", crop: Box) -> "PIL.Image.Image":
    width, height = image.size
    left, top, right, bottom = max(crop[0], 0), max(crop[1], 0), min(crop[2], width), min(crop[3], height)
    if left >= right or top >= bottom:
        raise Problem(f"The crop lies outside the image, which is {width} by {height} pixels.")
    return image.crop((left, top, right, bottom))


def on_white(image: "PIL.Image.Image") -> "PIL.Image.Image":
    import PIL.Image

    if image.mode != "RGBA":
        return image
    return PIL.Image.alpha_composite(PIL.Image.new("RGBA", image.size, "white"), image).convert("RGB")


def named_picture(paths: Paths, base: Path, written: str) -> Embedded:
    """One that a document's content names. Only the workspace is open to these, since the gate does not see them."""
    if re.match(r"(?!file:)[a-z][a-z0-9+.-]*:|//", written, re.IGNORECASE):
        raise Problem(f"The image {written[:80]} is not fetched. Save it in the files folder, and name its path.")
    written = written.removeprefix("file://")
    path = paths.resolve(written if base == paths.start else base / written)
    if not paths.in_workspace(path):
        raise Problem(f"The image {written} is outside the workspace. Copy it to the files folder first.")
    with open_file(path) as file:
        return embeddable(file, written)


def embeddable(file: BinaryIO, name: str) -> Embedded:
    """Upright, and without the camera's data."""
    try:
        with decode_image(file) as opened:
            photo, image = opened.format in ("JPEG", "MPO", "HEIF"), upright(opened)
    except Problem as problem:
        raise Problem(f"{name} cannot be used. {problem}") from None
    image.thumbnail((LONGEST_EMBEDDED, LONGEST_EMBEDDED))
    image.save(out := io.BytesIO(), "JPEG" if photo and image.mode == "RGB" else "PNG", quality=90, compress_level=3)
    return out.getvalue(), image.width, image.height
