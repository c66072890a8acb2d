"""Decides what a compaction leaves out. It frees much at once, since each one costs the provider's cache."""

from dataclasses import replace

from brain.core.base.home import Home
from brain.core.base.messages import Message, is_users
from brain.core.models import tokens
from brain.core.turns.compaction_view import Summary, view

# Shares of the room that the history has.
TAIL = 0.25
ENOUGH = 0.55  # if shrinking gets this far, no summary is needed
HUGE = 0.7  # one message of this size is clipped
FULL = 0.9
LONGEST_SUMMARY = 2500
LONGEST_EXCERPT = 6000


def summary_tokens(room: int) -> int:
    return max(min(room // 5, LONGEST_SUMMARY), 100)


def plan(home: Home, old: Summary, messages: list[Message], room: int, *, thorough: bool = False) -> Summary:
    """The next summary, whose text must still be written if the cut has moved. `thorough` keeps one exchange."""
    excerpt = min(room // 4, LONGEST_EXCERPT)
    clipped = {m.id: excerpt for m in messages if tokens.in_message(m) > HUGE * room}
    clipped |= {number: min(most, clipped.get(number, most)) for number, most in old.clipped.items()}
    new = replace(old, newest=messages[-1].id, clipped=clipped)
    # Results that the model has not yet read are never old.
    unread = max((place for place, m in enumerate(messages) if m.role == "assistant"), default=0)
    if recent := min(_start_of_tail(_shown(home, new, messages), TAIL * room), unread):
        new = replace(new, shrunk=max(old.shrunk, messages[recent - 1].id))
    if thorough or tokens.in_messages(view(home, new, messages)) > ENOUGH * room:
        new = _cut(new, _shown(home, new, messages), TAIL * room, thorough)
    for_summary = summary_tokens(room) if new.cut else 0
    return _squeeze(home, new, messages, FULL * room - for_summary)


def _shown(home: Home, summary: Summary, messages: list[Message]) -> list[Message]:
    """The view without the summary's own note, which has no id."""
    return [message for message in view(home, summary, messages) if message.id]


def _start_of_tail(messages: list[Message], most: float) -> int:
    for place in range(len(messages), 0, -1):
        most -= tokens.in_message(messages[place - 1])
        if most < 0:
            return place
    return 0


def _cut(summary: Summary, shown: list[Message], tail: float, thorough: bool) -> Summary:
    """The tail starts with a message of the owner's if it can, and never with a call's result."""
    earliest = _start_of_tail(shown, tail)
    starts = [place for place, m in enumerate(shown) if m.role != "tool" and m.id > summary.cut]
    fitting = [place for place in starts if place >= earliest] or starts[-1:]
    requests = [place for place in fitting if is_users(shown[place])]
    if thorough:
        requests, fitting = [place for place in requests[-1:] if place], fitting[-1:]
    start = next(iter(requests or fitting), 0)
    earlier_requests = [message.id for message in shown[:start] if is_users(message)]
    pinned = earlier_requests[-1] if earlier_requests and not is_users(shown[start]) else 0
    if all(message.id == pinned for message in shown[:start]):
        return summary
    return replace(summary, cut=max(summary.cut, shown[start - 1].id), pinned=pinned)


def _squeeze(home: Home, summary: Summary, messages: list[Message], most: float) -> Summary:
    """When even the tail is too long, its longest messages are halved."""
    for _ in range(12):
        shown = _shown(home, summary, messages)
        if tokens.in_messages(shown) <= most:
            break
        longest = max(shown, key=tokens.in_message)
        half = min(tokens.in_message(longest), summary.clipped.get(longest.id, 10**9)) // 2
        if half < 100:
            break
        summary = replace(summary, clipped=summary.clipped | {longest.id: half})
    kept = {message.id for message in _shown(home, summary, messages)}
    return replace(summary, clipped={number: size for number, size in summary.clipped.items() if number in kept})
