"""The soak at a size for CI. `python -m benchmarks.soak` runs the whole."""

import copy
import sys
from types import SimpleNamespace

import pytest

from benchmarks.soak import checks
from benchmarks.soak.checks import Sample, Verdict
from benchmarks.soak.plan import Size
from benchmarks.soak.platforms import Shown
from benchmarks.soak.run import soak

SHORT = Size(
    messages=120,
    chats=24,
    kills=3,
    full_disks=1,
    clock_jumps=2,
    outages=1,
    provider_outages=1,
    flickers=2,
    damaged_pages=1,
    voice_notes=0,
    calm=0.2,
    faults=0.05,
)


def spoilers(message):
    """For each rule, a way to make sound evidence break it. The message is one that wrote a line."""
    answer, line = f"done-{message.number}-ok", f"line-{message.number}"

    def show(evidence, chat):
        evidence.shown[chat].append(Shown(SimpleNamespace(text=answer), answer))

    def lose(evidence):
        evidence.shown[message.chat] = [one for one in evidence.shown[message.chat] if answer not in one.text]

    def unapprove(evidence):
        evidence.messages[message.number].kind = "deny"

    def swap(evidence):
        evidence.histories.add(max(evidence.histories, key=len)[::-1])

    return {
        checks.LOST: lose,
        checks.MISROUTED: lambda evidence: show(evidence, (message.chat + 1) % SHORT.chats),
        checks.DISORDER: swap,
        checks.TWICE: lambda evidence: evidence.lines.append(line),
        checks.UNMARKED: lambda evidence: show(evidence, message.chat),
        checks.UNAPPROVED: unapprove,
        checks.UNTRUE: lambda evidence: evidence.lines.remove(line),
        checks.BROKEN: lambda evidence: evidence.refused.append("a tool call has no tool message after it"),
        checks.UNHEEDED: lambda evidence: evidence.unheeded.append("nobody was told"),
        checks.GROWTH: lambda evidence: evidence.samples.extend(Sample(n * 100, 200 + n, 30) for n in range(90)),
    }


@pytest.mark.timeout(400)  # It starts the server eight times.
@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of a running process")
async def test_a_short_soak_breaks_no_rule_and_each_rule_can_be_broken(tmp_path):
    evidence = await soak(tmp_path, SHORT, seed=1)
    verdict = Verdict(evidence)
    assert not verdict.failures
    assert verdict.seen["answered"] + verdict.seen["gap"] >= SHORT.messages
    assert [evidence.faults[blow] for blow in ("kills", "disks", "jumps", "outages", "topics")] == [7, 1, 2, 1, 4]
    assert [evidence.faults[blow] for blow in ("provider outages", "flickers", "pages")] == [1, 2, 1]
    assert verdict.seen["detoured"]

    texts = " ".join(one.text for shown in evidence.shown.values() for one in shown)
    written = next(m for m in evidence.messages if m.kind == "write" and f"done-{m.number}-ok" in texts)
    for rule, spoil in spoilers(written).items():
        spoil(spoiled := copy.deepcopy(evidence))
        assert Verdict(spoiled).violations[rule], rule
