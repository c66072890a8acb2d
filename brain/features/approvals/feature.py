"""Commands that answer cards, undo a receipt and list grants."""

from brain.core.feature import Feature
from brain.features.approvals.commands import approve, deny, grants_, pending, revert


class Approvals(Feature):
    commands = (approve, deny, pending, revert, grants_)
