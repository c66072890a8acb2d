from brain.core.base.phrases import phrase
from brain.features.memory import editing, knowledge, lessons, saving
from brain.features.memory.facts import Fact
from brain.features.memory.layout import LESSONS, Layout
from wolfeel import Context, Effect, Need, Problem, Result, tool


@tool(Effect.READ, secrets="keep")
async def knowledge_list(context: Context, target: str = "", earlier: bool = False) -> str:
    """List what is known of the user. earlier: the facts that were replaced."""
    found = await editing.own(context, target, earlier=earlier)
    return "\n".join(f"- {fact.kind}: {fact.shown}" for fact in found) or "There are no such facts."


@tool(Effect.UNDOABLE, secrets="keep")
async def knowledge_edit(context: Context, find: str, replace: str = "", target: str = "") -> Result:
    """Correct the one fact that holds the words in `find`. With no `replace`, remove it, or unlearn a lesson."""
    old, new = await _change(context, target, find, replace)
    if new and not old.by_hand:
        return await saving.save(context, old.kind, new, old.text)
    return await editing.put_away(context, old, new)


@knowledge_edit.assess
async def _edits(context: Context, find: str, replace: str, target: str) -> Need:
    old, new = await _change(context, target, find, replace)
    # Saving keeps a text's origin. Outside content must not drop a fact, or reword the owner's own line, unasked.
    effect = Effect.UNDOABLE if new and not old.by_hand else Effect.LASTING
    lines = [phrase("No longer: {fact}", fact=old.titled), new and phrase("Instead: {fact}", fact=new)]
    explains = ("find", "replace", "target")
    return Need(effect, "change what I know", "\n".join(lines), explains=explains, state=old.text, repeatable=False)


async def _change(context: Context, target: str, find: str, replace: str) -> tuple[Fact, str]:
    old = await editing.one(context, target, find)
    if not replace.strip():
        return old, ""
    if old.kind == LESSONS:
        raise Problem("A lesson is never reworded. Remove it by leaving out replace, and use lesson_propose.")
    new = Fact(knowledge.tidy(context.secrets.mask(replace))).bare
    if knowledge.key(new) == knowledge.key(old.bare):
        raise Problem("The fact says that already.")
    return old, new


knowledge_edit.undo(saving.take_back)


@tool(Effect.UNDOABLE, secrets="keep")
async def knowledge_restore(context: Context, find: str = "", target: str = "") -> Result:
    """Bring back a fact that was replaced or removed: the one that holds these words, or else the last."""
    return await editing.restore(context, await editing.one(context, target, find, earlier=True))


knowledge_restore.undo(editing.put_away_again)


@tool(Effect.READ, alone=True, secrets="keep")
async def lesson_propose(context: Context, lesson: str) -> str:
    """Offer a one-line lesson on how to work, after the user corrected you. It is kept only if they say yes."""
    return await context.journal.step(
        lessons.hold, context.settings, Layout(context.home), context.conversation, lesson
    )
