"""Downloads a model once. This runs in a worker."""

import errno
import os
import shutil
from pathlib import Path

from brain.core.base.downloads import Download, alone_in, begun, hub_files
from brain.core.base.errors import Problem
from brain.core.base.home import write_atomically
from brain.core.base.worker import progress
from brain.core.models.local.runtime import Converting
from brain.core.models.local_choices import GB, Choice

# The journal must still be writable afterwards.
SPARE_GB = 1.5


def fetch(choice: Choice, models: Path) -> None:
    folder = choice.folder(models)
    try:
        with alone_in(folder, lambda: progress(Download(choice.repository, 0, 0))):
            if not choice.weights(models):
                file = _downloaded(choice, folder) if choice.file else _converted(choice, folder)
                write_atomically(folder / "ready", str(file))
    except OSError as error:
        cause = error.strerror or os.strerror(errno.ENOSPC)  # numpy reports a short write without a cause
        raise Problem(f"{choice.name} could not be set up in {models} ({cause}). Check the space there.") from None


def _download(choice: Choice, names: tuple[str, ...], folder: Path) -> Path:
    def report(download: Download) -> None:
        if download.total and not download.done:
            converted = 0 if choice.file else download.total // 3
            needed = (download.total + converted - begun(folder)) / GB + SPARE_GB
            free = shutil.disk_usage(folder).free / GB
            if needed > free:
                raise Problem(f"it needs {needed:.1f} GB on the disk, and {free:.1f} are free. Free some space.")
        progress(download)

    return hub_files(choice.repository, names, folder, report)


def _downloaded(choice: Choice, folder: Path) -> Path:
    source = _download(choice, (choice.file,), folder)
    if files := sorted(file for file in source.rglob("*.gguf") if "mmproj" not in file.name):
        return files[0].relative_to(source)
    raise Problem(
        f"{choice.repository} has no GGUF file of that precision. "
        "Choose a repository whose name ends in -GGUF, or name the file, as in local/owner/name/file.gguf."
    )


def _converted(choice: Choice, folder: Path) -> Path:
    from brain.core.models.local.convert import FILES, WEIGHTS, convert

    source, target = _download(choice, FILES, folder), Path("model.gguf")
    convert(source, source / "draft", lambda: progress(Converting(choice.repository)))
    (source / "draft").replace(source / target)
    for file in source.glob(WEIGHTS):  # three times the size of what was made from them
        file.unlink()
    return target
