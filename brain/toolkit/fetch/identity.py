"""What Wolfeel calls itself to a web server."""

import httpx

from brain.core.base.settings import Setting
from brain.toolkit.fetch.addresses import host_of

PROGRAM = "Mozilla/5.0 (compatible; Wolfeel)"
# Outlook answers a published calendar's address with an error page, unless the name holds a browser's.
BROWSER_LIKE = "Mozilla/5.0 (X11; Linux x86_64) Chrome/139.0.0.0 Wolfeel"
_WIKIMEDIA = """wikipedia.org wikimedia.org wikidata.org wiktionary.org wikivoyage.org wikibooks.org wikiquote.org
wikisource.org wikinews.org wikiversity.org wikifunctions.org mediawiki.org w.wiki"""


def _contact(text: str) -> str:
    if not (text.isascii() and text.isprintable() and ("@" in text or "://" in text)):
        raise ValueError("must be a mail address or a web address")
    return text


FETCH_CONTACT = Setting(
    "FETCH_CONTACT", "A mail or web address of yours, told only to Wikipedia and its sister sites.", "", _contact
)


def wants_contact(url: httpx.URL) -> bool:
    return f".{host_of(url)}".endswith(tuple(f".{domain}" for domain in _WIKIMEDIA.split()))


def user_agent(url: httpx.URL, contact: str) -> str:
    if wants_contact(url):  # Its policy asks for this form, and forbids a browser's name.
        return f"Wolfeel/1 ({contact or 'a self-hosted personal assistant'}) httpx/{httpx.__version__}"
    return BROWSER_LIKE if url.path.lower().startswith("/owa/") or url.path.lower().endswith(".ics") else PROGRAM
