"""What the mail, calendar and google skills share of Google's APIs."""

import json
import re
import secrets
from typing import Any

from brain.core.tools.environment import Environment
from brain.toolkit.services import oauth
from brain.toolkit.services.api import Service
from brain.toolkit.services.providers import GOOGLE, google_host

NEXT_PAGE = ("nextPageToken", "pageToken")


def api(context: Environment, host: str, account: str) -> Service:
    return oauth.service(context, GOOGLE, account, google_host(host))


async def upload(
    context: Environment, to: Service, where: str, about: object, kind: str, data: bytes, **query: str
) -> Any:
    """Sends a file together with the JSON that describes it."""
    boundary = secrets.token_hex(16)
    head = f"--{boundary}\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n{json.dumps(about)}\r\n"
    head += f"--{boundary}\r\nContent-Type: {kind}\r\n\r\n"
    response = await to.request(
        context,
        "POST",
        f"/upload{where}",
        query={"uploadType": "multipart", **query},
        headers={"Content-Type": f"multipart/related; boundary={boundary}"},
        content=b"".join((head.encode(), data, f"\r\n--{boundary}--".encode())),
    )
    return to.parse(response)


def file_id(text: str) -> str:
    """Of a Drive file or folder, given as its id or its link."""
    match = re.search(r"(?:/d/|/folders/|[?&]id=)([\w-]+)", text)
    return match[1] if match else text.strip().strip("[]")
