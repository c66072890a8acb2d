"""Addresses that the model did not make up, and so cannot have hidden anything in. Each is known byte for byte."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from brain.core.base.effects import Author
from brain.core.store import conversations
from brain.core.store.conversations import Conversation
from brain.core.store.database import Tx

MOST_PER_TEXT = 2000
# The number of known links understates a choice, since the model also chose what to read to come by them.
FOUND_BITS = 5
SOUGHT_BITS = 16
"""For a link in a result that the model picked, by a query, an id or a page number, after outside content.

That pick is paid for once, with the first of its links that is opened."""
_ADDRESS = re.compile(
    r"https?://[^\s<>\"`|\\]+|(?<![\w@./-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}\b(?::\d+)?(?:/[^\s<>\"`|\\]*)?", re.I
)
_PARTS = re.compile(r"(?:(https?)://)?([^/?#]*)(.*)", re.I | re.S)


def add_written(tx: Tx, conversation: int, text: str, *, granted: bool = False) -> None:
    """For what the owner wrote. A job is `granted` the addresses in its instruction."""
    for address in addresses(tx.mask(text)):
        _add(tx, conversation, address, 0, granted=granted)


def add_forwarded(tx: Tx, conversation: int, text: str) -> None:
    batch = _new_batch(tx, conversation)
    for address in addresses(tx.mask(text)):
        _add(tx, conversation, address, FOUND_BITS, batch)


def add_returned(tx: Tx, conversation: Conversation, text: str, arguments: object) -> None:
    """For what a remote source returned. It may only be echoing the model, whole, in part or in another spelling."""
    own = _own_text(tx, conversation, arguments)
    echo = _normalised("".join(own))
    prefixes = tuple(map(_normalised, _able_to_carry_data(addresses("\n".join(own)))))
    batch = _new_batch(tx, conversation.id)
    for address in addresses(tx.mask(text)):
        normalised = _normalised(address)
        if not (normalised in echo or normalised.startswith(prefixes) or _was_made_up(tx, normalised)):
            _add(tx, conversation.id, address, SOUGHT_BITS if own else FOUND_BITS, batch)


def note_stored(tx: Tx, conversation: Conversation, arguments: object) -> None:
    """For a call that may keep its text elsewhere, such as in a draft, from where a source could return it later."""
    for address in _able_to_carry_data(addresses("\n".join(_own_text(tx, conversation, arguments)))):
        if not known(tx, conversation.id, address):
            tx.run("INSERT OR IGNORE INTO made_up_links VALUES (?)", _digest(_normalised(address)))


def known(tx: Tx, conversation: int, url: str) -> bool:
    sql = "SELECT 1 FROM links WHERE conversation = ? AND address = ?"
    return tx.one(sql, conversations.root(tx, conversation), _key(url)) is not None


def bits(tx: Tx, conversation: Conversation, url: str, author: Author) -> float | None:
    """What fetching this address, of all that are known, could convey. None if it is not known."""
    root = conversations.root(tx, conversation.id)
    row = tx.one("SELECT bits, granted, batch FROM links WHERE conversation = ? AND address = ?", root, _key(url))
    if row is None:
        if author is Author.OWNER:
            return 0 if conversation.grantee else 1
        return SOUGHT_BITS if author is Author.OUTSIDE else None
    # The model chooses a result, and then a link in it. So pages full of links do not make a search's results dearer.
    sql = "SELECT count(DISTINCT batch) * sum(batch = ?) FROM links WHERE conversation = ?"
    return 0 if row["granted"] else max(float(row["bits"]), math.log2(tx.value(sql, row["batch"], root) + 1))


def note_fetched(tx: Tx, conversation: int, url: str, author: Author) -> None:
    """A granted address costs no bits only once, since choosing to fetch it again could itself be a signal."""
    root = conversations.root(tx, conversation)
    if author is Author.OWNER:
        _add(tx, conversation, _key(url), 0)
    sql = "UPDATE links SET granted = 0 WHERE conversation = ? AND address = ? AND granted"
    tx.run(sql, root, _key(url))
    batch = "SELECT batch FROM links WHERE conversation = ?1 AND address = ?2 AND bits > ?3"
    tx.run(
        f"UPDATE links SET bits = ?3 WHERE conversation = ?1 AND bits > ?3 AND batch = ({batch})",
        root,
        _key(url),
        FOUND_BITS,
    )


def addresses(text: str) -> set[str]:
    found = set()
    for address in _ADDRESS.findall(text)[:MOST_PER_TEXT]:
        # Prose and Markdown put marks right after an address, and some addresses end in a bracket of their own.
        trimmed = address.rstrip(".,;:!?'*_")
        closed = trimmed.count("(") >= trimmed.count(")") and not trimmed.endswith(("]", "}"))
        spellings = [trimmed] if closed else [trimmed.rstrip(")]}"), trimmed.removesuffix(")")]
        found |= {_key(each) for whole in spellings for each in (whole, whole.partition("#")[0])}
    return found


def _add(tx: Tx, conversation: int, address: str, least: float, batch: int = 0, granted: bool = False) -> None:
    sql = """INSERT INTO links (conversation, address, bits, batch, granted) VALUES (?1, ?2, ?3, ?4, ?5)
        ON CONFLICT DO UPDATE SET bits = min(bits, ?3)"""
    tx.run(sql, conversations.root(tx, conversation), address, least, batch, granted)


def _new_batch(tx: Tx, conversation: int) -> int:
    newest = tx.value("SELECT max(batch) FROM links WHERE conversation = ?", conversations.root(tx, conversation))
    return int(newest or 0) + 1


def _own_text(tx: Tx, conversation: Conversation, arguments: object) -> list[str]:
    """What the model chose after outside content, besides known addresses."""
    return [text for text in _values(arguments) if not known(tx, conversation.id, text)] if conversation.outside else []


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif value is not None:
        yield str(value).encode(errors="replace").decode()


def _able_to_carry_data(found: set[str]) -> list[str]:
    """Leaves out bare site names, as in a search for "site:example.org", since they can hide no data."""
    return [each for each in found if not re.fullmatch(r"https?://(?:www\.)?[\w-]+\.(?:\w{2,3}\.)?\w+/", each)]


def _was_made_up(tx: Tx, normalised: str) -> bool:
    return tx.one("SELECT 1 FROM made_up_links WHERE digest = ?", _digest(normalised)) is not None


def _normalised(text: str) -> str:
    """What is left of an address however a source escapes, folds or wraps it."""
    return re.sub(r"https?://|[\W_]", "", unicodedata.normalize("NFKC", unquote(unquote(text))).casefold())


def _digest(normalised: str) -> str:
    return hashlib.sha256(normalised.encode()).hexdigest()[:32]


def _key(url: str) -> str:
    """Two addresses have one key only if the same bytes are sent for them."""
    parts = _PARTS.fullmatch(url.strip())
    assert parts
    scheme, host, rest = (parts[1] or "https").lower(), parts[2], parts[3]
    return f"{scheme}://{host if '@' in host else host.lower()}{'' if rest.startswith('/') else '/'}{rest}"
