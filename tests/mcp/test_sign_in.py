"""OAuth, against a strict authorisation server on loopback that guards the small server."""

import asyncio
import base64
import contextlib
import hashlib
import re
import secrets
import socket
from urllib.parse import urlencode

import httpx
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.routing import Route

from brain.toolkit.signin import has_sign_in_address
from tests.mcp import small_server
from tests.mcp.helpers import configure
from tests.support.server import eventually


class Guarded:
    """Registration, PKCE, resource and issuer checks, single-use codes and rotating refresh tokens."""

    def __init__(self, url):
        self.url, self.resource = url, f"{url}/mcp"
        self.clients, self.codes, self.access, self.refresh, self.issued = {}, {}, set(), {}, []
        self.mcp = small_server.build().streamable_http_app()
        routes = [
            Route("/.well-known/oauth-protected-resource/mcp", self.about_resource),
            Route("/.well-known/oauth-authorization-server", self.about_issuer),
            Route("/id/register", self.register, methods=["POST"]),
            Route("/id/authorize", self.authorize),
            Route("/id/token", self.token, methods=["POST"]),
        ]
        self.rest = Starlette(routes=routes)
        self.only_calls = False  # anyone may connect and list the tools

    async def __call__(self, scope, receive, send):
        app = self.mcp
        if scope["type"] == "http" and scope["path"] != "/mcp":
            app = self.rest
        elif scope["type"] == "http" and not self.lets_in(Request(scope).headers):
            challenge = f'Bearer resource_metadata="{self.url}/.well-known/oauth-protected-resource/mcp"'
            app = JSONResponse({"error": "invalid_token"}, 401, {"WWW-Authenticate": challenge})
        await app(scope, receive, send)

    def lets_in(self, headers):
        is_open = self.only_calls and headers.get("mcp-method") != "tools/call"
        return is_open or headers.get("authorization", "")[7:] in self.access

    async def about_resource(self, _):
        about = {"resource": self.resource, "authorization_servers": [self.url], "scopes_supported": ["farm"]}
        return JSONResponse(about)

    async def about_issuer(self, _):
        ends = {"authorization": "authorize", "token": "token", "registration": "register"}
        about = {"issuer": self.url, "code_challenge_methods_supported": ["S256"]}
        about["authorization_response_iss_parameter_supported"] = True
        return JSONResponse(about | {f"{name}_endpoint": f"{self.url}/id/{end}" for name, end in ends.items()})

    async def register(self, request):
        client = await request.json() | {"client_id": secrets.token_hex(8)}
        self.clients[client["client_id"]] = client
        return JSONResponse(client, 201)

    async def authorize(self, request):
        asked = dict(request.query_params)
        assert asked["redirect_uri"] in self.clients[asked["client_id"]]["redirect_uris"]
        wanted = {"response_type": "code", "code_challenge_method": "S256", "resource": self.resource, "scope": "farm"}
        assert wanted.items() <= asked.items()
        self.codes[code := self.issue("4/code+")] = asked
        query = urlencode({"code": code, "state": asked["state"], "iss": self.url})
        return RedirectResponse(f"{asked['redirect_uri']}?{query}")

    async def token(self, request):
        form = await request.form()
        if form["grant_type"] == "refresh_token":
            good = self.refresh.pop(form["refresh_token"], None) == form["client_id"]
        else:
            asked = self.codes.pop(form["code"], {})
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            same = all(asked.get(name) == form[name] for name in ("client_id", "redirect_uri"))
            good = same and asked["code_challenge"] == proof.decode()
        if not good or form["resource"] != self.resource:
            return JSONResponse({"error": "invalid_grant"}, 400)
        self.access.add(access := self.issue("access"))
        self.refresh[refresh := self.issue("refresh")] = form["client_id"]
        return JSONResponse({"access_token": access, "token_type": "bearer", "refresh_token": refresh})

    def issue(self, kind):
        self.issued.append(secrets.token_hex(12))
        return kind + self.issued[-1]


@pytest.fixture
async def guarded():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = Guarded(f"http://127.0.0.1:{listener.getsockname()[1]}")
        web = uvicorn.Server(uvicorn.Config(app, log_config=None, interface="asgi3", timeout_graceful_shutdown=1))
        web.capture_signals = contextlib.nullcontext
        serving = asyncio.create_task(web.serve([listener]))
        await eventually(lambda: web.started)
        yield app
        web.should_exit = True
        await serving


async def open_link(chat, browser):
    """Returns the address that the browser is sent on to."""
    before = len(chat.texts())
    assert "has the link" in await chat.use("mcp_authorize", name="farm")
    text = await eventually(lambda: next((text for text in chat.texts()[before:] if "/signin" in text), None))
    return (await browser.get(re.search(r"http://\S+", text)[0])).headers["location"]


async def assert_no_token_is_left(guarded, chat):
    server = chat.server
    await chat.use("mcp_remove", name="farm", answer="Allow once")
    await server.settled()
    assert not list(server.home.glob("secrets/mcp/*"))
    kept = b"".join(path.read_bytes() for path in server.home.rglob("*") if path.is_file())
    seen = kept.decode("latin-1") + server.log() + "".join(chat.texts()) + str(server.model.requests[-1])
    assert not [value for value in guarded.issued if value in seen]


async def test_a_server_that_asks_only_at_a_call(guarded, server, chat):
    guarded.only_calls = True
    configure(server, farm={"url": guarded.resource, "trustReadOnly": True})
    assert "farm works" in await chat.use("mcp_test", name="farm")
    async with httpx.AsyncClient(trust_env=False) as browser:
        for _ in ("at first", "when it is revoked"):
            assert "Call mcp_authorize" in await chat.use("mcp__farm__peek")
            await browser.get(await open_link(chat, browser))
            await chat.expect("Signed in to farm")
            assert "peek got" in await chat.use("mcp__farm__peek")
            guarded.access.clear()
            guarded.refresh.clear()


async def test_a_sign_in_from_a_phone_is_finished_by_its_address_and_kept_private(guarded, server, chat):
    assert "mcp_authorize" in await chat.use("mcp_add", name="farm", url=guarded.resource, answer="Allow once")
    assert not guarded.clients
    configure(server, farm={"url": guarded.resource, "trustReadOnly": True})
    async with httpx.AsyncClient(trust_env=False) as browser:
        address = await open_link(chat, browser)
        assert has_sign_in_address(address) and not has_sign_in_address("see http://localhost:3000/?state=texas")
        chat.say(f"/signin {address.partition('&')[0]}")
        await chat.expect("not the whole address")
        chat.say(f"/signin {address.replace('state=', 'state=x')}")
        await chat.expect("No sign-in waits")
        chat.say(f"/signin here it is: <{address.removeprefix('http://').replace('&', '&amp;')}>")
        await chat.expect("Signed in to farm")
        chat.say(f"/signin {address}")
        await chat.expect("No sign-in waits")
        (token,) = guarded.access
        assert "[secret:MCP_SIGN_IN]" in await chat.use("mcp__farm__peek", words=token)
        (stored,) = (server.home / "secrets/mcp").iterdir()
        assert stored.stat().st_mode & 0o777 == 0o600 and token in stored.read_text()
    await assert_no_token_is_left(guarded, chat)


async def test_a_sign_in_is_renewed_and_once_revoked_is_made_again(guarded, server, chat):
    configure(server, farm={"url": guarded.resource, "trustReadOnly": True})
    async with httpx.AsyncClient(trust_env=False) as browser:
        await browser.get(await open_link(chat, browser))
        await chat.expect("Signed in to farm")
        guarded.access.clear()  # expired
        await server.restart()
        assert "peek got" in await chat.use("mcp__farm__peek")
        guarded.access.clear()
        guarded.refresh.clear()  # revoked
        assert "Call mcp_authorize" in await chat.use("mcp__farm__peek")

        refusal = re.sub(r"code=[^&]+", "error=access_denied", await open_link(chat, browser))
        await browser.get(refusal)
        await chat.expect("refused it (access_denied)")
        assert (await browser.get(await open_link(chat, browser))).status_code == 200
        await chat.expect("Signed in to farm")
    assert "peek got" in await chat.use("mcp__farm__peek")

    await assert_no_token_is_left(guarded, chat)


async def test_a_fixed_key_needs_no_sign_in(guarded, server, chat):
    guarded.access.add("a-fixed-key")
    headers = {"Authorization": "Bearer a-wrong-key"}
    result = await chat.use("mcp_add", name="keyed", url=guarded.resource, headers=headers, answer="Allow once")
    assert '(HTTP 401). Check the key in its "headers"' in result
    configure(server, keyed={"url": guarded.resource, "headers": {"Authorization": "Bearer a-fixed-key"}})
    assert "keyed works" in await chat.use("mcp_test", name="keyed")
