"""The offer of a model that runs inside Wolfeel, and so needs no account."""

import asyncio

from brain.core.base.downloads import Download, show_in_terminal
from brain.core.base.errors import Problem
from brain.core.models import local_choices
from brain.core.models.local import runtime
from brain.core.models.local_choices import Choice
from channels.setup.guide import Guide, ask, say, warn

LABEL = "A model inside Wolfeel: private, free and with no account, but slower and weaker"


def fits() -> bool:
    try:
        return bool(local_choices.fitting())
    except Problem:
        return False


def choose(guide: Guide, name: str = "") -> str:
    """Has the model of that name downloaded, or offers each that fits until one is. Returns it for MODEL_NAME."""
    if name:
        return _fetched(guide, local_choices.named(name))
    for choice in local_choices.fitting():
        size = "it is already here" if choice.weights(guide.home.models) else f"{choice.download_gb} GB to download"
        if ask(f"Use {choice.name} ({size}; yes or no)", "yes").lower().startswith("y"):
            try:
                return _fetched(guide, choice)
            except Problem as problem:
                warn(str(problem))
    raise Problem("No other model fits this machine.")


def _fetched(guide: Guide, choice: Choice) -> str:
    converting = False

    def show(progress: runtime.Progress) -> None:
        nonlocal converting
        if isinstance(progress, Download):
            show_in_terminal(progress)
        elif not converting:
            converting = True
            say("Preparing it for this machine. This happens once.")

    asyncio.run(runtime.fetch(choice, guide.home.models, show))
    if converting:
        say("So small a model does simple errands, and often errs. `wolfeel setup` changes it later.")
    return f"local/{choice.name}"
