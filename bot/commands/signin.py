"""Finishing a sign-in from a browser on another device."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase, plain
from brain.core.chat import inbox
from brain.core.chat.commands import Invocation, command
from brain.core.store.database import Tx
from brain.toolkit.signin import SignIns


@command("signin", "Finish a sign-in with the address that the browser ended on", "ADDRESS", in_groups=True)
def signin(tx: Tx, invocation: Invocation) -> str | None:
    if not invocation.argument:
        return phrase("After you sign in, copy the address that the browser ends on, and send /signin ADDRESS.")
    inbox.delete_message(tx, invocation.message)
    try:
        invocation.brain.service(SignIns).take(invocation.argument)
    except Problem as problem:
        return plain(problem)
    return None  # Whatever began the sign-in says how it ends.
