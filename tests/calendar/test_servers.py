"""Invitations, and servers behind a proxy."""

import ssl

import httpx
import trustme
from aiohttp import web

from tests.support.calendar_servers import calendar_servers, vevent


def invitation(title, **answers):
    guests = (f"ATTENDEE;PARTSTAT={answer}:mailto:{name}@example.org" for name, answer in answers.items())
    return vevent(title, "DTSTART:20300104T090000Z", "ORGANIZER:mailto:host@example.org", *guests)


async def test_the_owners_answer_is_shown(stopped):
    events = [
        invitation("Refused", Owner="DECLINED", other="ACCEPTED"),
        invitation("Going", owner="ACCEPTED", other="DECLINED"),
        invitation("Open", owner="NEEDS-ACTION"),
    ]
    async with calendar_servers({"Home": events}, {"Work": events}) as calendars:
        stopped.env |= calendars.env | {"MAIL_ADDRESS": "Me <owner@example.org>"}
        await stopped.start()
        day = await stopped.chat().use("calendar_events", start="2030-01-04")
    for name in ("Home", "Work"):
        assert f"Refused | {name} | declined | with 2 people" in day
        assert f"Going | {name} | with 2 people" in day
        assert f"Open | {name} | not answered | with 1 person" in day


async def test_a_redirect_to_http_from_behind_a_proxy(stopped):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(stopped.folder / "authority.pem")

    async def nextcloud(request):
        if request.path == "/":
            return web.Response(status=405)
        if request.path == "/.well-known/caldav":
            return web.Response(status=301, headers={"Location": f"http://{request.host}/owner/"})
        headers = {name: request.headers[name] for name in ("Authorization", "Depth", "Content-Type")}
        async with httpx.AsyncClient(base_url=calendars.url, verify=False, trust_env=False) as client:
            reply = await client.request(request.method, request.path, content=await request.read(), headers=headers)
        return web.Response(status=reply.status_code, body=reply.content)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", nextcloud)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    async with calendar_servers({"Home": [vevent("Dentist", "DTSTART:20300104T090000Z")]}) as calendars:
        stopped.env |= calendars.env | {"CALDAV_URL": f"https://127.0.0.1:{runner.addresses[0][1]}"}
        stopped.env["SSL_CERT_FILE"] = str(stopped.folder / "authority.pem")
        await stopped.start()
        try:
            assert "Dentist" in await stopped.chat().use("calendar_events", start="2030-01-04")
        finally:
            await runner.cleanup()
