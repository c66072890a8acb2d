"""Prints what peer readers make of some files, for sample_tables.py.

It runs in an environment of its own: pip install markitdown pandas extract-msg vobject
"""

import contextlib
import csv
import email
import email.policy
import io
import json
import re
import sys
from datetime import UTC, datetime, time
from pathlib import Path

import extract_msg
import pandas
import vobject
from bs4 import BeautifulSoup
from charset_normalizer import from_path
from markitdown import MarkItDown


def delimited(path):
    text = str(from_path(path).best()).removeprefix("\ufeff")
    try:
        separator = csv.Sniffer().sniff(text[:20_000], ",;\t|").delimiter
    except csv.Error:
        separator = ","
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))


def records(path):
    if not isinstance(data := json.loads(path.read_bytes()), list):
        return None
    frame = pandas.json_normalize(data)
    frame = frame[
        sorted(frame, key=lambda name: list(dict.fromkeys(k for r in data for k in r)).index(name.split(".")[0]))
    ]
    rows = json.loads(frame.to_json(orient="values", double_precision=15))
    return [list(frame), *([json.dumps(v) if isinstance(v, list) else v for v in row] for row in rows)]


def mail(path):
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    body = message.get_body(("html", "plain"))
    text = body.get_content() if body else ""
    text = BeautifulSoup(text, "html.parser").get_text(" ") if body and body.get_content_subtype() == "html" else text
    names = [part.get_filename() or "" for part in message.iter_attachments()]
    return "\n".join([*(str(message[name] or "") for name in ("From", "To", "Cc", "Subject")), *names, text])


def outlook(path):
    message = extract_msg.openMsg(path)
    names = [attachment.longFilename or "" for attachment in message.attachments]
    return "\n".join(filter(None, [message.sender, message.to, message.cc, message.subject, *names, message.body]))


def events(path):
    found = []
    for calendar in vobject.readComponents(str(from_path(path).best())):
        for event in calendar.contents.get("vevent", []):
            start = event.dtstart.value
            start = start if isinstance(start, datetime) else datetime.combine(start, time())
            title = " ".join(event.getChildValue("summary", "").split()) or "(no title)"
            repeats = any(name in event.contents for name in ("rrule", "rdate"))
            found.append([title, f"{start.astimezone(UTC) if start.tzinfo else start:%Y-%m-%dT%H:%M}", repeats])
    return found


def contacts(path):
    cards = vobject.readComponents(str(from_path(path).best()), allowQP=True)
    names = ("fn", "tel", "email", "title", "note", "bday", "url")
    return [
        str(line.value).removeprefix("tel:") for card in cards for name in names for line in card.contents.get(name, [])
    ]


def book(path):
    """Without its list of metadata, and the addresses of links and pictures."""
    text = MarkItDown().convert(path).text_content.partition("\n\n")[2]
    return re.sub(r"(?m)!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|^\s*\d+\. ", " ", text)


READERS = {".csv": delimited, ".tsv": delimited, ".json": records, ".eml": mail, ".msg": outlook}
READERS |= {".ics": events, ".vcf": contacts, ".epub": book}

if __name__ == "__main__":
    results = {}
    for path in map(Path, sys.argv[1:]):
        with contextlib.suppress(Exception), contextlib.redirect_stdout(sys.stderr):
            results[path.name] = READERS[path.suffix](path)
    print(json.dumps(results))
