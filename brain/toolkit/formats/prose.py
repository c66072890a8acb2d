"""Where the model's Markdown departs from CommonMark: prose that was not meant as markup loses no character.

Every reader of that Markdown uses this plugin. In doubt a mark stays, since a stray star costs less than a changed sum.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from brain.core.base.phrases import IN_A_PATH, STARTS_A_FORMULA

InlineRule = Callable[[StateInline, bool], bool]
BlockRule = Callable[[StateBlock, int, int, bool], bool]

REACH = 200  # how far a rule looks around a mark, which keeps the time linear
_MARKS = "*_~"
_CODE_WORD = re.compile(
    r"__(?:[a-z][a-z0-9_]{0,80}?|[A-Z][A-Z0-9_]{1,80}?)__"  # __init__, __FILE__
    r"|_{1,2}[a-z0-9]+(?:_[a-z0-9]+)+_*"  # _private_name
    r"|\*\*/(?=[^*\n]*(?:/\*|\*(?!\*)))"  # **/tests/**, **/*.py
    r"|\*{4,}|_{4,}|\*+(?:[-./]\*+){2,}|\*{2,}-\*{2,}"  # masks and blanks
    r"|(?<=[A-Za-z0-9_)\]])\[(?=[^\[\]]*\]\((?!\w+:|\S*/))"  # handlers[0](event)
    r"|(?<!!)\[(?=[^\[\]]*\]\([\w +*^,=-]{1,40}\))"  # [x+1](x-1)
    r"|(?<=\d )\*(?=\d)|(?<=[>^-])_(?=[<^-])"  # 3 *4, ^_^
    r"|<(?=[\w.+-]+[:@])(?!https?://|mailto:)"  # <std::string>, Ann <ann@example.org>
    r"|(?<=[A-Za-z])`(?=(?:[stdm]|re|ve|ll) )"  # it`s
)
_BOLD_START_OF_WORD = re.compile(r"(?<![\w*])\*\*[^\W_]+\Z")
_BOLD_END_OF_WORD = re.compile(r"[^\W_]+\*\*(?![\w(-])")
_IN_PATH = re.compile(r"[/\\]\w+\.\Z")
_ENDS_WORD = re.compile(r"""[\s)\]}"'!?;<-]|[.,:](?![A-Za-z0-9/*])|[^\0-\x7f]|\Z""")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[^\s`]*"), re.compile(r"(?:\\\S|[^\s`])*")
_NO_ESCAPE = re.compile(rf"(?<!\\)(?:\\\\)*\\[A-Za-z0-9.]|{IN_A_PATH}")
_ESCAPE = re.compile(r"\\(?:[\\`*\[\]<>|~&#_]|\$(?=\d)|!(?=\\?\[))|(?<=\S)\\\n")
_FORMULA = re.compile(rf"{STARTS_A_FORMULA}[^`]{{1,{REACH}}}?\\\]")
_ESCAPED_START = re.compile(r"(?:\A|\n) *(?:\d+\\[.)]|\\[-+=])\Z")
_NO_BLOCK = re.compile(
    r">(?:[=\d]|>> | ?[$€£]| \d(?!\d*[.)] ))"  # >= 5, > 5 kg, a Python prompt
    r"|\+ +[\d$€£]|# of "  # + 12, # of guests
    r"|\d+\. *\Z"  # "42." is an answer
    r"|\*(?: +[\d*][\d*/,-]*){4}(?: |$)"  # a cron line
)
_TERM = r"[-*] +[$€£]?\d[\d .,+*/=()%$€£×-]{0,60}(?:°[CF]?)?"
_TERMS = re.compile(rf"(?:{_TERM}(?:\n|\Z)){{1,20}}(?! *[-*] )")  # "- 3" under "10" is no list
_REFERENCE = re.compile(
    r"&(?!(?:nb|e[mn]|thin)sp;)[A-Za-z]\w{1,31};"  # &amp;, but a named space is meant as one
    r"|(?<=\w )&#?\w{1,8};(?= \w)"  # write &#39; for it
)
_BREAK = re.compile(r" *<br ?/?> *", re.IGNORECASE)
_BREAK_IN_PROSE = re.compile(r"(?<![\s(\"'])<br ?/?> *|<br ?/?>\Z", re.IGNORECASE)  # "the <br> tag" is no break


def keep_prose(parser: MarkdownIt) -> None:
    inline = parser.inline.ruler
    inline.before("escape", "code_word", _code_word)
    inline.at("escape", _escape)
    inline.at("emphasis", _with_our_flanks(rules_inline.emphasis.tokenize))
    inline.at("strikethrough", _with_our_flanks(rules_inline.strikethrough.tokenize))
    ends = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("list", _unless_prose(rules_block.list_block), {"alt": ends})
    parser.block.ruler.at("hr", _unless_prose(rules_block.hr), {"alt": [*ends, "list"]})
    parser.block.ruler.at("blockquote", _unless_prose(rules_block.blockquote), {"alt": [*ends, "list"]})
    parser.block.ruler.at("heading", _unless_prose(rules_block.heading), {"alt": ends})
    parser.core.ruler.after("inline", "breaks", _breaks)


def keep_references(parser: MarkdownIt) -> None:
    """In a chat, `&amp;` is shown as written: a model that means an ampersand writes one."""
    parser.inline.ruler.before("entity", "reference_as_text", _reference)


def _reference(state: StateInline, silent: bool) -> bool:
    found = _REFERENCE.match(state.src, state.pos) if state.src[state.pos] == "&" else None
    return bool(found and _as_text(state, state.pos + 1, silent))


def _as_text(state: StateInline, end: int, silent: bool) -> bool:
    if not silent:
        state.push("text", "", 0).content = state.src[state.pos : end]
    state.pos = end
    return True


def _code_word(state: StateInline, silent: bool) -> bool:
    found = _CODE_WORD.match(state.src, state.pos) if state.src[state.pos] in "_*[<`" else None
    return bool(found and _as_text(state, min(found.end(), state.posMax), silent))


def _escape(state: StateInline, silent: bool) -> bool:
    """A backslash escapes only what would be markup, and nothing in a word such as C:\\Users\\_old or \\d\\*."""
    source, at = state.src, state.pos
    if source[at] != "\\":
        return False
    if formula := _FORMULA.match(source, at, state.posMax):
        return _as_text(state, formula.end(), silent)
    before = source[max(0, at - REACH) : at]
    if _ESCAPED_START.search(before[-16:] + source[at : at + 2]) or (
        _ESCAPE.match(source, at) and not _in_unescaped_word(source, at, before)
    ):
        return rules_inline.escape(state, silent)
    return _as_text(state, at + 1, silent)


def _in_unescaped_word(source: str, at: int, before: str) -> bool:
    start = at - _length(_WORD_BEFORE, before[::-1])
    end = at + _length(_WORD_AFTER, source[at : at + REACH])
    return bool(_NO_ESCAPE.search(source, start, end))


def _length(pattern: re.Pattern[str], text: str) -> int:
    return found.end() if (found := pattern.match(text)) else 0


def _with_our_flanks(rule: InlineRule) -> InlineRule:
    def tokenize(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        opens, closes = _flanks(state.src, start, state.pos)
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = opens, closes
        return True

    return tokenize


def _flanks(source: str, start: int, end: int) -> tuple[bool, bool]:
    """Whether a run of marks may open a style, and whether it may close one. Other marks beside it are looked past."""
    left, right = source[max(0, start - REACH) : start].rstrip(_MARKS), source[end : end + REACH].lstrip(_MARKS)
    before, after = left[-1:] or " ", right[:1] or " "
    if before == after and before in "\"'/\\":  # "*", or src/**/a.py
        return False, False
    opens = not after.isspace() and after not in ",;)]}"
    closes = not before.isspace() and before not in "([{="
    if source[start] == "_" or end - start == 1:
        starts_word = before.isspace() or before in "([{\"'>" or not (before.isascii() or before.isalnum())
        ends_word = _ENDS_WORD.match(right) and not (source[start] == "_" and after.isalnum())
        ends_path = before in "/\\" or (source[start] == "*" and _IN_PATH.search(left[-40:]))  # src/*, src/a.*
        return opens and starts_word and after not in "./=:", bool(closes and ends_word and not ends_path)
    if _is_operand(before, ")]") and _is_operand(after, "(-"):  # 2**3, but **A**pple and pre**fix**
        ends_start = (after.isalpha() or after == "(") and _BOLD_START_OF_WORD.search(left[-40:])
        return bool(_BOLD_END_OF_WORD.match(right)), bool(ends_start or (after == "-" and right[1:2].isalpha()))
    if not (_is_unspaced(before) or _is_unspaced(after)):  # as CommonMark has it, but for **Note:**text
        opens &= not (before.isalnum() and _is_punctuation(after)) and before + after != "/."
        closes &= before == ":" or not (_is_punctuation(before) and after.isalnum())
    return opens, closes


def _is_operand(letter: str, others: str) -> bool:
    return letter in others or (letter.isalnum() and letter < "\u0400")  # Latin and Greek


def _is_unspaced(letter: str) -> bool:
    """Of Chinese, Japanese, Korean or Thai, where a word follows a mark with no space."""
    return unicodedata.east_asian_width(letter) in "WFH" or "\u0e00" <= letter <= "\u0eff"


def _is_punctuation(letter: str) -> bool:
    return unicodedata.category(letter)[0] in "PS"


def _unless_prose(rule: BlockRule) -> BlockRule:
    def block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        prose = _NO_BLOCK.match(state.src, start, state.eMarks[line])
        is_sum = state.listIndent < 0 and _TERMS.match(state.src, start)
        return not (prose or is_sum) and rule(state, line, end, silent)

    return block


def _breaks(state: StateCore) -> None:
    """<br> is the only way to break a line in a table's cell, and models use it elsewhere too."""
    for opening, token in pairwise(state.tokens):
        if token.children and "<br" in token.content.lower():
            pattern = _BREAK if opening.type in ("td_open", "th_open") else _BREAK_IN_PROSE
            token.children = list(_with_breaks(token.children, pattern))


def _with_breaks(tokens: list[Token], pattern: re.Pattern[str]) -> Iterator[Token]:
    broken = False
    for token in tokens:
        pieces = pattern.split(token.content) if token.type == "text" else []
        if len(pieces) > 1:
            for number, piece in enumerate(pieces):
                if number:
                    yield Token("hardbreak", "br", 0, level=token.level)
                if piece:
                    yield token.copy(content=piece)
        elif not (broken and token.type == "softbreak"):
            yield token
        broken = len(pieces) > 1 and not pieces[-1]
