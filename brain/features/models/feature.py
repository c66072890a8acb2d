"""Choosing the model, and downloading one that runs inside Wolfeel."""

import asyncio
import time
from typing import TYPE_CHECKING

from brain.core.base.home import Home
from brain.core.base.phrases import code, phrase
from brain.core.base.tasks import Tasks
from brain.core.chat import outbox
from brain.core.chat.channel import Edits
from brain.core.chat.channels import Channels
from brain.core.feature import Feature
from brain.core.models.providers import BUILT_IN
from brain.core.store.database import Journal
from brain.core.turns.loop import Step
from brain.features.models.commands import cloud, local, model
from brain.features.models.thinking import on_called, think

if TYPE_CHECKING:
    from brain.core.models.local.runtime import Progress

EDIT_SECONDS = 5
# Where a message cannot be edited, each report is a new one.
RESEND_SECONDS = 60


class ModelChoice(Feature):
    commands = (model, local, cloud, think)
    model_called = staticmethod(on_called)

    def __init__(self, home: Home, journal: Journal, tasks: Tasks, channels: Channels) -> None:
        self._home, self._journal, self._tasks, self._channels = home, journal, tasks, channels

    async def prepare_step(self, step: Step) -> None:
        """The built-in model is downloaded when a turn first needs it, and that chat sees the progress."""
        if step.model.provider is not BUILT_IN:
            return
        from brain.core.models.local.runtime import obtain

        chat, slot = step.conversation.chat, f"local_model:{step.turn.id}"
        edits = isinstance(self._channels.get(chat.channel), Edits)
        stage: object = None
        said_at, saying = 0.0, []

        def say(text: str) -> None:
            saying.append(self._tasks.start(self._journal.step(outbox.update, chat, slot, text)))

        def show(progress: "Progress") -> None:
            nonlocal stage, said_at
            due = time.monotonic() - said_at > (EDIT_SECONDS if edits else RESEND_SECONDS)
            now_at = (type(progress), progress[0])  # what is being done, and to which model
            if (text := _describe(progress)) and (due or now_at != stage):
                stage, said_at = now_at, time.monotonic()
                say(text)

        choice = await obtain(step.model.id, self._home.models, show)
        if saying:
            say(phrase("{model} is ready. Its first answer takes longest.", model=code(choice.name)))
            await asyncio.gather(*saying)


def _describe(progress: "Progress") -> str:
    from brain.core.models.local.runtime import Converting, Skipped

    if isinstance(progress, Skipped):
        return phrase("{model} could not be downloaded, so I am trying the next.", model=code(progress.name))
    name = code(progress.repository)
    if isinstance(progress, Converting):
        return phrase("Preparing {model} for this machine. This happens once.", model=name)
    if not progress.total:
        return ""
    done, total = progress.done // 10**6, progress.total // 10**6
    return phrase("Downloading {model}: {done} of {total} MB. This happens once.", model=name, done=done, total=total)
