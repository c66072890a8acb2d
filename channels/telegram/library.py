"""What is used of python-telegram-bot."""

import sys

# It imports these whenever they are installed, for Telegram Passport and old time zones, and has no switch for that.
# They would take 8 MB, so they look missing while it is imported.
_hidden = [name for name in ("cryptography", "pytz") if name not in sys.modules]
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]
try:
    from telegram import Bot, InputFile, error
    from telegram.request import HTTPXRequest
finally:
    for _name in _hidden:
        del sys.modules[_name]

__all__ = ["Bot", "HTTPXRequest", "InputFile", "error"]
