import io

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.web.parts import split
from skills.web.reading import read

URL = "https://example.com/sea/tides"
PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 39>>stream
BT /F 12 Tf 20 99 Td (High water) Tj ET
endstream endobj trailer<</Root 1 0 R>>"""


def page(html):
    return read(html.encode(), URL, "text/html", None)


def test_the_main_text_keeps_links_tables_and_code():
    text = page("""<title>Tides</title><nav><a href=/>Menu</a></nav><form><h1>Today</h1><script>var x</script>
        <p>See <a href="../moon (full)?a=1&amp;b=2">the moon</a> <a href="javascript:go()">now</a><p hidden>Unseen
        <table><tr><th>Port<th>m<tr><td>Dover|East<td>6.7</table><pre><code>if a:\n    b &lt; 2</code></pre>
        <ul><li><a href=a>Report A</a></ul><img src="data:image/png;base64,AAAA" alt=Chart></form>
        <div id=cookie-banner>We use cookies <button>Accept</button></div><footer>Imprint</footer>""")
    assert text.startswith("Title: Tides\n\n# Today")
    assert "[the moon](https://example.com/moon%20%28full%29?a=1&b=2) now" in text
    assert "| Dover\\|East | 6.7 |" in text and "```\nif a:\n    b < 2\n```" in text
    assert "- [Report A](https://example.com/sea/a)" in text and "Chart" in text
    assert not any(word in text for word in ("Menu", "var x", "Unseen", "cookies", "Imprint", "AAAA"))
    assert "https://example.com/new" in page('<meta http-equiv="Refresh" content="0; URL=/new"><script></script>')
    assert "Deep" in page("<div>" * 800 + "Deep")
    assert page("<title>T</title><main>No body tag</main>") == "Title: T\n\nNo body tag"
    assert page("<html><body><p>One</p></body></html><p>Two") == "One\n\nTwo"


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        ("<h1>Before you go on</h1><p>We use cookies.<form><button>Accept all</button></form>", "consent wall"),
        ("<div class=consent-wall>Wir nutzen Cookies <button>Zustimmen</button></div>", "consent wall"),
        ("<div id=root></div><script src=a.js></script>", "empty shell"),
        ("<noscript>You need JavaScript to run this app.</noscript><script></script>", "empty shell"),
        ("<title>Just a moment...</title><p>Checking", "check for robots"),
        pytest.param("<div>" * 3000 + "Lost", "900 deep", id="deep"),
    ],
)
def test_what_stands_in_for_a_page_is_named(html, cause):
    with pytest.raises(Problem, match=cause):
        page(html)


@pytest.mark.parametrize(
    ("text", "codec", "header", "meta"),
    [
        ("“Grüße” für 5 €", "cp1252", "; charset=ISO-8859-1", ""),
        ("東京の天気", "shift_jis", "", "<meta charset=Shift_JIS>"),
        ("Grüße", "utf-16", "; charset=utf-8", ""),
        ("Grüße", "utf-8", "; charset=nonsense", '<?xml version="1.0" encoding="utf-8"?>'),
        ("Сегодня в Москве ожидается хорошая погода и слабый ветер", "cp1251", "", ""),
    ],
)
def test_any_charset(text, codec, header, meta):
    assert read(f"{meta}<p>{text}".encode(codec), URL, f"text/html{header}", None) == text


def test_other_kinds(tmp_path):
    assert "## Page 1\nHigh water" in read(PDF, URL, "text/html", tmp_path)
    assert (tmp_path / "tides.pdf").read_bytes() == PDF
    PIL.Image.new("L", (99, 99)).save(scan := io.BytesIO(), "PDF")
    assert "is a scan" in read(scan.getvalue(), URL, "", tmp_path)
    assert read(b"<p>10<sup>6</sup> H<sub>2</sub>O", URL, "text/html", tmp_path) == "10<sup>6</sup> H<sub>2</sub>O"
    with pytest.raises(Problem, match="damaged or cut short"):
        read(PDF[:40], URL, "application/pdf", tmp_path)
    assert read(b'\xef\xbb\xbf{"a": "<b>"}', URL, "application/ld+json", tmp_path) == '{"a": "<b>"}'
    assert str(tmp_path / "x.zip") in read(b"PK\0", f"{URL}/..%2F..%2Fx", "application/zip", tmp_path)


@given(st.text(" \nab", max_size=300), st.integers(2, 40))
def test_parts_lose_nothing(text, size):
    parts = split(text, size)
    assert "".join(parts) == text and max(map(len, parts)) <= size


@given(
    st.lists(st.sampled_from("<table> <td> </table> <a\thref=//[> <pre> <li> </html> <!-- <main> & \x01 é".split(" ")))
)
def test_broken_markup_keeps_its_text(pieces):
    assert "Kept" in page("<main>Kept and more " + "".join(pieces))
