"""English or Arabic. The choice holds for every chat."""

import os

from brain.core.base.phrases import phrase, speak
from brain.core.chat.commands import Invocation, command
from brain.core.store.database import Tx
from brain.features.language.setting import BOT_LANGUAGE, language_code


@command("language", "Choose the language of my own messages: English or العربية", "[en|ar]")
def language(tx: Tx, invocation: Invocation) -> str:
    settings = invocation.settings
    try:
        wanted = language_code(invocation.argument or settings.raw(BOT_LANGUAGE.name) or BOT_LANGUAGE.default)
    except ValueError:
        return phrase("I have English and Arabic. Send /language en or /language ar.")
    if os.environ.get(BOT_LANGUAGE.name, "").strip():
        if wanted != settings[BOT_LANGUAGE]:
            return phrase("BOT_LANGUAGE is set in my environment. Change or remove it there, and restart me.")
    elif invocation.argument:
        settings.save(BOT_LANGUAGE.name, wanted)
    speak(settings[BOT_LANGUAGE])
    return phrase("My own messages are in English. For Arabic (العربية), send /language ar.")
