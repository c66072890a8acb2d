"""Commands that answer cards, undo a receipt and list grants."""

from brain.core.base.phrases import Markdown, phrase
from brain.core.base.translatable import translatable
from brain.core.chat import outbox, prompts
from brain.core.chat.commands import Invocation, command
from brain.core.feature import Feature
from brain.core.safety import grants
from brain.core.store import templates
from brain.core.store.database import Tx
from brain.core.turns import receipts, router

MOST_SHOWN = 20


@command("approve", "Allow the call that waits", "[CODE] [always]", in_groups=True)
def approve(tx: Tx, invocation: Invocation) -> str | None:
    words = invocation.argument.upper().split()
    codes = [word for word in words if word not in ("ALWAYS", "ONCE")]
    return _settle(tx, invocation, "always" if "ALWAYS" in words else "yes", codes)


@command("deny", "Refuse the call that waits", "[CODE]", in_groups=True)
def deny(tx: Tx, invocation: Invocation) -> str | None:
    return _settle(tx, invocation, "no", invocation.argument.upper().split())


def _settle(tx: Tx, invocation: Invocation, value: str, codes: list[str]) -> str | None:
    message = invocation.message
    waiting = [prompt for prompt in prompts.shown_in(tx, invocation.chat) if prompt.option("yes")]
    quoted = outbox.shown_as(tx, invocation.chat, message.quote.id) if message.quote else None
    if codes:
        waiting = [prompt for prompt in waiting if [prompt.code] == codes]
    elif quoted and quoted.prompt:
        waiting = [prompt for prompt in waiting if prompt.id == quoted.prompt]
    if not waiting:
        return phrase("No such approval waits in this chat. /pending shows those of every chat.")
    if len(waiting) > 1 or not (codes or router.was_seen(tx, waiting[0], message)):
        router.ask_which(tx, message, waiting)
    elif option := waiting[0].option(value):
        router.settle_by_text(tx, waiting[0], option, message)
    else:
        return phrase("This one can only be allowed once. /approve does that.")
    return None


@command("pending", "Show every open approval and question, to be answered here")
def pending(tx: Tx, invocation: Invocation) -> str | None:
    waiting = [prompt for prompt in prompts.waiting(tx) if prompt.conversation]
    if not waiting:
        return phrase("Nothing is waiting for you.")
    if len(waiting) > MOST_SHOWN:
        outbox.add(tx, invocation.chat, phrase("{count} are waiting. These are the oldest.", count=len(waiting)))
    for prompt in waiting[:MOST_SHOWN]:
        prompts.show(tx, prompt, invocation.chat)
    return None


@command("revert", "Undo what the latest receipt lists, or another", "[NUMBER]", in_groups=True)
def revert(tx: Tx, invocation: Invocation) -> str | None:
    number, quote = invocation.argument.strip(" #."), invocation.message.quote
    if number and not (number.isdecimal() and len(number) < 16):
        return phrase("/revert takes the number on a receipt. Without one, it undoes the latest.")
    quoted = outbox.shown_as(tx, invocation.chat, quote.id) if quote else None
    unnumbered = quoted.receipt if quoted else receipts.latest(tx, invocation.chat)
    receipts.ask_to_undo(tx, int(number) if number else unnumbered, invocation.chat)
    return None


@command("grants", "List what you have allowed for good, or take it back", "[revoke NUMBER|all]")
def grants_(tx: Tx, invocation: Invocation) -> str:
    verb, _, which = invocation.argument.lower().partition(" ")
    if verb in ("revoke", "remove", "delete"):
        if revoked := grants.revoke(tx, which.strip(" #.")):
            return phrase("Revoked: {count}.", count=revoked)
        return phrase("No grant has that number. /grants lists them.")
    rows = grants.listed(tx)
    if not rows:
        return phrase("You have allowed nothing for good.")
    lines = []
    for number, english, grantee in rows:
        label = translatable(templates.restore(tx, english))
        if grantee:
            lines.append(
                phrase("#{id}: {label} (only for job {job})", id=number, label=label, job=grantee.removeprefix("job:"))
            )
        else:
            lines.append(phrase("#{id}: {label}", id=number, label=label))
    return Markdown("\n".join([*lines, "", phrase("/grants revoke {id} takes one back.", id=rows[0][0])]))


class Approvals(Feature):
    commands = (approve, deny, pending, revert, grants_)
