"""The images that a document's content names."""

import io
import re
from pathlib import Path
from typing import BinaryIO

from brain.core.base.errors import Problem
from brain.core.base.paths import Paths
from brain.toolkit.formats.files import open_file
from brain.toolkit.formats.images import decode_image, upright

LONGEST_SIDE = 2400
Embedded = tuple[bytes, int, int]  # JPEG or PNG, which every format takes, with its width and height


def named_picture(paths: Paths, base: Path, written: str) -> Embedded:
    """Only the workspace is open to these, since the gate does not see them."""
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
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(out := io.BytesIO(), "JPEG" if photo and image.mode == "RGB" else "PNG", quality=90, compress_level=3)
    return out.getvalue(), image.width, image.height
