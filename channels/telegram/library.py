"""What is used of python-telegram-bot."""

from brain.core.base.imports import hidden

# It would import these for Telegram Passport and old time zones, which takes 8 MB, and has no switch for that.
with hidden("cryptography", "pytz"):
    from telegram import Bot, InputFile, error
    from telegram.request import HTTPXRequest

__all__ = ["Bot", "HTTPXRequest", "InputFile", "error"]
