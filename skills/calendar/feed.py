"""A calendar that is published as one file. Its address is a credential, so no message here repeats it."""

import re
import ssl
import time
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import httpx

from brain.core.base.authorities import tls_context
from brain.core.base.errors import Problem
from brain.core.base.files import open_resolved
from brain.toolkit.fetch.identity import BROWSER_LIKE
from skills.calendar import ics
from skills.calendar.backend import Agenda
from skills.calendar.sources import Source

LARGEST = 50 * 2**20
SECONDS = 30


def new_client(**options: Any) -> httpx.Client:
    return httpx.Client(verify=tls_context(), timeout=httpx.Timeout(SECONDS, connect=10), **options)


def request(client: httpx.Client, method: str, url: str, **options: Any) -> tuple[httpx.Response, bytes]:
    data, deadline = bytearray(), time.monotonic() + SECONDS
    try:
        with client.stream(method, url, **options) as response:
            for block in response.iter_bytes():
                data += block
                _check_size(len(data))
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.ConnectError | ssl.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise Problem("Its server's certificate is not trusted. Check the address, or set SSL_CERT_FILE.") from None
        raise Problem(f"Its server did not answer ({type(error).__name__}). Try again later.") from None
    return response, bytes(data)


def _check_size(size: int) -> None:
    if size > LARGEST:
        raise Problem(f"It is over {LARGEST >> 20} MB. Export fewer years of it.")


class Feed:
    def __init__(self, source: Source, zone: tzinfo) -> None:
        self._source = source

    def events(self, start: datetime, end: datetime) -> Agenda:
        data = self._download() if self._source.address.startswith("http") else self._load()
        agenda = ics.read(text := ics.decode(data), self._source.label, start, end)
        # Google names a person's own calendar by their address.
        agenda.own = {name.lower() for name in re.findall(r"^X-WR-CALNAME:(\S+@\S+)", text[:5000], re.MULTILINE)}
        return agenda

    def _download(self) -> bytes:
        with new_client(follow_redirects=True, headers={"User-Agent": BROWSER_LIKE}) as client:
            response, data = request(client, "GET", self._source.address)
        if (status := response.status_code) != 200:
            gone = status in (401, 403, 404, 410)
            cure = "Copy its private address into CALENDAR_URLS again" if gone else "Try again later"
            raise Problem(f"Its server answered {status}. {cure}.")
        return data

    def _load(self) -> bytes:
        try:
            with open_resolved(Path(self._source.address).expanduser()) as file:
                data = file.read(LARGEST + 1)
        except OSError as error:
            raise Problem(f"{error.strerror}. Give the file's real path.") from None
        _check_size(len(data))
        return data


class SentFile(Feed):
    """An invitation, a cancellation or an export."""

    def events(self, start: datetime, end: datetime) -> Agenda:
        return ics.read(ics.decode(self._load()), self._source.label, start, end, sent=True)
