"""Text with no markup: for a terminal, or in place of something that is no text."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CODE_OR_ESCAPE = re.compile(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|\\([\\`*\[\]<>|~&#_])|&#(\d{2,3});", re.DOTALL)


def harmless(text: str) -> str:
    """No character is left that could start an escape code or move the cursor."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def bracketed(kind: str, *details: str | None) -> str:
    return f"[{kind}: {'; '.join(filter(None, details))}]" if any(details) else f"[{kind}]"


def unescaped(markdown: str) -> str:
    """One of the bot's own sentences, without the escapes that kept its values from being read as markup."""
    return _CODE_OR_ESCAPE.sub(lambda match: chr(int(match[3])) if match[3] else match[2] or match[0], markdown)
