"""No false "done": a reply may claim only what a call did."""

from brain.core.base.phrases import Markdown, phrase, shorten
from brain.core.feature import Feature
from brain.core.store import conversations
from brain.core.store.database import Tx
from brain.core.tools.registry import Registry
from brain.core.turns.replies import Objection, Reply
from brain.features.claims import finding, judging, record, voice
from brain.features.claims.deeds import Deed
from brain.features.claims.finding import Claim, Form

_MISSING = {
    Deed.DONE: "did that",
    Deed.SAVED: "saved anything",
    Deed.SENT: "sent anything",
    Deed.DELETED: "deleted anything",
    Deed.SCHEDULED: "scheduled anything",
    Deed.LATER: "set up a reminder or a job, and without one you cannot act later",
}


class Claims(Feature):
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def check_reply(self, tx: Tx, reply: Reply) -> Objection | None:
        found = finding.claims(reply.text)
        if not reply.final:  # Beside a call, "I will send it" only says what the call is for.
            found = [claim for claim in found if claim.form is not Form.PROMISE or claim.deed is Deed.LATER]
        false = found and judging.unbacked(found, reply.text, record.of(tx, self._registry, reply.turn))
        todos = _left_open(tx, reply)
        if not (false or todos):
            return None
        to_model, to_owner, rest = list[str](), list[str](), reply.text
        if false:
            worst = max(false, key=lambda claim: claim.form is not Form.BARE)
            to_model.append(_instruction(worst, reply.text))
            to_owner += dict.fromkeys(
                _correction(claim.deed) for claim in false if claim.form is not Form.BARE or claim is worst
            )
            to_owner.append(phrase("Ask again, or choose another model with /model."))
            rest = voice.without(rest, [claim.sentence for claim in found if claim in false or claim.form is Form.BARE])
        if todos:
            to_model.append(
                f"Your to-do list still has {len(todos)} open. Do them now. Then update the list with todo_write, "
                "cancelling what cannot be done, and give your whole answer again."
            )
            to_owner.append(phrase("Still open on the to-do list: {items}.", items=Markdown("; ".join(todos))))
        return Objection(" ".join(to_model), rest, f"⚠️ {' '.join(to_owner)}")


def _left_open(tx: Tx, reply: Reply) -> list[str]:
    """A list may stay open while it is a plan, or waits for the owner or for work in the background."""
    if not reply.final or not (todos := record.open_todos(tx, reply.turn)):
        return []
    conversation = conversations.get(tx, reply.turn.conversation)
    waits = conversation.kind == "chat" and judging.waits_for_owner(reply.text)
    return [] if waits or conversation.planning or record.is_under_way(tx, conversation.id) else todos


def _instruction(claim: Claim, text: str) -> str:
    said = shorten(text[claim.sentence.start : claim.sentence.end], 160)
    return (
        f'You wrote "{said}", but no successful call {_MISSING[claim.deed]}. If it is wanted and was not denied, call '
        "the tool now. Otherwise give your whole answer again without that claim, and say what was not done. "
        "Words meant for someone else go in quotation marks."
    )


def _correction(deed: Deed) -> Markdown:
    return {
        Deed.DONE: phrase("The model said that this was done or under way, but it was not."),
        Deed.SAVED: phrase("Nothing was saved, although the model said so."),
        Deed.SENT: phrase("Nothing was sent, although the model said so."),
        Deed.DELETED: phrase("Nothing was deleted, although the model said so."),
        Deed.SCHEDULED: phrase("Nothing was scheduled, although the model said so."),
        Deed.LATER: phrase("The model promised to follow up, but nothing was set up, so it will not."),
    }[deed]
