"""Contacts in vCard 2.1, 3 and 4, as phones and mail programs export them."""

import quopri
import re
from collections.abc import Iterator
from pathlib import Path

from brain.core.base.errors import Problem
from brain.toolkit.formats.decoding import as_text
from brain.toolkit.formats.files import load

Card = dict[str, list[str]]
_NAMES = {
    "FN": "Name",
    "N": "Name parts",
    "TEL": "Phone",
    "ADR": "Address",
    "ORG": "Organisation",
    "BDAY": "Birthday",
    "URL": "Web",
    "IMPP": "Chat",
    "ABDATE": "Date",
    "ABRELATEDNAMES": "Related",
}
_UNSEEN = (
    "VERSION PRODID UID REV CLASS PROFILE SORT-STRING CLIENTPIDMAP ABUID ABADR ABLABEL IMAGEHASH IMAGETYPE".split()
)
_JOINED = {"N": " ", "ADR": ", ", "ORG": ", ", "GENDER": ", ", "ANDROID-CUSTOM": " "}
_NO_TYPES = ("internet", "voice", "x400", "quoted-printable", "base64", "8bit", "7bit")
_LINE = re.compile(r'(?:([\w-]+)\.)?([\w-]+)((?:;(?:"[^"]*"|[^:";])*)*):(.*)', re.DOTALL)


def contacts(data: bytes) -> list[Card]:
    cards, depth = list[list[re.Match[str]]](), 0
    for line in _lines(data):
        if not (found := _LINE.fullmatch(line)):
            continue
        if found[2].upper() == "BEGIN":  # An assistant's card inside another is a contact too.
            cards.append([])
            depth += 1
        elif found[2].upper() == "END":
            depth -= 1
        elif cards:
            cards[-1].append(found)
    if depth > 0:
        raise Problem(f"The list of contacts is cut short in number {len(cards)}. Export it again.")
    return [_card(fields) for fields in cards]


def read(path: Path) -> str:
    cards = contacts(load(path))
    blocks = ("\n".join(f"{name}: {value}" for name, values in card.items() for value in values) for card in cards)
    return "\n\n".join([f"{len(cards):,} contact{'s' if len(cards) != 1 else ''}.", *blocks])


def _lines(data: bytes) -> Iterator[str]:
    """Unfolded. A fold may split a character, so that comes first."""
    pieces: list[str] = []
    for line in re.split(r"\r*\n|\r", re.sub(r"\r*\n[ \t]", "", as_text(re.sub(rb"\r*\n[ \t](?!\0)", b"", data)))):
        pieces.append(line)
        if line.endswith("=") and "QUOTED-PRINTABLE" in pieces[0].partition(":")[0].upper():
            pieces[-1] = line[:-1]
        else:
            yield "".join(pieces).strip()
            pieces = []


def _card(fields: list[re.Match[str]]) -> Card:
    labels = {f[1]: re.sub(r"_\$!<|>!\$_", "", _value(f)) for f in fields if f[1] and f[2].upper() == "X-ABLABEL"}
    card: Card = {"Name": []}
    for found in fields:
        name = found[2].upper().removeprefix("X-")
        if name not in _UNSEEN and (value := _value(found)):
            kinds = [labels[found[1]]] if found[1] in labels else _types(found[3])
            shown = f"{value} ({', '.join(kinds)})" if kinds else value
            card.setdefault(_NAMES.get(name) or name.capitalize(), []).append(shown)
    parts = card.pop("Name parts", [])
    shown_words = set(re.split(r"[\s,]+", " ".join(card["Name"])))
    card["Name"] += [name for name in parts if not set(name.split()) <= shown_words]
    return card


def _types(parameters: str) -> list[str]:
    custom = re.findall(r"X-CUSTOM\(.*?([^,]*)\)", parameters)  # Android's own labels
    given = (p.rpartition("=")[2] for p in parameters.lower().split(";") if p.startswith("type=") or "=" not in p)
    kinds = [kind for text in given for kind in text.strip('"').split(",") if kind and kind not in _NO_TYPES]
    return [as_text(quopri.decodestring(label.encode())) for label in custom] or kinds


def _value(found: re.Match[str]) -> str:
    name, parameters, text = found[2].upper().removeprefix("X-"), found[3].upper(), found[4]
    if re.search(r"BASE64|ENCODING=B\b", parameters) or text.startswith("data:"):
        return "(held in the file, and not shown)"
    if "QUOTED-PRINTABLE" in parameters:
        label = re.search(r"CHARSET=([\w-]+)", parameters)
        text = as_text(quopri.decodestring(text.encode()), label[1] if label else "")
    if "X-APPLE-OMIT-YEAR" in parameters:  # An iPhone stores 1604 for a year that was not given.
        return f"{text[4:].strip('-')} (month and day, without a year)"
    parts = re.split(r"(?<!\\);", text) if name in _JOINED else [text.removeprefix("tel:")]
    if name == "N":
        parts += [""] * 4
        parts = [parts[index].replace(",", " ") for index in (3, 1, 2, 0, 4)]  # as it is spoken
    text = _JOINED.get(name, "").join(filter(None, map(str.strip, parts)))
    text = re.sub(r"\\([nN,;:\"\\])", lambda escape: "\n" if escape[1] in "nN" else escape[1], text)
    return " / ".join(filter(None, map(str.strip, text.splitlines())))
