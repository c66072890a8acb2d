"""WhatsApp's settings, and phone numbers as people type them."""

import re
import unicodedata

from brain.core.base.settings import Setting, comma_list

# Without a "+", this many digits may as well be a national number, which abroad is a stranger's.
LONGEST_NATIONAL = 10


def phone_number(text: str) -> str:
    """The digits of an international number."""
    # A number copied from a phone has invisible direction marks around it.
    shown = "".join(str(unicodedata.decimal(c, c)) for c in text if unicodedata.category(c) != "Cf").strip()
    bare = re.sub(r"^(?:tel:|(?:https?://)?wa\.me/)|(?::\d+)?@(?:s\.whatsapp\.net|c\.us)$", "", shown, flags=re.I)
    typed = re.sub(r"[\s()./\-‐-―−]", "", unicodedata.normalize("NFKC", bare).replace("(0)", ""))
    found = re.fullmatch(r"(\+|00)?([1-9][0-9]{6,14})", typed)
    if not found or not (found[1] or bare != shown or len(found[2]) > LONGEST_NATIONAL):
        raise ValueError(f'takes phone numbers with "+" and the country code, such as +44 7700 900123, not "{shown}"')
    return found[2]


def phone_numbers(text: str) -> tuple[str, ...]:
    entries = [part for entry in comma_list(text) for part in re.split(r"\n|(?<=\d)\s+(?=\+)", entry) if part.strip()]
    return tuple(dict.fromkeys(map(phone_number, entries)))


WHATSAPP_ALLOWED_USERS: Setting[tuple[str, ...]] = Setting(
    "WHATSAPP_ALLOWED_USERS",
    "The owners' phone numbers with country code, separated by commas. Default: the linked number itself.",
    (),
    phone_numbers,
)
