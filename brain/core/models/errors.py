"""How a model call fails. Messages are plain text, name the cause and the cure, and never hold a key."""

from brain.core.base.errors import Problem


class ModelError(Problem):
    """A call that has failed, after any retries. Unless it is an `Outage`, waiting will not help."""


class Outage(ModelError):
    """The network or the provider is down, or throttles. The same request may succeed later.

    The message names only the cause, since the caller decides what happens next.
    """

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait  # the seconds that the provider asked for, or 0


class Filtered(ModelError):
    """The provider's content filter refused the request, and will refuse any other that holds the same text."""


class ContextOverflow(ModelError):
    """The request is longer than the model reads, so only a shorter one can succeed."""


class NeedsWorkspace(ModelError):
    """The key belongs to no workspace, and ANTHROPIC_WORKSPACE_ID names none that it may use."""
