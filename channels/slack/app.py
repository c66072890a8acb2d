"""The Slack app that Wolfeel needs. deploy/slack-manifest.yaml says the same."""

import json
from urllib.parse import quote

NEEDED_SCOPES = [
    "channels:history",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "im:history",
    "im:write",
    "mpim:history",
]
OPTIONAL_SCOPES = ["app_mentions:read", "reactions:read", "users:read"]
EVENTS = ["app_mention", "message.channels", "message.groups", "message.im", "message.mpim", "reaction_added"]

MANIFEST = {
    "display_information": {"name": "Wolfeel", "description": "Your personal agent"},
    "features": {
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "bot_user": {"display_name": "Wolfeel", "always_online": True},
        "slash_commands": [
            {"command": "/wolfeel", "description": "Run a command", "usage_hint": "help", "should_escape": False}
        ],
    },
    "oauth_config": {"scopes": {"bot": sorted(NEEDED_SCOPES + OPTIONAL_SCOPES)}},
    "settings": {
        "event_subscriptions": {"bot_events": EVENTS},
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "token_rotation_enabled": False,
    },
}


def create_app_link() -> str:
    manifest = quote(json.dumps(MANIFEST, separators=(",", ":")), safe="")
    return f"https://api.slack.com/apps?new_app=1&manifest_json={manifest}"
