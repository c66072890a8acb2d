import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from channels.slack import content, markup, settings
from channels.slack.files import may_see_token

PIECES = [*"<>&@!`*_\\[]()|# \n😀ж", "<!channel>", "<@U012AB>", "@here", "&lt;", "https://a.org/", "```\n", "channel"]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(texts)
def test_typed_text_comes_back_as_typed(text):
    assert content.plain_text(html.escape(text, quote=False), {}) == text


@given(texts)
def test_fallback_text_fits_and_cannot_ping(text):
    for part in markup.render(text, 4000):
        pieces = markup.mrkdwn(part, 40)
        assert all(0 < len(piece.encode()) <= 40 and not re.search("[<>]|&(?!lt;|gt;|amp;)", piece) for piece in pieces)
        assert not re.search(r"(?:^|\s)@\w", "".join(pieces))
        assert "".join(pieces).count("ж") == part.count("ж")


def test_fallback_text_reads_well():
    [part] = markup.render("# Plan\n**Go** to [the shop](https://a.org/a_b?c&d), 2 \\* 3 < 7, `a*b\\_c`", 4000)
    assert markup.mrkdwn(part, 3000) == [
        "Plan\n\n*Go* to the shop (https://a.org/a_b?c&amp;d), 2 * 3 &lt; 7, `a*b\\_c`"
    ]


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<mailto:a@b.org|a@b.org> <https://a.org/x> <tel:123|123>", "a@b.org https://a.org/x 123"),
        ("<#C1|general> <#C2|> <!here> <!subteam^S1|@ops> <@U1>", "#general #C2 @here @ops @U1"),
        (":thumbsdown: :two:", "👎 2"),
        ("a:x:b", "a:x:b"),
    ],
)
def test_markup_becomes_text(sent, typed):
    assert content.plain_text(sent, {}) == typed


def test_clips_are_voice_and_pasted_cells_are_kept():
    files = [{"id": "F1", "mimetype": "video/mp4", "subtype": "slack_audio"}, {"id": "F2", "mimetype": "audio/mpeg"}]
    assert [file.kind for file in content.attachments({"files": files})] == ["voice", "audio"]
    rich = {"type": "rich_text", "elements": [{"elements": [{"type": "text", "text": "Cost"}]}]}
    table = {"type": "table", "rows": [[rich, None], [{"type": "raw_text", "text": "3"}, {"text": "4"}]]}
    assert content.tables({"attachments": [{"blocks": [table]}]}) == "Cost\t\n3\t4"


def test_only_slack_may_see_the_token():
    api = URL("https://slack.com/api/")
    assert may_see_token(URL("https://files.slack.com/files-pri/a"), api)
    for other in ("http://files.slack.com/a", "https://files.slack.com.example/a", "https://files.slack.com@a.example"):
        assert not may_see_token(URL(other), api)


def test_settings_as_people_type_them():
    assert settings.member_ids("<@U012AB>; u034cd W056EF,U012AB") == ("U012AB", "U034CD", "W056EF")
    for wrong in ("@wendy", "D012AB", "xoxb-1"):
        with pytest.raises(ValueError, match="member ids"):
            settings.member_ids(wrong)
    assert {settings.SLACK_API_URL.parse(f"http://a{end}") for end in ("", "/api", "/api/")} == {"http://a/api/"}
