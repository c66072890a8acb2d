"""BOT_LANGUAGE, and the names that it accepts."""

from brain.core.base import phrases
from brain.core.base.settings import Setting

_NAMES = {
    "en": ("en", "english", "الإنجليزية", "الانجليزية", "إنجليزي", "انجليزي", "الإنكليزية"),
    "ar": ("ar", "arabic", "العربية", "عربية", "عربي"),
}


def language_code(text: str) -> str:
    """From a code, a name or a locale such as ar_SA.UTF-8."""
    word = text.lower().replace("_", "-").partition("-")[0].strip(" .!\"'")
    for code, names in _NAMES.items():
        if word in names:
            return code
    raise ValueError(f'must be en (English) or ar (Arabic), not "{phrases.shorten(text, 40)}"')


BOT_LANGUAGE = Setting("BOT_LANGUAGE", "The language of the bot's own messages: `en` or `ar`.", "en", language_code)
