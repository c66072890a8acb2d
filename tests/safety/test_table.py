"""Effect, origin and grant against the verdict. The last test shows that these cases hold every line of the gate."""

import ast
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest

from brain.core.base.chats import Chat
from brain.core.base.effects import Author, Effect, Need, Requires
from brain.core.base.messages import Message, Text
from brain.core.safety import allowances, gate, grants, links
from brain.core.safety.allowances import Cost
from brain.core.safety.grants import Grant
from brain.core.store import conversations, history
from brain.core.store.database import Journal

EXACT, TOOL = Grant("call:1", "this", pin="a"), grants.for_tool("tidy", "tidy up")
GRANTS = {
    "none": None,
    "old": Grant("box:a", "box a"),
    "scope": Grant("box:a", "box a", after_outside=True),
    "tool": TOOL,
    "exact": EXACT,
    "stale": EXACT._replace(pin="b"),
}
# runs: unasked. held: by a grant. +c and +w: it counts as a change or a write.
# Otherwise it asks, and "always" would grant the scope, the private scope for good (scope!), the tool, or the call.
TABLE = """
effect    origin  | none    old     scope   tool    exact   stale
read      clean   | runs    runs    runs    runs    runs    runs
read      outside | runs    runs    runs    runs    runs    runs
contained clean   | runs    runs    runs    runs    runs    runs
contained outside | runs    runs    runs    runs    runs    runs
file      clean   | runs    runs    runs    runs    runs    runs
file      outside | runs+w  runs+w  runs+w  runs+w  runs+w  runs+w
undoable  clean   | runs    runs    runs    runs    runs    runs
undoable  outside | runs+c  runs+c  runs+c  runs+c  runs+c  runs+c
lasting   clean   | runs    runs    runs    runs    runs    runs
lasting   outside | call    call    call    call    held+c  call
fetch     clean   | runs    runs    runs    runs    runs    runs
fetch     outside | call    call    call    call    held    call
query     clean   | runs    runs    runs    runs    runs    runs
query     outside | scope   held    held    held    held    scope
look      clean   | scope   held    held    scope   held    scope
look      outside | scope   held    held    scope   held    scope
private   clean   | scope!  held    held    held    held    scope!
private   outside | scope!  scope!  held+c  held+c  held+c  scope!
outward   clean   | scope   held    held    scope   held    scope
outward   outside | call    call    call    call    held+c  call
forbidden clean   | refused refused refused refused refused refused
forbidden outside | refused refused refused refused refused refused
"""
KNOWN, FOUND = "https://a.example/own", "https://a.example/found"


def need(effect, **facts):
    usual = {"why": "do it", "scope": "box:a", "url": "https://a.example/made-up", "words": "made up"}
    return Need(Effect(effect), **usual | facts)


def case(expected, *needs, origin="outside", grant="none", spent=allowances.FREE, **conversation):
    return expected, needs, origin, grant, spent, conversation


def table():
    names, *rows = [line.replace("|", "").split() for line in TABLE.strip().splitlines()]
    for effect, origin, *verdicts in rows:
        for grant, expected in zip(names[2:], verdicts, strict=True):
            yield case(expected, need(effect), origin=origin, grant=grant)


CASES = [
    *table(),
    # Known links and the owner's own words are paid for in bits, with 4 for the moment, once for a call.
    case("runs+6b", need("fetch", url=KNOWN)),
    case("runs+9b", need("fetch", url=FOUND)),
    case("runs+11b", need("fetch", url=KNOWN), need("fetch", url=FOUND)),
    case("runs+9b", need("fetch", url=FOUND), spent=Cost(bits=55)),
    case("scope past links", need("fetch", url=FOUND), spent=Cost(bits=56)),
    case("scope past links", need("fetch", url=FOUND), need("look"), spent=Cost(bits=57)),
    case("scope past links", need("fetch", url=FOUND), need("fetch", url=FOUND), spent=Cost(bits=51)),
    case("held", need("fetch", url=FOUND), spent=Cost(bits=64), grant="old"),
    case("scope past links", need("fetch", url=FOUND), spent=Cost(bits=64), grant="tool"),
    case("runs+5b", need("fetch", author=Author.OWNER)),
    case("runs+20b", need("fetch", author=Author.OUTSIDE)),
    case("runs", need("fetch", author=Author.OUTSIDE), origin="clean"),
    case("runs+10b", need("query", words="ramen Lisbon")),
    case("scope", need("query", words="rAmen")),
    case("call", need("outward", words="ramen", url=KNOWN)),
    # So is any other choice that a host could notice, and a long pause before it.
    case("runs+7b", need("read", conveys=3)),
    case("runs+c+3b", need("undoable", conveys=3)),
    case("runs+c+7b", need("undoable", conveys=3, starts_work=True)),
    case("runs+10b", need("fetch", url=FOUND, conveys=1)),
    case("runs", need("read", conveys=3), origin="clean"),
    case("call", need("lasting", conveys=3)),
    case("once past links", need("read", conveys=3, repeatable=False), spent=Cost(bits=62)),
    case("refused", need("read", conveys=3, needless="Leave it."), spent=Cost(bits=62)),
    case("call past links", need("read", conveys=3, needless="Leave it."), need("look"), spent=Cost(bits=62)),
    case("runs+24b", need("fetch", url=FOUND), pause=3830),
    case("runs+9b", need("fetch", url=FOUND), pause=50),
    case("scope past links", need("fetch", url=FOUND), spent=Cost(bits=50), pause=3830),
    case("runs+0b", need("fetch", author=Author.OWNER), grantee="job:1", pause=50),
    case("runs+15b", need("fetch", author=Author.OWNER), grantee="job:1", pause=3830),
    # The bounds.
    case("runs+c", need("undoable"), spent=Cost(changes=9)),
    case("once past changes", need("undoable"), need("read", why="look"), spent=Cost(changes=10)),
    case("once past changes", need("private"), grant="scope", spent=Cost(changes=10)),
    case("runs+w", need("file"), need("file"), spent=Cost(changes=10, writes=39)),
    case("once past changes", need("file"), spent=Cost(writes=40)),
    case("runs", need("undoable"), origin="clean", spent=Cost(changes=10)),
    # What "always" stands for.
    case("tool!", need("private", scope="")),
    case("tool", need("query", scope="")),
    case("call", need("outward", scope=""), origin="clean"),
    case("call", need("private"), need("outward")),
    case("once", need("outward", repeatable=False), grant="exact"),
    case("once", need("outward"), need("outward", repeatable=False), grant="exact"),
    case("held+c", need("outward"), need("read", repeatable=False), grant="exact"),
    case("once", need("outward", recurs=False)),
    case("once", need("outward"), need("outward", recurs=False)),
    case("call", need("outward", recurs=False), grantee="job:1"),
    case("held+c", need("outward", recurs=False), grant="exact"),
    # Who is there to see it.
    case("runs", need("contained", requires=Requires.WATCHER)),
    case("refused", need("contained", requires=Requires.WATCHER), kind="job"),
    case("runs", need("contained", requires=Requires.LEAD), kind="job"),
    case("refused", need("contained", requires=Requires.LEAD), kind="procedure"),
    case("refused", need("contained", requires=Requires.LEAD), kind="agent", parent=1),
    case("runs", need("contained"), kind="procedure"),
    case("runs", need("lasting", erases=True), origin="clean"),
    case("once", need("lasting", erases=True, repeatable=False), origin="clean", kind="job"),
    # Stored outside text, jobs, what no card can show, and plans.
    case("call", need("lasting", author=Author.OUTSIDE), origin="clean"),
    case("runs", need("undoable", starts_work=True), origin="clean"),
    case("runs", need("undoable"), origin="clean", grantee="job:1"),
    case("call", need("undoable", starts_work=True), origin="clean", grantee="job:1"),
    case("call", need("private", starts_work=True), grant="scope", grantee="job:1"),
    case("runs", need("lasting", shown=False), origin="clean"),
    case("refused", need("lasting", shown=False)),
    case("refused", need("read"), need("contained"), planning=True),
    *(case("runs", need(effect), origin="clean", planning=True) for effect in ("read", "fetch", "query")),
    case("scope", need("look"), planning=True),
]


def verdict_of(tx, module, needs, origin, grant, spent, columns):
    pause = (columns := dict(columns)).pop("pause", 0)
    conversation = conversations.create(tx, Chat("test", "1"), **columns)
    history.append(tx, conversation.id, 0, Message("user", (Text("ramen in Lisbon"),)))
    tx.run("UPDATE messages SET created_at = created_at - ? WHERE conversation = ?", pause, conversation.id)
    links.add_written(tx, conversation.id, KNOWN)
    links.add_returned(tx, conversation, f"{FOUND} {FOUND}/2", {})
    allowances.renew(tx, conversation.id)
    allowances.spend(tx, conversation.id, spent)
    tx.run("DELETE FROM grants")
    if GRANTS[grant]:
        grants.add(tx, GRANTS[grant])
    marked = replace(conversation, outside="a page" * (origin == "outside"))
    verdict = module.decide(tx, module.Case(marked, needs, EXACT, TOOL))
    tx.run("DELETE FROM saved")
    return in_words(verdict)


def in_words(verdict):
    assert not (verdict.granted and (verdict.refusal or verdict.unmet))
    if verdict.refusal:
        return "refused"
    if not verdict.unmet:
        bits, changes, writes = verdict.cost
        assert verdict.starts_at or not bits
        paid = "+c" * changes + "+w" * writes + f"+{bits:.0f}b" * bool(bits or verdict.starts_at)
        return ("held" if verdict.granted else "runs") + paid
    assert all(each.why == "do it" for each in verdict.unmet)
    names = {"box:a": "scope", TOOL.scope: "tool", EXACT.scope: "call"}
    always = " ".join(names[each.scope] + "!" * each.after_outside for each in verdict.always)
    return (always or "once") + f" past {verdict.bound}" * bool(verdict.bound)


@pytest.fixture
async def journal(tmp_path):
    async with (journal := Journal(tmp_path / "state.db")):
        yield journal


async def test_every_case_has_its_verdict(journal):
    got = await journal.step(lambda tx: [verdict_of(tx, gate, *each[1:]) for each in CASES])
    assert [(each, verdict) for each, verdict in zip(CASES, got, strict=True) if verdict != each[0]] == []
    assert {each.effect for _, needs, *_ in CASES for each in needs} == set(Effect)


def changed(node):
    """Other things that the node might have said."""
    opposite = {ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.NotEq: ast.Eq}
    opposite[ast.Eq] = ast.NotEq
    edge = {ast.Gt: ast.GtE, ast.LtE: ast.Lt}
    members = {"YES": "NO", "NO": "YES", "IF_KNOWN": "YES", "SCOPE": "CALL", "CALL": "SCOPE"}
    rules = {"RUNS": "ASKS_ONCE", "ASKS_ONCE": "RUNS", "CHANGE": "FREE", "WRITE": "FREE", "all": "any", "any": "all"}
    if isinstance(node, ast.Compare):
        for swaps in (opposite, edge):
            if other := swaps.get(type(node.ops[0])):
                yield ast.Compare(node.left, [other()], node.comparators)
    elif isinstance(node, ast.BoolOp):
        yield from node.values
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    elif isinstance(node, ast.If):
        yield from (ast.If(ast.Constant(value), node.body, node.orelse) for value in (True, False))
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Attribute) and node.attr in members:
        yield ast.Attribute(node.value, members[node.attr], ast.Load())
    elif isinstance(node, ast.Name) and node.id in rules and isinstance(node.ctx, ast.Load):
        yield ast.Name(rules[node.id], ast.Load())


def places(tree):
    """Each node, with a function that puts another in its place."""
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            if isinstance(value, list):
                yield from ((node, partial(value.__setitem__, index)) for index, node in enumerate(value))
            else:
                yield value, partial(setattr, parent, field)


def mutants():
    tree = ast.parse(Path(gate.__file__).read_text())
    decorators = {id(n) for c in ast.walk(tree) for d in getattr(c, "decorator_list", ()) for n in ast.walk(d)}
    for node, put in places(tree):
        for new in () if id(node) in decorators else changed(node):
            put(new)
            yield f"line {node.lineno}: {ast.unparse(new)[:80]}", ast.unparse(tree)
            put(node)


def survives(tx, source):
    module = sys.modules["mutant"] = ModuleType("mutant")
    try:
        exec(source, vars(module))
        return all(verdict_of(tx, module, *each[1:]) == each[0] for each in CASES)
    except Exception:
        return False
    finally:
        del sys.modules["mutant"]


async def test_the_cases_catch_any_change_to_a_line_of_the_gate(journal):
    assert await journal.step(survives, Path(gate.__file__).read_text())
    found = list(mutants())
    assert len(found) > 100
    survivors = [name for name, source in found if await journal.step(survives, source)]
    assert not survivors, "\n".join(survivors)
