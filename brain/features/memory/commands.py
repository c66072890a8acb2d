"""Looking at what is known, bringing a fact back, and forgetting."""

from typing import TYPE_CHECKING

from brain.core.base.chats import Chat
from brain.core.base.phrases import phrase, plain, shorten, translated
from brain.core.chat import activity, prompts
from brain.core.chat.commands import Invocation, slow_command
from brain.core.chat.prompts import Option
from brain.core.store.database import Tx

if TYPE_CHECKING:
    from brain.features.memory.facts import Fact

MOST_LISTED = 40


@slow_command("memory", "Show what I know, or forget something", "[words|earlier|restore WORDS|forget WORDS]")
async def memory(invocation: Invocation) -> str | None:
    from brain.features.memory import knowledge
    from brain.features.memory.service import Memory

    service = invocation.use(Memory)
    layout, words = service.layout, invocation.argument.split(maxsplit=1)
    verb, rest = "".join(words[:1]).lower(), "".join(words[1:])
    if verb == "forget":
        reach = await service.survey(rest)
        similar = await service.paraphrases(rest, reach)
        if reach.is_empty and not similar:
            return reach.remark or phrase("Nothing that I remember holds those exact words.")
        exact = ("", reach.remark) if reach.is_empty else (rest, reach.shown)
        await invocation.journal.step(ask_to_forget, invocation.chat, *exact, similar)
        return None
    if verb == "restore":
        fact = await service.run(lambda _: knowledge.restore(layout, rest))
        return phrase("Restored: {fact}", fact=fact.text)
    folders, wanted = [layout.knowledge, layout.outside], invocation.argument
    if verb == "earlier":
        folders, wanted = [layout.earlier], rest
    if found := await service.run(lambda _: knowledge.matching(knowledge.known(*folders), wanted)):
        return _listed(found)
    if invocation.argument:
        return phrase("I have no such facts. Ask me, and I will search our conversations too.")
    if invocation.home.is_member:  # They cannot reach the disk.
        return phrase("I know nothing yet. Tell me what to remember.")
    return phrase("I know nothing yet. Tell me what to remember, or write it in {folder}.", folder=layout.knowledge)


def _listed(found: list["Fact"]) -> str:
    kinds: dict[str, list[Fact]] = {}
    for fact in found:
        kind = "from outside content" if fact.path.parent.name == "outside" else fact.path.stem
        kinds.setdefault(kind, []).append(fact)
    lines: list[str] = []
    each = max(1, MOST_LISTED // len(kinds)) if len(found) > MOST_LISTED else MOST_LISTED
    for kind, facts in kinds.items():
        lines += ["", f"**{plain(translated(kind).capitalize())}**"]
        lines += (f"- {plain(shorten(fact.shown, 600))}" for fact in facts[-each:])
        if len(facts) > each:
            lines.append(phrase("- and {count} more: add words to narrow the list", count=len(facts) - each))
    return "\n".join(lines).strip()


def ask_to_forget(tx: Tx, chat: Chat, words: str, shown: str, similar: list[str]) -> None:
    """Without `words`, the card is about the paraphrases alone."""
    options = [Option(phrase("Forget it"), "yes" if words else "all"), Option(phrase("Keep it"), "no")]
    if similar:
        head = phrase("These may say the same in other words:")
        shown = "\n".join([shown, "", head, *(f"- {plain(sentence)}" for sentence in similar)]).strip()
    if similar and words:
        options.insert(1, Option(phrase("Forget those too"), "all"))
    data = "\n".join([" ".join(words.split()), *similar])
    prompts.add(tx, chat, "forget", shown, options, conversation=activity.current(tx, chat).id, data=data)
