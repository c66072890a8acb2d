"""One row of the table. No text of an error or an answer ever enters one: only words that are written here."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable
from typing import Literal, NamedTuple

from brain.core.base.errors import Problem
from brain.core.base.settings import LOADED
from brain.core.chat.channel import ChatGone, MaybeSent, SendLater, Undeliverable
from brain.core.models.errors import ContextOverflow, Filtered
from brain.core.models.providers import KEY_SETTINGS
from brain.features.usage.budget import OverBudget
from brain.toolkit.services.api import Refused

log = logging.getLogger(__name__)
SECONDS = 60
Result = Literal["ok", "warning", "failed", "skipped"]
_KINDS = (
    (Filtered, "refused by a content filter"),
    (ContextOverflow, "the model's context is too small"),
    (ChatGone, "the chat is closed to the bot; open it and write to the bot first"),
)
# The first that an error's words match.
_CAUSES = (
    (r"certificate", "the certificate is not trusted"),
    (r"proxy", "the proxy failed"),
    (r"which workspace", "the key needs a workspace"),
    (r"no credit|quota", "no credit or quota is left"),
    (r"not allowed at|(did|does) not allow|\blacks\b|\bscope|denies access|has not been used", "access is not granted"),
    (r"\b401\b|unauthori[sz]ed|refused (the|access)\b.{0,12}(login|key|token|password|credential)"
     r"|not accept|wants an api key|sign.in|authentication", "the key, password or sign-in is refused"),
    (r"cannot be reached|could not connect|was not found\. check its spelling", "cannot be reached"),
    (r"(Connect|Read|Protocol)Error|broke off", "the connection failed"),
    (r"no progress|silent|did not answer|timed out|did not finish", "no answer in time"),
    (r"limiting|asks to wait|pause|\b429\b", "rate limited"),
    (r"failing or overloaded|\b(error|http|answered) 5\d\d", "the other side is failing"),
    (r"does not know the model|does not have|\b404\b", "not found"),
    (r"as text", "it writes tool calls as text"),
    (r"no encryption", "the server offers no encryption"),
    (r"cannot start", "its program does not start"),
    (r"must be|must list|is not set|^set |are not known|names no", "a setting is wrong or missing"),
)  # fmt: skip


class Row(NamedTuple):
    part: str
    check: str
    result: Result
    detail: str = ""
    seconds: float | None = None


class Verdict(Exception):
    """Ends a check with anything but "ok". Its words are shown as they are, so they must be fixed ones."""

    def __init__(self, result: Result, detail: str) -> None:
        self.result, self.detail = result, detail


async def attempt(part: str, check: str, work: Awaitable[object], seconds: float = SECONDS) -> Row:
    """What `work` returns is dropped, since it may be the owner's mail."""
    started = time.monotonic()
    try:
        async with asyncio.timeout(seconds):
            await work
        row = Row(part, check, "ok")
    except Verdict as verdict:
        row = Row(part, check, verdict.result, verdict.detail)
    except OverBudget:
        row = Row(part, check, "skipped", "today's budget is used up")
    except Exception as error:
        row = failure(part, check, error)
    return row if row.result == "skipped" else row._replace(seconds=round(time.monotonic() - started, 1))


def failure(part: str, check: str, error: Exception) -> Row:
    """The error's own words go to the log, which stays on this machine."""
    foreseen = isinstance(error, Problem | SendLater | MaybeSent | TimeoutError)
    log.warning("Live check, %s, %s: %s", part, check, str(error) or "timed out", exc_info=None if foreseen else error)
    return Row(part, check, "failed", cause(error) if foreseen else f"a fault in Wolfeel ({type(error).__name__})")


def cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer in time"
    text = f"{error} (HTTP {error.status})" if isinstance(error, Refused) else str(error)
    kinds = (words for kind, words in _KINDS if isinstance(error, kind))
    matches = (words for pattern, words in _CAUSES if re.search(pattern, text, re.IGNORECASE))
    words = next(kinds, "") or next(matches, "refused" if isinstance(error, Undeliverable) else "see the log")
    if status := re.search(r"(?:\berror |HTTP |answered |\()([45]\d\d)\b", text):
        words += f" ({status[1]})"
    known = {*LOADED, *KEY_SETTINGS, "SSL_CERT_FILE"}
    names = dict.fromkeys(name for name in re.findall(r"\b[A-Z]+_[A-Z_]+\b", text) if name in known)
    return f"{words}; check {', '.join(names)}" if names else words
