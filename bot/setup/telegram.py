"""The Telegram bot, and pairing its owner."""

import asyncio
import time

from bot.channels import PLATFORMS, TERMINAL
from bot.journal import in_journal
from bot.setup.guide import Guide, ask, done, heading, say, warn
from brain.core.base.errors import Problem
from brain.core.chat import owners
from brain.core.store.database import Tx
from channels.telegram.settings import TELEGRAM_ALLOWED_USERS, TELEGRAM_API_URL, TELEGRAM_BOT_TOKEN

SKIPPED = "setup.telegram.skipped"
TOKEN = TELEGRAM_BOT_TOKEN.name


def gap(guide: Guide) -> str:
    if not guide.settings.raw(TOKEN):
        another = any(p.is_set_up(guide.settings, guide.home) for p in PLATFORMS if p.name != TERMINAL)
        return "" if another or in_journal(guide.home, Tx.recall, SKIPPED) else f"{TOKEN} is not set."
    return "" if _has_owner(guide) else f"{TELEGRAM_ALLOWED_USERS.name} is not set, and nobody is paired."


def run(guide: Guide) -> None:
    if not (guide.again or guide.settings.raw(TOKEN) or gap(guide)):
        return
    heading("Telegram")
    if not (bot := _find_bot(guide)):
        in_journal(guide.home, Tx.remember, SKIPPED, "yes")
        guide.skipped.add("telegram")
        say("Skipped. `wolfeel setup` adds it whenever you like.")
        return
    guide.keep_as_set(TELEGRAM_API_URL.name, TELEGRAM_ALLOWED_USERS.name)
    if _has_owner(guide):
        done(f"Write to your bot at https://t.me/{bot}")
    else:
        done(f"Found your bot, @{bot}.")
        _offer_pairing(guide, bot)


def _find_bot(guide: Guide) -> str:
    """The bot's user name, or "" if the owner skips it."""
    from channels.telegram.channel import bot_username

    address, known = guide.settings[TELEGRAM_API_URL], guide.settings.raw(TOKEN)
    token = known
    if known and guide.again:
        token = ask("Another bot's token (Enter keeps this bot)", hidden=True) or known
    elif not known:
        say("Send /newbot to https://t.me/BotFather, and paste the token that it gives you.")
        token = ask("Bot token (Enter skips Telegram, and you chat here)", hidden=True)
    while token and token.lower() not in ("skip", "no", "n"):
        try:
            bot = asyncio.run(bot_username(token, address))
        except Problem as problem:
            warn(str(problem))
            token = ask("Bot token (Enter skips)", hidden=True)
        else:
            guide.keep(TOKEN, token)
            return bot
    return ""


def _offer_pairing(guide: Guide, bot: str) -> None:
    import segno

    in_journal(guide.home, Tx.run, "DELETE FROM pairing_codes")  # The link of an interrupted run must not stay live.
    link = f"https://t.me/{bot}?start={in_journal(guide.home, owners.new_pairing_code)}"
    deadline = time.time() + owners.PAIRING_SECONDS
    segno.make(link, error="l").terminal(compact=True, border=2)
    say(f"Scan the code or open the link, then press Start: {link}")
    say(f"It works once, for {owners.PAIRING_SECONDS // 60} minutes, and whoever uses it owns this agent.")

    async def wait_for_owner() -> None:
        while not await asyncio.to_thread(_has_owner, guide):
            if time.time() > deadline:
                raise Problem("The link expired before anybody used it. Run `wolfeel` for a new one.")
            await asyncio.sleep(0.4)
        done(f"Paired. Write to @{bot} whenever you like.")

    guide.endings.append(wait_for_owner)


def _has_owner(guide: Guide) -> bool:
    sql = "SELECT 1 FROM owners WHERE channel = 'telegram' AND paired"
    return bool(guide.settings[TELEGRAM_ALLOWED_USERS] or in_journal(guide.home, Tx.value, sql))
