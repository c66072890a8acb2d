"""Guesses at token counts, without a tokenizer. What providers report then corrects them."""

from collections.abc import Iterable

from brain.core.base.messages import Image, Message, Part, Request, ToolCall

IMAGE_TOKENS = 1200
_FRAME = 4  # what a wire format adds around each part


def in_text(text: str) -> int:
    """Four characters of English make a token, as does one Chinese character, or under two Arabic ones."""
    extra_bytes = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def in_part(part: Part) -> int:
    if isinstance(part, Image):
        return IMAGE_TOKENS
    if isinstance(part, ToolCall):
        return in_text(part.arguments) + 6 * _FRAME  # its name and id, which its result repeats
    return in_text(part.text) + _FRAME


def in_message(message: Message) -> int:
    if "tokens" not in message.encoded:
        message.encoded["tokens"] = sum(map(in_part, message.parts))
    count: int = message.encoded["tokens"]
    return count


def in_messages(messages: Iterable[Message]) -> int:
    return sum(map(in_message, messages))


def in_request(request: Request) -> int:
    return in_text(request.system + "".join(map(str, request.tools))) + in_messages(request.messages)


def characters(text: str, tokens: int) -> int:
    """How many characters of such a text make so many tokens."""
    return len(text) * tokens // max(in_text(text), 1)


def clip(text: str, tokens: int) -> str:
    """The start and the end of a text that is too long."""
    if in_text(text) <= tokens:
        return text
    head, tail = max(tokens * 2 // 3, 1), max(tokens // 4, 1)
    start, end = text[: 4 * head], text[-4 * tail :]
    return f"{start[: characters(start, head)]} […] {end[-max(characters(end, tail), 1) :]}"
