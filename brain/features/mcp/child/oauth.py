"""OAuth for a remote server. The SDK discovers, registers and refreshes; this keeps the tokens and finds the owner."""

import contextlib
import json
from collections.abc import AsyncGenerator
from urllib.parse import parse_qsl

import httpx2
from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull, OAuthClientMetadata, OAuthToken

from brain.core.base.errors import Problem
from brain.core.base.home import read_text, write_atomically
from brain.core.base.messages import Json
from brain.core.base.peer import Peer
from brain.features.mcp.child.transport import has_own_key
from brain.features.mcp.config import ServerCall


class _Challenged(httpx2.Auth):
    """The SDK signs in only when refused, and some servers refuse nothing but a call. This replays that refusal."""

    def __init__(self, provider: OAuthClientProvider, challenge: str) -> None:
        self._provider, self._challenge = provider, challenge

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        async with contextlib.aclosing(self._provider.async_auth_flow(request)) as flow:
            with contextlib.suppress(StopAsyncIteration):
                outgoing = await anext(flow)
                if challenge := self._challenge:
                    self._challenge = ""
                    refusal = httpx2.Response(401, headers={"WWW-Authenticate": challenge}, request=outgoing)
                    outgoing = await flow.asend(refusal)
                while True:
                    outgoing = await flow.asend((yield outgoing))


class SignIn:
    """With a `redirect` address it signs in afresh. Without one it only uses and refreshes what is stored."""

    def __init__(self, peer: Peer, job: ServerCall, redirect: str) -> None:
        self._peer, self._job, self._redirect = peer, job, redirect
        self._options = job.server.oauth
        self._url = ""
        try:
            self._stored: Json = json.loads(read_text(job.sign_in_file))
        except ValueError:
            self._stored = {}
        if redirect:  # What is on disk stays until the new sign-in has worked.
            kept = {name: self._stored.get(name, "") for name in ("scope", "challenge")}
            self._stored = kept | {"client": self._own_client()}

    def note_challenge(self, challenge: str) -> None:
        """Keeps how a call was refused, for the next sign-in."""
        if not has_own_key(self._job.server):
            self._note(challenge=challenge)

    def _note(self, **notes: str) -> None:
        """Adds to the file as it is now, since another connection may have saved newer tokens."""
        self._stored = json.loads(read_text(self._job.sign_in_file) or "{}") | notes
        self._save()

    def provider(self) -> httpx2.Auth | None:
        server = self._job.server
        if not server.url or has_own_key(server) or not (self._redirect or self._stored.get("tokens")):
            return None
        metadata = {"client_name": "Wolfeel", "redirect_uris": [self._redirect or "http://127.0.0.1/callback"]}
        provider = OAuthClientProvider(
            server.url,
            OAuthClientMetadata.model_validate(metadata | {"token_endpoint_auth_method": "none"}),
            self,
            self._note_link,
            self._ask_owner,
            select_scopes=self._scopes,
        )
        challenge = self._stored.get("challenge") if self._redirect else ""
        return _Challenged(provider, challenge) if challenge else provider

    async def get_tokens(self) -> OAuthToken | None:
        await self._hide()
        return OAuthToken.model_validate(tokens) if (tokens := self._stored.get("tokens")) else None

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self._stored["tokens"] = tokens.model_dump(mode="json")
        self._save()
        await self._hide()

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return OAuthClientInformationFull.model_validate(client) if (client := self._stored.get("client")) else None

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self._stored["client"] = client_info.model_dump(mode="json")

    def _own_client(self) -> Json | None:
        """For a service that lets no client register itself."""
        if "clientid" not in self._options:
            return None
        secret = self._options.get("clientsecret")
        method = "client_secret_post" if secret else "none"
        return {"client_id": self._options["clientid"], "client_secret": secret, "token_endpoint_auth_method": method}

    async def _scopes(self, offered: list[str]) -> list[str]:
        return self._options.get("scope", "").split() or [*offered, *self._stored.get("scope", "").split()]

    async def _note_link(self, url: str) -> None:
        self._url = url
        if not self._redirect:
            # A call may have needed a wider scope, which the next sign-in must ask for.
            self._note(scope=dict(parse_qsl(url.rpartition("?")[2])).get("scope", ""))
            raise Problem(f"The sign-in to {self._job.server.name} has run out or is too narrow. Call mcp_authorize.")

    async def _ask_owner(self) -> AuthorizationCodeResult:
        return AuthorizationCodeResult.model_validate(await self._peer.call("sign_in", self._job.ticket, self._url))

    def _save(self) -> None:
        for folder in reversed(self._job.sign_in_file.parents[:2]):
            folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self._job.sign_in_file, json.dumps(self._stored))

    async def _hide(self) -> None:
        fields = (self._stored.get("tokens") or {}) | (self._stored.get("client") or {})
        values = [fields.get(name) for name in ("access_token", "refresh_token", "client_secret")]
        await self._peer.call("hide", [value for value in values if value])
