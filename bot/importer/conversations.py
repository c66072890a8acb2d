"""Conversations join the journal in short transactions, each with its record, so a server can run meanwhile."""

import time
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bot.importer import files, transcript
from bot.importer.projects import uploads_of
from bot.importer.run import Run, item, record
from bot.importer.source import Unusable, checked
from bot.importer.transcript import Attached, Transcript
from brain.core.base.chats import Chat
from brain.core.base.home import Home, conversation_folder
from brain.core.base.messages import Message, Note, Part, Text
from brain.core.base.phrases import shorten
from brain.core.chat import activity, owners
from brain.core.store import conversations, history, turns
from brain.core.store.database import Tx
from brain.features.projects import projects
from brain.toolkit.journal import in_journal
from channels.terminal.seats import MAIN

_FOLDER = "brain/conversations"
MOST_MESSAGES_AT_ONCE = 2000
MOST_BYTES_AT_ONCE = 4 * 2**20
WRITER = "wolffish"
"""In place of the model's name, on every imported message."""


class _File(NamedTuple):
    name: str  # in the source
    inner: str  # in the conversation's folder here
    kind: str


class _Row(NamedTuple):
    message: Message
    at: float
    files: list[_File]


@dataclass
class _Pending:
    key: str
    uploads: str
    conversation: int  # 0 until it is here
    count: int  # of Wolffish's messages
    title: str
    kind: str
    project: str
    rows: list[_Row] = field(default_factory=list)
    files: list[_File] = field(default_factory=list)


def bring(run: Run) -> None:
    batch: dict[str, _Pending] = {}
    messages = size = 0
    entries = []
    with run.attempt(_FOLDER):
        entries = run.source.entries(_FOLDER)
    for name, _ in entries:
        with run.attempt(name):
            if not name.lower().endswith(".json"):
                raise Unusable("Not a conversation.")
            pending = _read(run, name)
            if batch.setdefault(pending.key, pending) is not pending:
                raise Unusable("A second file of the same conversation.")
            messages += len(pending.rows)
            size += (run.source.root / name).lstat().st_size
            run.count("Conversations" if pending.kind == "chat" else "Runs of jobs", new=bool(pending.rows))
        if messages >= MOST_MESSAGES_AT_ONCE or size >= MOST_BYTES_AT_ONCE:
            _finish(run, list(batch.values()))
            batch, messages, size = {}, 0, 0
    _finish(run, list(batch.values()))


def _read(run: Run, name: str) -> _Pending:
    read, mask = checked(Transcript, run.source.json(name)), run.secrets.mask
    identifier = read.id or PurePosixPath(name).stem.removeprefix("conv-")
    key = item("conversation", identifier)
    conversation, had = run.known.get(key, (0, 0))
    title = shorten(mask(read.title.strip() or next((said.content for said in read.messages), "")), 60) or "Untitled"
    kind = "job" if read.channel in ("heartbeat", "procedure") else "chat"
    project = run.projects.get(read.project, "")
    pending = _Pending(key, uploads_of("conv", identifier), conversation, len(read.messages), title, kind, project)
    at = read.created.timestamp() if read.created else (run.source.root / name).lstat().st_mtime
    for number, said in enumerate(read.messages):
        at = min(max(said.timestamp.timestamp() if said.timestamp else at, 0), time.time())
        attached = [_file(run, pending, name, attachment) for attachment in said.attachments]
        pending.files += (file for file in attached if file.name)
        if number < had:
            continue
        if said.role == "assistant":
            pending.rows += (_Row(message, at, []) for message in transcript.replies(said, number, mask))
        words = mask(said.content.strip()) if said.role == "user" else ""
        if words or attached:
            pending.rows.append(_Row(Message("user", (Text(words),) if words else ()), at, attached))
    if not pending.rows and not conversation:
        raise Unusable("Nothing was said in it.")
    return pending


def _file(run: Run, pending: _Pending, transcript_name: str, attached: Attached) -> _File:
    name = files.name_of(run, attached.path)
    try:
        if not name:
            raise Unusable("An attachment outside the workspace's files.")
        run.source.open(name).close()
    except Unusable as error:
        run.leave(f"{attached.path}, in {transcript_name}", str(error))
        return _File("", attached.path.replace("\\", "/").rpartition("/")[2], attached.type)
    return _File(name, name.removeprefix(f"{pending.uploads}/"), attached.type)


def _finish(run: Run, batch: list[_Pending]) -> None:
    here = in_journal(run.home, _store, run.home, batch) if run.for_real and batch else None
    for pending in batch:
        if pending.rows:
            run.known[pending.key] = [pending.conversation, pending.count]
        folder = conversation_folder(run.home.uploads, pending.conversation)
        is_erased = here is not None and pending.conversation not in here
        run.folders[pending.uploads] = None if is_erased else folder
        for file in dict.fromkeys(pending.files):
            if file.name == file.inner and not is_erased:  # the others come with the rest of uploads/
                with run.attempt(file.name):
                    files.copy(run, file.name, folder / file.inner, copy_for=pending.key)


def _store(tx: Tx, home: Home, batch: list[_Pending]) -> set[int]:
    """Returns the batch's conversations that the owner has not erased."""
    for pending in (pending for pending in batch if pending.rows):
        _append(tx, home, pending)
        record(tx, {pending.key: [pending.conversation, pending.count]})
    return {pending.conversation for pending in batch if conversations.find(tx, pending.conversation)}


def _append(tx: Tx, home: Home, pending: _Pending) -> None:
    """What Wolffish added since an earlier import joins that conversation, unless it has gone on here as well."""
    old = conversations.find(tx, pending.conversation)
    if not old or old.prefix or activity.is_busy(tx, old.id):
        title = f"{shorten(pending.title, 48)} (continued)" if pending.conversation else pending.title
        chat = owners.home(tx) if owners.direct_chats(tx) else Chat("terminal", MAIN)  # before the first start
        old = conversations.create(tx, chat, pending.kind, title=title, created_at=pending.rows[0].at)
        if pending.project:
            projects.bind(tx, old.id, pending.project)
    pending.conversation, outside, turn = old.id, old.outside, 0
    folder = conversation_folder(home.uploads.resolve(), old.id)
    for message, at, attached in pending.rows:
        if not turn or (message.text and message.role == "user"):
            turn = turns.add(tx, old.id, state="done", started_at=at, ended_at=at)
        if attached or message.role == "tool":
            outside = "an imported attachment" if attached else "an imported tool result"
        parts = (*message.parts, *(_note(tx, folder, file) for file in attached))
        history.add(tx, old.id, turn, Message(message.role, parts, WRITER), outside, at)
    conversations.update(tx, old.id, outside=outside, active_at=pending.rows[-1].at)


def _note(tx: Tx, folder: Path, file: _File) -> Part:
    where = f": {folder / file.inner} " if file.name else f" {file.inner}, which is gone."
    return Note(tx.mask(f"[Attached {file.kind if file.kind != 'other' else 'file'}{where}]"))
