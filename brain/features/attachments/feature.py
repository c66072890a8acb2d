"""A file comes with its message: whole if it is small, or else its outline and beginning."""

import asyncio
import os
import time
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from brain.core.base.messages import Note
from brain.core.base.settings import Settings
from brain.core.chat import received
from brain.core.chat.attachments import Reader, Reading, Upload
from brain.core.chat.channel import MediaKind
from brain.core.feature import Feature
from brain.core.models.size import is_small
from brain.core.store import conversations
from brain.core.store.conversations import Conversation
from brain.core.store.database import Journal, Tx
from brain.core.store.turns import Call
from brain.core.tools.context import Contexts
from brain.core.tools.proposal import explain
from brain.core.turns.choice import model_of
from brain.features.attachments.excerpts import Excerpt, excerpts
from brain.features.attachments.file import AttachedFile

SECONDS = 8  # for all the files of a message
LEAST_SECONDS = 2  # for each of them
MOST_CHARACTERS = 12_000
LEAST_CHARACTERS = 400


class AttachedFiles(Feature):
    def __init__(self, journal: Journal, settings: Settings, contexts: Contexts) -> None:
        self._journal, self._settings, self._contexts = journal, settings, contexts

    def attachment_readers(self) -> Mapping[MediaKind, Reader]:
        return {"document": self._read}

    async def _read(self, upload: Upload) -> Reading:
        conversation, room, small = await self._journal.step(self._share, upload)
        # The reading is no call of the model's, so it has no row. The number keeps its scratch files apart.
        blank: dict[str, Any] = {field.name: "" for field in fields(Call)}
        call = replace(Call(**blank), id=time.time_ns(), turn=0, answers="[]", created_at=self._journal.clock.now())
        context = self._contexts.for_call(conversation, call, room)
        path = min(os.path.relpath(upload.path, context.paths.start), str(upload.path), key=len)
        file = AttachedFile(context, upload.path, path, room, upload.message.text, small)
        excerpt = await _best(file, max(SECONDS / max(len(upload.message.attachments), 1), LEAST_SECONDS))
        plain = upload.as_file()
        lines = [upload.label, f"[In tools and commands, use this short path for it: {path} ]"]
        lines += [conversations.labelled(excerpt.text, plain.outside)] if excerpt.text else []
        return replace(plain, parts=(Note("\n".join([*lines, f"[{excerpt.ending}]"])), *excerpt.images))

    def _share(self, tx: Tx, upload: Upload) -> tuple[Conversation, int, bool]:
        """About an eighth of the model's window, in characters, is shared among the files that come together."""
        messages = [held.message for held in received.waiting(tx, upload.message.chat, "held")]
        sources = [source for message in messages for source in (message, message.quote) if source]
        count = sum(attachment.kind == "document" for source in sources for attachment in source.attachments)
        conversation = conversations.get(tx, upload.conversation)
        model = model_of(tx, self._settings, conversation)
        room = min(model.context_tokens // 2, MOST_CHARACTERS)
        return conversation, max(room // max(count, 1), LEAST_CHARACTERS), is_small(self._settings, model)


async def _best(file: AttachedFile, seconds: float) -> Excerpt:
    """The fullest excerpt that is ready in time, or else the reason why there is none."""
    best = None
    try:
        async with asyncio.timeout(seconds):
            async for excerpt in excerpts(file):
                best = excerpt
    except TimeoutError:
        cure = f" To read it, {file.spelled(file.tool)}" if file.tool else ""
        return best or Excerpt("", f"It is not shown here, because it takes long to read.{cure}")
    except Exception as error:
        why = file.context.secrets.mask(explain(error)).replace(str(file.real_path), file.path)
        return best or Excerpt("", f"It is not shown here. {why[:500]}")
    return best or Excerpt("", "It is not shown here.")
