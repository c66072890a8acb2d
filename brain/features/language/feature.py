"""The language of the bot's own messages. The model answers in whatever language it is written to."""

from brain.core.base import phrases
from brain.core.base.settings import Settings
from brain.core.feature import Feature
from brain.features.language.commands import language
from brain.features.language.setting import BOT_LANGUAGE


class Language(Feature):
    commands = (language,)

    def __init__(self, settings: Settings) -> None:
        phrases.speak(settings[BOT_LANGUAGE])
