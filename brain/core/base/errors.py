"""Errors that are written for the person who will read them."""


class Problem(Exception):
    """A failure that its message explains, cause and cure. It is shown as it is, never as a traceback."""


def system_words(error: BaseException) -> str:
    """What the system said, with the file and without the number. Empty for any other kind of error."""
    if not (isinstance(error, OSError) and error.strerror):
        return ""
    name = error.filename.decode(errors="replace") if isinstance(error.filename, bytes) else error.filename
    return f"{error.strerror}: {name}" if name else error.strerror
