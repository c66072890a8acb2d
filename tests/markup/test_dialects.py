import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from brain.core.base.phrases import code_block, phrase
from channels.slack import markup as slack
from channels.telegram import markup as telegram
from channels.whatsapp import markup as whatsapp
from tests.support.telegram_api import visible

EVERY = pytest.mark.parametrize("dialect", [telegram, whatsapp, slack], ids=["telegram", "whatsapp", "slack"])


@pytest.mark.parametrize(
    ("markdown", "html", "chat", "standard"),
    [
        ("**a** *b* ~~c~~", "<b>a</b> <i>b</i> <s>c</s>", "*a* _b_ ~c~", "**a** *b* ~~c~~"),
        ("one\ntwo\r\n\r\nthree", "one\ntwo\n\nthree", "one\ntwo\n\nthree", "one\ntwo\n\nthree"),
        ("## Title", "<b>Title</b>", "*Title*", "## Title"),
        ("<b>x</b> & y", "&lt;b&gt;x&lt;/b&gt; &amp; y", "<b>x</b> & y", "&lt;b>x&lt;/b> & y"),
        (r"2 \* 3, a\_b", "2 * 3, a_b", "2 * 3, a_b", r"2 \* 3, a_b"),
        ("**run `ls`**", "<b>run </b><code>ls</code>", "*run* `ls`", "**run** `ls`"),
        ("[`a`](https://a.org)", '<a href="https://a.org">a</a>', "`a` (https://a.org)", "[a](https://a.org)"),
        ("[me](tg://user?id=1)", *["me (tg://user?id=1)"] * 3),
        ("![cat](files/cat.png)", *["cat (files/cat.png)"] * 3),
        ("> a\n>> b", "<blockquote>a\n\nb</blockquote>", "> a\n\n> b", "> a\n\n> b"),
        ("1. a\n1. b\n   - c", "1. a\n2. b\n    • c", "1. a\n2. b\n    • c", "1. a\n2. b\n    - c"),
        ("1984.", "1984.", "1984.", "1984\\."),
    ],
)
def test_each_dialect(markdown, html, chat, standard):
    assert [d.render(markdown, 4000) for d in (telegram, whatsapp, slack)] == [[html], [chat], [standard]]


@EVERY
@pytest.mark.parametrize(
    "markdown",
    [
        "[1]: https://example.org/kept",
        "[a](https://example.org 'kept')",
        "[a](http://localhost/kept)",
        "[![a](https://example.org/kept.png)](https://example.org)",
        "![kept](https://example.org/a.png)",
        "| a |\n|-|\n| b | kept |",
        "| kept | b |\n|-|-|",
        "> " * 200 + "kept",
        "".join("  " * depth + "- a\n" for depth in range(60)) + "  " * 60 + "- kept",
        "```sh kept going\nls\n```",
        "```kept",
        "<!-- kept -->",
    ],
    ids=lambda text: text[:20],
)
def test_what_parsers_discard_is_kept(dialect, markdown):
    assert "kept" in "".join(dialect.render(markdown, 4000))


def test_code_comes_through_exactly():
    command = "  rm -rf *a* _b_ && echo '<i>&amp;' `id` \\*\n\n\tdone  "
    markdown = code_block(command, "sh")
    assert visible(telegram.render(markdown, 4000)[0], "HTML", 4000) == command
    assert whatsapp.render(markdown, 4000) == [f"```\n{command}\n```"]
    assert slack.render(markdown, 4000) == [markdown]


def test_backticks_in_code_do_not_end_it():
    markdown = code_block("a\n```\n*b*")
    assert slack.render(markdown, 4000) == [markdown]
    [part] = whatsapp.render(markdown, 4000)
    assert part.count("```") == 2
    assert part.replace("\u2060", "") == "```\na\n```\n*b*\n```"


def test_values_stay_text():
    markdown = phrase("{value}", value="*a* [b](https://c.org) <i>")
    assert telegram.render(markdown, 4000) == ["*a* [b](https://c.org) &lt;i&gt;"]
    assert whatsapp.render(markdown, 4000) == ["\u2060*a* [b](https://c.org) <i>"]


@pytest.mark.parametrize("shape", ["{}", "`{}`", "```\n{}\n```", "[{}](https://a.org)", "|a|\n|-|\n|{}|", "x ~~~~{}"])
@pytest.mark.parametrize("ping", ["<!channel>", "<!here|here>", "<@U012AB3CD>", "<!subteam^S1>"])
def test_slack_never_pings(shape, ping):
    [part] = slack.render(shape.format(ping), 4000)
    for text in (part, MarkdownIt().render(part).replace("&lt;", "<")):
        assert "<!" not in text
        assert "<@" not in text


def test_slack_breaks_bare_mentions_but_not_addresses():
    text = "@here mail a@b.org https://c.org/@d/_e"
    assert slack.render(text, 4000) == [text.replace("@here", "@\u2060here")]


@EVERY
def test_split_code_is_fenced_again_and_keeps_its_lines(dialect):
    lines = [f"    line({number})" for number in range(200)]
    parts = dialect.render(code_block("\n".join(lines), "python"), 500)
    if dialect is telegram:
        assert all(part.startswith('<pre><code class="language-python">') for part in parts)
        pieces = [visible(part, "HTML", 500) for part in parts]
    else:
        assert all(part.startswith("```") and part.endswith("\n```") for part in parts)
        pieces = [part.split("\n", 1)[1].removesuffix("\n```") for part in parts]
    assert len(parts) > 5
    assert "\n".join(pieces).split("\n") == lines


@EVERY
def test_split_table_repeats_its_header(dialect):
    parts = dialect.render("| Item | Cost |\n|-|-|\n" + "".join(f"| row{n}. | {n} |\n" for n in range(100)), 300)
    assert len(parts) > 3
    assert all("Item" in part for part in parts)
    assert all("".join(parts).count(f"row{n}.") == 1 for n in range(100))


def test_wide_table_becomes_records():
    table = "| Plan | Notes |\n|-|-|\n| Basic | Enough for one person who writes now and then |\n| Pro | More |"
    assert whatsapp.render(table, 4000) == [
        "*Plan: Basic*\nNotes: Enough for one person who writes now and then\n\n*Plan: Pro*\nNotes: More"
    ]


@EVERY
@pytest.mark.parametrize("character", ["x", "😀", "👩‍👩‍👧", "🇳🇿", "e\u0301", "👍🏽"])
def test_a_huge_word_is_cut_between_characters(dialect, character):
    word = character * (100_000 // len(character.encode()))
    parts = dialect.render(word, 4001)
    assert "".join(parts) == word
    assert not any(part.replace(character, "") for part in parts)


def test_cuts_prefer_blocks_then_lines_then_words():
    assert whatsapp.render("aaa bbb\n\nccc\nddd eee", 14) == ["aaa bbb", "ccc\nddd eee"]
    assert whatsapp.render("aaa bbb\nccc ddd eee", 14) == ["aaa bbb", "ccc ddd eee"]
    assert whatsapp.render("aaa bbb ccc dddd", 14) == ["aaa bbb ccc ", "dddd"]


def test_telegram_keeps_within_its_entities():
    parts = telegram.render(" ".join(f"[{n}](https://a.org/{n})" for n in range(250)), 40_000)
    counts = [part.count("<a ") for part in parts]
    assert sum(counts) == 250
    assert max(counts) <= 100


def test_a_plain_sentence_needs_no_parser():
    script = (
        "import sys; from channels.telegram.markup import render;"
        "print(render('Done: 2 files (see pong-1).', 99), 'markdown_it' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "['Done: 2 files (see pong-1).'] False\n"
