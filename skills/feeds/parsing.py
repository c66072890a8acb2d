"""Runs in a worker: bytes to a feed's items, or to the feeds that a web page names."""

import calendar
import contextlib
import io
import xml.sax
from typing import Any
from urllib.parse import urljoin

import feedparser  # type: ignore[import-untyped]

from brain.core.base.phrases import shorten
from brain.features.feeds.seen import digest
from brain.toolkit.formats.decoding import as_text
from brain.toolkit.formats.html_text import one_line, tree_of
from skills.feeds.items import Feed, Item, Page

MOST_ITEMS = 1000
LONGEST_LINK = 1000
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")


def parse(body: bytes, url: str, content_type: str) -> Feed | Page:
    # A stream, because feedparser takes anything else for the name of a file. Only text is kept, so its slow
    # cleaning of HTML is not needed. Without a base address, it leaves ids as they are.
    headers = {"content-type": content_type if "charset" in content_type.lower() else "application/xml"}
    parsed = feedparser.parse(
        io.BytesIO(body), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not parsed.get("version"):
        named = tree_of(as_text(body)).xpath("//link[@type][@href] | //a[@type][@href]")
        links = (
            _link(url, tag.get("href")) for tag in named if tag.get("type").strip().lower().startswith(_FEED_TYPES)
        )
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
    shown = summary if title not in ("", summary) else ""
    return Item(digest(identity), title or summary or link, link, shown, _time(entry))


def _text(detail: Any, limit: int) -> str:
    if not detail:
        return ""
    text = one_line(detail.value[:20_000]) if "html" in detail.get("type", "") else detail.value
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
