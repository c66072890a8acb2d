"""A mailbox behind IMAP and SMTP. The server does the searching, and folders are opened read-only to be read."""

import contextlib
import email
import functools
import imaplib
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

from imapclient import IMAPClient, SocketTimeout  # type: ignore[import-untyped]
from imapclient.exceptions import IMAPClientError, LoginError  # type: ignore[import-untyped]
from imapclient.imapclient import _literal  # type: ignore[import-untyped]

from brain.core.base.authorities import tls_context
from brain.core.base.errors import Problem
from skills.mail import smtp
from skills.mail.accounts import PasswordAccount
from skills.mail.backend import LARGEST_MESSAGE, Changed, Found, Mark, Place, Query, Summary
from skills.mail.compose import with_bcc

PREVIEW_BYTES = 6000
# A search's matches come on one line, and the library's own limit is passed at about 150,000 of them.
imaplib._MAXLINE = 64 * 2**20  # type: ignore[attr-defined]
_ROLES = {
    "sent": rb"\Sent",
    "drafts": rb"\Drafts",
    "archive": rb"\Archive",
    "trash": rb"\Trash",
    "junk": rb"\Junk",
    "spam": rb"\Junk",
}
_GONE = "That message is no longer there: it was moved or deleted. Search again for its new id."


class Imap:
    def __init__(self, account: PasswordAccount) -> None:
        self._account = account
        self._open: tuple[str, bool] | None = None
        self._validity = 0

    @functools.cached_property
    def _client(self) -> Any:
        account, server = self._account, self._account.imap
        timeout = SocketTimeout(connect=15, read=90)
        client = IMAPClient(server.host, server.port, ssl=server.tls, ssl_context=tls_context(), timeout=timeout)
        client.normalise_times = False
        try:
            if not server.tls and client.has_capability("STARTTLS"):
                client.starttls(tls_context())
            elif not server.tls:
                server.allow_clear_text()
            login = client.login if (account.user + account.password).isascii() else client.plain_login
            login(account.user, account.password)
        except LoginError as error:
            raise account.refused(server, re.sub(r"^b['\"]|['\"]$", "", str(error))) from None
        if client.has_capability("ID"):  # NetEase opens no folder for a program that has not named itself.
            with contextlib.suppress(IMAPClientError):
                client.id_({"name": "Wolfeel", "version": "1"})
        return client

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise smtp.unreachable(self._account.imap, error, "MAIL_IMAP_SERVER") from None
        except IMAPClientError as error:
            raise Problem(f"{self._account.imap.host} could not do it ({error}). Try again later.") from None

    def close(self) -> None:
        if "_client" in vars(self):
            with contextlib.suppress(OSError, IMAPClientError):
                self._client.logout()

    def search(self, query: Query) -> Found:
        with self._talking():
            criteria, total = _criteria(query), 0
            charset = None if all(item.isascii() for item in criteria if isinstance(item, bytes)) else "UTF-8"
            dated: list[tuple[datetime, str, int]] = []
            for folder in self._searched(query):
                self._select(folder)
                uids = self._matching(query, criteria, charset)
                total += len(uids)
                dated += ((when, folder, uid) for uid, when in self._dates(self._newest(uids, query.limit)).items())
            newest = sorted(dated, reverse=True)[: query.limit]
            summaries = []
            for folder in {folder for _, folder, _ in newest}:
                self._select(folder)
                summaries += self._summaries(folder, [uid for _, where, uid in newest if where == folder])
            return Found(total, summaries)

    def summary(self, reference: str) -> Summary:
        with self._talking():
            folder, uid = self._find(reference)
            for summary in self._summaries(folder, [uid]):
                return summary
            raise Problem(_GONE)

    def fetch(self, reference: str) -> bytes:
        with self._talking():
            _, uid = self._find(reference)
            if self._item(uid, "RFC822.SIZE") > LARGEST_MESSAGE:
                raise Problem(f"The message is over {LARGEST_MESSAGE >> 20} MB. Open it in a mail program.")
            return bytes(self._item(uid, "BODY.PEEK[]"))

    def summaries(self, references: list[str]) -> list[Summary]:
        with self._talking():
            return [each for folder, uids in self._by_folder(references) for each in self._summaries(folder, uids)]

    def move(self, references: list[str], place: Place) -> Changed:
        with self._talking():
            target = self._archive if place == "archive" else self._role(rb"\Trash") or self._create("Trash")

        def move(folder: str, uids: list[int]) -> tuple[int, list[Any]]:
            if place == "archive" and folder == target and self._client.has_capability("X-GM-EXT-1"):
                # Gmail's All Mail holds the inbox too, so a message may still have to leave that.
                same = [data[b"X-GM-MSGID"] for data in self._client.fetch(uids, ["X-GM-MSGID"]).values()]
                self._select(folder := "INBOX", readonly=False)
                uids = [uid for each in same for uid in self._client.search(["X-GM-MSGID", each])]
            if folder == target or not uids:
                return 0, []
            arrived = self._move(uids, target)
            return len(uids), [["move", target, *arrived, folder]] if arrived[1] else []

        return replace(self._change(references, move), folder=target)

    def mark(self, references: list[str], mark: Mark) -> Changed:
        flag, add = r"\Seen" if mark in ("read", "unread") else r"\Flagged", mark in ("read", "flagged")

        def store(folder: str, uids: list[int]) -> tuple[int, list[Any]]:
            changed = self._store(uids, flag, add)
            envelopes = self._client.fetch(changed, ["ENVELOPE"]) if changed else {}
            ids = {uid: (data[b"ENVELOPE"].message_id or b"").decode("latin-1") for uid, data in envelopes.items()}
            return len(changed), [["flag", folder, self._validity, changed, flag, add, list(map(ids.get, changed))]]

        return self._change(references, store)

    def keep_draft(self, message: bytes, recipients: list[str]) -> Changed:
        with self._talking():
            folder = self._role(rb"\Drafts") or self._create("Drafts")
            validity, first = self._next_uid(folder)
            self._client.append(folder, with_bcc(message, recipients), [rb"\Draft", rb"\Seen"])
            uids = self._arrived(folder, first, 1)
            return Changed(1, [["draft", folder, validity, uids]] if uids else [], folder)

    def undo(self, back: list[Any]) -> int:
        """A message that has been moved since has another number, and so has a draft that was edited."""
        count = 0
        with self._talking():
            for kind, folder, validity, uids, *details in back:
                if folder != "INBOX" and folder not in self._folders:
                    continue
                self._select(folder, readonly=False)
                if self._validity != validity:
                    continue
                present = self._present(uids)
                if kind == "flag":  # An undo of a later move has brought it back under a new number.
                    moved = (name for uid, name in zip(uids, details[2], strict=True) if name and uid not in present)
                    present += [uid for name in moved for uid in self._with_id(name)[-1:]]
                if not (uids := present):
                    continue
                if kind == "flag":
                    uids = self._store(uids, details[0], not details[1])
                elif kind == "move":
                    self._move(uids, details[0])
                else:
                    self._erase(uids)
                count += len(uids)
        return count

    def _change(self, references: list[str], change: Callable[[str, list[int]], tuple[int, list[Any]]]) -> Changed:
        """One command for each folder. What was done before a failure can still be undone."""
        count, back = 0, []
        try:
            with self._talking():
                for folder, uids in self._by_folder(references, readonly=False):
                    if len(present := self._present(uids)) < len(uids):
                        raise Problem(_GONE)
                    changed, steps = change(folder, present)
                    count += changed
                    back += steps if changed else []
        except Problem as problem:
            if not count:
                raise
            return Changed(count, back, fault=str(problem))
        return Changed(count, back)

    def _by_folder(self, references: list[str], readonly: bool = True) -> Iterator[tuple[str, list[int]]]:
        """Each folder is open while it is handed out."""
        for _, group in itertools.groupby(sorted(references), lambda reference: reference.rpartition(":")[0]):
            found = [self._find(reference, readonly) for reference in group]
            yield found[0][0], [uid for _, uid in found]

    def _present(self, uids: list[int]) -> list[int]:
        return [uid for uid, flags in self._client.get_flags(uids).items() if rb"\Deleted" not in flags]

    def _store(self, uids: list[int], flag: str, add: bool) -> list[int]:
        changing = [uid for uid, flags in self._client.get_flags(uids).items() if (flag.encode() in flags) != add]
        if changing:
            (self._client.add_flags if add else self._client.remove_flags)(changing, [flag], silent=True)
        return changing

    def _move(self, uids: list[int], target: str) -> tuple[int, list[int]]:
        """Returns the target's UIDVALIDITY, and their numbers there if those can be known."""
        validity, first = self._next_uid(target)
        if self._client.has_capability("MOVE"):
            self._client.move(uids, target)
        else:
            self._client.copy(uids, target)
            self._erase(uids)
        # With UIDPLUS the server says them, and the library keeps what it said.
        if said := self._client._imap.untagged_responses.pop("COPYUID", None):
            return validity, [uid for each in said for uid in _numbers(each.decode().split()[2])]
        return validity, self._arrived(target, first, len(uids))

    def _erase(self, uids: list[int]) -> None:
        self._client.delete_messages(uids)
        # A plain EXPUNGE would also destroy whatever else is marked as deleted.
        if self._client.has_capability("UIDPLUS"):
            self._client.uid_expunge(uids)

    def _next_uid(self, folder: str) -> tuple[int, int]:
        status = self._client.folder_status(folder, ["UIDVALIDITY", "UIDNEXT"])
        return status.get(b"UIDVALIDITY", 0), status.get(b"UIDNEXT", 1)

    def _arrived(self, folder: str, first: int, count: int) -> list[int]:
        """The numbers of the messages just added. Empty if other mail has come at the same time."""
        self._open = None
        self._select(folder)
        uids = [uid for uid in self._client.search(["UID", f"{first}:*"]) if uid >= first]
        return uids if len(uids) == count else []

    def send(self, message: bytes, recipients: list[str]) -> str:
        smtp.send(self._account, message, recipients)
        try:
            self._keep_copy(message)
        except (OSError, IMAPClientError, Problem):
            return " No copy could be put in the Sent folder."
        return ""

    def _keep_copy(self, message: bytes) -> None:
        """Some providers keep one themselves."""
        if not self._client.has_capability("X-GM-EXT-1"):
            self._select(sent := self._role(rb"\Sent") or self._create("Sent"))
            message_id = email.message_from_bytes(message.partition(b"\r\n\r\n")[0])["Message-ID"].strip()
            if not self._with_id(message_id):
                self._client.append(sent, message, [rb"\Seen"])

    def _with_id(self, message_id: str) -> list[int]:
        return sorted(self._client.search(["HEADER", "Message-ID", _text(message_id)]))

    @functools.cached_property
    def _archive(self) -> str:
        gmail = self._client.has_capability("X-GM-EXT-1")
        return self._role(rb"\All" if gmail else rb"\Archive") or self._create("Archive")

    @functools.cached_property
    def _folders(self) -> dict[str, set[bytes]]:
        listed = {str(name): {flag.lower() for flag in flags} for flags, _, name in self._client.list_folders()}
        return {name: flags for name, flags in listed.items() if not flags & {rb"\noselect", rb"\nonexistent"}}

    def _role(self, flag: bytes) -> str:
        marked = (name for name, flags in self._folders.items() if flag.lower() in flags)
        return str(next(marked, "") or self._client.find_special_folder(flag) or "")

    def _create(self, name: str) -> str:
        if self._client.has_capability("NAMESPACE") and (personal := self._client.namespace().personal):
            name = personal[0][0] + name
        if name not in self._folders:
            self._client.create_folder(name)
            self._client.subscribe_folder(name)
        return name

    def _searched(self, query: Query) -> list[str]:
        wanted = query.folder.strip().casefold()
        if wanted == "inbox" or not (wanted or query.words or query.sender or query.to or query.subject):
            return ["INBOX"]
        if wanted in ("", "all"):
            everything = [name for name, flags in self._folders.items() if rb"\all" in flags]
            left_out = {self._role(rb"\Trash"), self._role(rb"\Junk")}
            return everything[:1] or [name for name in self._folders if name not in left_out]
        named = [name for name in self._folders if name.casefold() == wanted]
        if not named and wanted in _ROLES and (name := self._role(_ROLES[wanted])):
            return [name]
        named = named or [name for name in self._folders if name.casefold().endswith((f"/{wanted}", f".{wanted}"))]
        if not named:
            raise Problem(f"There is no such folder. The folders are: {', '.join(sorted(self._folders)[:100])}.")
        return named

    def _select(self, folder: str, readonly: bool = True) -> None:
        if self._open != (folder, readonly):
            self._open = None
            self._validity = self._client.select_folder(folder, readonly)[b"UIDVALIDITY"]
            self._open = (folder, readonly)

    def _find(self, reference: str, readonly: bool = True) -> tuple[str, int]:
        if not (match := re.fullmatch(r"([^\x00-\x1f]+):([0-9]{1,10})\.([1-9][0-9]{0,9})", reference)):
            raise Problem("That is not a message's id. Copy one from mail_search.")
        if match[1] != "INBOX" and match[1] not in self._folders:
            raise Problem(_GONE)
        self._select(match[1], readonly)
        if self._validity != int(match[2]):  # the folder was rebuilt, so the number may now mean another message
            raise Problem(_GONE)
        return match[1], int(match[3])

    def _item(self, uid: int, name: str) -> Any:
        found = self._client.fetch([uid], [name]).get(uid, {}).get(name.replace(".PEEK", "").encode())
        if found is None:
            raise Problem(_GONE)
        return found

    def _matching(self, query: Query, criteria: list[object], charset: str | None) -> list[int]:
        uids = set(self._client.search(criteria, charset))
        # A server's days are not the owner's. The search took a day more at each end, where the times now decide.
        for edge in filter(None, (query.since, query.before) if uids else ()):
            near = self._client.search(["SINCE", edge - timedelta(1), "BEFORE", edge + timedelta(2)])
            for uid, when in self._dates(sorted(uids.intersection(near))).items():
                if not (query.since or date.min) <= when.astimezone(query.zone).date() < (query.before or date.max):
                    uids.remove(uid)
        return sorted(uids)

    def _newest(self, uids: list[int], limit: int) -> list[int]:
        """Old mail that was moved here lately has high numbers too, so recent days are asked for as well."""
        candidates, wanted = set(uids[-limit * 3 :]), set(uids)
        for days in (2, 30, 365) if len(candidates) < len(uids) else ():
            recent = sorted(wanted.intersection(self._client.search(["SINCE", date.today() - timedelta(days)])))
            candidates.update(recent[-limit * 3 :])
            if len(recent) >= limit:
                break
        return sorted(candidates)

    def _dates(self, uids: list[int]) -> dict[int, datetime]:
        batches = (self._client.fetch(uids[at : at + 500], ["INTERNALDATE"]) for at in range(0, len(uids), 500))
        return {uid: _received(data) for batch in batches for uid, data in batch.items()}

    def _summaries(self, folder: str, uids: list[int]) -> list[Summary]:
        parts = ["INTERNALDATE", "FLAGS", "BODY.PEEK[HEADER]", f"BODY.PEEK[TEXT]<0.{PREVIEW_BYTES}>"]
        summaries = []
        for uid, data in self._client.fetch(uids, parts).items():
            flags = data.get(b"FLAGS", ())
            marks = {"unread": rb"\Seen" not in flags, "flagged": rb"\Flagged" in flags}
            start = (data.get(b"BODY[HEADER]") or b"") + (data.get(b"BODY[TEXT]<0>") or b"")
            reference = f"{folder}:{self._validity}.{uid}"
            summaries.append(Summary(reference, _received(data), start, [mark for mark in marks if marks[mark]]))
        return summaries


def _numbers(uid_set: str) -> list[int]:
    spans = (sorted(map(int, span.split(":"))) for span in uid_set.split(","))
    return [uid for span in spans for uid in range(span[0], span[-1] + 1)]


def _received(data: dict[bytes, Any]) -> datetime:
    when: datetime = data.get(b"INTERNALDATE") or datetime.fromtimestamp(0, UTC)
    return when.astimezone(UTC)


def _text(text: str) -> bytes:
    """Left alone, the library would send a word such as `(a` or `{9}` bare, where it is syntax."""
    value: bytes = _literal(re.sub(r"[\x00-\x1f\x7f]+", " ", text).strip().encode(errors="replace"))
    return value


def _criteria(query: Query) -> list[object]:
    criteria: list[object] = ["UNDELETED"]
    words = [("TEXT", quoted or bare) for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', query.words)]
    for key, text in [*words, ("FROM", query.sender), ("TO", query.to), ("SUBJECT", query.subject)]:
        criteria += [key, _text(text)] if text.strip() else []
    criteria += ["SINCE", query.since - timedelta(1)] if query.since else []
    criteria += ["BEFORE", query.before + timedelta(1)] if query.before else []
    return criteria + [key for key, wanted in (("UNSEEN", query.unread), ("FLAGGED", query.flagged)) if wanted]
