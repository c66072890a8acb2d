"""The language of the bot's own messages. The model answers in whatever language it is written to."""

from brain.core.base.errors import Problem
from brain.core.base.phrases import phrase, plain, shorten, speak
from brain.core.base.settings import Setting, Settings
from brain.core.chat.commands import Invocation, command
from brain.core.feature import Feature
from brain.core.store.database import Tx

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
    raise ValueError(f'must be en (English) or ar (Arabic), not "{shorten(text, 40)}"')


BOT_LANGUAGE = Setting("BOT_LANGUAGE", "The language of the bot's own messages: `en` or `ar`.", "en", language_code)


@command("language", "Choose the language of my own messages: English or العربية", "[en|ar]")
def language(tx: Tx, invocation: Invocation) -> str:
    settings = invocation.settings
    try:
        wanted = language_code(invocation.argument or settings.raw(BOT_LANGUAGE.name) or BOT_LANGUAGE.default)
    except ValueError:
        return phrase("I have English and Arabic. Send /language en or /language ar.")
    try:
        choose(settings, wanted)
    except Problem as problem:
        return plain(problem)
    return phrase("My own messages are in English. For Arabic (العربية), send /language ar.")


def choose(settings: Settings, code: str) -> None:
    settings.change(BOT_LANGUAGE, code)
    speak(settings[BOT_LANGUAGE])


class Language(Feature):
    commands = (language,)

    def __init__(self, settings: Settings) -> None:
        speak(settings[BOT_LANGUAGE])
