"""The calendar tools, through the real server, against Radicale."""

import re
from datetime import UTC, datetime

import pytest

from brain.core.base.errors import Problem
from skills.calendar import work
from skills.calendar.sources import Source
from tests.support.calendar_servers import FEED_KEY, PASSWORD, USER, calendar_servers, vcalendar, vevent


async def test_listing_names_what_is_down_and_hides_addresses(stopped):
    home = {"Home": [vevent("Dentist", "DTSTART:20270104T090000Z", "DTEND:20270104T093000Z")]}
    async with calendar_servers(home, {"Work": [], "Club": None}) as calendars:
        own = f"DESCRIPTION:From {calendars.url.replace('http', 'webcal')}/{FEED_KEY}/Work.ics"
        calendars.feeds["Work"] = [vevent("Offsite", "DTSTART;VALUE=DATE:20270103", "DTEND;VALUE=DATE:20270106", own)]
        addresses = calendars.env.pop("CALENDAR_URLS")
        stopped.env |= calendars.env | {"TIMEZONE": "Asia/Kolkata"}
        await stopped.start()
        chat = stopped.chat()
        chat.say(f"/secret CALENDAR_URLS {addresses}")
        await chat.expect("CALENDAR_URLS")
        day = await chat.use("calendar_events", start="2027-01-04", details=True)
        assert "Outside content" in day and "Club could not be read. Its server answered 503" in day
        assert "Sun 2027-01-03 to Tue 2027-01-05 all day | Offsite | Work\n" in day
        assert "Mon 2027-01-04 14:30-15:00 | Dentist | Home | [dav:" in day
        assert FEED_KEY not in day + stopped.log() + str(stopped.rows("SELECT * FROM links"))
        (stopped.files / "invite.ics").write_text(vcalendar(*home["Home"]))
        assert "14:30-15:00 | Dentist" in await chat.use("calendar_file_read", path="invite.ics", start="2027-01-01")


async def test_changing_instances_and_series(stopped):
    async with calendar_servers({"Home": [], "Büro": []}) as calendars:
        stopped.env |= calendars.env | {"TIMEZONE": "Europe/Berlin"}
        await stopped.start()
        chat = stopped.chat()

        async def listed():
            text = await chat.use("calendar_events", start="2027-03-01", end="2027-04-30")
            return dict(re.findall(r"^\w+ 2027-(.*? \| .*?) \|.*\[(.*)\]$", text, re.MULTILINE))

        async def change(tool, line, **arguments):
            return await chat.use(f"calendar_{tool}", id=(await listed())[line], answer="once", **arguments)

        new = {"title": "Gym", "start": "2027-03-15 9:00", "repeat": "FREQ=WEEKLY;BYDAY=MO;UNTIL=20270405"}
        for start, why in (("3pm", "names no day"), ("03/04/2027 9am", "may mean")):
            assert why in await chat.use("calendar_create", title="Gym", start=start)
        assert "Name the calendar" in await chat.use("calendar_create", **new)
        assert "Created" in await chat.use("calendar_create", calendar="büro", answer="once", **new)
        await change("update", "03-22 09:00-10:00 | Gym", start="2027-03-23T18:00", title="Swim")
        assert any('move "Gym" from Monday 22 March' in text and "only for this date" in text for text in chat.texts())
        await change("delete", "03-29 09:00-10:00 | Gym")
        await change("update", "04-05 09:00-10:00 | Gym", series=True, start="5 April 2027 at 11", end="11:30")
        events = await listed()
        assert list(events) == ["03-15 11:00-11:30 | Gym", "03-23 18:00-19:00 | Swim", "04-05 11:00-11:30 | Gym"]
        first = events["03-15 11:00-11:30 | Gym"]
        assert "give repeat too" in await chat.use("calendar_update", id=first, series=True, start="2027-03-16T11:00")
        await change("delete", "03-23 18:00-19:00 | Swim")
        assert len(await listed()) == 2
        await change("delete", "03-15 11:00-11:30 | Gym", series=True)
        assert "no longer there" in await chat.use("calendar_delete", id=first)

        trip = {"title": "Trip", "notes": "a\r\nEND:VEVENT", "start": "2027-04-01", "end": "2027-04-02"}
        await chat.use("calendar_create", calendar="Home", answer="once", **trip)
        await change("update", "04-01 to Fri 2027-04-02 all day | Trip", start="2027-04-08")
        assert list(await listed()) == ["04-08 to Fri 2027-04-09 all day | Trip"]


async def test_refused_logins_say_the_cure():
    span = datetime(2027, 1, 1, tzinfo=UTC), datetime(2027, 1, 2, tzinfo=UTC)
    async with calendar_servers({"Home": []}) as calendars:
        # 127.1 reaches the same server, under a name that does not count as loopback.
        for host, password, why in [("127.0.0.1", "wrong", "app password"), ("127.1", PASSWORD, "not https")]:
            url = calendars.url.replace("127.0.0.1", host)
            with pytest.raises(Problem, match=why):
                work.events(
                    [Source("dav", "skills.calendar.caldav:CalDav", "", url, USER, password)], *span, "", False, 99
                )
