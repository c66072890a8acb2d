"""Messages as senders write them, and as people save them."""

import base64
from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.core.base.errors import Problem
from skills.mail import compose, files, message
from skills.mail.accounts import Account
from skills.mail.backend import Draft

EML = "From: a@example.com\nSubject: Grüße\nDate: Mon, 4 Jan 2027 09:00:00 +0100\n\nSchöne Grüße aus München.\n"
SHOWN = "From: a@example.com\nSubject: Grüße\nDate: Mon 2027-01-04 08:00\n\nSchöne Grüße aus München."


def read(path, number=0, query=""):
    return files.read(path, number, query, UTC, 0, 9000)


@pytest.mark.parametrize(
    ("text", "label", "codec"),
    [("会議は明日です", "iso-2022-jp", None), ("朱镕基", "gb2312", "gbk"), ("“5 €”", "iso-8859-1", "cp1252")]
    + [("Schöne Grüße", label, "utf-8") for label in ("us-ascii", "unknown-8bit", "zip")],
)
def test_charsets(text, label, codec):
    data = text.encode(codec or label)
    head = f"Subject: =?{label}?b?{base64.b64encode(data).decode()}?=\nContent-Type: text/plain; charset={label}\n\n"
    parsed = message.parse(head.encode() + data)
    assert message.header(parsed, "Subject") == message.body(parsed) == text


def test_damaged_messages_are_still_shown():
    head = b"Date: 4 Jan 2027 09:00 -0000\nContent-Type: text/plain; name*\n\nHello"
    assert message.show(message.parse(head), UTC, 0, 99) == "Date: Mon 2027-01-04 09:00\n\nHello"
    nested = b"Subject: Deep\n" + b"Content-Type: message/rfc822\n\n" * 2000
    assert message.show(message.parse(nested), UTC, 0, 99).startswith("Subject: Deep")


def test_html_is_made_readable():
    html = """<style>p {color: red}</style><div style="display:none">Hidden</div><script>x()</script>
        <table><tr><td>Total</td><td>5&nbsp;&euro;</td></tr><tr><td><a href="https://example.com/pay">Pay</a></table>"""
    parsed = message.parse(f"Content-Type: text/html\n\n{html}".encode())
    assert message.body(parsed) == "Total 5 €\nPay <https://example.com/pay>"


def test_files_however_they_were_saved(tmp_path):
    path = tmp_path / "a.eml"
    for end in ("\n", "\r\n", "\r"):
        for codec in ("utf-8", "utf-8-sig", "utf-16"):
            path.write_bytes(f"\n{EML}".replace("\n", end).encode(codec))
            assert read(path) == SHOWN
    separator = "From a@example.com Mon Jan  4 08:00:00 2027\n"
    path.write_text(f"{separator}{EML}\n{separator}Subject: Two\n\n>From here\nFrom there\n")
    assert read(path, query="MÜNCHEN").endswith("its number.\n1. Mon 2027-01-04 08:00 | a@example.com | Grüße")
    assert (read(path, 1), read(path, 2)) == (SHOWN, "Subject: Two\n\nFrom here\nFrom there")
    with pytest.raises(Problem, match="fewer than 3"):
        read(path, 3)
    path.write_text("Only a note")
    with pytest.raises(Problem, match="does not begin like a mail"):
        read(path)


PIECES = ["\r", "\n", "\u2028", "\x85", "Bcc: b@example.com", "=?utf-8?q?=0D=0AX:_1?=", "=?", "?=", "é" * 40, " "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_text_cannot_add_a_header(text):
    draft = Draft(to=["a@example.com"], cc=[], bcc=[], subject=text, body=text, attachments=[])
    raw, recipients = compose.build(Account("", "", text, "me@example.org"), draft, None, [], UTC)
    names = "From To Subject Date Message-ID Content-Type Content-Transfer-Encoding MIME-Version".split()
    assert message.parse(raw).keys() == names and recipients == ["a@example.com"]
