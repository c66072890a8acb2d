"""Gathers the facts of a call for the gate: what its tool states, and what follows from its paths and secrets."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from brain.core.base.effects import Author, Effect, Need
from brain.core.base.masks import PLACEHOLDER
from brain.core.base.paths import WRITE_SCOPE
from brain.core.base.phrases import code_block
from brain.core.base.translatable import Translatable
from brain.core.safety import pins
from brain.core.tools.arguments import Arguments, PathUse
from brain.core.tools.context import Context
from brain.core.tools.registry import Registry
from brain.core.tools.tool import ToolInfo

_WITHOUT_UNDO = {Effect.PRIVATE: Effect.OUTWARD, Effect.UNDOABLE: Effect.LASTING}


def of_call(
    context: Context, info: ToolInfo, stated: list[Need], arguments: Arguments, as_json: str, source: str
) -> list[Need]:
    """`source` names any outside content that the call would read, and so could copy."""
    return [
        *(_by_a_link(context, _with_real_undo(need, info), arguments) for need in stated),
        *(_naming(_of_path(context, info, how, path, source), path, arguments) for how, path in arguments.paths),
        *_of_secrets(context, info, as_json),
        *_of_masks(context, arguments, as_json),
        *_of_patterns(context, f"{info.name} {as_json}"),
    ]


async def pin(context: Context, needs: list[Need], arguments: Arguments) -> str:
    """What the call would run, or send out of the workspace, as it is now."""
    states = [need.state for need in needs if need.state]
    if any(map(pins.is_of_command, states)):
        states.append(await context.journal.step(pins.code_written))
    if any(need.effect is Effect.OUTWARD for need in needs):
        sent = [path for path in arguments.of(PathUse.READ) if context.paths.in_workspace(path)]
        if sent:
            states.append(await asyncio.to_thread(pins.of_files, sent))
    return " ".join(filter(None, states))


def _with_real_undo(need: Need, info: ToolInfo) -> Need:
    """A change is undoable only if there is something that undoes it."""
    if info.undoable or need.scope.startswith(WRITE_SCOPE):
        return need
    return replace(need, effect=_WITHOUT_UNDO.get(need.effect, need.effect))


def _by_a_link(context: Context, need: Need, arguments: Arguments) -> Need:
    """A link's target may have been named by a command, so storing that name counts as storing outside text."""
    if need.effect is not Effect.LASTING or not context.paths.followed:
        return need
    names = code_block("\n".join(path.name for _, path in arguments.paths))
    return replace(need, author=Author.OUTSIDE, detail=f"{need.detail}\n\n{names}".strip())


def _of_path(context: Context, info: ToolInfo, access: PathUse, path: Path, source: str) -> Need:
    if access is PathUse.READ:
        return context.paths.to_read(path)
    need = context.paths.to_write(path)
    if need.effect is Effect.LASTING or context.paths.is_code(path):
        return replace(need, shown=info.shows_writes, author=Author.OUTSIDE if source else Author.MODEL)
    return need


def _naming(need: Need, path: Path, arguments: Arguments) -> Need:
    """Beyond files/, the need's words give the whole path, so the card need not repeat that argument."""
    names = tuple(name for name, value in arguments.values.items() if isinstance(value, Path) and value == path)
    return need if need.effect in (Effect.READ, Effect.FILE) else replace(need, explains=names)


def _of_secrets(context: Context, info: ToolInfo, as_json: str) -> Iterator[Need]:
    if info.secrets == "keep" or not (names := sorted(set(PLACEHOLDER.findall(as_json)))):
        return
    if context.conversation.is_group:
        yield Need(Effect.FORBIDDEN, "Secrets are not available in a group chat.")
        return
    for name in names:
        context.secrets.value(name)  # Raises if there is no such secret.
    yield Need(Effect.OUTWARD, Translatable("use the secret {names}", names=", ".join(names)))


def _of_masks(context: Context, arguments: Arguments, as_json: str) -> Iterator[Need]:
    """A model that writes back a file that it has read would put the mask in the place of the real value."""
    if not arguments.of(PathUse.WRITE):
        return
    for label in context.secrets.masks().labels:
        if label in as_json:
            cure = "Leave that part as it is with file_edit, or write {{secret:NAME}} for a stored secret."
            yield Need(Effect.FORBIDDEN, f"Nothing was written: {label} is a mask, not the value. {cure}")


def _of_patterns(context: Context, call: str) -> Iterator[Need]:
    for regex, pattern in context.use(Registry).patterns():
        if regex.search(call):
            reason = pattern.reason or pattern.regex
            if pattern.level == "block":
                yield Need(Effect.FORBIDDEN, f"A skill's rule forbids this call: {reason}")
            else:
                yield Need(Effect.OUTWARD, Translatable("match a skill's rule ({rule})", rule=reason))
