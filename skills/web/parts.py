"""Long pages are kept for a while, so that each part is read without another fetch.

They stay in memory: in the workspace the model could rewrite one, and its links would pass for the site's.
"""

import asyncio

KEPT_SECONDS = 1800
MOST_CHARACTERS = 8_000_000
Key = tuple[int, str]  # conversation and address


class PageCache:
    def __init__(self) -> None:
        self._pages: dict[Key, tuple[list[str], asyncio.TimerHandle]] = {}

    def get(self, key: Key) -> list[str]:
        return self._pages[key][0] if key in self._pages else []

    def put(self, key: Key, parts: list[str]) -> None:
        self._forget(key)
        if len(parts) > 1:
            self._pages[key] = parts, asyncio.get_running_loop().call_later(KEPT_SECONDS, self._forget, key)
        while sum(len(part) for kept, _ in self._pages.values() for part in kept) > MOST_CHARACTERS:
            self._forget(next(iter(self._pages)))

    def _forget(self, key: Key) -> None:
        if key in self._pages:
            self._pages.pop(key)[1].cancel()


def split(text: str, size: int) -> list[str]:
    """Between paragraphs, lines or words where it can."""
    parts, start = [], 0
    while len(text) - start > size:
        breaks = (text.rfind(gap, start + size // 2, start + size) for gap in ("\n\n", "\n", " "))
        end = next((found + 1 for found in breaks if found >= 0), start + size)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]
