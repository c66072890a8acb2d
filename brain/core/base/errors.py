"""Errors that are written for the person who will read them."""

TYPE_CHECKING = False  # The sandbox's supervisor imports this for every command, and typing and pathlib are slow.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path


class Problem(Exception):
    """A failure that its message explains, cause and cure. It is shown as it is, never as a traceback."""


def system_words(error: BaseException) -> str:
    """What the system said, with the file and without the number. Empty for any other kind of error."""
    if not (isinstance(error, OSError) and error.strerror):
        return ""
    name = error.filename.decode(errors="replace") if isinstance(error.filename, bytes) else error.filename
    return f"{error.strerror}: {name}" if name else error.strerror


class NamesFiles(Problem):
    """An error that names files which the call did not. A name is text too, and has its file's origin."""

    def __init__(self, why: str, named: "Sequence[Path]") -> None:
        super().__init__(why)
        self.named = list(named)
