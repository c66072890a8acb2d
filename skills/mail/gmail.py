"""A mailbox behind the Gmail API, whose labels stand for folders."""

import asyncio
import base64
import html
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time
from typing import Any

from brain.core.base.errors import Problem
from brain.toolkit.services import google
from brain.toolkit.services.api import Refused, path
from brain.toolkit.services.oauth import NoToken
from brain.toolkit.services.standalone import Standalone
from skills.mail.accounts import GoogleAccount
from skills.mail.backend import Changed, Found, Mark, NotSent, Place, Query, Summary
from skills.mail.compose import with_bcc

ROOT = "/gmail/v1/users/me"
MOST_COUNTED = 500
MOST_LISTED = 2500
FEW = 8
AT_ONCE = 8  # Gmail limits how many calls an account has open
LARGEST_SENT = 35 * 2**20
_LABELS = {name.lower(): name for name in ("INBOX", "SENT", "TRASH", "SPAM", "STARRED", "IMPORTANT")}
_LABELS |= {"junk": "SPAM", "drafts": "DRAFT"}
_HEADERS = "From To Cc Reply-To Subject Date Message-ID In-Reply-To References List-Id List-Unsubscribe".split()
_METADATA = {"format": "metadata", "metadataHeaders": _HEADERS}


class Gmail:
    def __init__(self, account: GoogleAccount) -> None:
        self._context = Standalone(account.home)
        self._api = google.api(self._context, "gmail", account.address)
        self._thread = ""

    def close(self) -> None:
        self._context.close()

    def search(self, query: Query) -> Found:
        return self._context.run(self._search(query))

    async def _search(self, query: Query) -> Found:
        label = await self._label(query)
        hidden_too = label in ("SPAM", "TRASH")
        listed, more = await self._list(MOST_COUNTED, q=search_text(query), labelIds=label, includeSpamTrash=hidden_too)
        newest = await self._each([each["id"] for each in listed[: query.limit]], **_METADATA)
        return Found(len(listed), list(map(_summary, newest)), more)

    async def _each(self, references: list[str], **query: object) -> list[Any]:
        """Without those that have been deleted since they were listed."""
        slots = asyncio.Semaphore(AT_ONCE)

        async def get(reference: str) -> Any:
            try:
                async with slots:
                    return await self._get(reference, **query)
            except Refused as refusal:
                if refusal.status != 404:
                    raise
                return None

        return list(filter(None, await asyncio.gather(*map(get, references))))

    async def _label(self, query: Query) -> str:
        wanted = query.folder.strip().casefold()
        if not wanted:
            return "" if query.words or query.sender or query.to or query.subject else "INBOX"
        if wanted in ("all", "archive") or wanted in _LABELS:
            return _LABELS.get(wanted, "")
        labels = (await self._api.get(self._context, f"{ROOT}/labels")).get("labels", [])
        for label in labels:
            if wanted in (label["name"].casefold(), label["name"].casefold().removeprefix("category_")):
                return str(label["id"])
        names = sorted(label["name"] for label in labels)
        raise Problem(f"There is no such folder. The folders are: {', '.join(names[:100])}.")

    async def _get(self, reference: str, **query: object) -> Any:
        return await self._api.get(self._context, path(ROOT + "/messages/{}", reference), **query)

    def summary(self, reference: str) -> Summary:
        message = self._context.run(self._get(reference, **_METADATA))
        self._thread = message["threadId"]  # A reply is sent just after its original has been looked up.
        return _summary(message)

    def fetch(self, reference: str) -> bytes:
        return base64.urlsafe_b64decode(self._context.run(self._get(reference, format="raw"))["raw"] + "==")

    def summaries(self, references: list[str]) -> list[Summary]:
        return list(map(_summary, self._context.run(self._each(references, **_METADATA))))

    def move(self, references: list[str], place: Place) -> Changed:
        if place == "archive":
            return replace(self._context.run(self._relabel(references, "INBOX", False)), folder="All Mail")
        in_inbox = self._context.run(self._labelled(references, "INBOX"))
        changed = self._context.run(self._relabel(references, "TRASH", True))
        # The bin takes a message out of the inbox, and taking it out of the bin does not put it back there.
        return replace(changed, back=[[*step, in_inbox] for step in changed.back], folder="Trash")

    def mark(self, references: list[str], mark: Mark) -> Changed:
        label = "UNREAD" if mark in ("read", "unread") else "STARRED"
        return self._context.run(self._relabel(references, label, mark in ("unread", "flagged")))

    def keep_draft(self, message: bytes, recipients: list[str]) -> Changed:
        about = {"message": {"threadId": self._thread} if self._thread else {}}
        message = with_bcc(message, recipients)
        sent = google.upload(self._context, self._api, f"{ROOT}/drafts", about, "message/rfc822", message)
        draft = self._context.run(sent)
        return Changed(1, [["draft", draft["id"], draft["message"]["id"]]], "Drafts")

    def undo(self, back: list[Any]) -> int:
        steps = {"draft": self._discard, "label": self._label_back}
        return sum(self._context.run(steps[kind](*details)) for kind, *details in back)  # type: ignore[operator]

    async def _discard(self, draft: str, message: str) -> int:
        where = path(ROOT + "/drafts/{}", draft)
        try:  # Each edit gives a draft's message a new id.
            if (await self._api.get(self._context, where, format="minimal"))["message"]["id"] != message:
                return 0
            await self._api.send(self._context, "DELETE", where)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return 0
        return 1

    async def _label_back(self, references: list[str], label: str, added: bool, inbox: Sequence[str] = ()) -> int:
        if label != "TRASH":
            binned = await self._labelled(references, "TRASH")
            references = [each for each in references if each not in binned]
        changed = await self._relabel(references, label, not added)
        await self._modify([each for step in changed.back for each in step[1] if each in inbox], "INBOX", True)
        return changed.count

    async def _relabel(self, references: list[str], label: str, add: bool) -> Changed:
        labelled = await self._labelled(references, label)
        changing = [each for each in references if (each in labelled) != add]
        await self._modify(changing, label, add)
        return Changed(len(changing), [["label", changing, label, add]] if changing else [])

    async def _modify(self, references: list[str], label: str, add: bool) -> None:
        if references:
            body = {"ids": references, "addLabelIds" if add else "removeLabelIds": [label]}
            await self._api.send(self._context, "POST", f"{ROOT}/messages/batchModify", body)

    async def _labelled(self, references: list[str], label: str) -> list[str]:
        """Listing 500 messages uses no more of the quota than getting one."""
        found: set[str] = set()
        more = True
        if len(references) > FEW:
            listed, more = await self._list(MOST_LISTED, labelIds=label, includeSpamTrash=True)
            found = {each["id"] for each in listed}
        unsure = [each for each in references if each not in found] if more else []
        found |= {m["id"] for m in await self._each(unsure, format="minimal") if label in m.get("labelIds", ())}
        return [each for each in references if each in found]

    async def _list(self, limit: int, **query: Any) -> tuple[list[Any], bool]:
        where, query = f"{ROOT}/messages", query | {"maxResults": MOST_COUNTED}
        return await self._api.pages(self._context, where, limit, items="messages", cursor=google.NEXT_PAGE, **query)

    def send(self, message: bytes, recipients: list[str]) -> str:
        # Gmail takes the recipients from the headers, and leaves Bcc out of what it delivers.
        message = with_bcc(message, recipients)
        if len(message) > LARGEST_SENT:
            raise NotSent("Gmail takes about 25 MB of attachments. Send a link instead.")
        about, where = {"threadId": self._thread} if self._thread else {}, f"{ROOT}/messages/send"
        try:
            self._context.run(google.upload(self._context, self._api, where, about, "message/rfc822", message))
        except (NoToken, Refused) as problem:
            if isinstance(problem, Refused) and problem.status >= 500:
                raise
            raise NotSent(str(problem)) from None
        return ""


def search_text(query: Query) -> str:
    """Inside quotes nothing is an operator. A quote cannot be escaped there, so it becomes a space."""
    words = [("", quoted or bare) for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', query.words)]
    terms = []
    for operator, text in [*words, ("from:", query.sender), ("to:", query.to), ("subject:", query.subject)]:
        if clean := " ".join(re.sub(r'["\\“”„‟«»″\uff02\x00-\x1f]', " ", text).split()):
            terms.append(f'{operator}"{clean}"')
    # Gmail reads a date in California's time, so the owner's midnight goes as seconds.
    for operator, day in (("after:", query.since), ("before:", query.before)):
        terms += [f"{operator}{datetime.combine(day, time(), query.zone).timestamp():.0f}"] if day else []
    archived = query.folder.strip().casefold() == "archive"
    filters = {"-in:inbox": archived, "is:unread": query.unread, "is:starred": query.flagged}
    return " ".join(terms + [term for term, wanted in filters.items() if wanted])


def _summary(message: dict[str, Any]) -> Summary:
    payload, labels = message.get("payload", {}), message.get("labelIds", ())
    lines = [f"{header['name']}: {' '.join(header['value'].split())}" for header in payload.get("headers", ())]
    lines += ["Content-Type: text/plain; charset=utf-8", "", html.unescape(message.get("snippet", ""))]
    marks = [mark for mark, label in (("unread", "UNREAD"), ("flagged", "STARRED")) if label in labels]
    if payload.get("mimeType") == "multipart/mixed":
        marks.append("attachments")
    received = datetime.fromtimestamp(int(message["internalDate"]) / 1000, UTC)
    return Summary(message["id"], received, "\r\n".join(lines).encode(errors="replace"), marks)
