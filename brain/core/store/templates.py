"""The templates of texts that other tables hold in English: grants' labels, and the sources of outside content."""

import json

from brain.core.base.translatable import Translatable, from_json, to_json
from brain.core.store.database import Tx


def keep(tx: Tx, text: str, *, conversation: int | None = None, grant: int | None = None) -> None:
    """The row is deleted with the conversation or grant that it is kept for."""
    text = tx.mask(text)
    if isinstance(text, Translatable):
        body = json.dumps(to_json(text), ensure_ascii=False)
        owner = f"grant:{grant}" if grant else f"conversation:{conversation}"
        tx.run("INSERT OR IGNORE INTO templates VALUES (?, ?, ?, ?, ?)", text, owner, body, conversation, grant)


def restore(tx: Tx, english: str) -> str:
    """The same text, with its template if one was kept."""
    body = tx.value("SELECT body FROM templates WHERE english = ?", english)
    return from_json(json.loads(body)) if body else english
