"""What the gate is told about an action in the browser."""

import hashlib
import re
from dataclasses import replace

from brain.fetch import fetch_need
from brain.phrases import code, phrase, shorten
from brain.safety.effects import Author
from skills.browser.service import Browser
from skills.browser.shared import Element
from wolfeel import Context, Effect, Need

# Some sites act on a plain visit.
_ACTS = re.compile(
    r"[/=](log_?-?out|sign_?-?out|unsubscribe|delete|remove|cancel|confirm|approve|accept|vote)(\.\w+)?([/?&#]|$)", re.I
)


def to_visit(url: str, *, from_page: bool = False) -> Need:
    need = fetch_need(url, author=Author.OUTSIDE if from_page else Author.MODEL)
    if _ACTS.search(url):
        return _outward(f"open {shorten(url, 300)}, which may act in your name", "", url)
    return need


async def to_act(context: Context, fields: list[str], click: str = "", enter: bool = False) -> Need:
    """Typing is outward too, since a page's scripts can send each key as it is pressed."""
    browser, targets = context.use(Browser), [*fields, *filter(None, [click])]
    seen: list[Element] = await browser.do(context, "describe", targets)
    browser.seen[context.conversation.id] = seen
    last = seen[-1]
    if not fields and last.kind == "link":
        return to_visit(last.leads_to, from_page=True)
    if not fields and last.kind == "reveal":
        return Need(Effect.CONTAINED)
    steps = ["fill in " + ", ".join(f'"{field.label}"' for field in seen[: len(fields)])] if fields else []
    steps += [f'click "{last.label}"'] if click else ["press Enter"] if enter else []
    pages = ", ".join(dict.fromkeys(shorten(element.page, 200) for element in seen))
    lines = [f"- {code(target)}: {code(element.label)}" for target, element in zip(targets, seen, strict=True)]
    if last.leads_to and (click or enter):
        lines.append("\n" + phrase("It is sent to {address}", address=code(shorten(last.leads_to, 300))))
    return _outward(f"{' and '.join(steps)} at {pages}", "\n".join(lines), seen)


async def to_run_script(context: Context) -> Need:
    browser = context.use(Browser)
    address = browser.seen[context.conversation.id] = await browser.do(context, "address")
    need = _outward(f"run a script with your logins at {shorten(address, 200)}", "", address)
    return replace(need, repeatable=False)


def _outward(why: str, detail: str, subject: object) -> Need:
    # The scope is part of the call's fingerprint, so an approval lapses when the page or the element changes.
    scope = f"browser:{hashlib.sha256(repr(subject).encode()).hexdigest()}"
    return Need(Effect.OUTWARD, why, detail, scope=scope, scope_label=why)
