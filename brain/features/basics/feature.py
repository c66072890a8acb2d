"""Help, status, and ending what is going on."""

from brain.core.feature import Feature
from brain.features.basics.commands import cancel, help_, new, start, status, stop


class Basics(Feature):
    commands = (help_, start, new, stop, cancel, status)
