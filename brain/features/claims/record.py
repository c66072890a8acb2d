"""What the journal says was done."""

import functools
import json
import re
from collections import defaultdict

from brain.core.base.effects import Effect
from brain.core.chat import outbox, prompts
from brain.core.safety import grants
from brain.core.store import conversations, history, turns
from brain.core.store.database import Tx
from brain.core.store.turns import Call, Turn
from brain.core.tools.changes import rows as changes
from brain.core.tools.registry import Registry
from brain.core.tools.tool import ToolInfo
from brain.core.turns import control
from brain.features.claims import deeds
from brain.features.claims.deeds import Deed
from brain.features.claims.judging import Earlier, Record

MOST_EARLIER_CALLS = 200
_MAY_HAVE_ACTED = ("ok", "unknown")  # after a crash, nobody can say that nothing was done


def of(tx: Tx, registry: Registry, turn: Turn) -> Record:
    """Sub-agents' calls count for the conversation that started them."""
    conversation, family = conversations.get(tx, turn.conversation), conversations.family(tx, turn.conversation)
    messages = history.stored(tx, conversation.id, turn.id)
    asked = "\n".join(row.message.text for row in messages if row.role == "user").strip()
    # /retry hands a turn's messages to a new turn, and a job's second attempt goes on from its first.
    began = min(turn.started_at, *(row.created_at for row in messages)) if conversation.kind != "job" else 0
    done, read, failed, earlier = Deed.NONE, Deed.NONE, False, defaultdict[int, list[Call]](list)
    for call in (call for member in family for call in turns.calls_in(tx, member)[-MOST_EARLIER_CALLS:]):
        if call.state != "done":
            continue
        if call.turn != turn.id and (call.ended_at or 0) < began:
            earlier[call.turn].append(call)
        elif call.outcome not in _MAY_HAVE_ACTED:
            failed = True
        else:
            done |= _deeds(tx, registry, call)
            read |= _reading(registry, call)
    recalled = functools.cache(lambda: [_earlier(tx, registry, calls) for calls in earlier.values()])
    goes_on = bool(conversation.grantee or conversation.planning) or is_under_way(tx, conversation.id)
    return Record(asked=asked, done=done, read=read, failed=failed, earlier=recalled, goes_on=goes_on)


def is_under_way(tx: Tx, conversation: int) -> bool:
    working = set[int]().union(*tx.ask(control.BACKGROUND_WORK))
    family = conversations.family(tx, conversation)
    if conversations.get(tx, conversation).parent:  # A sub-agent is itself such work.
        family.remove(conversation)
    return bool(working.intersection(family) or prompts.set_aside(tx, conversation))


def open_todos(tx: Tx, turn: Turn) -> list[str]:
    """From the list as `todo_write` last showed it."""
    shown = outbox.in_slot(tx, conversations.get(tx, turn.conversation).chat, f"todo:{turn.id}")
    return re.findall(r"^(?:⬜|▶️) (.+)", shown[-1].text, re.M) if shown else []


def _earlier(tx: Tx, registry: Registry, calls: list[Call]) -> Earlier:
    found = Deed.NONE
    for call in calls:
        found |= _deeds(tx, registry, call) if call.outcome in _MAY_HAVE_ACTED else Deed.NONE
    turn = turns.get(tx, calls[0].turn)
    said = [row.message.text for row in history.stored(tx, turn.conversation, turn.id)] if found else []
    return Earlier(found, " ".join([*said, *(call.arguments for call in calls)]))


def _tool(call: Call) -> str:
    if call.name != "tool_call":
        return call.name
    try:
        return str(json.loads(call.arguments)["name"])
    except (ValueError, LookupError, TypeError):
        return ""


def _argument(call: Call, name: str) -> str:
    try:
        arguments = json.loads(call.arguments)
        if call.name == "tool_call":
            inner = arguments["arguments"]
            arguments = json.loads(inner) if isinstance(inner, str) else inner
        return str(arguments[name])
    except (ValueError, LookupError, TypeError):
        return ""


def _deeds(tx: Tx, registry: Registry, call: Call) -> Deed:
    turn, name = turns.get(tx, call.turn), _tool(call)
    if call.read_only:
        return Deed.DONE if any(tx.ask(control.STARTED_WORK, call.id)) else Deed.NONE
    skill, tool = registry.skill_of(name), _info(registry, name)
    if not (skill and tool):  # It has been removed since.
        return Deed.ANY
    effects = grants.effects_of(tx, turn.conversation, name, call.created_at, call.ended_at or 0) or [tool.effect]
    if skill.built_in and "tool" in tool.parameters.get("properties", ()):  # It runs another, in the household's home.
        tool = _info(registry, _argument(call, "tool")) or tool
    declared = deeds.declaration(tool) + " heartbeat" * ("heartbeat.md" in call.arguments)
    found = deeds.of_call(tool.name, declared, effects)
    if not skill.built_in and Effect.OUTWARD in effects:  # Its words may be few, or in any language.
        found |= Deed.ANY & ~Deed.LATER
    if effects == [Effect.CONTAINED] and "command" in tool.parameters.get("properties", ()):
        found = found if changes.summary(tx, call.turn) else Deed.DONE
    if any(item.media for item in outbox.items(tx, conversation=turn.conversation, turn=turn.id)):
        found |= Deed.SENT
    return found


def _reading(registry: Registry, call: Call) -> Deed:
    tool = _info(registry, _tool(call))
    if not tool or tool.name == "tool_search" or not (call.read_only or tool.outside):
        return Deed.NONE
    return (Deed.ANY & ~Deed.LATER) | deeds.subject(deeds.declaration(tool))


def _info(registry: Registry, name: str) -> ToolInfo | None:
    skill = registry.skill_of(name)
    return next((tool for tool in skill.tools if tool.name == name), None) if skill else None
