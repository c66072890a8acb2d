from datetime import date, datetime
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from brain.core.base.home import read_text
from brain.core.base.phrases import in_english, phrase, shorten
from brain.features.memory import documents, episodes, facts, knowledge, rows, saving
from brain.features.memory.commands import ask_to_forget
from brain.features.memory.forgetting import Reach
from brain.features.memory.layout import Kind, kind_of, pages
from brain.features.memory.search import Query
from brain.features.memory.service import Memory
from brain.toolkit.times import reading
from skills.memory import lines
from wolfeel import Context, Effect, Need, Problem, Result, tool

MARGIN = 300
SHOWING_SECONDS = 5


@tool(Effect.UNDOABLE, core=True, secrets="keep")
async def memory_save(
    context: Context, fact: str, type: Annotated[Kind, BeforeValidator(kind_of)] = "preferences", replaces: str = ""
) -> Result:
    """Remember one self-contained fact, in the owner's words. Do so unasked when they tell of themselves. type:
    profile for their name, home, language, health, diet and how to speak. replaces: the old fact, if it corrects
    one."""
    return await saving.save(context, type, knowledge.tidy(context.secrets.mask(fact)), replaces)


@memory_save.assess
def _keeps(fact: str) -> Need:
    knowledge.tidy(fact)
    return Need(Effect.UNDOABLE, "remember this", explains=("type",), repeatable=False)


memory_save.undo(saving.take_back)


@tool(Effect.READ, core=True, secrets="keep")
async def memory_search(context: Context, query: str, source: str = "", since: str = "", until: str = "") -> Result:
    """Search all past conversations and knowledge. since, until: dates, or words such as "last week"."""
    memory = context.use(Memory)
    asking = await memory.latest_question(context.conversation.id)
    first, last = await _day(context, since, 0), await _day(context, until, -1)
    wanted = Query(query, memory.today, _sources(source), first, last, but_message=asking)
    hits, whole = await memory.search(wanted)
    size = min(lines.SNIPPET, context.output_limit // 16)
    found = [lines.of_hit(hit, lines.snippet(context.secrets.mask(hit.text), query, size)) for hit in hits]
    found = lines.fitting(found, context.output_limit - MARGIN)
    # From a person's own chat, memory_get would open their message of that number, not the household's.
    is_visit = context.home.is_household and context.conversation.kind == "command"
    best = "Best first." if is_visit else "Best first; memory_get(ref) opens one."
    head = best if found else "Nothing found. Try other words before you give up."
    head += "" if whole else " The index is being rebuilt, so some things are not found yet."
    return Result("\n".join([head, *found]), outside=_mark([hit.outside for hit in hits[: len(found)]]))


@tool(Effect.READ, secrets="keep")
async def memory_get(context: Context, ref: str, offset: Annotated[int, Field(ge=0)] = 0) -> Result:
    """Read the whole of a search result, such as message:12 or knowledge:people."""
    memory, (source, _, name) = context.use(Memory), ref.strip().removeprefix("ref ").partition(":")
    found: list[str] = []
    outside = ""
    if source == "message" and name.isdecimal():
        found, outside = _shown(context, await context.journal.step(rows.line, name))
    elif source in ("knowledge", "earlier", "outside", "consolidated", "episodes"):
        for path in (path for path in pages(memory.layout.root / source) if path.stem == name):
            outside = "" if source == "earlier" else context.paths.outside_source(path.resolve())
            found = _episodes(path) if source == "episodes" else [f"- {fact.shown}" for fact in facts.read(path)]
    if not found:
        raise Problem(f"Nothing has the ref {shorten(ref, 60)}. Take one from memory_search; a file needs file_read.")
    text, end = "\n".join(found), offset + context.output_limit - MARGIN
    more = f"\n[More: offset={end}]" if end < len(text) else ""
    # A page that begins inside a line takes that line's label.
    begun = text[text.rfind("\n", 0, offset) + 1 : offset]
    label = begun[: begun.find("] ") + 2] if begun.startswith("[ref ") else ""
    return Result(f"{ref}:\n{label}{text[offset:end]}{more}", outside=_mark([outside]))


@tool(Effect.READ, secrets="keep")
async def conversation_list(context: Context, query: str = "", page: Annotated[int, Field(ge=1, le=10**6)] = 1) -> str:
    """List past conversations, the latest first, or those that best match a query."""
    memory, best = context.use(Memory), None
    if query.strip():
        hits, _ = await memory.search(Query(query, memory.today, ("messages",), limit=100))
        best = list(dict.fromkeys(hit.conversation for hit in hits))
    found = []
    for each, size in await context.journal.step(rows.conversation_page, best, (page - 1) * 20, 20):
        day = str(datetime.fromtimestamp(each.active_at, memory.zone).date())
        about = f"{each.chat.channel}{' group' if each.is_group else ''}, {size} messages"
        found.append(lines.line(f"#{each.id}", day, each.id, about, each.title, ""))
    head = "conversation_read opens one by its number." if found else "No conversations."
    return "\n".join([head, *lines.fitting(found, context.output_limit - MARGIN)])


@tool(Effect.READ, secrets="keep")
async def conversation_read(
    context: Context,
    id: Annotated[int, Field(ge=0, lt=2**62)] = 0,
    start: Annotated[int, Field(ge=0, lt=2**62)] = 0,
) -> Result:
    """Read a conversation with its tool calls, from the message numbered `start`. With no id, this one from its
    beginning, including what was summarised."""
    messages = await context.journal.step(rows.lines_of, id or context.conversation.id, start, 101)
    found, outside = _shown(context, messages, longest=1500)
    if not found:
        raise Problem("No such conversation, or nothing more in it. conversation_list shows the numbers.")
    return Result("\n".join([f"Conversation {id or context.conversation.id}:", *found]), outside=_mark([outside]))


@tool(Effect.LASTING, secrets="keep")
async def memory_forget(context: Context, text: str) -> Result:
    """Erase for good every fact and sentence that holds these exact words, from all memory and history."""
    memory = context.use(Memory)
    reach = await _reach(context, text)
    similar = await memory.paraphrases(text, reach) if context.conversation.kind == "chat" else []
    if not reach.is_wide:
        await context.say(reach.shown)
        await context.wait_until_sent(SHOWING_SECONDS)  # The list of what goes is itself forgotten, sent or not.
    await context.journal.step(rows.request_forgetting, context.call.turn, text)
    await memory.settle()
    if similar:
        await context.journal.step(ask_to_forget, context.conversation.chat, "", "", similar)
    notice = phrase("Forgotten ({counts}). The messages on your own devices are yours to delete.", counts=reach.counts)
    with in_english():
        return Result(
            f"Forgotten. Do not repeat it, and finish whatever else was asked. {reach.remark}".strip(), notice=notice
        )


@memory_forget.assess
async def _forgets(context: Context, text: str) -> Need:
    reach = await _reach(context, text)
    return Need(
        Effect.OUTWARD if reach.is_wide else Effect.LASTING,
        "erase this for good",
        reach.shown,
        explains=("text",),
        repeatable=False,
        erases=True,
    )


async def _reach(context: Context, text: str) -> Reach:
    reach = await context.use(Memory).survey(text, context.call.turn)
    if reach.is_empty:
        with in_english():
            raise Problem(reach.remark or "Nothing holds those exact words. Find the spelling with memory_search.")
    return reach


def _shown(context: Context, messages: list[rows.Line], *, longest: int = 0) -> tuple[list[str], str]:
    """With `longest`, as many as fit, each cut to that."""
    zone, room = context.use(Memory).zone, context.output_limit - MARGIN
    found: list[str] = []
    outside = ""
    for count, row in enumerate(messages):
        pieces = list(documents.of_message(row, zone, whole=True))
        new = []
        for piece in pieces:
            text = context.secrets.mask(piece.text)
            text = shorten(text, min(longest, context.output_limit // 3)) if longest else text
            new.append(lines.line(f"message:{row.id}", piece.day, row.conversation, piece.who, text, piece.outside))
        room -= sum(len(line) + 1 for line in new)
        if found and (room < 0 or count == 100):
            return [*found, f"[More: start={row.id}]"], outside
        found += new
        outside = outside or next((piece.outside for piece in pieces if piece.outside), "")
    return found, outside


def _episodes(path: Path) -> list[str]:
    found = (entry for entry in episodes.entries(read_text(path)) if entry.raw.strip())
    return [lines.line(f"episodes:{path.stem}", "", e.turn[0] if e.turn else 0, "", e.raw, "") for e in found]


def _mark(sources: list[str]) -> str:
    source = next(filter(None, sources), "")
    return source and f"{source.removesuffix(', by way of memory')}, by way of memory"


def _sources(written: str) -> tuple[str, ...]:
    name = written.strip().lower()
    if name in ("", "all", "any"):
        return documents.SOURCES
    if name.startswith("episode"):
        return "episodes", "messages"  # an episode that only repeats the journal is indexed there
    if found := tuple(source for source in documents.SOURCES if source.startswith(name)):
        return found
    raise Problem(f"source is one of {', '.join(documents.SOURCES)}. Leave it out to search them all.")


async def _day(context: Context, said: str, end: int) -> date | None:
    if not said.strip():
        return None
    found = (await reading.bounds(context, said, past=True))[end]
    return found.date() if isinstance(found, datetime) else found
