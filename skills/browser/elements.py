"""What an element is, found out where the page's scripts cannot watch or interfere.

This happens before the gate has decided. A script evaluated in the page would tell it which element the model chose,
and could be lied to. Playwright's own getters run in a world of their own.
"""

import re
from urllib.parse import urljoin

from playwright.async_api import Locator, Page

from skills.browser.shared import Element

_CONTROL = "self::button or self::input or self::select or self::textarea or self::label"
_SCRIPTED = "@role='button' or @data-method or @data-turbo-method or @hx-post or @hx-delete"
_REVEALS = "self::summary or @role='tab' or @aria-expanded"


async def _first(element: Locator, path: str) -> Locator | None:
    found = element.locator(f"xpath={path}").first
    return found if await found.count() else None


async def _attribute(element: Locator | None, name: str) -> str:
    return (await element.get_attribute(name) or "").strip() if element else ""


async def _naming(element: Locator, tag: str, attribute: str, value: str) -> Locator | None:
    """The page's element of this tag whose attribute has the value."""
    if not value or '"' in value:  # XPath has no escape for a quote.
        return None
    return await _first(element, f'ancestor::*[last()]//{tag}[@{attribute}="{value}"]')


async def _label(element: Locator) -> str:
    label = await _naming(element, "label", "for", await _attribute(element, "id"))
    label = label or await _first(element, "self::*[self::input or self::select or self::textarea]/ancestor::label[1]")
    if text := await _attribute(element, "aria-label") or (await (label or element).inner_text()).strip():
        return text
    is_button = await _attribute(element, "type") in ("submit", "button")
    for name in ("placeholder", "value", "title", "alt", "name", "type"):
        # A field's value is what was typed, and only a button's is its label.
        if (name != "value" or is_button) and (text := await _attribute(element, name)):
            return text
    return "(no label)"


async def _address(page: Page, element: Locator) -> str:
    """Of the element's own frame, as the browser has it."""
    if len(page.frames) == 1:
        return page.url
    root = await element.locator("xpath=ancestor-or-self::*[last()]").element_handle()
    frame = await root.owner_frame() or page.main_frame
    while frame.url.startswith("about:") and frame.parent_frame:  # One without an address is its parent's work.
        frame = frame.parent_frame
    return frame.url


async def describe(page: Page, element: Locator) -> Element:
    address = await _address(page, element)
    base = urljoin(address, await _attribute(await _first(element, "ancestor::*[last()]//base[@href]"), "href"))
    label = " ".join((await _label(element)).split())[:80]
    control = await _first(element, f"ancestor-or-self::*[{_CONTROL}][1]")
    href = await _attribute(await _first(element, f"ancestor-or-self::a[@href][1][not({_SCRIPTED})]"), "href")
    if not control and not re.match(r"#|javascript:|blob:|data:|$", href, re.I):
        return Element(address, "link", label, urljoin(base, href))
    form = None
    if control:
        control = await _naming(control, "*", "id", await _attribute(control, "for")) or control
        form = await _naming(control, "form", "id", await _attribute(control, "form"))
        form = form or await _first(control, "ancestor::form[1]")
    if form:
        action = await _attribute(control, "formaction") or await _attribute(form, "action")
        return Element(address, "other", label, urljoin(base, action) if action else address)
    return Element(address, "reveal" if await _first(element, f"self::*[{_REVEALS}]") else "other", label, "")
