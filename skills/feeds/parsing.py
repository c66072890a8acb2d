"""Runs in a worker: bytes to a feed's items, or to the feeds that a web page names."""

import calendar
import contextlib
import io
import xml.sax
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urljoin

import feedparser  # type: ignore[import-untyped]

from brain.core.base.phrases import shorten
from brain.toolkit.formats.decoding import as_text
from skills.feeds.items import Feed, Item, Page
from skills.feeds.seen import digest

MOST_ITEMS = 1000
LONGEST_LINK = 1000
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_BLOCKS = frozenset("p br div li tr td h1 h2 h3 h4 h5 h6 blockquote pre figcaption".split())


class _Html(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.words: list[str] = []
        self.feeds: list[str] = []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: (value or "").strip() for name, value in attrs}
        if tag in ("link", "a") and values.get("type", "").lower().startswith(_FEED_TYPES) and values.get("href"):
            self.feeds.append(values["href"])
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.words.append(" ")

    def handle_data(self, data: str) -> None:
        if not self.cdata_elem:  # a script or a style
            self.words.append(data)


def parse(body: bytes, url: str, content_type: str) -> Feed | Page:
    # A stream, because feedparser takes anything else for the name of a file. Only text is kept, so its slow
    # cleaning of HTML is not needed. Without a base address, it leaves ids as they are.
    headers = {"content-type": content_type if "charset" in content_type.lower() else "application/xml"}
    parsed = feedparser.parse(
        io.BytesIO(body), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not parsed.get("version"):
        links = (_link(url, href) for href in _Html(as_text(body)).feeds)
        return Page(list(dict.fromkeys(filter(None, links))))
    entries = parsed.entries
    if all(map(_time, entries)):
        entries = sorted(entries, key=lambda entry: _time(entry) or 0, reverse=True)
    items: dict[str, Item] = {}
    for entry in entries[:MOST_ITEMS]:
        if (item := _item(entry, url)).title:
            items.setdefault(item.key, item)
    damaged = not items and isinstance(parsed.get("bozo_exception"), xml.sax.SAXException)
    return Feed(_text(parsed.feed.get("title_detail"), 80), list(items.values()), damaged)


def _item(entry: Any, base: str) -> Item:
    title = _text(entry.get("title_detail"), 200)
    summary = _text(entry.get("summary_detail") or next(iter(entry.get("content", ())), None), 240)
    # feedparser offers an id as the link when there is none, and an id need not be an address.
    own = "" if entry.get("guidislink") and "://" not in entry.get("link", "") else entry.get("link", "")
    link = _link(base, own or next((file.get("href", "") for file in entry.get("enclosures", ())), ""))
    identity = entry.get("id") or f"{link} {title or summary}"
    return Item(
        digest(identity), title or summary or link, link, summary if title not in ("", summary) else "", _time(entry)
    )


def _text(detail: Any, limit: int) -> str:
    if not detail:
        return ""
    text = "".join(_Html(detail.value[:20_000]).words) if "html" in detail.get("type", "") else detail.value
    return shorten(" ".join(text.split()), limit)


def _link(base: str, href: str) -> str:
    with contextlib.suppress(ValueError):
        link = "%20".join(urljoin(base, href.strip()).split()) if href.strip() else ""
        if link.lower().startswith(("http://", "https://")) and len(link) <= LONGEST_LINK:
            return link
    return ""


def _time(entry: Any) -> float | None:
    moment = dict.get(entry, "published_parsed") or dict.get(entry, "updated_parsed")
    return calendar.timegm(moment) if moment and 1970 < moment.tm_year < 9000 else None
