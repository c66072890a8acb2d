"""Which models count as small, and so get a shorter prompt and fewer, plainer tools."""

import re

from brain.core.base.settings import Settings
from brain.core.models.providers import MODEL_PROMPT, Model, Quirk

SMALL_BELOW_BILLIONS = 7
SMALL_WINDOW = 8192
# As in "smollm3-3b", "gemma3n:e4b" and "gemma3:270m". The "a3b" of a mixture and the "1m" of a window are no sizes.
_SIZE = re.compile(r"(?<![a-z\d.])e?(?:(\d+(?:\.\d+)?)b|\d{3}m)(?![a-z\d])", re.IGNORECASE)


def is_small(settings: Settings, model: Model) -> bool:
    """By the size in its name. Where the name has none, by its window."""
    if settings[MODEL_PROMPT] != "auto":
        return settings[MODEL_PROMPT] != "full"
    if Quirk.GUIDED in model.quirks:
        return True
    if size := _SIZE.search(model.id):
        return float(size[1] or 0) < SMALL_BELOW_BILLIONS
    return model.context_tokens <= SMALL_WINDOW
