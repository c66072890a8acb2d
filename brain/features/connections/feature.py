"""Connecting services from a chat."""

from brain.core.feature import Feature
from brain.features.connections.commands import connect, disconnect, signin


class Connections(Feature):
    commands = (connect, disconnect, signin)
