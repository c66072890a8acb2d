"""Telegram's settings. Reading them imports no Telegram library."""

import re

from brain.core.base.settings import Setting, comma_list, web_address


def bot_token(text: str) -> str:
    token = text.strip().removeprefix("bot")
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise ValueError("must be the whole token from @BotFather: digits, a colon, then letters and digits")
    return token


def user_ids(text: str) -> tuple[str, ...]:
    entries = [word for entry in comma_list(text) for word in entry.split()]
    for entry in entries:
        if ":" in entry:
            raise ValueError("takes numeric user ids, and this looks like a bot token")
        if not entry.isdecimal():
            raise ValueError(
                f'takes numeric user ids such as 123456789, not "{entry}" (a name, phone number or group will not do; '
                "leave it empty and run `wolfeel` to pair by link)"
            )
    return tuple(dict.fromkeys(str(int(entry)) for entry in entries))


TELEGRAM_BOT_TOKEN = Setting("TELEGRAM_BOT_TOKEN", "The bot's token, from @BotFather.", "", bot_token)
TELEGRAM_ALLOWED_USERS: Setting[tuple[str, ...]] = Setting(
    "TELEGRAM_ALLOWED_USERS", "The numeric ids of the owners, separated by commas. Pairing needs none.", (), user_ids
)
TELEGRAM_API_URL = Setting(
    "TELEGRAM_API_URL",
    "The root of the Bot API, without `/bot`.",
    "https://api.telegram.org",
    lambda text: web_address(text).removesuffix("/bot"),
)
