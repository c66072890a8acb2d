import contextlib
from datetime import UTC, datetime, timedelta

from brain.toolkit.services.providers import GOOGLE
from tests.google.test_mail_and_calendar import EVENTS, MAIL
from tests.schedule.test_digest import set_up_digest, writer
from tests.support.people import PEOPLE
from tests.support.sources import sources


async def test_a_digest_needs_only_a_google_account(stopped, api):
    api.sign_in(stopped, GOOGLE, "me@example.org", expired=True)
    now = datetime.now(UTC)
    days = {"start": {"date": f"{now:%F}"}, "end": {"date": f"{now + timedelta(days=2):%F}"}}
    letter = {"id": "m1", "threadId": "t1", "labelIds": ["UNREAD"], "internalDate": f"{now.timestamp():.0f}000"}
    own = {"id": "me@example.org", "summary": "Mine", "primary": True, "accessRole": "owner"}
    api.routes = {
        f"GET {MAIL}/messages": {"messages": [{"id": "m1"}]},
        f"GET {MAIL}/messages/m1": letter | {"payload": {"headers": [{"name": "Subject", "value": "Invoice"}]}},
        "GET /calendar/v3/users/me/calendarList": {"items": [own]},
        f"GET {EVENTS}": {"items": [{"id": "d", "summary": "Dentist", **days}]},
    }
    async with contextlib.AsyncExitStack() as stack:
        world = await stack.enter_async_context(sources(stopped.env))
        stopped.model.script = writer
        person = PEOPLE["telegram"](stopped, stack)
        await person.prepare()
        await stopped.start()
        await person.arrive()
        await set_up_digest(stopped, person, world.feeds.publish("news"), "text")
        await person.expect("your day: Berlin, Bridge reopens, Dentist, Invoice.")
    assert api.refreshes == 1 and not stopped.rows("SELECT 1 FROM prompts WHERE kind = 'approval'")
