"""A voice note becomes typed text, and the chat sees what was heard."""

import asyncio
import contextlib

from brain.core.base.errors import Problem
from brain.core.base.home import Home, write_atomically
from brain.core.base.parts import Parts
from brain.core.base.phrases import code, phrase, shorten
from brain.core.base.tasks import Tasks
from brain.core.chat import outbox
from brain.core.chat.attachments import Reading, Upload
from brain.core.store.database import Journal, Tx
from brain.features.voice.hearing import progress
from brain.features.voice.hearing.listener import Listener
from brain.features.voice.hearing.options import BRIEF_SECONDS

LONGEST_ECHO = 3000
USUAL_LANGUAGE = "hearing.language"  # of the owner's last note that was long enough to tell


class NoteReader:
    def __init__(self, home: Home, journal: Journal, tasks: Tasks, parts: Parts) -> None:
        """The listener is built for the first note, so that a wrong setting of its own stops nothing else."""
        self._home, self._journal, self._tasks, self._parts = home, journal, tasks, parts

    def warm_up(self) -> None:
        with contextlib.suppress(Problem):  # A wrong setting is reported by `read`, once the audio is safe.
            self._tasks.start(self._parts.get(Listener).warm_up())

    async def read(self, upload: Upload) -> Reading:
        chat, workspace = upload.message.chat, self._home.workspace

        async def say(text: str) -> None:
            slot = f"hearing:{upload.path.name}"
            await self._journal.step(lambda tx: outbox.update(tx, chat, slot, text, conversation=upload.conversation))

        own_words = not upload.message.forwarded_from
        usual = await self._journal.step(Tx.recall, USUAL_LANGUAGE) if own_words else ""
        try:
            listener = self._parts.get(Listener)
            async with progress.shown(say, edits=listener.can_edit(chat)) as on_progress:
                heard = await listener.transcribe(upload.path, on_progress, usual=usual)
        except Problem as problem:
            kept = code(str(upload.path.relative_to(workspace)))
            notice = phrase("I could not transcribe that. {why} The audio is kept as {path}.", why=problem, path=kept)
            return Reading(notice=notice)
        if not heard.text:
            return Reading(notice=phrase("I heard no speech in that."))
        if own_words and heard.seconds > BRIEF_SECONDS and heard.language != usual:
            await self._journal.step(Tx.remember, USUAL_LANGUAGE, heard.language)
        lines = [phrase("🎙 {words}", words=shorten(heard.text, LONGEST_ECHO))]
        if len(heard.text) > LONGEST_ECHO:
            whole = upload.path.with_name(f"{upload.path.name}.txt")
            await asyncio.to_thread(write_atomically, whole, heard.text + "\n")
            lines.append(phrase("The whole transcript is in {path}.", path=code(str(whole.relative_to(workspace)))))
        if heard.damaged:
            lines.append(phrase("Part of the audio is damaged, so some words may be missing."))
        return Reading(speech=heard.text, notice="\n\n".join(lines))
