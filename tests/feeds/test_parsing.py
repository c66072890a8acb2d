from xml.sax.saxutils import escape

from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.home import Home
from brain.core.base.settings import Settings
from skills.feeds.items import Page
from skills.feeds.listing import WELL_KNOWN, choose, parse_list
from skills.feeds.parsing import parse

URL = "https://example.org/blog/feed"


def rss(items, encoding="utf-8"):
    return f'<?xml version="1.0" encoding="{encoding}"?><rss version="2.0"><channel>{items}</channel></rss>'


def test_feeds_as_sites_serve_them():
    item = """<item><title>Café &amp; tea</title><link> one </link><guid isPermaLink="false">1</guid>
        <description><![CDATA[<style>p{}</style><p>First</p><p>sec<b>ond</b>&nbsp;one</p>]]></description></item>"""
    for body, content_type in [
        (rss(item).encode(), "text/xml"),
        (rss(item).encode("utf-8-sig"), "text/html"),
        (b"\r\n\r\n" + rss(item).encode(), ""),
        (rss(item, "iso-8859-1").encode("latin-1"), "application/rss+xml"),
        (rss(item, "utf-16").encode("utf-16"), "application/xml"),
        (rss(item.replace("&amp;", "&")).encode(), "text/xml; charset=utf-8"),
    ]:
        (found,) = parse(body, URL, content_type).items
        assert (found.title, found.summary) == ("Café & tea", "First second one"), body
        assert found.link == "https://example.org/blog/one"
    episode = '<item><guid>7</guid><description>Only words</description><enclosure url="/7.mp3"/></item>'
    (found,) = parse(rss(episode).encode(), URL, "").items
    assert (found.title, found.link) == ("Only words", "https://example.org/7.mp3")
    assert not parse(rss("").encode(), URL, "").damaged
    assert parse(rss("<item><ti").encode()[:-16], URL, "").damaged
    assert parse(b"", URL, "") == parse(b"\x89PNG\r\n", URL, "image/png") == Page([])


@given(st.text(st.characters(categories=("L", "N", "P", "S", "Zs")), max_size=40), st.integers(0, 200))
def test_a_plain_title_stays_as_written_and_a_cut_feed_never_raises(title, cut):
    entry = f"<entry><id>1</id><title>A {escape(title)}</title></entry>"
    body = f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'.encode()
    parse(body[:cut], URL, "")
    if title.isascii():  # feedparser mends what looks like twice-encoded text
        assert parse(body, URL, "").items[0].title == " ".join(f"A {title}".split())


def test_the_list_as_people_write_it(tmp_path):
    text = """My feeds\r\n## Tech\r\n- [example.org](https://example.org/a_(b).xml "Title")\r
        * Two: <http://example.org/2?x=1&y=2>\r\n\r\n1. example.net\r\n<!-- - https://example.org/off -->\r
        # World\r\n| Four | feed://example.org/4 |\r\n- bbc world\r\n"""
    assert [(s.heading, s.name, s.address) for s in parse_list(text)] == [
        ("Tech", "example.org", "https://example.org/a_(b).xml"),
        ("Tech", "Two", "http://example.org/2?x=1&y=2"),
        ("Tech", "", "example.net"),
        ("World", "Four", "https://example.org/4"),
        ("World", "BBC World", WELL_KNOWN["BBC World"]),
    ]
    first_day = choose([], Home(tmp_path), Settings(Home(tmp_path)))
    assert {source.name: source.address for source in first_day if source.listed} == WELL_KNOWN
