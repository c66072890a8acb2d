"""Slack's settings. Reading them imports no Slack library."""

import re

from brain.core.base.settings import Setting, comma_list, web_address

BOT_TOKEN_PAGE = "Copy the Bot User OAuth Token from Install App at api.slack.com/apps"
APP_TOKEN_PAGE = "Make one with the scope connections:write under Basic Information, App-Level Tokens"


def bot_token(text: str) -> str:
    if text.startswith("xapp-"):
        raise ValueError("holds the app-level token (xapp-), which belongs in SLACK_APP_TOKEN. It takes the xoxb- one")
    if not re.fullmatch(r"xoxb-[\w-]+", text, re.ASCII):
        raise ValueError(f"must be one word that starts with xoxb-. {BOT_TOKEN_PAGE}")
    return text


def app_token(text: str) -> str:
    if text.startswith("xoxb-"):
        raise ValueError("holds the bot token (xoxb-), which belongs in SLACK_BOT_TOKEN. It takes the xapp- one")
    if not re.fullmatch(r"xapp-[\w-]+", text, re.ASCII):
        raise ValueError(f"must be one word that starts with xapp-. {APP_TOKEN_PAGE}")
    return text


def member_ids(text: str) -> tuple[str, ...]:
    ids = []
    for word in (word for entry in comma_list(text) for word in entry.split()):
        if word.startswith(("xox", "xapp-")):
            raise ValueError("takes member ids, and this looks like a token")
        member = word.strip("<@>")
        # In lower case, only a digit tells an id from a name that starts with U or W.
        if not re.fullmatch(r"[UW][A-Z\d]{2,}|[uw]\d[a-z\d]+", member, re.ASCII):
            raise ValueError(
                f'takes member ids such as U012AB3CD, not "{word}" (see "Copy member ID" in your Slack profile, '
                "or leave it empty and run `wolfeel link slack`)"
            )
        ids.append(member.upper())
    return tuple(dict.fromkeys(ids))


SLACK_BOT_TOKEN = Setting("SLACK_BOT_TOKEN", "The app's Bot User OAuth Token, `xoxb-…`.", "", bot_token)
SLACK_APP_TOKEN = Setting("SLACK_APP_TOKEN", "An app-level token with `connections:write`, `xapp-…`.", "", app_token)
SLACK_ALLOWED_USERS: Setting[tuple[str, ...]] = Setting(
    "SLACK_ALLOWED_USERS", "The member ids of the owners, separated by commas. Pairing needs none.", (), member_ids
)
SLACK_API_URL = Setting(
    "SLACK_API_URL",
    "The address of Slack's Web API, ending in `/api/`.",
    "https://slack.com/api/",
    lambda text: web_address(text).removesuffix("/api") + "/api/",
)
