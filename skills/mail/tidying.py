"""Changes that stay inside a mailbox: how they are described, made and taken back."""

from collections.abc import Sequence
from email.utils import parseaddr
from typing import Any

from brain.core.base.phrases import phrase, shorten
from brain.core.base.translatable import Translatable
from brain.toolkit.services.wording import CHANGED_SINCE, MOST_LISTED, bullets, joined, titled
from skills.mail.accounts import Account, all_accounts, locate
from skills.mail.backend import Changed, Mark, Place
from wolfeel import Context, Effect, Need, Problem, Result

MOST_SENDERS = 3
_DOES = {
    "archive": "archive {mails}",
    "trash": "move {mails} to the bin",
    "read": "mark {mails} as read",
    "unread": "mark {mails} as unread",
    "flagged": "flag {mails}",
    "unflagged": "take the flag off {mails}",
}


def _by_account(context: Context, ids: list[str]) -> dict[Account, list[str]]:
    groups: dict[Account, list[str]] = {}
    for account, reference in dict.fromkeys(locate(context, each) for each in ids):
        groups.setdefault(account, []).append(reference)
    return groups


async def need(context: Context, ids: list[str], change: Place | Mark) -> Need:
    """Only the first few are looked up, since each one counts against Gmail's quota."""
    total = sum(map(len, _by_account(context, ids).values()))
    mails: list[tuple[str, str]] = []
    for account, references in _by_account(context, ids[:MOST_LISTED]).items():
        found: list[tuple[str, str]] = await context.work("skills.mail.work:describe", account, references)
        for sender, subject in found:
            name, address = parseaddr(sender)
            mails.append((shorten(name or address or sender, 60), subject or "(no subject)"))
    senders = [sender for sender, _ in mails]
    detail = bullets([f"{sender}: {shorten(subject, 100)}" for sender, subject in mails], total)
    if total == 1:
        what, detail = Translatable("the mail {title} from {name}", title=titled(mails[0][1]), name=senders[0]), ""
    elif total == len(mails) and len(set(senders)) <= MOST_SENDERS:
        what = Translatable("{count} mails from {names}", count=total, names=joined(senders))
    else:
        what = Translatable("{count} mails", count=total)
    why = Translatable(_DOES[change], mails=what)
    return Need(Effect.PRIVATE, why, detail, explains=("ids", "mark"), comes_back=False)


async def apply(context: Context, ids: list[str], change: Place | Mark) -> Result:
    method = "move" if change in ("archive", "trash") else "mark"
    lines, undo, count, failed = [], [], 0, False
    for account, references in _by_account(context, ids).items():
        try:
            done: Changed = await context.work("skills.mail.work:change", account, method, references, change)
        except Problem as problem:
            done = Changed(0, [], fault=str(problem))
        if done.count and method == "move":
            lines.append(f"Moved {done.count} to {done.folder}, where they may have new ids.")
        elif done.count:
            lines.append(f"Marked {done.count} as {change}.")
        if done.fault:
            lines.append(f"{'The rest were' if done.count else 'These were'} left alone. {done.fault}")
        elif already := len(references) - done.count:
            lines.append(f"{already} needed no change.")
        undo += undo_of(account, done)
        count, failed = count + done.count, failed or bool(done.fault)
    notice = _receipt(change, count) if count else ""
    return Result("\n".join(lines), notice=notice, undo=undo or None, failed=failed and not count)


def undo_of(account: Account, done: Changed) -> list[Any]:
    return [[account.key, account.address, done.back, done.count]] if done.back else []


async def take_back(context: Context, undo: Sequence[Any]) -> None:
    accounts, count = {(account.key, account.address): account for account in all_accounts(context)}, 0
    for key, address, *_ in undo:
        if (key, address) not in accounts:
            raise Problem(f"{address} is no longer connected.")
    for key, address, back, _ in undo:
        count += await context.work("skills.mail.work:change", accounts[key, address], "undo", back)
    if not count:
        raise Problem(CHANGED_SINCE)
    if count < sum(changed for *_, changed in undo):
        raise Problem(f"I put back {count}. The rest have been changed again since, so I left them as they are.")


def _receipt(change: Place | Mark, count: int) -> str:
    mails = phrase("1 mail") if count == 1 else phrase("{count} mails", count=count)
    return {
        "archive": phrase("Archived {mails}", mails=mails),
        "trash": phrase("Moved {mails} to the bin", mails=mails),
        "read": phrase("Marked {mails} as read", mails=mails),
        "unread": phrase("Marked {mails} as unread", mails=mails),
        "flagged": phrase("Flagged {mails}", mails=mails),
        "unflagged": phrase("Took the flag off {mails}", mails=mails),
    }[change]
