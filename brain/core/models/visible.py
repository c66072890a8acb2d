"""Filters a model's text as it arrives: it shows the answer, and hides tagged reasoning and calls written as text."""

import re
from collections.abc import Callable

from brain.core.models.text_calls import CALL_MARKER, is_call

_NAME = r"(?:[a-z]{1,12}:)?(?i:think|thinking|thought|reasoning)"
_OPENING = rf"<{_NAME}>|\[THINK\]|◁think▷|<\|START_THINKING\|>|<\|channel>thought|<\|channel\|>analysis"
_CLOSING = rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|END_THINKING\|>|<channel\|>|<\|channel\|>final<\|message\|>"
# Tokens of a chat template, which its server should have taken out.
_STRAY = (
    r"<[|｜](?:im_end|eot_id|endoftext|end▁of▁sentence|return|user|observation|(?:begin|end)_of_box"
    r"|(?:START|END)_RESPONSE)[|｜]>|<eos>|<end_of_turn>"
)
_END_OF_REASONING = re.compile(_CLOSING)
_TOKEN = re.compile(
    rf"(?P<ticks>`+)|(?P<line>\n)|(?P<open>{_OPENING})|(?P<close>{_CLOSING})|(?P<stray>{_STRAY})|(?P<call>{CALL_MARKER})"
)
# The end of a piece that the next one may turn into a token. A closing tag also waits for what follows it.
_UNFINISHED = re.compile(
    rf"(?:`+|(?:{_CLOSING}|{_STRAY}) ?|\](?:<(?:\][a-z]*(?:\[>?)?)?)?|[<\[◁][^\s<>\]]*"
    r"|<\|channel\|?>[a-z]*(?:<[|a-z]*)?)\Z"
)
_LONGEST_TOKEN = 48
_JSON_START = re.compile(r"(?:```(?:json)?\s*)?(?:\[\s*)?\{")
_BEFORE_JSON = re.compile(r"`{0,2}|(?:```(?:j|js|jso|json)?\s*)?(?:\[\s*)?")
_WORD_BEFORE = re.compile(r"(?:\w |[\"'“‘(])\Z")
_SENTENCE_GOES_ON = re.compile(r" [a-z]|[.,;:?)\"'”’]")


class Visible:
    """A tag counts as ordinary text if it is in code, inside a sentence, or quoted from `prompt_text`."""

    def __init__(
        self,
        show: Callable[[str], None],
        retract: Callable[[], None],
        prompt_text: Callable[[], str],
        *,
        calls: bool,
        hold_back: bool,
    ) -> None:
        self.call_text = ""
        self.began_in_reasoning = False  # the template had written the opening tag, so only the closing one came
        self._show, self._retract = show, retract
        self._prompt_text, self._calls = prompt_text, calls
        self._hold_back = hold_back  # show nothing before a closing tag: this model's replies begin in reasoning
        self._pending = ""
        self._reasoning = False
        self._call: list[str] = []
        self._dropped = ""
        self._begin()

    def _begin(self) -> None:
        self._parts: list[str] = []
        self._shown = 0
        self._tail = ""
        self._blank = self._blank_line = True
        self._fence = self._span = 0  # how many backticks opened the code that the text is in
        self._mentioned_opening_tag = False
        self._json: bool | None = None if self._calls else False  # whether all of it may be a call; None until known

    def feed(self, text: str) -> None:
        if self._call:
            self._call.append(text)
            return
        text = self._pending + text
        unfinished = _UNFINISHED.search(text, max(0, len(text) - _LONGEST_TOKEN))
        self._scan(text, unfinished.start() if unfinished else len(text))
        if self._json is None:
            start = "".join(self._parts).lstrip()
            if len(self._parts) > _LONGEST_TOKEN or not _BEFORE_JSON.fullmatch(start):
                self._json = bool(_JSON_START.match(start))
        if self._json is False and not self._hold_back:
            self._flush()

    def finish(self, *, has_calls: bool) -> str:
        """The answer. Whatever reads as a call is then in `call_text`."""
        if not self._call:
            self._scan(self._pending, len(self._pending))
        if is_call(rest := "".join(self._call)):
            self.call_text = rest
        else:
            self._add(rest)
        if self._blank and not (has_calls or self.call_text or self._reasoning):
            self._add(self._dropped)  # The tag came after the answer, and not before it.
        text = "" if self._blank else "".join(self._parts)
        return text.rstrip() if self.call_text else text

    def show_the_rest(self) -> None:
        if not self._blank:
            self._flush()

    def _flush(self) -> None:
        if text := "".join(self._parts[self._shown :]):
            self._shown = len(self._parts)
            self._show(text)

    def _scan(self, text: str, end: int) -> None:
        at = 0
        while True:
            token = (_END_OF_REASONING if self._reasoning else _TOKEN).search(text, at)
            if not token or token.start() >= end:
                break
            if self._reasoning:
                self._reasoning = self._hold_back = False
            else:
                self._add(text[at : token.start()])
                if not self._handle_token(token, text[token.end() : token.end() + 2]):
                    self._add(token[0])
                elif token.lastgroup == "call":
                    self._call = [text[token.start() :]]
                    return
            at, end = token.end(), max(end, token.end())
        if not self._reasoning:
            self._add(text[at:end])
        self._pending = text[end:]

    def _handle_token(self, token: re.Match[str], following: str) -> bool:
        """Acts on a token. Returns False if it is part of the answer."""
        kind, word = token.lastgroup, token[0]
        in_a_sentence = _WORD_BEFORE.search(self._tail) and _SENTENCE_GOES_ON.match(following)
        if kind == "line":
            self._span = 0
        elif kind == "ticks":
            if self._fence:
                self._fence = 0 if self._blank_line and len(word) >= self._fence else self._fence
            elif self._blank_line and len(word) >= 3:
                self._fence = len(word)
            elif self._span in (0, len(word)):
                self._span = len(word) - self._span
        elif self._fence or self._span:
            return False
        elif kind == "open":
            first = self._blank and "reasoning" not in word  # People do ask for answers in <reasoning> tags.
            self._reasoning = first or (self._blank_line and word not in self._prompt_text())
            self._mentioned_opening_tag |= not self._reasoning
            return self._reasoning
        elif kind == "stray":
            return not in_a_sentence and word not in self._prompt_text()
        elif kind == "close":
            if self._mentioned_opening_tag or in_a_sentence or (not self._blank_line and word in self._prompt_text()):
                return False
            self._start_again()
            return True
        else:
            return self._calls and word not in self._prompt_text()
        return False

    def _start_again(self) -> None:
        if self._shown:
            self._retract()
        if not self._blank:
            self.began_in_reasoning = True
            self._dropped = "".join(self._parts).strip()
        self._hold_back = False
        self._begin()

    def _add(self, text: str) -> None:
        if not self._parts:
            text = text.lstrip("\r\n")
        if text:
            self._parts.append(text)
            self._tail = (self._tail + text)[-2:]
            _, broken, line = text.rpartition("\n")
            self._blank_line = not line.strip() and (self._blank_line or bool(broken))
            self._blank = self._blank and text.isspace()
