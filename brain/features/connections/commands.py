"""Connecting services from a chat. These are instant commands, so a credential in one is never stored."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import plain
from brain.core.chat.commands import Invocation, command
from brain.core.store.database import Tx


@command("connect", "Connect a service such as Google or GitHub, or list them", "[SERVICE [NAME=VALUE]]")
def connect(tx: Tx, invocation: Invocation) -> str | None:
    from brain.features.connections.connector import ChatConnector

    try:
        return invocation.brain.service(ChatConnector).connect(tx, invocation)
    except Problem as problem:
        return plain(problem)


@command("disconnect", "Forget a service's sign-in or keys", "SERVICE [ACCOUNT]")
def disconnect(tx: Tx, invocation: Invocation) -> str | None:
    from brain.features.connections.connector import ChatConnector

    try:
        return invocation.brain.service(ChatConnector).disconnect(tx, invocation)
    except Problem as problem:
        return plain(problem)
