import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from brain.core.base.phrases import code_block
from channels.markup.blocks import utf16_length
from channels.slack import markup as slack
from channels.telegram import markup as telegram
from channels.whatsapp import markup as whatsapp
from tests.support.telegram_api import visible

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None, suppress_health_check=[*HealthCheck])
PIECES = [
    *"ж字😀*_`~|<>&[]()\\!#-+=:'\" \t\n\r",
    *[
        "жжж ",
        "**",
        "~~",
        "\n\n",
        "\n- ",
        "\n1. ",
        "\n> ",
        "\n# ",
        "\n    ",
        "\n```\n",
        "\n|-|-|\n",
        "\n|ж|字|",
        "&lt;",
    ],
    *["](https://a.org/ж)", "](字)", "![", "<!channel>", "<b>", "\ud83d", "字" * 90],
]
documents = st.lists(st.sampled_from(PIECES), min_size=5, max_size=80).map("".join)
limits = st.sampled_from([80, 200, 4000])


@quick
@given(documents, limits)
def test_parts_are_valid_and_lose_no_letter(markdown, limit):
    shown = [visible(part, "HTML", limit) for part in telegram.render(markdown, limit)]
    assert all(text.strip() for text in shown)
    for parts in (
        [telegram.plain_text(part) for part in telegram.render(markdown, limit)],
        whatsapp.render(markdown, limit),
        slack.render(markdown, limit),
    ):
        assert all(0 < utf16_length(part) <= limit for part in parts)
        for letter in "ж字😀":  # a header may repeat, and a link that shows its own address says it once
            assert "".join(parts).count(letter) >= markdown.count(letter) - len(re.findall(r"\[字+\]\(字\)", markdown))
    assert "<!channel" not in "".join(slack.render(markdown, limit))


@quick
@given(documents.map(lambda text: "$" + re.sub("[\r\ud83d]|<!channel>", "", text)))
def test_code_is_exact(command):
    markdown = code_block(command)
    assert [visible(part, "HTML", 9000) for part in telegram.render(markdown, 9000)] == [command]
    assert [token.content for token in MarkdownIt().parse(*slack.render(markdown, 9000))] == [command + "\n"]
    assert whatsapp.render(markdown, 9000)[0].replace("\u2060", "") == f"```\n{command}\n```"


@quick
@given(st.text("ab 1.\n-:!()>#=+", min_size=1, max_size=12).map(lambda text: "a" + text))
def test_skipping_the_parser_changes_nothing(text):
    assert telegram.render(text, 99) == telegram.render("&#97;" + text[1:], 99)
