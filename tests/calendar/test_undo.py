"""Cards, receipts and undo of changes to events, against Radicale."""

import re
from datetime import date

import pytest

from brain.core.base import phrases
from skills.calendar.cards import rule_in_words
from tests.services.undoing import step, undo
from tests.support.calendar_servers import calendar_servers, vevent


async def test_private_events_ask_once_and_guests_always(stopped):
    people = ("ORGANIZER:mailto:owner@example.org", "ATTENDEE;CN=Ann:mailto:ann@example.org")
    review = vevent("Budget review", "DTSTART:20400104T090000Z", "DTEND:20400104T100000Z", *people)
    async with calendar_servers({"Home": [review]}) as calendars:
        stopped.env |= calendars.env | {"MAIL_ADDRESS": "owner@example.org"}
        await stopped.start()
        chat = stopped.chat()

        async def listed():
            text = await chat.use("calendar_events", start="2040-01-01", end="2040-01-31")
            return dict(re.findall(r"^\w+ 2040-01-(.*? \| .*?) \|.*\[(.*)\]$", text, re.MULTILINE))

        (meeting,) = (await listed()).values()
        gym = {"title": "Gym", "start": "2040-01-06T15:00"}
        card, added = await step(chat, ("calendar_create", gym), press="Always")
        assert 'I would add "Gym" on Friday 6 January 2040 15:00–16:00 to the calendar Home.' in card
        _, again = await step(chat, ("calendar_create", gym | {"title": "Swim"}))
        assert 'Added "Swim"' in again.text and "Undone" in await undo(chat, again)

        own = (await listed())["06 15:00-16:00 | Gym"]
        _, moved = await step(chat, ("calendar_update", {"id": own, "start": "2040-01-07T10:00"}), press="Always")
        assert "changed again since" in await undo(chat, added)
        _, deleted = await step(chat, ("calendar_delete", {"id": own}), press="Always")
        await stopped.settled()
        await stopped.restart()
        for reply, left in ((deleted, ["07 10:00-11:00 | Gym"]), (moved, ["06 15:00-16:00 | Gym"]), (added, [])):
            assert "Undone" in await undo(chat, reply)
            assert list(await listed())[1:] == left

        # No grant covers what a guest is told of.
        card, reply = await step(chat, ("calendar_update", {"id": meeting, "start": "2040-01-06T15:00"}), press="once")
        assert 'move "Budget review" from Wednesday 4 January 2040 09:00–10:00 to Friday 6 January' in card
        assert "tell the guest Ann (ann@example.org)." in card and "dav:" not in card and "Always" not in card
        assert 'Moved "Budget review"' in reply.text and not reply.buttons
        await step(chat, ("calendar_delete", {"id": meeting}), press="Deny")
        assert len(await listed()) == 1


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("yearly", "every year"),
        ("RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,TH;COUNT=5", "every 2 weeks on Tuesday and Thursday, 5 times"),
        (f"FREQ=DAILY;UNTIL={date.today().year + 28}0301", "every day, until "),
    ],
)
def test_a_rule_in_words(rule, words):
    assert rule_in_words(rule).startswith(words)


def test_a_rule_is_never_half_told():
    assert [rule_in_words(rule) for rule in ("FREQ=MONTHLY;BYDAY=-1FR", "FREQ=MONTHLY;BYSETPOS=1", "")] == [""] * 3


def test_the_commonest_cards_are_in_arabic():
    phrases.speak("ar")
    try:
        for why in (
            'move "1" from Wednesday 4 January 09:00–10:00 to Friday 6 March 2040 – Saturday 7 March 2040',
            'add "1" on Tuesday 6 January 15:00–16:00 to the calendar 2',
            "tell the guest 1",
            "move 3 mails from 1 to the bin",
            'move the mail "1" from 2 to the bin',
            'archive the mail "1" from 2',
            "flag 30 mails",
            "send this mail to 1",
            'search the web for "1"',
        ):
            assert not re.search("[a-z]", phrases.translated_reason(why)), why
    finally:
        phrases.speak("en")
