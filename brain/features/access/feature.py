"""Who reaches the agent and where, and the secrets that it may use."""

from brain.core.feature import Feature
from brain.features.access.commands import group, home, pair, secret


class Access(Feature):
    commands = (secret, home, pair, group)
