import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field

from brain.core.base.phrases import code, phrase, shorten
from brain.core.base.settings import owner_zone
from brain.core.base.translatable import Translatable
from brain.toolkit.services.wording import joined
from skills.mail import tidying
from skills.mail.accounts import CONNECTED, Account, all_accounts, locate, sending_account
from skills.mail.backend import Draft, Mark, NotSent, Query
from wolfeel import Context, Effect, Need, Problem, ReadPath, Result, WritePath, tool

T = TypeVar("T")
NOTE_ROOM = 300
SEND_SECONDS = 420  # longer than the connection's own limits, which say more
Number = Annotated[int, Field(ge=1)]
Offset = Annotated[int, Field(ge=0)]
Text = Annotated[str, Field(max_length=500)]
Day = Annotated[date | None, BeforeValidator(lambda value: value or None)]
Many = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Ids = Annotated[Many, Field(min_length=1, max_length=100)]
Body = Annotated[str, Field(max_length=200_000, description="Plain text")]
Answered = Annotated[str, Field(description="The id of the message to answer")]
Sender = Annotated[str, Field(description="The address that sends new mail, if there are several")]
WHOLE_MAIL = ("body", "to", "subject", "cc", "bcc", "attachments", "reply_to", "reply_all", "account")


async def _work(context: Context, function: str, *args: object, timeout: float = 120) -> Any:
    return await context.work(f"skills.mail.{function}", *args, timeout=timeout)


def _view(context: Context, offset: int) -> tuple[object, ...]:
    return owner_zone(context.settings), offset, context.output_limit - NOTE_ROOM


@tool(Effect.READ, outside="mail", remote=True, secrets="keep", settings=CONNECTED)
async def mail_search(
    context: Context,
    query: Text = "",
    sender: Text = "",
    to: Text = "",
    subject: Text = "",
    since: Day = None,
    before: Day = None,
    unread: bool = False,
    flagged: bool = False,
    folder: str = "",
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
) -> Result:
    """List mail, newest first. query is plain words or "a phrase", with no operators. A search for text covers every
    folder but spam and trash, and any other the inbox; folder may be a name, inbox, sent or all."""
    wanted = Query(
        zone=owner_zone(context.settings),
        words=query,
        sender=sender,
        to=to,
        subject=subject,
        since=since,
        before=before,
        unread=unread,
        flagged=flagged,
        folder=folder,
        limit=limit,
    )
    text, has_own = await _work(context, "work:search", all_accounts(context), wanted, context.output_limit - NOTE_ROOM)
    return Result(text, echoes=has_own)


@tool(Effect.READ, outside="mail", remote=True, secrets="keep", settings=CONNECTED)
async def mail_read(context: Context, id: str, offset: Offset = 0) -> Result:
    """Read a message, and list its attachments. It stays unread."""
    text, has_own = await _work(context, "work:read", *locate(context, id), *_view(context, offset))
    return Result(text, echoes=has_own)


@tool(Effect.CONTAINED, outside="mail", secrets="keep", settings=CONNECTED)
async def mail_save_attachment(context: Context, id: str, path: WritePath, attachment: Number = 1) -> Any:
    """Save a message's attachment, by its number, as a new file."""
    return await _work(context, "work:save", *locate(context, id), attachment, path)


@tool(Effect.PRIVATE, does="archive mail", cues=["archiv"], secrets="keep", settings=CONNECTED)
async def mail_archive(context: Context, ids: Ids) -> Result:
    """Move messages to the archive. Nothing is deleted."""
    return await tidying.apply(context, ids, "archive")


@mail_archive.assess
async def _archiving(context: Context, ids: list[str]) -> Need:
    return await tidying.need(context, ids, "archive")


@tool(Effect.PRIVATE, does="move mail to the bin", cues=["trash"], secrets="keep", settings=CONNECTED)
async def mail_trash(context: Context, ids: Ids) -> Result:
    """Move messages to the bin."""
    return await tidying.apply(context, ids, "trash")


@mail_trash.assess
async def _binning(context: Context, ids: list[str]) -> Need:
    return await tidying.need(context, ids, "trash")


@tool(Effect.PRIVATE, does="mark and flag mail", cues=["flag"], secrets="keep", settings=CONNECTED)
async def mail_mark(context: Context, ids: Ids, mark: Mark) -> Result:
    """Mark messages as read or unread, or set or clear their flag (star)."""
    return await tidying.apply(context, ids, mark)


@mail_mark.assess
async def _marking(context: Context, ids: list[str], mark: Mark) -> Need:
    return await tidying.need(context, ids, mark)


def _takes_a_mail(function: Callable[[Context, Account, Draft], Awaitable[T]]) -> Callable[..., Awaitable[T]]:
    """Gives a function the parameters that drafting and sending share, and calls it with the mail they describe."""

    async def with_parameters(
        context: Context,
        body: Body,
        to: Many | None = None,
        subject: Text = "",
        cc: Many | None = None,
        bcc: Many | None = None,
        attachments: list[ReadPath] | None = None,
        reply_to: Answered = "",
        reply_all: bool = False,
        account: Sender = "",
    ) -> T:
        mailbox, answers = locate(context, reply_to) if reply_to else (sending_account(context, account), "")
        draft = Draft(
            to=to or [],
            cc=cc or [],
            bcc=bcc or [],
            subject=subject,
            body=body,
            attachments=attachments or [],
            answers=answers,
            reply_all=reply_all,
        )
        return await function(context, mailbox, draft)

    with_parameters.__name__, with_parameters.__doc__ = function.__name__, function.__doc__
    return with_parameters


@tool(Effect.PRIVATE, does="save drafts of mail", cues=["draft"], secrets="keep", settings=CONNECTED)
@_takes_a_mail
async def mail_draft(context: Context, mailbox: Account, draft: Draft) -> Result:
    """Save a new mail or a reply in the Drafts folder, without sending it."""
    zone = owner_zone(context.settings)
    done = await _work(context, "work:keep_draft", mailbox, replace(draft, unsent=True), context.secrets.forms(), zone)
    undo = tidying.undo_of(mailbox, done) or None
    return Result(f"Saved in {done.folder}. Nothing was sent.", notice=phrase("Saved a draft"), undo=undo)


@mail_draft.assess
@_takes_a_mail
async def _drafting(context: Context, mailbox: Account, draft: Draft) -> Need:
    _, detail, _ = await _card(context, mailbox, replace(draft, unsent=True))
    # A search may return the draft, but says then that it is the account's own.
    return Need(Effect.PRIVATE, "save this draft, and not send it", detail, explains=WHOLE_MAIL, comes_back=False)


for _each in (mail_archive, mail_trash, mail_mark, mail_draft):
    _each.undo(tidying.take_back)


@tool(Effect.OUTWARD, secrets="keep", settings=CONNECTED)
@_takes_a_mail
async def mail_send(context: Context, mailbox: Account, draft: Draft) -> Result:
    """Send a new mail, or a reply in its thread. The user approves it first."""
    unsure, zone = _unsure_mark(context, draft), owner_zone(context.settings)
    unsure.parent.mkdir(parents=True, exist_ok=True)
    unsure.touch()
    try:
        sent = await _work(context, "work:send", mailbox, draft, context.secrets.forms(), zone, timeout=SEND_SECONDS)
    except NotSent as problem:
        unsure.unlink(missing_ok=True)
        raise Problem(f"Nothing was sent. {problem}") from None
    except Problem as problem:
        raise Problem(
            f"The server did not confirm the mail, so it may or may not have been sent ({problem}). Do not send it "
            "again: tell the owner, who can check the Sent folder or ask the recipient."
        ) from None
    unsure.unlink(missing_ok=True)
    recipients, remark = sent
    notice = phrase("Sent a mail to {names}", names=shorten(", ".join(recipients), 100))
    return Result(f"Sent to {', '.join(recipients)}.{remark}", outside="mail" if draft.answers else "", notice=notice)


@mail_send.assess
@_takes_a_mail
async def _sending(context: Context, mailbox: Account, draft: Draft) -> Need:
    recipients, detail, digest = await _card(context, mailbox, draft)
    if unsure := _unsure_mark(context, draft).exists():
        detail += "\n\n" + phrase("**An earlier try may have arrived, so this could be a repeat.**")
    why = Translatable("send this mail to {recipients}", recipients=joined(recipients))
    state = digest if draft.attachments else ""
    repeatable = not (unsure or draft.attachments)
    return Need(Effect.OUTWARD, why, detail, explains=WHOLE_MAIL, state=state, repeatable=repeatable, recurs=False)


async def _card(context: Context, mailbox: Account, draft: Draft) -> tuple[list[str], str, str]:
    recipients, detail, digest, answered = await _work(context, "work:card", mailbox, draft, context.secrets.forms())
    if answered:  # Said here, since a worker does not know the owner's language.
        sender, subject = (code(header or "…") for header in answered)
        detail += "\n\n" + phrase("It answers {subject} from {sender}.", subject=subject, sender=sender)
    return recipients, detail, digest


def _unsure_mark(context: Context, draft: Draft) -> Path:
    """A file that exists from the start of a send until its outcome is known, so that it outlives a crash."""
    return context.home.cache / "unconfirmed-mail" / hashlib.sha256(repr(draft).encode()).hexdigest()


@tool(Effect.READ, secrets="keep")
async def mail_file_read(
    context: Context, path: ReadPath, number: Offset = 0, query: str = "", offset: Offset = 0
) -> Any:
    """Read an .eml or .msg file, or list an .mbox file's messages (with query's words) and read one by its number."""
    return await _work(context, "files:read", path, number, query, *_view(context, offset))


@tool(Effect.CONTAINED, secrets="keep")
async def mail_file_attachment(
    context: Context, file: ReadPath, path: WritePath, attachment: Number = 1, number: Number = 1
) -> Any:
    """Save an attachment of an .eml or .msg file, or of an .mbox file's message, as a new file."""
    return await _work(context, "files:save", file, number, attachment, path)
