"""What a path turns out to be, and what to try when it is not what the model thought."""

import asyncio
import contextlib
import difflib
from pathlib import Path

from brain.core.base.errors import NamesFiles
from brain.core.base.files import list_resolved, open_resolved
from brain.core.base.home import conversation_folder
from brain.toolkit.formats.decoding import BLOCK
from brain.toolkit.formats.kinds import TEXTS, kind_at
from wolfeel import Context, Problem

MOST_COMPARED = 5000


async def sample_of(context: Context, path: Path) -> bytes:
    """The file's first block. Raises unless it is a regular file."""
    return await asyncio.to_thread(_sample, context, path)


def _sample(context: Context, path: Path) -> bytes:
    require(context, path)
    if path.is_dir():
        raise Problem(f"{path} is a folder. Name a file in it; file_read lists them.")
    with open_resolved(path) as file:
        return file.read(BLOCK)


async def contacts_in(context: Context, path: Path, room: int) -> str:
    """A vCard as a phone shows it, since its own lines may be encoded. Empty for any other file."""
    if path.suffix.lower() not in (".vcf", ".vcard") or b"VCARD" not in (await sample_of(context, path))[:99].upper():
        return ""
    text: str = await context.work("brain.toolkit.formats.vcard:read", path)
    shown = text if len(text) <= room else text[: text.rfind("\n\n", 0, room) + 1]
    more = "More follow: document_read pages through them, and sql_query searches. " if shown != text else ""
    return f"{shown}\n[{more}offset=1 gives the file's own lines.]"


async def binary_kind(context: Context, path: Path) -> str:
    return "binary" if (kind := await context.work(kind_at, path)) in TEXTS else kind


def require(context: Context, path: Path) -> None:
    if not path.exists():
        near = _near_names(context, path)
        cure = f"Near names: {' , '.join(near)}" if near else f"Relative paths start in {context.paths.start}"
        raise NamesFiles(f"{path} does not exist. {cure}", [Path(name) for name in near])


def _near_names(context: Context, path: Path) -> list[str]:
    paths = context.paths
    parent = next(folder for folder in path.parents if folder.is_dir())
    missing = path.relative_to(parent)
    uploads = conversation_folder(context.home.uploads, context.conversation.id).resolve()
    searches = [(uploads, Path(path.name)), (paths.start, Path(path.name))]
    # Outside the workspace, an approval reaches no further than the file's own folder.
    if paths.in_workspace(parent) or (parent == path.parent and paths.to_read(path).scope.endswith("/")):
        searches.insert(0, (parent, missing))
    near = []
    for folder, (name, *rest) in ((folder, sought.parts) for folder, sought in searches):
        with contextlib.suppress(OSError):
            near += [folder.joinpath(found, *rest) for found in _similar(name, folder)]
    return list(dict.fromkeys(str(found) for found in near if not paths.is_private(found)))[:5]


def _similar(name: str, folder: Path) -> list[str]:
    names, name = {entry.casefold(): entry for entry, _ in list_resolved(folder)}, name.casefold()
    # An upload's name has a number in front, and _ for spaces.
    ending = [other for other in names if other.endswith(name.replace(" ", "_"))]
    return [names[other] for other in ending[:3] + difflib.get_close_matches(name, list(names)[:MOST_COMPARED], 3, 0.7)]
