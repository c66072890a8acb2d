"""The one gate that every call passes. All policy is here: the table, and the few rules under it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from brain.core.base.effects import Author, Effect, Need, Requires
from brain.core.safety import allowances, grants, links, owner_words
from brain.core.safety.allowances import FREE, Cost
from brain.core.safety.grants import Grant
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx


class Unasked(Enum):
    YES = auto()
    IF_KNOWN = auto()  # a choice among what the model did not make up, while the allowance of bits lasts
    NO = auto()


class Always(Enum):
    """What a grant can cover."""

    SCOPE = auto()  # a folder, a service, a kind of change
    CALL = auto()  # the exact call, while what it would run is unchanged


class Rule(NamedTuple):
    unasked: Unasked
    always: Always | None = None
    counts: Cost = FREE  # towards the bounds, whenever it runs with no card


RUNS = Rule(Unasked.YES)
ASKS_ONCE = Rule(Unasked.NO, Always.SCOPE)
CHANGE, WRITE = Cost(changes=1), Cost(writes=1)

# fmt: off
TABLE: dict[Effect, tuple[Rule, Rule]] = {
    # Effect            Clean       After outside content
    Effect.READ:        (RUNS,      RUNS),
    Effect.CONTAINED:   (RUNS,      RUNS),
    Effect.FILE:        (RUNS,      Rule(Unasked.YES, counts=WRITE)),
    Effect.UNDOABLE:    (RUNS,      Rule(Unasked.YES, counts=CHANGE)),
    Effect.LASTING:     (RUNS,      Rule(Unasked.NO, Always.CALL, CHANGE)),
    Effect.FETCH:       (RUNS,      Rule(Unasked.IF_KNOWN, Always.SCOPE)),
    Effect.QUERY:       (RUNS,      Rule(Unasked.IF_KNOWN, Always.SCOPE)),
    Effect.LOOK:        (ASKS_ONCE, ASKS_ONCE),
    Effect.PRIVATE:     (ASKS_ONCE, Rule(Unasked.NO, Always.SCOPE, CHANGE)),
    Effect.OUTWARD:     (ASKS_ONCE, Rule(Unasked.NO, Always.CALL, CHANGE)),
}
# fmt: on
ONLY_READ = (Effect.READ, Effect.FETCH, Effect.QUERY, Effect.LOOK)


@dataclass(frozen=True)
class Case:
    """A call, as the gate sees it. `conversation.outside` is as it was when the model wrote the call."""

    conversation: Conversation
    needs: Sequence[Need]
    exact: Grant  # stands for this very call, with these arguments
    of_tool: Grant  # stands for the private changes and queries of its tool


@dataclass(frozen=True)
class Verdict:
    refusal: str = ""  # why no approval can let it run
    unmet: tuple[Need, ...] = ()  # the owner is asked about these
    always: tuple[Grant, ...] = ()  # what "always" would grant
    bound: str = ""  # "changes" or "links", when the owner is asked because an allowance is used up
    granted: bool = False
    cost: Cost = FREE  # of running it unasked
    starts_at: float = 0  # where another host could time the call, it waits for this moment of the program's


def decide(tx: Tx, case: Case) -> Verdict:
    """Changes nothing."""
    if refusal := _refusal(case):
        return Verdict(refusal)
    left = allowances.left(tx, case.conversation)
    moment = allowances.next_moment(tx, case.conversation.id)
    cost, bound, starts_at = FREE, "", 0.0
    asking: list[tuple[Need, Rule]] = []
    granted = False
    for need in case.needs:
        rule = _rule(case, need)
        bits = None
        if rule.unasked is Unasked.IF_KNOWN:
            bits = _bits(tx, case, need, 0 if starts_at else moment.bits)
            if bits is None and need.effect is Effect.FETCH:  # No grant for a host opens a made-up address.
                rule = rule._replace(always=Always.CALL)
        cost = cost.at_least(rule.counts)
        if rule.unasked is Unasked.YES:
            continue
        if rule.always is Always.SCOPE and _scope_is_granted(tx, case, need):
            granted = True
        elif bits is not None and cost.bits + bits <= left.bits:
            cost, starts_at = cost._replace(bits=cost.bits + bits), moment.at
        else:
            asking.append((need, rule))
            bound = bound or ("links" if bits is not None else "")
    repeatable = all(need.repeatable for need, _ in asking)
    if asking and repeatable and grants.covers_call(tx, case.exact, case.conversation.grantee):
        asking, granted = [], True
    if asking:
        return _ask(case, asking, bound, repeatable)
    if cost.changes > left.changes or cost.writes > left.writes:
        return Verdict(unmet=tuple(need for need in case.needs if _rule(case, need).counts != FREE), bound="changes")
    return Verdict(granted=granted, cost=cost, starts_at=starts_at)


def _refusal(case: Case) -> str:
    if case.conversation.planning and any(need.effect not in ONLY_READ for need in case.needs):
        return "Plan mode allows only tools that read. Present your plan; the owner can then accept it."
    required = {need.requires for need in case.needs}
    if Requires.WATCHER in required and not _is_watched(case):
        return "Nobody is watching this run, and the owner must be able to abort this call. Say so in your result."
    if Requires.LEAD in required and (case.conversation.parent or case.conversation.kind == "procedure"):
        return "A procedure or an agent cannot start a procedure. Read it with procedure_view, and do it here."
    return next((need.why for need in case.needs if need.effect is Effect.FORBIDDEN), "")


def _rule(case: Case, need: Need) -> Rule:
    clean, outside = TABLE[need.effect]
    keeps_outside_text = need.effect is Effect.LASTING and need.author is Author.OUTSIDE
    rule = outside if case.conversation.outside or keeps_outside_text else clean
    # Nobody watches a job, so it must not be able to multiply itself.
    if need.starts_work and case.conversation.grantee:
        return rule._replace(unasked=Unasked.NO, always=Always.CALL)
    if need.erases and not _is_watched(case):
        return rule._replace(unasked=Unasked.NO)
    if need.conveys and case.conversation.outside and rule.unasked is Unasked.YES:
        return rule._replace(unasked=Unasked.IF_KNOWN)
    return rule


def _is_watched(case: Case) -> bool:
    return case.conversation.kind == "chat"


def _bits(tx: Tx, case: Case, need: Need, of_moment: float) -> float | None:
    """How much the model's choice, and its moment, could tell whoever receives it. None if the model made it up."""
    chosen: float | None = 0
    if need.effect is Effect.FETCH:
        chosen = links.bits(tx, case.conversation, need.url, need.author)
    elif need.effect is Effect.QUERY:
        chosen = owner_words.bits(tx, case.conversation, need.words)
    if chosen is None:
        return None
    bits = chosen + need.conveys
    # An ordinary pause comes with the address that a job was granted, and nobody sees when a job is paused or deleted.
    if not bits or (need.effect is Effect.UNDOABLE and not need.starts_work):
        return bits + max(0, of_moment - allowances.PAUSE_BITS)
    return bits + of_moment


def _scope_is_granted(tx: Tx, case: Case, need: Need) -> bool:
    after_outside = need.effect is Effect.PRIVATE and bool(case.conversation.outside)
    scopes = [need.scope, case.of_tool.scope] if need.effect in (Effect.PRIVATE, Effect.QUERY) else [need.scope]
    return any(grants.covers(tx, scope, case.conversation.grantee, after_outside=after_outside) for scope in scopes)


def _ask(case: Case, asking: list[tuple[Need, Rule]], bound: str, repeatable: bool) -> Verdict:
    unmet = tuple(need for need, _ in asking)
    if all(need.needless for need in unmet):
        return Verdict(unmet[0].needless)
    if unseen := next((need for need in unmet if not need.shown), None):
        return Verdict(f"It would {unseen.why}, so the owner must see the text first. Use file_write or skill_create.")
    scopes = [_scope_of(case, need) if rule.always is Always.SCOPE else None for need, rule in asking]
    always = tuple(dict.fromkeys(filter(None, scopes))) if all(scopes) else (case.exact,)
    recurs = case.conversation.grantee or all(need.recurs for need in unmet)
    return Verdict(unmet=unmet, always=always if repeatable and recurs else (), bound=bound)


def _scope_of(case: Case, need: Need) -> Grant | None:
    private = need.effect is Effect.PRIVATE
    if need.scope:
        return Grant(need.scope, need.scope_label, after_outside=private)
    return case.of_tool._replace(after_outside=private) if private or need.effect is Effect.QUERY else None
