"""What a call would do. Tools state these facts, and the gate alone decides what follows from them."""

from dataclasses import dataclass
from enum import StrEnum


class Effect(StrEnum):
    READ = "read"
    """Reads the workspace, or an account that the owner connected."""
    CONTAINED = "contained"
    """Stays in the sandbox, or speaks to the owner."""
    FILE = "file"
    """Writes a file under files/. Every `WritePath` there is given this."""
    UNDOABLE = "undoable"
    """Changes Wolfeel's own things, has an undo, and stores any text with its origin."""
    LASTING = "lasting"
    """Changes Wolfeel's own things with no undo, or stores text that is later taken for the owner's."""
    FETCH = "fetch"
    """Opens a web address."""
    QUERY = "query"
    """Sends words to a public service to look something up."""
    LOOK = "look"
    """Reads the owner's things beyond the workspace."""
    PRIVATE = "private"
    """Changes the owner's things elsewhere. Nobody else sees it, and it has an undo."""
    OUTWARD = "outward"
    """Reaches another person or host, spends money, leaves the sandbox, or cannot be undone."""
    FORBIDDEN = "forbidden"
    """No approval can let it run. `why` is then the whole sentence that the model is told."""


class Author(StrEnum):
    """Who wrote an address, or a text that is to be kept."""

    MODEL = "model"
    OWNER = "owner"  # such as a feed that the settings list
    OUTSIDE = "outside"  # such as a link on the open page, or a reminder that was made after outside content


class Requires(StrEnum):
    """What a call counts on in the conversation that makes it."""

    NOTHING = "nothing"
    WATCHER = "watcher"  # someone who reads along, and could abort it
    LEAD = "lead"  # it starts a run that no limit on nesting would reach


@dataclass(frozen=True)
class Need:
    """One thing that a call does. The call runs unasked only if each of its needs may."""

    effect: Effect
    why: str = ""  # finishes "I would ...", in a person's words, such as "archive 3 mails"
    detail: str = ""  # Markdown for the approval card, such as a diff
    scope: str = ""  # what "always" grants, if that is more than this exact call
    scope_label: str = ""
    explains: tuple[str, ...] = ()  # arguments that `why` and `detail` convey whole, so the card leaves them out
    url: str = ""  # FETCH: the address
    words: str = ""  # QUERY: what is sent
    author: Author = Author.MODEL
    state: str = ""  # changes whenever what the call would run or send does; an approval or a grant then lapses
    repeatable: bool = True  # False where each time is a decision of its own, as with new code or a payment
    shown: bool = True  # False where no card could show what is written
    starts_work: bool = False  # it makes the model run later, unattended
    requires: Requires = Requires.NOTHING
    erases: bool = False  # it leaves no copy of what goes
    conveys: float = 0  # the bits that another host could learn from the model's choice of this call
    needless: str = ""  # what the model is told in place of a card, where the call is not worth one
    recurs: bool = True  # False where only a job would make the very same call again, as with a mail
    grants: bool = False  # approving it also allows later calls
    comes_back: bool = True  # PRIVATE: its skill may later return the call's text, and cannot tell it from others'
