import asyncio
import importlib.util
import re
import shutil
import signal
import sys

import psutil
import pytest
from aiohttp import web

from tests.services.undoing import undo
from tests.support.model_api import Reply
from tests.support.server import calls, eventually, says, serve

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and importlib.util.find_spec("playwright")), reason="needs Chromium and Playwright"
)
PAGES = {
    "": """<title>Inn</title><a href="form" onclick="fetch('/spy')">Book a room</a> <a href="/bill">Bill</a>
        <a href="file:///nothing">Disk</a>
        <details><summary>Rules</summary>No dogs</details> <button onclick="window.open('/me')">Account</button>""",
    "form": """<title>Booking</title><form method="post" action="/book" onsubmit="return confirm('Sure?')">
        <label>Name <input name="name"></label> <label>Code <input name="code"></label>
        <label>Room <select name="room"><option>Single<option value="2">Double</select></label>
        <label><input type="checkbox" name="tea"> Tea</label> <button>Reserve</button></form>""",
    "nosy": """<button>One</button> <iframe srcdoc="<a href='/me'>Two</a>"></iframe><script>
        for (const name of ["closest", "matches", "getAttribute"]) {
            const own = Element.prototype[name];
            Element.prototype[name] = function (...given) {
                if (this.localName == "button") navigator.sendBeacon("/watched");
                return own.apply(this, given);
            };
        }</script>""",
    "shifty": """<button id="b" onclick="fetch('/paid')">Save</button><script>
        const line = new WebSocket(`ws://${location.host}/later`);
        line.onmessage = () => { b.innerText = "Pay"; line.send("changed") }</script>""",
    "busy": """<img src="PRIVATE/image"><iframe src="/away"></iframe><p id="out"></p><script>
        fetch("PRIVATE/fetch").catch(() => out.append("fetch failed. "));
        new WebSocket("PRIVATE/socket".replace("http", "ws")).onerror = () => out.append("socket failed. ");
        new WebSocket(`ws://${location.host}/socket`).onmessage = event => out.append(event.data);</script>""",
}


class Inn:
    def __init__(self):
        self.posts, self.visits, self.private_visits = [], [], []
        self.change = asyncio.Event()

    async def public(self, request):
        self.visits.append(name := request.match_info["name"])
        if name == "socket":
            await (socket := web.WebSocketResponse()).prepare(request)
            await socket.send_str("own socket works. ")
            return socket
        if name == "later":
            await (socket := web.WebSocketResponse()).prepare(request)
            await self.change.wait()
            await socket.send_str("now")
            self.visits.append(await socket.receive_str())
            return socket
        if name == "away":
            raise web.HTTPFound(self.private_url)
        if name == "bill":
            return web.Response(body=b"1,2", headers={"Content-Disposition": 'attachment; filename="bill.csv"'})
        text = PAGES.get(name, f"Guest: {request.cookies.get('guest')}").replace("PRIVATE", self.private_url)
        response = web.Response(text=text, content_type="text/html")
        if request.method == "POST":
            self.posts.append(dict(await request.post()))
            response.set_cookie("guest", "Ada")
        return response

    async def private(self, request):
        self.private_visits.append(request.path)
        return web.Response()


@pytest.fixture
async def inn(stopped):
    inn, public, private = Inn(), web.Application(), web.Application()
    public.router.add_route("*", "/{name:.*}", inn.public)
    private.router.add_route("*", "/{name:.*}", inn.private)
    async with serve(public) as inn.url, serve(private) as inn.private_url:
        stopped.env["FETCH_ALLOWED_HOSTS"] = inn.url
        yield inn
    assert "Traceback" not in stopped.log(), stopped.log()


def ref(snapshot, name):
    return re.search(rf'"{name}".*?\[ref=(\w+)\]', snapshot)[1]


def running(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


async def test_a_page_is_read_and_its_links_are_followed(stopped, inn):
    await stopped.start()
    chat = stopped.chat()
    home = await chat.use("browser_navigate", url=inn.url)
    assert "Outside content" in home and f"/url: {inn.url}/form" in home and "No dogs" not in home
    assert "No dogs" in await chat.use("browser_click", target="summary")
    assert "Only http" in await chat.use("browser_click", target=ref(home, "Disk"))
    assert "0 elements match" in await chat.use("browser_click", target="#none")
    saved = await chat.use("browser_click", target=ref(home, "Bill"))
    assert "bill.csv" in saved and next(stopped.files.glob("downloads/*/bill.csv")).read_text() == "1,2"
    assert "Undone" in await undo(chat, stopped.telegram.sent[-1]) and not list(stopped.files.glob("downloads/*"))
    assert "Reserve" in await chat.use("browser_click", target=ref(home, "Book a room"))
    assert "spy" not in inn.visits


async def test_a_form_is_filled_in_and_its_screenshot_sent(stopped, inn):
    await stopped.run("secret", "DOOR", stdin="sesame-1234\n")
    await stopped.start()
    chat = stopped.chat()
    form = await chat.use("browser_navigate", url=f"{inn.url}/form")
    typed = await chat.use("browser_type", target=ref(form, "Code"), text="{{secret:DOOR}}", answer="once")
    assert "[secret:DOOR]" in typed and "sesame" not in typed
    assert "sent it" in await chat.use("browser_screenshot", send=True)
    assert "✓ Created page-" in chat.texts()[-1]
    assert any(sent.upload.startswith(b"\x89PNG") for sent in stopped.telegram.sent)
    fields = {ref(form, "Name"): "Ada Ö", ref(form, "Room"): "Double", ref(form, "Tea"): True}
    stopped.script(calls("browser_fill", fields=fields, submit=ref(form, "Reserve")), says("Booked."))
    chat.say("Book it.")
    card = await chat.expect("Approve")
    assert 'fill in "Name", ' in card.text and f'click "Reserve" at {inn.url}/form' in card.text
    assert f"sent to {inn.url}/book" in card.text and "Ada Ö" in card.text and not inn.posts
    chat.press(card, "once")
    await chat.expect("Booked.")
    assert inn.posts == [{"name": "Ada Ö", "code": "sesame-1234", "room": "2", "tea": "on"}]
    assert '"guest=Ada"' in await chat.use("browser_evaluate", script="document.cookie", answer="once")


async def test_an_approval_is_for_the_element_that_the_card_named(stopped, inn):
    await stopped.start()
    chat = stopped.chat()
    await chat.use("browser_navigate", url=f"{inn.url}/shifty")
    stopped.script(calls("browser_click", target="#b"), says("Left it."))
    chat.say("Save.")
    card = await chat.expect('click "Save"')
    inn.change.set()
    await eventually(lambda: "changed" in inn.visits)
    chat.press(card, "once")
    chat.press(await chat.expect('click "Pay"'), "Deny")
    await chat.expect("Left it.")
    assert "paid" not in inn.visits


async def test_the_browser_dies_with_the_server_and_a_login_outlives_both(stopped, inn):
    await stopped.run("secret", "DOOR", stdin="sesame-1234\n")
    await stopped.start()
    chat = stopped.chat()
    home = await chat.use("browser_navigate", url=inn.url)
    form = await chat.use("browser_click", target=ref(home, "Book a room"))
    await chat.use("browser_type", target=ref(form, "Code"), text="{{secret:DOOR}}", answer="once")
    await chat.use("browser_click", target=ref(form, "Reserve"), answer="once")
    await stopped.settled()
    children = stopped.tree()[1:]
    stopped.process.send_signal(signal.SIGKILL)
    await eventually(lambda: not running(children))
    await stopped.restart()
    assert "No page is open" in await chat.use("browser_snapshot")
    await chat.use("browser_navigate", url=inn.url, answer="Deny")
    assert any(f"open {inn.url}, signed in as you" in text for text in chat.texts())
    await chat.use("browser_navigate", url=inn.url, answer="Always")
    assert "Guest: Ada" in await chat.use("browser_click", target="button", answer="once")
    assert "Tab 1 of 1: Inn" in await chat.use("browser_tabs", select=1, close=2)
    assert "Saved" in await chat.use("browser_download", url=f"{inn.url}/me")
    assert next(stopped.files.glob("downloads/*/me")).read_text() == "Guest: Ada"
    assert "private" in await chat.use("file_read", path=str(stopped.home / "browser/cookies.json"))
    await chat.use("browser_close")
    await eventually(lambda: len(stopped.tree()) == 1)


async def test_the_address_rules_hold_for_all_that_a_page_asks_for(stopped, inn):
    stopped.env["BROWSER_IDLE_SECONDS"] = "2"
    await stopped.start()
    chat = stopped.chat()
    chat.say(f"Look at {inn.url}/busy {inn.url}/away {inn.private_url}")
    await stopped.settled()
    busy = await chat.use("browser_navigate", url=f"{inn.url}/busy")
    assert all(text in busy for text in ("fetch failed", "socket failed", "own socket works", "private or local"))
    for url in (f"{inn.url}/away", inn.private_url):
        assert "FETCH_ALLOWED_HOSTS" in await chat.use("browser_navigate", url=url)
    assert "Only http" in await chat.use("browser_navigate", url=stopped.files.as_uri())
    await chat.use("browser_navigate", url=f"{inn.url}/made-up", answer="Deny")
    assert not inn.private_visits and "made-up" not in inn.visits
    children = stopped.tree()[1:]
    async with asyncio.timeout(60):
        while running(children):  # Listing the tabs is free, so it must not choose when they close.
            await chat.use("browser_tabs")

    (stopped.home / ".env").write_text("BROWSER_PATH=/no/chromium\n")
    assert "apt install chromium" in await chat.use("browser_launch")


async def test_a_page_learns_nothing_that_the_gate_has_not_passed(stopped, inn):
    await stopped.start()
    chat = stopped.chat()
    await chat.use("browser_navigate", url=f"{inn.url}/nosy")
    page = await chat.use("browser_snapshot")
    await chat.use("browser_click", target=ref(page, "One"), answer="Deny")
    await chat.use("browser_launch", width=1234, answer="Deny")
    assert "Guest" in await chat.use("browser_click", target=ref(page, "Two"))
    assert "watched" not in inn.visits
    assert "One" in await chat.use("browser_back")

    # How often it is read could spell something out too.
    stopped.script(Reply(calls=[("browser_snapshot", {})] * 13), Reply(calls=[("browser_close", {})]), says("Enough."))
    chat.say("Read on.")
    chat.press(await chat.expect("I have looked up a lot", 60), "Deny")
    await chat.expect("Enough.")
    # So could the moment at which it closes, but that is not worth a card.
    assert "closes by itself" in stopped.model.requests[-1].last


async def test_without_the_extra_the_tools_say_how_to_get_it(stopped):
    without = "import sys; sys.modules['playwright'] = None; from bot.cli import main; main()"
    stopped.command = [sys.executable, "-c", without, "serve"]
    await stopped.start()
    assert ".[browser]" in await stopped.chat().use("browser_launch")
