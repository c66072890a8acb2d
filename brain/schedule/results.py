"""What a run has to say: its answer without the token for silence, and news that it wrote beside a call."""

import re

from brain.models.messages import Message
from brain.store import history
from brain.store.database import Tx
from brain.store.turns import Turn

SILENCE = "NO_NEWS"
SHORTEST_REPORT = 200  # "Let me look" and its like are shorter
_WORD = r"NO\\?[_ ]?(?:NEWS|REPLY)|HEARTBEAT\\?_OK|SILENT"
_SILENT = re.compile(rf"[\W_]*(?:{_WORD})[\W_]*", re.I)
_TOKEN = re.compile(
    r"""(?<!\w)[*_`"'(\[<]* NO\\?_NEWS (?!_*[^\W_]) [*_`"')\]>]* [.!:]?
    | ^[*_`\[ ]* (?-i:NO\ NEWS|NO\\?_REPLY|HEARTBEAT\\?_OK) [*_`\]. ]*$""",
    re.I | re.M | re.X,
)
# Beside the token, only these very words are known to be no news. Any others may be.
_NOTHING = re.compile(
    r"""[\W_]* (?:there(?:\ is|['’]s|\ are)\ )?
    (?:no\ (?:news|changes?|updates?)|nothing(?:\ new|\ (?:has\ )?changed)?)
    (?:\ to\ report)? (?:\ today|\ since\ (?:the\ )?last\ (?:time|check|run))? [\W_]*""",
    re.I | re.X,
)
_CHANGES_A_JOB = re.compile(r"automation_(?:delete|edit)|heartbeat\.md")


def of(tx: Tx, turn: Turn, answer: str) -> str:
    """Empty when there is nothing to say."""
    answer = without_token(answer)
    asides = [text for text in _asides(tx, turn, answer) if text not in answer]
    return "\n\n".join(filter(None, [*dict.fromkeys(asides), answer]))


def without_token(text: str) -> str:
    if len(text) < 40 and _SILENT.fullmatch(text):
        return ""
    rest, tokens = _TOKEN.subn("", text)
    if not tokens:
        return text.strip()
    rest = re.sub(r"\n\s*\n\s*\n", "\n\n", rest).strip().removesuffix("---").strip(" \n—–")
    return "" if len(rest) < 80 and (_NOTHING.fullmatch(rest) or not rest.strip(".,:;-*_` \n")) else rest


def _asides(tx: Tx, turn: Turn, answer: str) -> list[str]:
    """A model often writes its report, tidies up with a call, and ends with "Done"."""
    sql = "SELECT * FROM messages WHERE conversation = ? AND turn = ? AND role = 'assistant' ORDER BY id"
    steps = [step for row in tx.all(sql, turn.conversation, turn.id) if (step := history.from_row(tx, row)).calls]
    reads = set(tx.column("SELECT call_id FROM calls WHERE turn = ? AND read_only AND name != 'tool_search'", turn.id))
    sent = tx.column("SELECT text FROM outbox WHERE conversation = ? AND turn = ?", turn.conversation, turn.id)
    last_read = max((place for place, step in enumerate(steps) if reads & {c.id for c in step.calls}), default=-1)
    found = []
    for place, step in enumerate(steps):
        text = without_token(step.text)
        is_report = place > last_read and bool(answer) and len(text) >= max(SHORTEST_REPORT, len(answer))
        if text not in sent and (is_report or _ends_the_job(steps[place : place + 2], reads)):
            found.append(text)
    return found


def _ends_the_job(steps: list[Message], reads: set[str]) -> bool:
    """Whether the first step changes a job, or only opens the tool with which the second does."""
    opens = all(call.name == "tool_search" for call in steps[0].calls)
    calls = (call for step in steps[: 1 + opens] for call in step.calls if call.id not in reads)
    return any(_CHANGES_A_JOB.search(f"{call.name} {call.arguments}") for call in calls if call.name != "tool_search")
