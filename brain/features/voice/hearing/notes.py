"""A voice note becomes typed text, and the chat sees what was heard."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from brain.core.base.errors import Problem
from brain.core.base.home import write_atomically
from brain.core.base.phrases import code, phrase, shorten
from brain.core.chat import outbox
from brain.core.chat.attachments import Upload
from brain.core.store.database import Tx
from brain.core.turns.router import Reading
from brain.features.voice.hearing import progress
from brain.features.voice.hearing.listener import Listener
from brain.features.voice.hearing.options import BRIEF_SECONDS

if TYPE_CHECKING:
    from brain.core.brain import Brain

LONGEST_ECHO = 3000
USUAL_LANGUAGE = "hearing.language"  # of the owner's last note that was long enough to tell


def warm_up(brain: "Brain") -> None:
    with contextlib.suppress(Problem):  # A wrong setting is reported by `read`, once the audio is safe.
        brain.tasks.start(brain.service(Listener).warm_up())


async def read(brain: "Brain", upload: Upload) -> Reading:
    chat, workspace = upload.message.chat, brain.home.workspace

    async def say(text: str) -> None:
        slot = f"hearing:{upload.path.name}"
        await brain.journal.step(lambda tx: outbox.update(tx, chat, slot, text, conversation=upload.conversation))

    own_words = not upload.message.forwarded_from
    usual = await brain.journal.step(Tx.recall, USUAL_LANGUAGE) if own_words else ""
    try:
        listener = brain.service(Listener)
        async with progress.shown(say, edits=listener.can_edit(chat)) as on_progress:
            heard = await listener.transcribe(upload.path, on_progress, usual=usual)
    except Problem as problem:
        kept = code(str(upload.path.relative_to(workspace)))
        notice = phrase("I could not transcribe that. {why} The audio is kept as {path}.", why=problem, path=kept)
        return Reading(notice=notice)
    if not heard.text:
        return Reading(notice=phrase("I heard no speech in that."))
    if own_words and heard.seconds > BRIEF_SECONDS and heard.language != usual:
        await brain.journal.step(Tx.remember, USUAL_LANGUAGE, heard.language)
    lines = [phrase("🎙 {words}", words=shorten(heard.text, LONGEST_ECHO))]
    if len(heard.text) > LONGEST_ECHO:
        whole = upload.path.with_name(f"{upload.path.name}.txt")
        await asyncio.to_thread(write_atomically, whole, heard.text + "\n")
        lines.append(phrase("The whole transcript is in {path}.", path=code(str(whole.relative_to(workspace)))))
    if heard.damaged:
        lines.append(phrase("Part of the audio is damaged, so some words may be missing."))
    return Reading(speech=heard.text, notice="\n\n".join(lines))
