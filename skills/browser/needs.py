"""What the gate is told about an action in the browser."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from brain.core.base.effects import Author
from brain.core.base.phrases import code, code_block, phrase, shorten
from brain.core.base.translatable import Translatable, translatable
from brain.toolkit.fetch.addresses import fetch_need, parse_url
from skills.browser import logins
from skills.browser.service import Browser
from skills.browser.shared import USUAL_SIZE, Element
from wolfeel import Context, Effect, Need

# A page's scripts can tell that it is read, and how.
READING_BITS, CLOSING_BITS, PICTURE_BITS, TAB_BITS = 1, 1, 2, 4


def to_visit(context: Context, url: str, *, from_page: bool = False) -> list[Need]:
    found = [fetch_need(url, author=Author.OUTSIDE if from_page else Author.MODEL)]
    if site := logins.site_of(context.home.browser, parse_url(url).raw_host.decode().rstrip(".")):
        why = Translatable("open {address}, signed in as you", address=shorten(url, 300))
        label = Translatable("opening pages of {site} signed in as you", site=site)
        detail = phrase("Some sites act on a plain visit.")
        found.append(Need(Effect.LOOK, why, detail, f"login:{site}", label))
    return found


def to_read() -> Need:
    return Need(Effect.READ, "read the page again", explains=("offset",), conveys=READING_BITS, repeatable=False)


def to_picture() -> Need:
    return Need(Effect.CONTAINED, "take a picture of the page", conveys=PICTURE_BITS, repeatable=False)


def to_close() -> Need:
    instead = "Leave it open: it closes by itself when it is idle."
    return Need(Effect.CONTAINED, "close the browser", conveys=CLOSING_BITS, needless=instead)


def _to_show(address: str, why: str) -> Need:
    """Nothing new is opened, but the page's scripts can tell its server which part was chosen."""
    if not address.startswith(("http://", "https://")):
        return Need(Effect.READ)
    need = fetch_need(address, author=Author.OUTSIDE)
    why = Translatable("{change} at {address}", change=translatable(why), address=shorten(address, 200))
    return replace(need, why=why, explains=("target", "select"))


async def to_go_back(context: Context) -> list[Need]:
    earlier = await context.use(Browser).do(context, "earlier")
    return to_visit(context, earlier, from_page=True) if earlier.startswith(("http://", "https://")) else [to_read()]


async def to_switch(context: Context, select: int, close: int) -> list[Need]:
    found = [Need(Effect.READ, "close a tab", conveys=TAB_BITS, repeatable=False) if close else Need(Effect.READ)]
    if select:
        found.append(_to_show(await context.use(Browser).do(context, "address", select), "switch to the tab"))
    return found


def to_resize(width: int, height: int) -> Need:
    if (width, height) == USUAL_SIZE:
        return Need(Effect.READ)
    why = Translatable("show pages at {width} by {height}, which their scripts can read", width=width, height=height)
    label = "changing the browser's size"
    said = ("width", "height")
    return Need(Effect.QUERY, why, scope="browser:size", scope_label=label, explains=said, words=f"{width} {height}")


async def to_act(context: Context, fields: Mapping[str, object], click: str = "", enter: bool = False) -> list[Need]:
    """Typing is outward too, since a page's scripts can send each key as it is pressed."""
    browser, targets = context.use(Browser), [*fields, *filter(None, [click])]
    seen: list[Element] = await browser.do(context, "describe", targets)
    browser.seen[context.conversation.id] = seen
    last = seen[-1]
    if not fields and last.kind == "link":
        return [replace(need, explains=("target",)) for need in to_visit(context, last.leads_to, from_page=True)]
    if not fields and last.kind == "reveal":
        return [_to_show(last.page, Translatable('unfold "{name}"', name=last.label))]
    names = ", ".join(f'"{field.label}"' for field in seen[: len(fields)])
    filling = Translatable("fill in {names}", names=names)
    ending = Translatable('click "{name}"', name=last.label) if click else Translatable("press Enter")
    if fields and (click or enter):
        does = Translatable("{first} and {second}", first=filling, second=ending)
    else:
        does = filling if fields else ending
    pages = ", ".join(dict.fromkeys(shorten(element.page, 200) for element in seen))
    lines = [_filled(element.label, value) for element, value in zip(seen, fields.values(), strict=False)]
    if last.leads_to and (click or enter):
        lines.append("\n" + phrase("It is sent to {address}", address=code(shorten(last.leads_to, 300))))
    need = _outward(Translatable("{change} at {address}", change=does, address=pages), "\n".join(lines), seen)
    return [replace(need, explains=("target", "text", "option", "fields", "submit"))]


def _filled(label: str, value: object) -> str:
    text = ("✓" if value else "✗") if isinstance(value, bool) else str(value)
    return f"{code(label)}:\n{code_block(text)}" if "\n" in text else f"- {code(label)}: {code(text or ' ')}"


async def to_run_script(context: Context) -> Need:
    browser = context.use(Browser)
    address = browser.seen[context.conversation.id] = await browser.do(context, "address")
    why = Translatable("run a script with your logins at {address}", address=shorten(address, 200))
    return replace(_outward(why, "", address), repeatable=False)


def _outward(why: str, detail: str, acted_on: object) -> Need:
    # The scope is part of the call's fingerprint, so an approval lapses when the page or the element changes.
    scope = f"browser:{hashlib.sha256(repr(acted_on).encode()).hexdigest()}"
    return Need(Effect.OUTWARD, why, detail, scope=scope, scope_label=why)
