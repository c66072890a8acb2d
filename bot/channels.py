"""The channels that there are. One that is not set up is never imported."""

import pkgutil
from collections.abc import Callable
from typing import NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.home import Home
from brain.core.base.settings import Settings
from brain.core.chat.channel import Channel

TERMINAL = "terminal"


class Platform(NamedTuple):
    name: str
    adapter: str  # a class that takes the settings and the home
    is_set_up: Callable[[Settings, Home], object]


def _whatsapp_is_set_up(settings: Settings, home: Home) -> object:
    return settings.raw("WHATSAPP_ALLOWED_USERS") or (home.root / "whatsapp" / "linked").exists()


def _slack_is_set_up(settings: Settings, _: Home) -> object:
    return settings.raw("SLACK_BOT_TOKEN") or settings.raw("SLACK_APP_TOKEN")


# In order of preference for the home chat and for notices.
PLATFORMS = (
    Platform(
        "telegram", "channels.telegram.channel:TelegramChannel", lambda settings, _: settings.raw("TELEGRAM_BOT_TOKEN")
    ),
    Platform("whatsapp", "channels.whatsapp.channel:WhatsAppChannel", _whatsapp_is_set_up),
    Platform("slack", "channels.slack.channel:SlackChannel", _slack_is_set_up),
    Platform(TERMINAL, "channels.terminal.channel:TerminalChannel", lambda *_: True),
)


def build_channels(settings: Settings, home: Home) -> tuple[list[Channel], dict[str, Problem]]:
    """The channels that can start, and what is wrong with the settings of the others."""
    channels, faults = [], {}
    for platform in PLATFORMS:
        try:
            if platform.is_set_up(settings, home):
                channels.append(pkgutil.resolve_name(platform.adapter)(settings, home))
        except Problem as problem:
            faults[platform.name] = problem
    return channels, faults
