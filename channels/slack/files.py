"""Files to and from Slack."""

import asyncio
from pathlib import Path

import aiohttp
from yarl import URL

from brain.core.base.errors import Problem
from brain.core.chat.channel import Attachment, Media, SendLater, Undeliverable
from channels.slack.api import Api, nothing_sent, translated

MAX_BYTES = 2**30  # Slack's own limit
MOST_REDIRECTS = 4
_FILE_HOSTS = ("files.slack.com", "files-origin.slack.com", "files.slack-gov.com")


def may_see_token(address: URL, api_url: URL) -> bool:
    if (address.scheme, address.host, address.port) == (api_url.scheme, api_url.host, api_url.port):
        return True
    return address.scheme == "https" and address.host in _FILE_HOSTS and address.is_default_port()


async def download(api: Api, attachment: Attachment, target: Path) -> None:
    address = URL(attachment.reference)
    if not address.scheme:  # a file from another organisation comes as a bare id
        address = URL((await api.call("files.info", file=attachment.reference))["file"].get("url_private", ""))
    if not may_see_token(address, api.url):
        raise Problem("it is not stored in Slack. Upload the file itself, or send its link.")
    headers = {"Authorization": f"Bearer {api.bot_token}"}
    for _ in range(MOST_REDIRECTS):
        async with api.session.get(address, headers=headers, allow_redirects=False, proxy=api.client.proxy) as response:
            if "Location" in response.headers:
                address = address.join(URL(response.headers["Location"]))
                if may_see_token(address, api.url):
                    continue
            elif response.status == 429 or response.status >= 500:
                raise SendLater(f"Slack answered HTTP {response.status}")
            # A refusal can be a sign-in page with status 200.
            elif response.status == 200 and (response.content_type != "text/html" or "html" in attachment.mime):
                return await _save(response, target)
        break
    raise Problem("Slack did not hand it over. It may be deleted, or SLACK_BOT_TOKEN may lack files:read.")


async def _save(response: aiohttp.ClientResponse, target: Path) -> None:
    with target.open("wb") as file:
        async for piece in response.content.iter_chunked(2**20):
            await asyncio.to_thread(file.write, piece)
            if file.tell() > MAX_BYTES:
                raise Problem("it is over 1 GB. Send a smaller one, or a link to it.")


async def upload(api: Api, media: Media) -> str:
    """Returns the id of a file that nobody sees until it is shared."""
    try:
        size, file = media.path.stat().st_size, media.path.open("rb")
    except OSError as error:
        raise Undeliverable(f"{media.name} cannot be read ({error.strerror}). Ask for it again.") from None
    with file, nothing_sent(), translated():
        if not size:
            raise Undeliverable(f"{media.name} is empty, and Slack takes no empty file.")
        place = await api.call("files.getUploadURLExternal", filename=media.name, length=size)
        headers = {"Content-Type": "application/octet-stream"}
        async with api.session.post(
            place["upload_url"], data=file, headers=headers, proxy=api.client.proxy
        ) as response:
            if response.status == 429 or response.status >= 500:
                raise SendLater(f"Slack did not take the file (HTTP {response.status})")
            if response.status != 200:
                raise Undeliverable(f"Slack refused the file (HTTP {response.status}).")
    return str(place["file_id"])
