"""Sites that turn programs away, as their stand-ins do."""

import asyncio
import ssl

import h2.config
import h2.connection
import h2.events
import httpx
import trustme
from aiohttp import web

from tests.support.calendar_servers import vcalendar, vevent
from tests.support.server import serve


async def only_http2(reader, writer):
    if writer.get_extra_info("ssl_object").selected_alpn_protocol() != "h2":
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        writer.close()
        return
    link = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
    link.initiate_connection()
    while data := await reader.read(2**16):
        for event in link.receive_data(data):
            if isinstance(event, h2.events.RequestReceived):
                link.send_headers(event.stream_id, [(":status", "200"), ("content-type", "text/plain")])
                link.send_data(event.stream_id, b"An article at " + dict(event.headers)[b":authority"], end_stream=True)
        writer.write(link.data_to_send())
    writer.close()


async def outlook(request):
    if request.path == "/busy":
        return web.Response(status=429, headers={"Retry-After": "600"})
    if "Chrome/" not in request.headers["User-Agent"]:
        return web.Response(status=500)
    return web.Response(text=vcalendar(vevent("Review", "DTSTART:20300104T090000Z")), content_type="text/plain")


async def test_http2_and_outlook(stopped):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(stopped.folder / "authority.pem")
    context.set_alpn_protocols(["h2", "http/1.1"])
    app = web.Application()
    app.router.add_get("/{path:.*}", outlook)
    async with serve(app) as url, await asyncio.start_server(only_http2, "127.0.0.1", 0, ssl=context) as listener:
        host, published = f"localhost:{listener.sockets[0].getsockname()[1]}", f"{url}/owa/calendar/1/reachcalendar.ics"
        stopped.env |= {"FETCH_ALLOWED_HOSTS": f"{host}, {url}", "CALENDAR_URLS": published}
        stopped.env["SSL_CERT_FILE"] = str(stopped.folder / "authority.pem")
        await stopped.start()
        assert f"An article at {host}" in await stopped.chat(1001).use("web_fetch", url=f"https://{host}/wiki/Tide")
        assert "Review" in await stopped.chat(1002).use("web_fetch", url=f"{url}/owa/calendar/2/calendar.ics")
        assert "Try again in 10 min" in await stopped.chat(1003).use("web_fetch", url=f"{url}/busy")
        assert "09:00 | Review" in await stopped.chat().use("calendar_events", start="2030-01-04")


def test_only_wikimedia_is_told_the_contact():
    from brain.toolkit.fetch.identity import user_agent

    for host in ("en.wikipedia.org", "upload.wikimedia.org", "WWW.wikidata.org."):
        assert user_agent(httpx.URL(f"https://{host}/a"), "me@example.org").startswith("Wolfeel/1 (me@example.org)")
    unset = user_agent(httpx.URL("https://en.wikipedia.org/a"), "")
    assert unset.startswith("Wolfeel/1 (") and not any(word in unset for word in ("Mozilla", "@", "://"))
    for host in ("example.com", "notwikipedia.org", "wikipedia.org.example.com"):
        assert "me@" not in user_agent(httpx.URL(f"https://{host}/a"), "me@example.org")
